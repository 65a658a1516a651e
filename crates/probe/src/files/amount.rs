//! Adding to a tally.

use crate::clock::Span;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Release;
use nonius_wire::{Operation, tally};

/// What is added to a tally.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub calls: u64,
    pub bytes: u64,
    pub ticks: u64,
    /// When they ended.
    pub end: u64,
    /// 0 or 1. As bytes, these two would stall a copy that reads them as one word.
    pub short: u64,
    pub random: u64,
}

impl Amount {
    #[inline(always)]
    pub fn one_call(Span { end, ticks }: Span) -> Self {
        Self { calls: 1, ticks, end, ..Self::default() }
    }

    /// A read at the end of the file is not short.
    #[inline(always)]
    pub fn of_transfer(operation: Operation, bytes: u64, asked: u64, span: Span) -> Self {
        let is_short = (bytes < asked) & ((bytes != 0) | !operation.is_input());
        Self { bytes, short: is_short.into(), ..Self::one_call(span) }
    }

    /// For a tally that only this thread writes.
    #[inline(always)]
    pub fn add_to(self, tally: &[AtomicU64], tick_rate: u32) {
        if let Some(full) = tally.first_chunk() {
            self.add_to_histograms(full, tick_rate);
        }
        if let Some(basic) = tally.first_chunk() {
            self.add_to_basic(basic, add_in_own_thread);
        }
    }

    pub fn add_to_shared(self, tally: &tally::Basic) {
        self.add_to_basic(tally, |counter, amount| _ = counter.fetch_add(amount, Release));
    }

    #[inline(always)]
    fn add_to_basic(self, tally: &tally::Basic, add: impl Fn(&AtomicU64, u64)) {
        add(&tally[tally::BYTES], self.bytes);
        add(&tally[tally::TICKS], self.ticks);
        // Last, since the collector skips a tally whose calls have not changed.
        add(&tally[tally::CALLS], self.calls);
    }

    #[inline(always)]
    fn add_to_histograms(self, tally: &tally::Full, tick_rate: u32) {
        let each = |total: u64| if self.calls > 1 { total / self.calls } else { total };
        let nanoseconds = self.ticks.wrapping_mul(tick_rate.into()) >> 16;
        let places =
            [tally::SIZES.place(each(self.bytes)), tally::LATENCIES.place(each(nanoseconds))];
        add_in_own_thread(&tally[places[0].0], places[0].1 * self.calls);
        add_in_own_thread(&tally[places[1].0], places[1].1 * self.calls);
        add_in_own_thread(&tally[tally::SHORT], self.short);
        add_in_own_thread(&tally[tally::RANDOM], self.random);
    }
}

/// Adds in a way that a signal handler cannot split. No other thread writes the counter.
#[inline(always)]
fn add_in_own_thread(counter: &AtomicU64, amount: u64) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: one aligned read and write of a valid counter. It needs no `lock`, which is slow.
    unsafe {
        core::arch::asm!("add qword ptr [{}], {}", in(reg) counter.as_ptr(), in(reg) amount, options(nostack));
    }
    #[cfg(not(target_arch = "x86_64"))]
    counter.fetch_add(amount, Release);
}
