//! Looking at the job from outside, through `/proc`.
//!
//! The probe reports each thread's figures at its end. These samples are for what it cannot
//! report: threads that are killed, programs that it is not in, and a job that is still running.

use crate::clock::Clock;
use crate::ledger::{Ledger, Live, Sample, ThreadSample};
use crate::os::process;
use nonius_kernel::procfs::{Stat, Task, with_cpu_time};
use rustix::process::{Pid, PidfdFlags, pidfd_open, test_kill_process};
use std::collections::HashMap;
use std::fs;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

/// Younger processes are passed over, because most of them will report for themselves first.
const YOUNG_NS: u64 = 15_000_000;
/// How much later than its first record `/proc` may date a process, before it must be another one.
const START_TOLERANCE_NS: u64 = 1_000_000_000;

pub struct Sampler {
    /// `/proc` is that of our PID namespace.
    has_proc: bool,
    root: u32,
    /// By pid. A handle can tell how a process ended after a stranger has reaped it.
    handles: HashMap<u32, OwnedFd>,
    most_handles: usize,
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
        while let Some(live) = queue.pop() {
            let now_ns = clock.elapsed_ns();
            if !with_young && now_ns.saturating_sub(live.start_ns) < YOUNG_NS {
                continue;
            }
            let stat = self.stat(live.pid).filter(|stat| {
                clock.since_boot(stat.start_ns) <= live.start_ns.saturating_add(START_TOLERANCE_NS)
            });
            let Some(stat) = stat else {
                if self.is_gone(live.pid) {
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
                    && let Some(stat) = self.stat(child).filter(|stat| stat.state != b'Z')
                    && !is_in_inner_namespace(child)
                {
                    queue.push(ledger.discover(live.row, child, clock.since_boot(stat.start_ns)));
                }
            }
        }
    }

    fn stat(&mut self, pid: u32) -> Option<Stat> {
        self.has_proc.then(|| Task::Process(pid).stat(&mut self.scratch))?
    }

    /// For a process whose `stat` is missing or another's. `/proc` may merely be hiding it.
    fn is_gone(&mut self, pid: u32) -> bool {
        let exists = Pid::from_raw(pid.min(i32::MAX as u32) as i32)
            .is_some_and(|pid| test_kill_process(pid) != Err(rustix::io::Errno::SRCH));
        !exists || self.stat(pid).is_some()
    }

    fn sample(&mut self, live: &Live, stat: &Stat, clock: &Clock) -> (Sample, Vec<u32>) {
        let (process, scratch) = (Task::Process(live.pid), &mut self.scratch);
        let mut tids = Vec::new();
        if stat.threads == 1 {
            tids.push(live.pid)
        } else {
            process.for_each_thread(|tid| tids.push(tid))
        }
        let (mut threads, mut children) = (Vec::new(), Vec::new());
        for tid in tids {
            let task = Task::Thread(live.pid, tid);
            if let Some((stat, usage)) = task.thread_usage(scratch) {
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
            arguments: (!live.is_probed)
                .then(|| fs::read(format!("/proc/{}/cmdline", live.pid)).ok())
                .flatten(),
            threads,
        };
        (sample, children)
    }
}

/// A probe there announces the process under its inner id, so it must not be listed again.
fn is_in_inner_namespace(pid: u32) -> bool {
    let status = fs::read(format!("/proc/{pid}/status")).unwrap_or_default();
    String::from_utf8_lossy(&status)
        .lines()
        .any(|line| line.starts_with("NSpid:") && line.split_whitespace().count() > 2)
}

pub fn is_stopped(pid: u32) -> bool {
    Task::Process(pid).stat(&mut [0; 1024]).is_some_and(|stat| stat.state == b'T')
}
