//! Looking at the job from outside, through `/proc`.
//!
//! The probe reports each thread's figures at its end. These samples are for what it cannot
//! report: threads that are killed, programs that it is not in, and a job that is still running.

use crate::clock::Clock;
use crate::ledger::{Ledger, Live, Sample, Sighting, ThreadSample};
use crate::os::process;
use nonius_kernel::procfs::{Stat, Task, with_cpu_time};
use rustix::process::{Pid, PidfdFlags, pidfd_open, test_kill_process};
use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

/// Younger processes are passed over, because most of them will report for themselves first.
const YOUNG_NS: u64 = 15_000_000;
/// How much later than its first record `/proc` may date a process, before it must be another one.
const START_TOLERANCE_NS: u64 = 1_000_000_000;
/// A process's memory map is long, so it is read less often as the process ages, down to this.
const LONGEST_RING_PAUSE_NS: u64 = 4_000_000_000;

pub struct Sampler {
    /// `/proc` is that of our PID namespace.
    pub has_proc: bool,
    root: u32,
    /// By pid. A handle can tell how a process ended after a stranger has reaped it.
    handles: HashMap<u32, OwnedFd>,
    most_handles: usize,
    /// By pid: when to look for rings again.
    ring_checks: HashMap<u32, u64>,
    scratch: Vec<u8>,
}

impl Sampler {
    pub fn new(root: u32, descriptors: u64) -> Self {
        let has_proc = fs::read_link("/proc/self")
            .is_ok_and(|pid| pid.as_os_str() == std::process::id().to_string().as_str());
        let mut sampler = Self {
            has_proc,
            root,
            handles: HashMap::new(),
            most_handles: descriptors.max(1) as usize,
            ring_checks: HashMap::new(),
            scratch: vec![0; 16384],
        };
        sampler.keep_handle(root);
        sampler
    }

    /// Becomes readable when the command ends.
    pub fn root_handle(&self) -> Option<BorrowedFd<'_>> {
        self.handles.get(&self.root).map(AsFd::as_fd)
    }

    fn keep_handle(&mut self, pid: u32) {
        if self.handles.len() < self.most_handles
            && !self.handles.contains_key(&pid)
            && let Some(Ok(handle)) =
                Pid::from_raw(pid as i32).map(|pid| pidfd_open(pid, PidfdFlags::empty()))
        {
            self.handles.insert(pid, handle);
        }
    }

    /// Samples every live process, and the children of theirs that the ledger does not know.
    pub fn run(&mut self, ledger: &mut Ledger, clock: &Clock, with_young: bool) {
        let mut queue = ledger.live();
        self.handles.retain(|&pid, _| ledger.is_live(pid));
        self.ring_checks.retain(|&pid, _| ledger.is_live(pid));
        while let Some(live) = queue.pop() {
            let now_ns = clock.elapsed_ns();
            if !with_young && now_ns.saturating_sub(live.start_ns) < YOUNG_NS {
                continue;
            }
            let stat = self.stat(live.pid);
            let is_anothers = stat.as_ref().is_some_and(|stat| {
                clock.since_boot(stat.start_ns) > live.start_ns.saturating_add(START_TOLERANCE_NS)
            });
            let Some(stat) = stat.filter(|_| !is_anothers) else {
                // `/proc` may merely be hiding it.
                if is_anothers || !exists(live.pid) {
                    let status = self
                        .handles
                        .remove(&live.pid)
                        .and_then(|handle| process::status_of(handle.as_fd()));
                    ledger.mark_gone(live.row, status);
                }
                continue;
            };
            self.keep_handle(live.pid);
            let (sample, children) = self.sample(&live, &stat, clock);
            ledger.add_sample(live.row, now_ns, sample);
            if stat.state == b'Z' && stat.threads == 1 {
                // A status of 0 may only mean that we are not allowed to see it.
                let is_trusted = |&status: &u64| {
                    status != 0 || fs::read_link(format!("/proc/{}/ns/pid", live.pid)).is_ok()
                };
                ledger.mark_gone(
                    live.row,
                    stat.status.filter(is_trusted).map(|status| status as i32),
                );
            }
            for child in children {
                if !ledger.is_live(child)
                    && let Some(child) = self.sight(&live, child, clock)
                {
                    queue.extend(ledger.discover(live.row, child));
                }
            }
        }
    }

    fn sight(&mut self, parent: &Live, pid: u32, clock: &Clock) -> Option<Sighting> {
        let stat = self.stat(pid).filter(|stat| stat.state != b'Z')?;
        let (depth, own_pid) = Task::Process(pid).innermost_id(&mut self.scratch)?;
        let (parents_depth, _) = Task::Process(parent.pid).innermost_id(&mut self.scratch)?;
        Some(Sighting {
            pid,
            inner_pid: (depth > 0).then_some(own_pid),
            shares_parents_namespace: depth == parents_depth,
            start_ns: clock.since_boot(stat.start_ns),
            name: stat.name,
            arguments: arguments(pid).unwrap_or_default(),
        })
    }

    /// liburing and some builds of libaio go around the C library, but they map their rings.
    fn finds_ring(&mut self, live: &Live, now_ns: u64) -> bool {
        let due_ns = self.ring_checks.entry(live.pid).or_default();
        if now_ns < *due_ns {
            return false;
        }
        *due_ns = now_ns + (now_ns.saturating_sub(live.start_ns) / 2).min(LONGEST_RING_PAUSE_NS);
        let is_ring = |line: Vec<u8>| {
            line.ends_with(b" anon_inode:[io_uring]") || line.ends_with(b" /[aio] (deleted)")
        };
        fs::File::open(format!("/proc/{}/maps", live.pid))
            .is_ok_and(|maps| BufReader::new(maps).split(b'\n').map_while(Result::ok).any(is_ring))
    }

    fn stat(&mut self, pid: u32) -> Option<Stat> {
        self.has_proc.then(|| Task::Process(pid).stat(&mut self.scratch))?
    }

    fn sample(&mut self, live: &Live, stat: &Stat, clock: &Clock) -> (Sample, Vec<u32>) {
        let has_ring = live.wants_rings && self.finds_ring(live, clock.elapsed_ns());
        // Before the memory, which is known to be the new program's once the arguments are.
        let arguments = (!live.is_probed).then(|| arguments(live.pid)).flatten();
        let (process, scratch) = (Task::Process(live.pid), &mut self.scratch);
        let mut tids = Vec::new();
        if stat.threads == 1 {
            tids.push(live.pid)
        } else {
            process.for_each_thread(|tid| tids.push(tid))
        }
        let (mut threads, mut children) = (Vec::new(), Vec::new());
        let mut cpus = nonius_profile::Cpus::default();
        for tid in tids {
            cpus.merge(&crate::machine::allowed_cpus(tid));
            let task = Task::Thread(live.pid, tid);
            let own_tid = if live.is_inner {
                task.innermost_id(scratch).map(|(_, id)| id)
            } else {
                Some(tid)
            };
            if let Some((tid, (stat, usage))) = own_tid.zip(task.thread_usage(scratch)) {
                threads.push(ThreadSample {
                    tid,
                    name: stat.name,
                    start_ns: clock.since_boot(stat.start_ns),
                    usage,
                });
            }
            let listed = task
                .read(b"children", scratch)
                .and_then(|text| str::from_utf8(text).ok())
                .unwrap_or_default();
            // Each id ends with a space, so one that the buffer cut short is left out.
            children.extend(
                listed
                    .split_inclusive(' ')
                    .filter_map(|pid| pid.strip_suffix(' ')?.parse::<u32>().ok()),
            );
        }
        let cpu_ns = nonius_kernel::clock::process_cpu_ns(live.pid);
        let sample = Sample {
            usage: cpu_ns.map_or(stat.usage, |cpu_ns| with_cpu_time(stat.usage, cpu_ns)),
            peak_rss_bytes: process.peak_rss_bytes(scratch),
            io: (!live.is_probed).then(|| process.io(scratch)).flatten(),
            arguments,
            has_ring,
            cpus,
            threads,
        };
        (sample, children)
    }
}

fn arguments(pid: u32) -> Option<Vec<u8>> {
    fs::read(format!("/proc/{pid}/cmdline")).ok()
}

pub fn is_stopped(pid: u32) -> bool {
    Task::Process(pid).stat(&mut [0; 1024]).is_some_and(|stat| stat.state == b'T')
}

fn exists(pid: u32) -> bool {
    Pid::from_raw(pid.min(i32::MAX as u32) as i32)
        .is_some_and(|pid| test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}
