//! What is known of one process and its threads.

use super::books::Readings;
use super::mpi::Life;
use nonius_profile::{Cpus, Placement};
use nonius_wire::record::{Exit, Identity, Reaped, ThreadUsage};
use nonius_wire::{KernelIo, Maybe, Name, Usage, Verdict};
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Default)]
pub struct Row {
    pub identity: Identity,
    /// Its id in the collector's PID namespace, once that is known.
    pub outer_pid: Option<u32>,
    pub children: Vec<usize>,
    /// It or its parent has told of it; otherwise it was only seen from outside.
    pub is_announced: bool,
    /// The serial of its last image with the probe, or 0.
    pub image: u64,
    /// Each ends with a zero. Children share their parent's until they execute a program.
    pub arguments: Rc<Vec<u8>>,
    /// A program that it has executed and in which the probe has not started.
    pub launch: Option<Launch>,
    /// Restrictions that stopped its probe.
    pub restrictions: u32,
    /// Its memory is its parent's.
    pub borrows_memory: bool,
    pub uses_asynchronous_io: bool,
    /// Its own or, if it has none, its parent's.
    pub placement: Option<Placement>,
    pub mpi: Option<Box<Life>>,

    pub start_ns: u64,
    pub last_seen_ns: u64,
    pub is_gone: bool,
    pub status: Option<i32>,
    pub exit: Option<Exit>,
    pub footprint: Option<Box<nonius_profile::Footprint>>,
    pub reaped: Option<Reaped>,
    pub reaped_at_ns: Maybe,
    /// The sum over the children that it was seen to reap, and their highest peak memory.
    pub reaped_children: (Usage, Maybe),

    /// The highest peak of the images that reported one.
    pub peak_rss_bytes: Maybe,
    /// How much of the kernel's peak may be from before its last image with the probe.
    pub inherited_rss_bytes: Maybe,
    /// From the timeline's last look.
    pub latest_cpu_ns: u64,
    /// Those that its threads were seen to be allowed, and until then its parent's.
    pub cpus: Cpus,
    pub has_own_cpus: bool,
    pub sampled_usage: Usage,
    pub sampled_rss_bytes: Maybe,
    pub sampled_io: Option<KernelIo>,
    /// The kernel's I/O totals when its probe stopped.
    pub io_while_probed: Option<KernelIo>,

    /// The main thread comes first.
    pub threads: Vec<ThreadRow>,
    /// The latest of `threads` for each id but the main thread's.
    by_tid: BTreeMap<u32, usize>,
}

pub struct Launch {
    pub verdict: Verdict,
    pub arguments: Vec<u8>,
    pub launcher_rss_bytes: Maybe,
    pub at_ns: u64,
    /// For an `exec`, the serial of the thread that called it.
    pub thread: Option<u64>,
    pub placement: Option<Placement>,
}

#[derive(Default)]
pub struct ThreadRow {
    pub tid: u32,
    pub name: Name,
    /// One for each image in which the probe saw it.
    pub serials: Vec<u64>,
    /// When it came into each of those.
    pub image_starts_ns: Vec<u64>,
    pub start_ns: u64,
    pub last_seen_ns: u64,
    pub has_ended: bool,
    pub usage: Usage,
    /// `usage` was taken as the thread ended, not by the sampler.
    pub is_final: bool,
    pub readings: Readings,
}

impl Row {
    pub fn new(identity: Identity, start_ns: u64) -> Self {
        let main = ThreadRow {
            tid: identity.pid,
            start_ns,
            last_seen_ns: start_ns,
            ..ThreadRow::default()
        };
        let outer_pid = (identity.namespace == 0).then_some(identity.pid);
        let threads = vec![main];
        Self { identity, outer_pid, start_ns, last_seen_ns: start_ns, threads, ..Self::default() }
    }

    pub fn see(&mut self, at_ns: u64) {
        self.last_seen_ns = self.last_seen_ns.max(at_ns);
    }

    /// It was seen from outside so recently that a process announced at `at_ns` with the same pid
    /// must be this one.
    pub fn awaits_announcement(&self, at_ns: u64) -> bool {
        const LONGEST_DELAY_NS: u64 = 1_000_000_000;
        !self.is_announced
            && self.reaped.is_none()
            && (!self.is_gone || at_ns.saturating_sub(self.last_seen_ns) < LONGEST_DELAY_NS)
    }

    /// That of its present program, with or without the probe.
    pub fn placement(&self) -> Option<&Placement> {
        let launched = self.launch.as_ref().and_then(|launch| launch.placement.as_ref());
        launched.or(self.placement.as_ref())
    }

    /// The probe is at work in its present program.
    pub fn is_probed(&self) -> bool {
        self.image != 0 && self.launch.is_none() && self.restrictions == 0
    }

    /// The latest thread with this id, which is added if there is none.
    pub fn thread(&mut self, tid: u32, start_ns: u64) -> &mut ThreadRow {
        let known = if tid == self.identity.pid { Some(0) } else { self.by_tid.get(&tid).copied() };
        match known {
            Some(index) => &mut self.threads[index],
            None => self.add_thread(tid, start_ns),
        }
    }

    fn add_thread(&mut self, tid: u32, start_ns: u64) -> &mut ThreadRow {
        let (index, name) = (self.threads.len(), self.threads[0].name);
        self.by_tid.insert(tid, index);
        self.threads.push(ThreadRow {
            tid,
            name,
            start_ns,
            last_seen_ns: start_ns,
            ..ThreadRow::default()
        });
        &mut self.threads[index]
    }

    pub fn start_thread(&mut self, tid: u32, serial: u64, at_ns: u64) {
        let is_main = tid == self.identity.pid;
        let mut thread = self.thread(tid, at_ns);
        // Only the main thread is announced twice, after an `exec`. Otherwise the id was reused.
        if !is_main && !thread.serials.is_empty() {
            thread.has_ended = true;
            thread = self.add_thread(tid, at_ns);
        }
        thread.serials.push(serial);
        thread.image_starts_ns.push(at_ns);
    }

    pub fn report_thread(&mut self, report: &ThreadUsage, at_ns: u64) -> &ThreadRow {
        let start_ns = self.start_ns;
        let thread = self.thread(report.tid, start_ns);
        // A thread that has said its last may still be listed when its process exits.
        if !(thread.has_ended && thread.is_final) {
            (thread.name, thread.usage, thread.last_seen_ns) = (report.name, report.usage, at_ns);
            (thread.is_final, thread.has_ended) = (true, report.ends);
        }
        thread
    }

    /// The last `exec` did not return, though no probe has said so.
    pub fn finish_exec(&mut self) {
        if let Some(caller) = self.launch.as_mut().and_then(|launch| launch.thread.take())
            && !self.threads[0].serials.contains(&caller)
        {
            self.keep_only_thread(Some(caller));
        }
    }

    /// The threads go on, so what was recorded of them for the `exec` is not their last word.
    pub fn cancel_exec(&mut self) {
        self.launch = None;
        self.threads.iter_mut().for_each(|thread| thread.is_final &= thread.has_ended);
    }

    /// The thread with serial `survivor` has replaced the program, which ends all the others and
    /// makes it the main thread.
    pub fn keep_only_thread(&mut self, survivor: Option<u64>) {
        let position =
            |serial| self.threads.iter().position(|thread| thread.serials.contains(&serial));
        if let Some(index @ 1..) = survivor.and_then(position) {
            self.threads[index].tid = self.identity.pid;
            self.threads.swap(0, index);
        }
        self.by_tid.clear();
        self.threads[1..].iter_mut().for_each(|thread| thread.has_ended = true);
        (self.threads[0].has_ended, self.threads[0].is_final) = (false, false);
    }
}
