//! The Nonius data model, its merge and the run directory.
//!
//! A [`Profile`] is plain data. Times are nanoseconds and sizes are bytes; a value that was not
//! measured is `None`, never zero.

#![forbid(unsafe_code)]

mod event;
mod io;
mod merge;
mod process;
mod profile;
pub mod store;
mod text;

pub use event::{Count, Event, HostValue, Level, Scope, Stretch};
pub use io::{FileKey, FileKind, Io, KernelIo, MOST_CLOSED_CHANNELS};
pub use process::{Ending, Process, Thread, Unprobed, Usage};
pub use profile::{Gap, Profile, Run};
pub use text::Text;
