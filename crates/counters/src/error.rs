//! What can go wrong with names, sets and open counters.

use crate::Unavailable;
use std::path::PathBuf;
use std::{fmt, io};

/// A request that cannot be met as it is written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No event has this name.
    #[error("unknown event `{name}`; {}`nonius events` lists what this machine counts{}", question(.nearest), clause(.advice))]
    Unknown {
        /// The name as it was given.
        name: String,
        /// Known names that are like it, the closest first.
        nearest: Vec<String>,
        /// What would make more names known.
        advice: Option<String>,
    },
    /// The name is of a known form, but a part of it is wrong.
    #[error("cannot use event `{name}`: {problem}")]
    Invalid {
        /// The name as it was given.
        name: String,
        /// What is wrong, and what would be right.
        problem: String,
    },
    /// The events need more counters than a thread may open.
    #[error(
        "these events need {needed} counters in each thread and the limit is {limit}; \
         split them over several runs"
    )]
    TooMany {
        /// The counters that the events need.
        needed: usize,
        /// The most that a thread may open.
        limit: usize,
    },
    /// A list has more names than any job needs.
    #[error("the list has {names} events and the limit is {limit}; split it over several runs")]
    LongList {
        /// How many it has.
        names: usize,
        /// The most that it may have.
        limit: usize,
    },
    /// The event exists, but does not count here.
    #[error("cannot count `{name}`: {reason}")]
    Unavailable {
        /// The event, or the operand at fault.
        name: String,
        /// Why, and the remedy.
        reason: Unavailable,
    },
    /// The event cannot be counted in the way that the set asks for.
    #[error("cannot count `{name}` in this set: {problem}")]
    Unsupported {
        /// The event.
        name: String,
        /// What stands in the way.
        problem: &'static str,
    },
    /// The thread or CPU to count does not exist.
    #[error("the thread or CPU to count does not exist; check its number")]
    NoTarget,
    /// An environment variable has a value that means nothing.
    #[error("{variable} is {value:?}; make it {expected}")]
    Setting {
        /// Its name.
        variable: &'static str,
        /// Its value.
        value: String,
        /// What would be right.
        expected: &'static str,
    },
    /// Counting failed.
    #[error(transparent)]
    Counting(#[from] CountError),
}

/// What is wrong with an events file. It displays as one line: the place, the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct FileProblem {
    /// The file.
    pub path: PathBuf,
    /// The broken line, counted from 1. `None` if the whole file cannot be read.
    pub line: Option<usize>,
    /// What is wrong, and what would be right.
    pub cause: String,
}

impl fmt::Display for FileProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, cause) = (self.path.display(), &self.cause);
        match self.line {
            Some(line) => write!(f, "{path}:{line}: {cause}"),
            None => write!(f, "cannot read the events file {path}: {cause}"),
        }
    }
}

/// A failure of open [`Counters`](crate::Counters). Making one allocates nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CountError {
    /// They were started twice.
    #[error("the counters are already running; stop them first")]
    AlreadyRunning,
    /// They were stopped twice.
    #[error("the counters are not running; start them first")]
    NotRunning,
    /// The processor has too few counters.
    #[error(
        "the processor has too few free counters; use fewer events, stop another set, or multiplex"
    )]
    NoRoom,
    /// Something with a higher claim took the processor's counters while they ran.
    #[error("another user of the PMU took the counters; stop and start them again, or multiplex")]
    Lost,
    /// What an event measures is no longer there, or has started again from zero.
    #[error("the interface, sensor or process went away or was reset; open the set again")]
    Vanished,
    /// The last stop failed, and left no values.
    #[error("the counters could not be read when they were stopped; start them again")]
    Unread,
    /// They were opened in another thread or before a `fork`.
    #[error("the counters belong to another thread or to the parent process; open the set here")]
    Foreign,
    /// The thread's configured sets have been closed for good.
    #[error("the thread is ending and its counters are closed; read them earlier")]
    ThreadEnded,
    /// There is not one place for each event's value.
    #[error("the slice must have one place for each event of the set")]
    WrongLength,
    /// A system call failed with this `errno`.
    #[error("the kernel refused: {}", io::Error::from_raw_os_error(*.0))]
    System(i32),
}

impl From<nonius_perf::Errno> for CountError {
    fn from(errno: nonius_perf::Errno) -> Self {
        match errno.0 {
            libc::ENODATA => Self::Lost,
            errno => Self::System(errno),
        }
    }
}

pub(crate) fn clause(text: &Option<String>) -> String {
    text.as_ref().map(|text| format!("; {text}")).unwrap_or_default()
}

fn question(nearest: &[String]) -> String {
    match nearest {
        [] => String::new(),
        [only] => format!("did you mean {only}? "),
        [others @ .., last] => format!("did you mean {} or {last}? ", others.join(", ")),
    }
}
