//! The figures of a job as a whole.

use crate::metrics::Source;
use crate::{Metric, Quantity, Ranks, workers};
use nonius_profile::{Ending, Gap, Io, Process, Profile, Thread, Usage};

const SIGKILL: i32 = 9;
const SIGTERM: i32 = 15;

/// The sum of the values that were measured, or `None` if none was.
pub fn sum(values: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    values.into_iter().flatten().reduce(u64::saturating_add)
}

/// Every thread of the job's [`workers`], with its process.
pub fn threads(profile: &Profile) -> impl Iterator<Item = (&Process, &Thread)> {
    workers(profile)
        .into_iter()
        .flat_map(|process| process.threads.iter().map(move |t| (process, t)))
}

/// The figures of a job as a whole, without its launchers.
#[derive(Clone, Debug)]
pub struct Totals<'a> {
    profile: &'a Profile,
    /// How the command ended. Of several copies of it, the first that did not succeed decides.
    pub ending: Ending,
    /// Its [`workers`].
    pub processes: Vec<&'a Process>,
    /// No part of it is missing or was cut short.
    pub is_complete: bool,
    /// How many threads there were.
    pub threads: usize,
    /// The process with the highest peak of memory.
    pub largest: Option<&'a Process>,
    /// The I/O on all files. It is unknown if no process was probed.
    pub io: Option<Io>,
}

impl<'a> Totals<'a> {
    /// Adds up a job.
    pub fn of(profile: &'a Profile) -> Self {
        let workers = workers(profile);
        let processes = workers.iter().copied();
        let endings =
            profile.processes.iter().filter(|process| process.root).map(|root| root.ending);
        let ending = endings.min_by_key(|&ending| match ending {
            // A launcher ends the other ranks so when one fails.
            Ending::Signalled(SIGKILL | SIGTERM) => 1,
            Ending::Exited(0) => 2,
            _ => 0,
        });
        let sized = processes.clone().filter(|process| process.max_rss_bytes.is_some());
        let any_probed = processes.clone().any(|process| process.unprobed.is_none());
        // A file's calls are not kept by process, but a thread's totals are.
        let io = || match workers.len() == profile.processes.len() {
            true => profile.files.values().map(nonius_profile::File::io).sum(),
            false => processes.clone().flat_map(|it| &it.threads).filter_map(|it| it.io).sum(),
        };
        Self {
            profile,
            is_complete: profile.run.complete && Ranks::of(profile).are_all_seen(),
            ending: ending.unwrap_or(Ending::Unknown),
            threads: processes.clone().map(|process| process.threads.len()).sum(),
            largest: sized.max_by_key(|process| process.max_rss_bytes),
            io: any_probed.then(io),
            processes: workers,
        }
    }

    /// One field of the kernel's accounting, summed over the processes.
    pub fn usage(&self, field: impl Fn(&Usage) -> Option<u64>) -> Option<u64> {
        sum(self.processes.iter().map(|process| field(&process.usage)))
    }

    /// Whether a metric has a [`value`](Self::value) that is only a lower bound.
    pub fn is_lower_bound(&self, metric: &Metric) -> bool {
        let processes = &self.processes;
        let is_short = match metric.source {
            Source::Wall => false,
            Source::PeakMemory | Source::Usage(_) | Source::ThreadUsage(_) => {
                metric.is_lower_bound_over(processes.iter().copied())
            }
            Source::Io(_) | Source::IoDetail(_) => {
                self.misses_io() || processes.iter().any(|process| process.unprobed.is_some())
            }
        };
        (is_short || !self.is_complete) && self.value(metric).is_some()
    }

    /// Whether some I/O went unseen though the probe was at work.
    pub fn misses_io(&self) -> bool {
        let unseen = [Gap::StdioUnseen, Gap::AsynchronousIo, Gap::Damaged, Gap::UnseenLaunches];
        unseen.iter().any(|gap| self.profile.run.gaps.contains_key(gap))
    }

    /// How many cores the job kept busy, on average.
    pub fn busy_cores(&self) -> Option<f64> {
        let (cpu_ns, wall_ns) = (self.usage(|usage| usage.cpu_ns)?, self.profile.run.wall_ns);
        (wall_ns > 0).then(|| cpu_ns as f64 / wall_ns as f64)
    }

    /// A metric's value for the job. Peaks of memory need not coincide, so it is the highest.
    pub fn value(&self, metric: &Metric) -> Option<u64> {
        match metric.source {
            Source::Wall => Some(self.profile.run.wall_ns),
            Source::PeakMemory => metric.of_process(self.largest?),
            Source::Usage(field) | Source::ThreadUsage(field) => self.usage(field),
            Source::Io(_) | Source::IoDetail(_) => {
                metric.of_io(&self.io?, self.profile.run.totals_only)
            }
        }
    }
}
