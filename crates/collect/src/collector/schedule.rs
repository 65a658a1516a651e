//! When the collector does each of its chores.

use crate::clock::Clock;
use std::ops::RangeInclusive;
use std::time::Duration;

/// Work that starts out frequent, for the sake of short jobs, and slows down while nothing happens.
pub struct Chore {
    due: Duration,
    interval: Duration,
    shortest: Duration,
    longest: Duration,
    /// It may take one part in this many of a core, and is put off if it takes more...
    share: u32,
    /// ...but by no more than this.
    longest_when_costly: Duration,
}

impl Chore {
    /// Frees blocks for reuse, so it keeps up with a busy job whatever that costs.
    pub const DRAIN: Self = Self::new(20, 250, 1, 250);
    /// A burst of events fills memory far faster than records do.
    pub const DRAIN_WITH_EVENTS: Self = Self::new(4, 50, 1, 0);
    /// The whole profile, for an analyzer.
    pub const SEND: Self = Self::new(200, 1000, 20, 30_000);
    pub const SAMPLE: Self = Self::new(20, 250, 250, 4000);
    pub const NOTE_TOTALS: Self = Self::new(40, 40, 50, 10_000);
    /// Its longest pause is what a kill of every process can lose.
    pub const SAVE: Self = Self::new(100, 2000, 50, 3000);
    pub const SAVE_WHILE_WATCHED: Self = Self::new(100, 900, 50, 3000);

    const fn new(
        shortest_ms: u64,
        longest_ms: u64,
        share: u32,
        longest_when_costly_ms: u64,
    ) -> Self {
        let shortest = Duration::from_millis(shortest_ms);
        let (longest, longest_when_costly) =
            (Duration::from_millis(longest_ms), Duration::from_millis(longest_when_costly_ms));
        Self { due: shortest, interval: shortest, shortest, longest, share, longest_when_costly }
    }

    /// The run's time at which it is next due.
    pub fn due(&self) -> Duration {
        self.due
    }

    pub fn keep_within(&mut self, times: RangeInclusive<Duration>) {
        self.due = self.due.clamp(*times.start(), *times.end());
    }

    /// Makes it due now, and as frequent as at the start.
    pub fn hurry(&mut self) {
        (self.due, self.interval) = (Duration::ZERO, self.shortest);
    }

    /// `work` returns whether it found the job busy.
    pub fn run_if_due(&mut self, clock: &Clock, work: impl FnOnce() -> bool) {
        if clock.elapsed() < self.due {
            return;
        }
        // By CPU time, so that a crowded machine does not thin out the samples.
        let cpu_time = || {
            Duration::from_nanos(
                nonius_kernel::clock::nanoseconds(libc::CLOCK_THREAD_CPUTIME_ID).unwrap_or(0),
            )
        };
        let before = cpu_time();
        self.interval = if work() { self.shortest } else { (self.interval * 2).min(self.longest) };
        let rest = (cpu_time().saturating_sub(before) * self.share).min(self.longest_when_costly);
        self.due = clock.elapsed() + self.interval.max(rest);
    }
}
