//! The one table of what is measured in processes and threads.

use crate::events::{finish, over, value};
use crate::{Statistics, sum, threads, workers};
use nonius_profile::{Ending, Event, Io, Process, Profile, Thread, Usage};

/// What a value stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Unit {
    Nanoseconds,
    Bytes,
    Count,
}

/// A quantity that every run measures.
#[derive(Debug)]
pub struct Metric {
    /// Its name in JSON and CSV.
    pub key: &'static str,
    /// Its name for people.
    pub label: &'static str,
    /// What it means.
    pub meaning: &'static str,
    /// What its values stand for.
    pub unit: Unit,
    pub(crate) source: Source,
}

#[derive(Debug)]
pub(crate) enum Source {
    Wall,
    PeakMemory,
    Usage(fn(&Usage) -> Option<u64>),
    /// The kernel keeps it for threads only, so a process's is the sum of theirs.
    ThreadUsage(fn(&Usage) -> Option<u64>),
    Io(fn(&Io) -> u64),
    /// The first format of the run directory lacks it.
    IoDetail(fn(&Io) -> u64),
}

/// Every metric, in the order in which reports show them.
#[rustfmt::skip]
pub static METRICS: [Metric; 21] = {
    use {Source::*, Unit::*};
    const fn row(
        key: &'static str, label: &'static str, unit: Unit, source: Source, meaning: &'static str,
    ) -> Metric {
        Metric { key, label, meaning, unit, source }
    }
    [
        row("wall_ns", "Wall time", Nanoseconds, Wall,
            "From start to end, by the clock"),
        row("cpu_ns", "CPU time", Nanoseconds, Usage(|u| u.cpu_ns),
            "On a CPU, summed over threads"),
        row("user_ns", "User time", Nanoseconds, Usage(|u| u.user_ns),
            "On a CPU in the program's own code and its libraries"),
        row("system_ns", "System time", Nanoseconds, Usage(|u| u.system_ns),
            "On a CPU in the kernel, as for system calls and page faults"),
        row("cpu_wait_ns", "Waiting for a CPU", Nanoseconds, ThreadUsage(|u| u.cpu_wait_ns),
            "Ready to run with no CPU free, summed over threads"),
        row("max_rss_bytes", "Peak memory", Bytes, PeakMemory,
            "The most resident memory of one process"),
        row("minor_faults", "Minor faults", Count, Usage(|u| u.minor_faults),
            "Pages that were mapped in without I/O, mostly at their first touch"),
        row("major_faults", "Major faults", Count, Usage(|u| u.major_faults),
            "Pages that had to come from storage"),
        row("voluntary_switches", "Voluntary switches", Count, Usage(|u| u.voluntary_switches),
            "Times that a thread gave up its CPU to wait"),
        row("involuntary_switches", "Involuntary switches", Count, Usage(|u| u.involuntary_switches),
            "Times that a thread's CPU was taken from it"),
        row("read_calls", "Read calls", Count, Io(|io| io.read_calls),
            "Reads that reached the kernel"),
        row("read_bytes", "Bytes read", Bytes, Io(|io| io.read_bytes),
            "From files, pipes and sockets, with what came from the page cache"),
        row("read_ns", "Time reading", Nanoseconds, Io(|io| io.read_ns),
            "In read calls, summed over threads"),
        row("write_calls", "Write calls", Count, Io(|io| io.write_calls),
            "Writes that reached the kernel"),
        row("write_bytes", "Bytes written", Bytes, Io(|io| io.write_bytes),
            "To files, pipes and sockets"),
        row("write_ns", "Time writing", Nanoseconds, Io(|io| io.write_ns),
            "In write calls, summed over threads"),
        row("metadata_calls", "Metadata calls", Count, IoDetail(|io| io.metadata_calls),
            "Calls that move no data, such as open, stat and fsync"),
        row("metadata_ns", "Time in metadata", Nanoseconds, IoDetail(|io| io.metadata_ns),
            "In metadata calls, summed over threads"),
        row("wait_calls", "Waits for I/O", Count, IoDetail(|io| io.wait_calls),
            "Calls of connect, accept, select, poll and epoll"),
        row("wait_ns", "Time in those waits", Nanoseconds, IoDetail(|io| io.wait_ns),
            "In connect, accept, select, poll and epoll, summed over threads"),
        row("failed_calls", "Failed calls", Count, IoDetail(|io| io.failed_calls),
            "I/O calls that returned an error, as on a search for a file"),
    ]
};

impl Metric {
    /// `read_bytes`.
    pub const BYTES_READ: &Self = &METRICS[11];
    /// `write_bytes`.
    pub const BYTES_WRITTEN: &Self = &METRICS[14];
    /// `cpu_ns`.
    pub const CPU: &Self = &METRICS[1];
    /// `cpu_wait_ns`.
    pub const CPU_WAIT: &Self = &METRICS[4];
    /// `max_rss_bytes`.
    pub const PEAK_MEMORY: &Self = &METRICS[5];
    /// `wall_ns`.
    pub const WALL: &Self = &METRICS[0];

    /// Whether its sum or highest value over these processes is only a lower bound, because the
    /// share of one is missing or early.
    pub fn is_lower_bound_over<'a>(
        &self,
        processes: impl IntoIterator<Item = &'a Process>,
    ) -> bool {
        let is_short = |p| self.is_lower_bound_in_process(p) || self.of_process(p).is_none();
        processes.into_iter().any(is_short)
    }

    /// Its sum over these processes or, for wall time and memory, its highest value.
    pub fn over<'a>(&self, processes: impl IntoIterator<Item = &'a Process>) -> Option<u64> {
        let values = processes.into_iter().map(|process| self.of_process(process));
        match self.source {
            Source::Wall | Source::PeakMemory => values.flatten().max(),
            _ => sum(values),
        }
    }

    /// Whether it has a value in this thread that is only a lower bound.
    pub fn is_lower_bound_in_thread(&self, thread: &Thread) -> bool {
        let is_usage = matches!(self.source, Source::Usage(_) | Source::ThreadUsage(_));
        is_usage && thread.usage.sampled && self.of_thread(thread).is_some()
    }

    /// Whether it has a value in this process that is only a lower bound.
    pub fn is_lower_bound_in_process(&self, process: &Process) -> bool {
        let is_early = match self.source {
            Source::Wall => matches!(process.ending, Ending::Running | Ending::Unknown),
            Source::PeakMemory => process.max_rss_sampled,
            Source::Usage(_) => process.usage.sampled,
            Source::ThreadUsage(_) => {
                process.usage.sampled || process.threads.iter().any(|thread| thread.usage.sampled)
            }
            Source::Io(_) | Source::IoDetail(_) => process.uses_asynchronous_io,
        };
        is_early && self.of_process(process).is_some()
    }

    /// Its value in these totals, if it is about I/O. With `totals_only`, they have only reads and
    /// writes.
    pub fn of_io(&self, io: &Io, totals_only: bool) -> Option<u64> {
        match self.source {
            Source::Io(get) => Some(get(io)),
            Source::IoDetail(get) if !totals_only => Some(get(io)),
            _ => None,
        }
    }
}

/// A metric or a counted event: anything that has a value in processes and threads.
pub trait Quantity {
    /// Its value in one thread.
    fn of_thread(&self, thread: &Thread) -> Option<u64>;

    /// Its value in one process.
    fn of_process(&self, process: &Process) -> Option<u64>;

    /// Its spread over the threads in which it was measured.
    fn over_threads(&self, profile: &Profile) -> Option<Statistics> {
        Statistics::of(threads(profile).filter_map(|(_, thread)| self.of_thread(thread)))
    }

    /// Its spread over the processes in which it was measured.
    fn over_processes(&self, profile: &Profile) -> Option<Statistics> {
        Statistics::of(workers(profile).into_iter().filter_map(|process| self.of_process(process)))
    }
}

impl Quantity for Metric {
    fn of_thread(&self, thread: &Thread) -> Option<u64> {
        match self.source {
            Source::Wall => Some(thread.wall_ns),
            Source::PeakMemory => None,
            Source::Usage(get) | Source::ThreadUsage(get) => get(&thread.usage),
            Source::Io(_) | Source::IoDetail(_) => self.of_io(&thread.io?, thread.totals_only),
        }
    }

    fn of_process(&self, process: &Process) -> Option<u64> {
        match self.source {
            Source::Wall => Some(process.wall_ns),
            Source::PeakMemory => process.max_rss_bytes,
            Source::Usage(get) | Source::ThreadUsage(get) => get(&process.usage),
            // What it did before an `exec` that lost the probe is not its total.
            Source::Io(_) | Source::IoDetail(_) if process.unprobed.is_some() => None,
            Source::Io(_) | Source::IoDetail(_) => {
                sum(process.threads.iter().map(|thread| self.of_thread(thread)))
            }
        }
    }
}

impl Quantity for Event {
    fn of_thread(&self, thread: &Thread) -> Option<u64> {
        finish(self, thread.counters.get(&self.name).and_then(value)?, [thread])
    }

    fn of_process(&self, process: &Process) -> Option<u64> {
        over(self, process.threads.iter())
    }
}
