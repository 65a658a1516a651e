//! Where the threads' time went.
//!
//! The kernel says how long a thread ran, waited for a CPU and slept, and the probe how long it was
//! in calls. Nothing says which of the three it did inside a call, so that is estimated: MPI spins,
//! except as it starts and ends, and an I/O call runs for as much as the thread's system time allows.

use crate::mpi::starts_or_ends;
use crate::{Ranks, parents, sum};
use nonius_profile::{Process, Profile, Thread};

/// A thread that was active for less of its life is an idle helper, unless it is its process's busiest.
const LEAST_ACTIVE_SHARE: f64 = 0.05;

/// The time of a job's threads, in parts that do not overlap. Launchers and idle helper threads are
/// left out, and so is a process's sleep while it has a child.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimeSplit {
    /// How many threads it covers.
    pub threads: usize,
    /// On a CPU, outside the calls below.
    pub computing_ns: u64,
    /// In calls on files, pipes and sockets, but not in polls. `None` if no thread was probed.
    pub io_ns: Option<u64>,
    /// In MPI calls. `None` if there were none.
    pub mpi_ns: Option<u64>,
    /// Ready to run, outside those calls. `None` if the kernel does not say.
    pub cpu_wait_ns: Option<u64>,
    /// Asleep, outside those calls.
    pub other_ns: u64,
}

impl TimeSplit {
    /// `None` if no thread's CPU time was measured.
    pub fn of(profile: &Profile, ranks: &Ranks) -> Option<Self> {
        let mut split = Self::default();
        let with_children = time_with_children(&profile.processes);
        for (index, process) in profile.processes.iter().enumerate() {
            if !ranks.is_launcher(index) {
                split.add_process(process, with_children[index]);
            }
        }
        (split.threads > 0).then_some(split)
    }

    /// The sum of the parts.
    pub fn total_ns(&self) -> u64 {
        let known = [self.computing_ns, self.other_ns].map(Some);
        sum([self.io_ns, self.mpi_ns, self.cpu_wait_ns].into_iter().chain(known)).unwrap_or(0)
    }

    fn add_process(&mut self, process: &Process, with_children_ns: u64) {
        let calls = process.mpi.iter().flat_map(|mpi| &mpi.calls);
        let mut life_ns =
            sum(calls.filter(|it| starts_or_ends(&it.function)).map(|it| Some(it.ns)));
        // Calls are not kept by thread, and it is mostly the first to use MPI that starts it.
        let of_thread =
            |thread: &Thread| Self::of_thread(thread, life_ns.take_if(|_| thread.mpi.is_some()));
        let parts: Vec<_> = process.threads.iter().filter_map(of_thread).collect();
        let active_ns = |part: &Self| part.total_ns().saturating_sub(part.other_ns);
        let busiest = (0..parts.len()).max_by_key(|&index| active_ns(&parts[index]));
        for (index, part) in parts.iter().enumerate() {
            let is_active = active_ns(part) as f64 >= LEAST_ACTIVE_SHARE * part.total_ns() as f64;
            if is_active || Some(index) == busiest {
                self.threads += 1;
                self.computing_ns = self.computing_ns.saturating_add(part.computing_ns);
                self.io_ns = sum([self.io_ns, part.io_ns]);
                self.mpi_ns = sum([self.mpi_ns, part.mpi_ns]);
                self.cpu_wait_ns = sum([self.cpu_wait_ns, part.cpu_wait_ns]);
                let asleep_ns = part.other_ns.saturating_sub(with_children_ns);
                self.other_ns = self.other_ns.saturating_add(asleep_ns);
            }
        }
    }

    /// `life_ns` is its time in starting and ending MPI.
    fn of_thread(thread: &Thread, life_ns: Option<u64>) -> Option<Self> {
        let usage = &thread.usage;
        let cpu = usage.cpu_ns? as f64;
        let ready = cpu + usage.cpu_wait_ns.unwrap_or(0) as f64;
        let running_share = if ready > 0.0 { cpu / ready } else { 1.0 };
        let mut left = Unclaimed { ready, asleep: (thread.wall_ns as f64 - ready).max(0.0) };

        let mpi_ns = thread.mpi.as_ref().map(|mpi| {
            let mut calls = [mpi.totals.ns as f64, life_ns.unwrap_or(0) as f64];
            if let Some(open) = &mpi.open {
                calls[usize::from(starts_or_ends(&open.function))] += open.ns as f64;
            }
            left.claim(calls[1], 0.0).saturating_add(left.claim(calls[0], calls[0]))
        });
        let io_ns = thread.io.map(|io| {
            let in_kernel = usage.system_ns.unwrap_or(0) as f64 / running_share.max(f64::EPSILON);
            left.claim(io.read_ns as f64 + io.write_ns as f64 + io.metadata_ns as f64, in_kernel)
        });
        Some(Self {
            threads: 1,
            computing_ns: (left.ready * running_share).round() as u64,
            io_ns,
            mpi_ns,
            cpu_wait_ns: usage
                .cpu_wait_ns
                .map(|_| (left.ready * (1.0 - running_share)).round() as u64),
            other_ns: left.asleep as u64,
        })
    }
}

/// The nanoseconds of a thread that no call has been given yet.
struct Unclaimed {
    /// On a CPU or waiting for one.
    ready: f64,
    asleep: f64,
}

impl Unclaimed {
    /// Takes the time of some calls, as far as there is any left, with `ready` of it awake if it can.
    fn claim(&mut self, ns: f64, ready: f64) -> u64 {
        let asleep = (ns - ready.min(self.ready)).clamp(0.0, self.asleep);
        let ready = (ns - asleep).min(self.ready);
        (self.ready, self.asleep) = (self.ready - ready, self.asleep - asleep);
        (ready + asleep) as u64
    }
}

/// For each process, how long it had at least one child.
fn time_with_children(all: &[Process]) -> Vec<u64> {
    let end = |process: &Process| process.start_unix_ns.saturating_add(process.wall_ns);
    let (mut covered, mut until) = (vec![0u64; all.len()], vec![0; all.len()]);
    // They are in order of start, so a child adds only what lies past its elders' ends.
    for (child, parent) in all.iter().zip(parents(all)).filter_map(|it| Some((it.0, it.1?))) {
        let last = end(child).min(end(&all[parent]));
        covered[parent] += last.saturating_sub(child.start_unix_ns.max(until[parent]));
        until[parent] = until[parent].max(last);
    }
    covered
}
