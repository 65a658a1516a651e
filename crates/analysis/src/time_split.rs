//! Where the threads' time went.
//!
//! The kernel says how long a thread ran, waited for a CPU and slept, and the probe how long it was
//! in calls. Nothing says which of the three it did inside a call, so that is estimated: MPI spins,
//! except as it starts and ends, and an I/O call runs for as much as the thread's system time allows.
//! A wait for a CPU counts as that even inside a call, or a crowded machine would look like slow MPI.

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
    /// Ready to run with no CPU free, in calls or not. `None` if the kernel does not say.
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
        let mut parts: Vec<_> = process.threads.iter().filter_map(of_thread).collect();
        if parts.is_empty() {
            // Its threads were gone before they could be read, but its parent's `wait` told the sum.
            let whole =
                Thread { wall_ns: process.wall_ns, usage: process.usage, ..Thread::default() };
            parts.extend(Self::of_thread(&whole, None));
        }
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
        let mut left =
            Unclaimed { running_share, ready, asleep: (thread.wall_ns as f64 - ready).max(0.0) };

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
            cpu_wait_ns: usage.cpu_wait_ns,
            other_ns: left.asleep as u64,
        })
    }
}

/// The nanoseconds of a thread that no call has been given yet.
struct Unclaimed {
    /// On a CPU or waiting for one.
    ready: f64,
    /// The part of that on a CPU.
    running_share: f64,
    asleep: f64,
}

impl Unclaimed {
    /// Takes the time of some calls, as far as there is any left, with `ready` of it awake if it can.
    /// Returns that time without its waits for a CPU.
    fn claim(&mut self, ns: f64, ready: f64) -> u64 {
        let asleep = (ns - ready.min(self.ready)).clamp(0.0, self.asleep);
        let ready = (ns - asleep).min(self.ready);
        (self.ready, self.asleep) = (self.ready - ready, self.asleep - asleep);
        (ready * self.running_share + asleep).round() as u64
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

#[cfg(test)]
mod tests {
    use super::*;
    use nonius_profile::{Io, MpiTotals, ThreadMpi, Usage};

    fn thread(wall_ns: u64, cpu_ns: u64, cpu_wait_ns: u64) -> Thread {
        let usage =
            Usage { cpu_ns: Some(cpu_ns), cpu_wait_ns: Some(cpu_wait_ns), ..Usage::default() };
        Thread { wall_ns, usage, io: Some(Io::default()), ..Thread::default() }
    }

    fn process(pid: u32, start_unix_ns: u64, threads: Vec<Thread>) -> Process {
        Process {
            pid,
            ppid: 1,
            start_unix_ns,
            wall_ns: threads[0].wall_ns,
            threads,
            ..Process::default()
        }
    }

    /// Computing, I/O, MPI, waiting for a CPU and other.
    fn parts(processes: Vec<Process>) -> [u64; 5] {
        let it =
            TimeSplit::of(&Profile { processes, ..Profile::default() }, &Ranks::default()).unwrap();
        let [io, mpi, waiting] = [it.io_ns, it.mpi_ns, it.cpu_wait_ns].map(|ns| ns.unwrap_or(0));
        [it.computing_ns, io, mpi, waiting, it.other_ns]
    }

    #[test]
    fn a_read_is_partly_system_time_and_partly_sleep() {
        let mut reader = thread(1000, 400, 0);
        (reader.usage.system_ns, reader.io) =
            (Some(100), Some(Io { read_ns: 500, ..Io::default() }));
        assert_eq!(parts(vec![process(2, 0, vec![reader])]), [300, 500, 0, 0, 200]);
    }

    #[test]
    fn a_wait_for_a_cpu_inside_mpi_is_not_charged_to_mpi() {
        let totals = MpiTotals { ns: 800, ..MpiTotals::default() };
        let mpi = Some(Box::new(ThreadMpi { totals, ..ThreadMpi::default() }));
        let rank = Thread { mpi, ..thread(1000, 250, 750) };
        assert_eq!(parts(vec![process(2, 0, vec![rank])]), [50, 0, 200, 750, 0]);
    }

    #[test]
    fn a_process_stands_in_for_threads_that_were_not_read() {
        let brief = Process { wall_ns: 50, usage: thread(0, 30, 0).usage, ..Process::default() };
        assert_eq!(parts(vec![brief]), [30, 0, 0, 0, 20]);
    }

    #[test]
    fn sleep_counts_unless_a_child_or_a_busier_thread_explains_it() {
        let parent = process(1, 0, vec![thread(1000, 10, 0)]);
        let first = process(2, 100, vec![thread(400, 400, 0), thread(400, 1, 0)]);
        let second = process(3, 300, vec![thread(400, 400, 0)]);
        assert_eq!(parts(vec![parent, first, second]), [810, 0, 0, 0, 390]);
    }
}
