//! What a process and its threads have used since attaching.

use super::counters::Counters;
use super::target::{AttachError, Target, arguments, has_ended, status_field, thread_ids};
use crate::os::process::status_of;
use crate::readings::read;
use crate::usage::{convert, convert_io, less};
use nonius_counters::Plan;
use nonius_kernel::clock::process_cpu_ns;
use nonius_kernel::procfs::{Task, with_cpu_time};
use nonius_perf::{Counter, Reading};
use nonius_profile::{self as profile, Ending, Gap, Process, Profile, Run, Text, Thread, Unprobed};
use nonius_wire::{KernelIo, Usage};
use std::collections::HashMap;
use std::time::{Duration, Instant, SystemTime};

/// The kernel's totals at one moment.
#[derive(Clone, Copy, Default)]
struct Totals {
    /// Its times are in whole ticks.
    usage: Usage,
    cpu_ns: Option<u64>,
    io: Option<KernelIo>,
}

/// The totals when attaching, or zero for what started later, and at the last look.
#[derive(Clone, Copy, Default)]
struct Growth {
    first: Totals,
    last: Totals,
    is_late: bool,
    /// The last look could not read the I/O totals.
    io_is_stale: bool,
}

impl Growth {
    fn from(first: Totals) -> Self {
        Self { first, last: first, ..Self::default() }
    }

    fn update(&mut self, now: Totals) {
        let (usage, io) = (now.usage.zip(self.last.usage, Option::or), now.io.or(self.last.io));
        self.last = Totals { usage, cpu_ns: now.cpu_ns.or(self.last.cpu_ns), io };
        self.io_is_stale = now.io.is_none();
    }

    fn usage(&self, is_sample: bool) -> profile::Usage {
        let coarse = less(self.last.usage, self.first.usage);
        let exact = self.last.cpu_ns.map(|ns| ns.saturating_sub(self.first.cpu_ns.unwrap_or(0)));
        convert(exact.map_or(coarse, |ns| with_cpu_time(coarse, ns)), is_sample)
    }

    fn io(&self) -> Option<profile::KernelIo> {
        let first = self.first.io.or(self.is_late.then(KernelIo::default))?;
        Some(convert_io(self.last.io?.since(first)))
    }
}

struct Watched {
    tid: u32,
    name: Text,
    growth: Growth,
    first_seen: Duration,
    last_seen: Duration,
    counters: Vec<Counter>,
    /// Of its counters, once it has ended.
    last_readings: Option<Vec<Reading>>,
}

pub struct Watch<'a> {
    target: &'a Target,
    metrics: &'a [String],
    counters: Counters<'a>,
    began: Instant,
    /// All but the figures that grow.
    process: Process,
    growth: Growth,
    first_peak_bytes: Option<u64>,
    is_reaped: bool,
    threads: Vec<Watched>,
    /// The index of each running thread, by its id and start.
    running: HashMap<(u32, u64), usize>,
}

impl<'a> Watch<'a> {
    pub fn start(
        target: &'a Target,
        plan: &'a Plan,
        metrics: &'a [String],
    ) -> Result<Self, AttachError> {
        let stat = target.stat(&mut [0; 2048]).ok_or(AttachError::Ended(target.pid))?;
        let mut watch = Self {
            target,
            metrics,
            began: Instant::now(),
            process: Process {
                pid: target.pid,
                ppid: stat.ppid,
                host: crate::machine::host_name(),
                root: true,
                argv: target.argv().to_vec(),
                unprobed: Some(Unprobed::Attached),
                start_unix_ns: nanoseconds(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()),
                ..Process::default()
            },
            growth: Growth::from(process_totals(target.pid, stat.usage)),
            first_peak_bytes: Task::Process(target.pid).peak_rss_bytes(&mut [0; 8192]),
            counters: Counters::start(plan, target.pid),
            is_reaped: false,
            threads: Vec::new(),
            running: HashMap::new(),
        };
        watch.look_at_threads(false);
        watch.look_at_memory();
        Ok(watch)
    }

    pub fn host(&self) -> &str {
        &self.process.host
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    /// Returns whether the process is still running.
    pub fn look(&mut self) -> bool {
        let pid = self.target.pid;
        if let Some(stat) = self.target.stat(&mut [0; 2048]) {
            self.look_at_threads(true);
            self.look_at_memory();
            self.process.argv = arguments(pid).unwrap_or(std::mem::take(&mut self.process.argv));
            self.process.wall_ns = nanoseconds(self.elapsed());
            let totals = process_totals(pid, stat.usage);
            self.growth.update(totals);
            if !has_ended(&stat) {
                return true;
            }
            self.is_reaped = totals.cpu_ns.is_none();
            self.end(stat.status.map(|status| status as i32));
        } else {
            (self.is_reaped, self.process.wall_ns) = (true, nanoseconds(self.elapsed()));
            self.end(self.target.handle().and_then(status_of));
        }
        false
    }

    fn end(&mut self, status: Option<i32>) {
        self.process.ending = match status {
            Some(status) if libc::WIFEXITED(status) => Ending::Exited(libc::WEXITSTATUS(status)),
            Some(status) => Ending::Signalled(libc::WTERMSIG(status)),
            None => Ending::Unknown,
        };
    }

    /// The kernel's peak is that of the process's whole life, so it counts only if it has risen.
    fn look_at_memory(&mut self) {
        let peak = Task::Process(self.target.pid).peak_rss_bytes(&mut [0; 8192]);
        let risen = peak.filter(|_| peak > self.first_peak_bytes);
        let now = risen.or_else(|| status_field(self.target.pid, "VmRSS:")?.checked_mul(1024));
        self.process.max_rss_bytes = self.process.max_rss_bytes.max(now);
        self.process.max_rss_sampled = risen.is_none();
    }

    fn look_at_threads(&mut self, is_late: bool) {
        let (mut earlier, scratch) = (std::mem::take(&mut self.running), &mut [0; 8192]);
        let now = if is_late { self.elapsed() } else { Duration::ZERO };
        let mut ids = thread_ids(self.target.pid);
        // A listing can skip a thread when another ends meanwhile.
        ids.extend(earlier.keys().map(|key| key.0));
        for tid in ids {
            let task = Task::Thread(self.target.pid, tid);
            let Some((stat, usage)) = task.thread_usage(scratch) else { continue };
            let key = (tid, stat.start_ns);
            let totals = Totals {
                usage: Usage {
                    user_ns: stat.usage.user_ns,
                    system_ns: stat.usage.system_ns,
                    ..usage
                },
                cpu_ns: usage.user_ns.zip(usage.system_ns).map(|(user, system)| user + system),
                io: task.io(scratch),
            };
            let index = *self.running.entry(key).or_insert_with(|| {
                earlier.remove(&key).unwrap_or_else(|| {
                    self.threads.push(Watched {
                        tid,
                        name: Text::default(),
                        growth: if is_late {
                            Growth { is_late, ..Growth::default() }
                        } else {
                            Growth::from(totals)
                        },
                        first_seen: now,
                        last_seen: now,
                        counters: self.counters.open(tid),
                        last_readings: None,
                    });
                    self.threads.len() - 1
                })
            });
            let thread = &mut self.threads[index];
            (thread.name, thread.last_seen) = (stat.name.as_bytes().into(), now);
            thread.growth.update(totals);
        }
        for index in earlier.into_values() {
            let thread = &mut self.threads[index];
            thread.last_readings = Some(self.counters.close(std::mem::take(&mut thread.counters)));
        }
    }

    fn thread(&self, watched: &Watched) -> Thread {
        let usage = watched.growth.usage(self.is_reaped || watched.last_readings.is_some());
        let readings = watched.last_readings.clone().unwrap_or_else(|| read(&watched.counters));
        Thread {
            tid: watched.tid,
            name: watched.name.clone(),
            start_unix_ns: self.process.start_unix_ns + nanoseconds(watched.first_seen),
            wall_ns: nanoseconds(watched.last_seen - watched.first_seen),
            counters: self.counters.of_thread(&readings, &usage),
            kernel_io: watched.growth.io(),
            usage,
            ..Thread::default()
        }
    }

    pub fn profile(&self, complete: bool) -> Profile {
        let threads: Vec<_> = self.threads.iter().map(|watched| self.thread(watched)).collect();
        let is_late = |it: &&Watched| {
            let is_counted =
                !it.counters.is_empty() || it.last_readings.iter().any(|r| !r.is_empty());
            it.growth.is_late && is_counted
        };
        let late = self.threads.iter().filter(is_late).count() as u64;
        let gaps = [(Gap::CountersLost, self.counters.lost), (Gap::CountersLate, late)];
        let run = Run {
            command: self.target.argv().to_vec(),
            start_unix_ns: self.process.start_unix_ns,
            wall_ns: self.process.wall_ns,
            complete,
            events: self.counters.events(),
            gaps: gaps.into_iter().filter(|gap| gap.1 > 0).collect(),
            metrics: self.metrics.to_vec(),
            machines: [crate::machine::describe()].into(),
            ..Run::default()
        };
        // The kernel shows these for threads only, so a process has them while it loses none.
        let sum = |field: fn(&profile::Usage) -> Option<u64>| {
            let has_all = self.threads.iter().all(|it| it.last_readings.is_none());
            threads.iter().map(|it| field(&it.usage)).sum::<Option<u64>>().filter(|_| has_all)
        };
        let usage = profile::Usage {
            cpu_wait_ns: sum(|usage| usage.cpu_wait_ns),
            voluntary_switches: sum(|usage| usage.voluntary_switches),
            involuntary_switches: sum(|usage| usage.involuntary_switches),
            ..self.growth.usage(self.is_reaped)
        };
        let process = Process {
            usage,
            threads,
            kernel_io: self.growth.io(),
            kernel_io_sampled: self.is_reaped || self.growth.io_is_stale,
            max_rss_sampled: self.process.max_rss_sampled || self.is_reaped,
            ..self.process.clone()
        };
        Profile { run, processes: vec![process], ..Profile::default() }
    }
}

fn process_totals(pid: u32, usage: Usage) -> Totals {
    Totals { usage, cpu_ns: process_cpu_ns(pid), io: Task::Process(pid).io(&mut [0; 512]) }
}

fn nanoseconds(duration: Duration) -> u64 {
    duration.as_nanos() as u64
}
