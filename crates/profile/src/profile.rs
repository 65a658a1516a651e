//! The whole of a job's measurements.

use crate::{Event, File, FileKey, Mount, Process, Site, SiteId, Text};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Everything measured in a job, or in one collector's part of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    /// The facts that belong to no process or file.
    pub run: Run,
    /// Every process, in order of start.
    pub processes: Vec<Process>,
    /// Every file, pipe and socket that a call was made on.
    pub files: BTreeMap<FileKey, File>,
    /// The places from which calls were made.
    pub sites: BTreeMap<SiteId, Site>,
    /// The call stacks that were sampled.
    pub stacks: crate::Stacks,
    /// One for each collector that has one.
    pub timelines: Vec<crate::Timeline>,
}

/// The facts about a run as a whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    /// The command as the user gave it.
    pub command: Vec<Text>,
    /// When the command started, since the Unix epoch.
    pub start_unix_ns: u64,
    /// From the start to the command's end or, if not `complete`, to the last save.
    pub wall_ns: u64,
    /// The collector saw the command end and saved everything.
    pub complete: bool,
    /// The events that were to be counted, in the user's order.
    pub events: Vec<Event>,
    /// What the measurement missed, with how often.
    pub gaps: BTreeMap<Gap, u64>,
    /// The mount points that hold the job's paths.
    pub mounts: BTreeSet<Mount>,
    /// It was saved in the first format, which has only the totals of reads and writes.
    #[serde(skip)]
    pub totals_only: bool,
    /// What measuring a region costs, if the job has any. Of several hosts, the highest.
    pub region_cost: Option<crate::RegionCost>,
    /// The wrong uses of regions and calipers.
    pub misuses: std::collections::BTreeSet<crate::Misuse>,
    /// The user's own metrics, each as `name = formula`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub metrics: Vec<String>,
    /// How call stacks were sampled. Empty if that was not asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sampling: Vec<crate::Sampling>,
    /// The kinds of host that it ran on.
    pub machines: BTreeSet<crate::Machine>,
    /// The working directory in which the command started.
    pub directory: Option<Text>,
    /// If the command was run several times and they were loaded together, all of them.
    #[serde(skip)]
    pub repeats: Vec<Repeat>,
}

/// The main figures of one of several runs of a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Repeat {
    pub wall_ns: u64,
    pub cpu_ns: Option<u64>,
    pub max_rss_bytes: Option<u64>,
}

/// A cap, drop or blind spot. Each comes with a number, whose meaning is given here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    /// Records of processes and threads dropped because the shared memory was full. I/O totals
    /// stay exact, in the row `(other)`.
    MemoryFull,
    /// Blocks of shared memory that made no sense: the program wrote over them.
    Damaged,
    /// Programs in which the C library's streams could not be hooked, so stdio is not measured.
    StdioUnseen,
    /// Processes in which measuring stopped when they installed a seccomp filter or turned the
    /// timestamp counter off.
    Sandboxed,
    /// Threads whose counters could not be opened or kept, for want of descriptors or rights.
    CountersLost,
    /// Processes whose counters the kernel took away when they ran a privileged or unreadable
    /// program. What they started afterwards is not counted either.
    CountersDetached,
    /// Processes that used POSIX AIO, Linux AIO or io_uring, whose transfers are not measured.
    AsynchronousIo,
    /// Rows of closed pipes and sockets past [`MOST_CLOSED_CHANNELS`](crate::MOST_CLOSED_CHANNELS).
    /// I/O totals stay exact, in the rows `(other pipes)` and `(other sockets)`.
    ChannelsFolded,
    /// Calls of regions that were not measured, for want of memory or because a signal handler
    /// made them while its thread was itself beginning or ending one.
    RegionsLost,
    /// Threads that started under `nonius attach`, whose own counts begin when they were first seen.
    CountersLate,
    /// MPI calls, requests and communicators that were not measured, for want of memory.
    MpiLost,
    /// MPI transfers whose bytes are not known: a receive's request was freed or failed, or a handle
    /// was freed during its call.
    MpiUnsized,
    /// Events that the collector did not take in time. The tallies have their calls.
    EventsLost,
    /// Events that did not reach the analyzer.
    EventsNotStreamed,
    /// Events that came after the trace had reached its limit.
    TraceFull,
    /// Events that came after the trace could not be written.
    TraceFailed,
    /// Programs that a library's own `system`, `popen`, `execv` or `execvp` started.
    UnseenLaunches,
}
