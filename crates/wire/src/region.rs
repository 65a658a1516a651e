//! The words of a [`Region`](crate::record::Region) record, which go on changing.

use crate::Operation;
use crate::words::word_enums;

/// Where the number of calls that ended lies.
pub const CALLS: usize = 0;
/// Their time, in clock ticks.
pub const TICKS: usize = 1;
/// The complement of the shortest, so that zero is a start.
pub const NOT_SHORTEST: usize = 2;
/// The longest.
pub const LONGEST: usize = 3;
/// When the open call began, or 0.
pub const BEGAN: usize = 4;
/// Not zero if the counters could not be read at some edge.
pub const UNCOUNTED: usize = 5;
/// How many I/O calls failed.
pub const FAILED_CALLS: usize = 6;
/// A basic [tally](crate::tally) each for reads, writes, metadata and waits. A region's holds only
/// the calls made while it was the innermost; a caliper's holds all.
pub const IO: usize = 7;
/// Likewise one for MPI calls, then the part of their time in which they only wait.
pub const MPI: usize = IO + 12;
/// The words before the counts. Those are the thread's counters, then its context switches.
pub const FIXED_WORDS: usize = MPI + 4;

/// The highest point of a caliper.
pub const LAST_POINT: u32 = 32;
/// How the name of a region starts that only times empty ones. The Python package has one too.
pub const CALIBRATION: &core::ffi::CStr = c"\x01calibration";
/// The name of those.
pub const EMPTY: &core::ffi::CStr = c"\x01empty region";
/// How many lie in each of its calls.
pub const CALIBRATION_PAIRS: u64 = 32;

/// In the header: calls from `-finstrument-functions` mark regions.
pub const MARKS_FUNCTIONS: u32 = 1;
/// The user named the events, so they are read at the edges even by a system call.
pub const READS_SLOWLY: u32 = 2;
/// One of them comes from the kernel's count of context switches.
pub const COUNTS_SWITCHES: u32 = 4;

/// Where the tally of `operation` lies.
#[inline(always)]
pub fn io_word(operation: Operation) -> usize {
    use Operation::{Accept, Connect, Epoll, Poll, Select};
    IO + 3 * match operation {
        _ if operation.is_input() => 0,
        _ if operation.is_transfer() => 1,
        Connect | Accept | Select | Poll | Epoll => 3,
        _ => 2,
    }
}

word_enums! {
    /// How a region was marked.
    Mark { Named, Caliper, Function, }
    /// What was wrong with a call.
    Fault { EndWithoutBegin, LeftOpen, NoName, NameCut, BadPoint, StartedTwice, NotStarted, }
}
