//! The clock that the collector chose.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use nonius_intercept::next;
use nonius_kernel::clock::timestamp_counter;

static SLOW: AtomicBool = AtomicBool::new(false);

pub fn use_monotonic_clock() {
    SLOW.store(true, Relaxed);
}

pub fn now() -> u64 {
    Stopwatch::start().start
}

/// It remembers its clock, since a load just after a system call is likely to miss the TLB.
#[derive(Clone, Copy)]
pub struct Stopwatch {
    start: u64,
    is_slow: bool,
}

impl Stopwatch {
    #[inline(always)]
    pub fn start() -> Self {
        let is_slow = SLOW.load(Relaxed);
        Self { start: read(is_slow), is_slow }
    }

    #[inline(always)]
    pub fn span(self) -> Span {
        let end = read(self.is_slow);
        Span { end, ticks: end.saturating_sub(self.start) }
    }

    #[inline(always)]
    pub fn started(self) -> u64 {
        self.start
    }

    /// Zero if the clock steps back, as a timestamp counter can when the machine wakes from sleep.
    #[inline(always)]
    pub fn ticks(self) -> u64 {
        self.span().ticks
    }
}

/// The time that something took.
#[derive(Clone, Copy)]
pub struct Span {
    pub end: u64,
    pub ticks: u64,
}

impl Span {
    #[inline(always)]
    pub fn halves(self) -> [Self; 2] {
        let ticks = self.ticks / 2;
        [self.end.wrapping_sub(ticks), self.end].map(|end| Self { end, ticks })
    }
}

#[inline(always)]
fn read(is_slow: bool) -> u64 {
    if is_slow { monotonic() } else { timestamp_counter() }
}

#[cold]
fn monotonic() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: this is the function's type, and it cannot fail for this clock.
    unsafe {
        next!(clock_gettime: fn(libc::clockid_t, *mut libc::timespec) -> i32)(
            libc::CLOCK_MONOTONIC,
            &mut time,
        )
    };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
