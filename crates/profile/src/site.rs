//! Places in the measured program.

use crate::Text;
use serde::{Deserialize, Serialize};

/// Stands for a [`Site`]. It is a hash of the code's identity, so every part of a job agrees on it.
/// Several ids may lead to one source line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SiteId(pub u64);

impl SiteId {
    /// Of calls whose site was not recorded. No [`Site`] has it.
    pub const UNKNOWN: Self = Self(0);
}

/// Where a call was made, as far as the program's files tell. Of two sites for one id, the greater
/// knows more.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Site {
    /// The source file.
    pub file: Option<Text>,
    /// The line in that file, from 1.
    pub line: Option<u32>,
    /// The demangled name of the function, which may have been inlined.
    pub function: Option<Text>,
    /// The executable or library. `None` for code that was made at run time.
    pub module: Option<Text>,
    /// An address inside the call instruction, as the module's own file numbers it.
    pub offset: u64,
    /// None of the program's own code was found on the stack, as when `exit` flushes a stream. The
    /// other fields then describe the runtime's function.
    pub in_runtime: bool,
}
