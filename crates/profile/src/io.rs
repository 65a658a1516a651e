//! Files and what moved through them.

use crate::Text;
use serde::{Deserialize, Serialize};

/// How many closed anonymous pipes and sockets keep a row of their own in one collector's part.
pub const MOST_CLOSED_CHANNELS: usize = 10_000;

/// What identifies a file, pipe or socket within a job.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileKey {
    /// An absolute path, or the kernel's name for what has none, such as `pipe:[4711]`.
    pub path: Text,
    /// What lies behind the path.
    pub kind: FileKind,
}

/// What lies behind a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileKind {
    /// A regular file.
    File,
    /// A pipe, named or not.
    Pipe,
    /// A socket.
    Socket,
    /// A character or block device, terminals included.
    Device,
    /// Anything else, such as an eventfd, and the row `(other)` for calls that got no name.
    Other,
}

/// Calls that reached the kernel, the bytes that they moved and the time spent in them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct Io {
    pub read_calls: u64,
    pub read_bytes: u64,
    pub read_ns: u64,
    pub write_calls: u64,
    pub write_bytes: u64,
    pub write_ns: u64,
}

impl std::ops::AddAssign for Io {
    fn add_assign(&mut self, other: Self) {
        self.read_calls = self.read_calls.saturating_add(other.read_calls);
        self.read_bytes = self.read_bytes.saturating_add(other.read_bytes);
        self.read_ns = self.read_ns.saturating_add(other.read_ns);
        self.write_calls = self.write_calls.saturating_add(other.write_calls);
        self.write_bytes = self.write_bytes.saturating_add(other.write_bytes);
        self.write_ns = self.write_ns.saturating_add(other.write_ns);
    }
}

impl std::iter::Sum for Io {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        parts.for_each(|part| total += part);
        total
    }
}

/// The kernel's own totals for a process. They include the loader's reads and the children that
/// the process waited for, and leave out `send` and `recv`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct KernelIo {
    pub read_calls: u64,
    pub read_bytes: u64,
    pub write_calls: u64,
    pub write_bytes: u64,
}
