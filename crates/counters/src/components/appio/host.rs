//! The tallies of this process, and which of them the running sets want.

use super::per_thread::{is_uncounted, with_scope};
use nonius_appio::{Host, Needs, TALLY_WORDS, Tally, opened, streams};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64};

/// A token for an open file is its number among all that were opened, above its thread's.
const THREAD_BITS: u32 = 24;

/// In the low half, how many meters are running in any thread. In the high half, how often that has
/// fallen to none.
static RUNNING: AtomicU64 = AtomicU64::new(0);
static FILES_OPENED: AtomicU64 = AtomicU64::new(0);
pub(super) static PROCESS: Scope = Scope::new(0);

/// One thread's calls, or those of all. It counts only while a meter wants it to.
pub(super) struct Scope {
    pub tally: Tally,
    /// How many meters have each kind of need.
    wanted: [AtomicU32; Needs::KINDS],
    /// 0 for the process.
    thread: u64,
}

impl Scope {
    const fn new(thread: u64) -> Self {
        let tally = [const { AtomicU64::new(0) }; TALLY_WORDS];
        Self { tally, wanted: [const { AtomicU32::new(0) }; Needs::KINDS], thread }
    }

    pub fn of_thread() -> Self {
        static THREADS: AtomicU64 = AtomicU64::new(0);
        Self::new(THREADS.fetch_add(1, Relaxed) % ((1 << THREAD_BITS) - 1) + 1)
    }

    #[inline(always)]
    fn is_wanted(&self) -> bool {
        self.wanted[0].load(Relaxed) > 0
    }

    fn needs(&self) -> Needs {
        let bit = |(kind, meters): (usize, &AtomicU32)| u32::from(meters.load(Relaxed) > 0) << kind;
        Needs(if self.is_wanted() { self.wanted.iter().enumerate().map(bit).sum() } else { 0 })
    }

    fn meters(&self, needs: Needs) -> impl Iterator<Item = &AtomicU32> {
        let kinds = self.wanted.iter().enumerate();
        kinds.filter(move |(kind, _)| needs.0 >> kind & 1 == 1).map(|(_, meters)| meters)
    }

    pub fn want(&self, needs: Needs) {
        opened::adopt();
        streams::begin_run((RUNNING.fetch_add(1, SeqCst) >> 32) as u32);
        self.meters(needs).for_each(|meters| _ = meters.fetch_add(1, SeqCst));
    }

    pub fn release(&self, needs: Needs) {
        self.meters(needs).for_each(|meters| _ = meters.fetch_sub(1, SeqCst));
        let _ = RUNNING.fetch_update(SeqCst, SeqCst, |it| {
            Some(if it as u32 > 1 { it - 1 } else { ended(it) })
        });
    }

    /// How many of its files are open, of those that came after the first `earlier` of all.
    pub fn open_files(&self, earlier: u64) -> usize {
        let is_own = |token: u64| self.thread == 0 || token % (1 << THREAD_BITS) == self.thread;
        opened::tokens().filter(|&token| token >> THREAD_BITS > earlier && is_own(token)).count()
    }
}

fn ended(running: u64) -> u64 {
    ((running >> 32) + 1) << 32
}

pub(super) fn files_opened() -> u64 {
    FILES_OPENED.load(SeqCst)
}

/// For a forked child, whose sets are all stopped.
pub(super) fn stop_all() {
    let stop = |scope: &Scope| scope.wanted.iter().for_each(|meters| meters.store(0, Relaxed));
    stop(&PROCESS);
    with_scope(stop);
    RUNNING.store(ended(RUNNING.load(Relaxed)), Relaxed);
}

/// The event sets of this process.
pub struct Sets;

impl Host for Sets {
    #[inline(always)]
    fn is_counting() -> bool {
        RUNNING.load(Relaxed) as u32 != 0
    }

    fn needs() -> Needs {
        let needs = PROCESS.needs() | with_scope(Scope::needs).unwrap_or_default();
        if needs != Needs::default() && is_uncounted() { Needs::default() } else { needs }
    }

    fn each_tally(add: impl Fn(&Tally)) {
        let add = |scope: &Scope| scope.is_wanted().then(|| add(&scope.tally));
        with_scope(add);
        add(&PROCESS);
    }

    fn note_opened() -> u64 {
        let thread = with_scope(|scope| scope.thread).unwrap_or(0);
        (FILES_OPENED.fetch_add(1, SeqCst) + 1) << THREAD_BITS | thread
    }

    fn note_closed(_: u64) {}
}
