//! Handing out numbered places in shared memory and taking them back, without a lock.

use core::ops::Range;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicU64};

/// What lies on a shelf.
pub trait Shelved {
    /// While it is free, the number of the next that is.
    fn next_free(&self) -> &AtomicU32;
}

/// All zeros is a valid start. No place has the number 0.
#[repr(C)]
pub struct Shelf {
    /// The first free place, under a count of changes that defeats stale comparisons.
    free: AtomicU64,
    /// How many places have ever been given out.
    fresh: AtomicU32,
}

impl Shelf {
    /// The numbers that have ever been given out, of those from `first` on.
    pub fn used(&self, first: u32) -> Range<u32> {
        first..self.fresh.load(Relaxed).saturating_add(first)
    }

    /// Whether none of the `numbers` can be had just now.
    pub fn is_empty(&self, numbers: Range<u32>) -> bool {
        self.free.load(Relaxed) as u32 == 0 && self.used(numbers.start).end >= numbers.end
    }

    /// Takes one of the `numbers`, the last to be given back if there is any.
    pub fn take<'a, T: Shelved>(
        &self,
        numbers: Range<u32>,
        find: impl Fn(u32) -> Option<&'a T>,
    ) -> Option<&'a T> {
        let mut head = self.free.load(Acquire);
        while let Some(first) = find(head as u32) {
            let rest = changed(head, first.next_free().load(Relaxed));
            match self.free.compare_exchange_weak(head, rest, AcqRel, Acquire) {
                Ok(_) => return Some(first),
                Err(current) => head = current,
            }
        }
        let mut fresh = self.fresh.load(Relaxed);
        while fresh < numbers.end.saturating_sub(numbers.start) {
            let found = find(fresh + numbers.start)?;
            match self.fresh.compare_exchange_weak(fresh, fresh + 1, Relaxed, Relaxed) {
                Ok(_) => return Some(found),
                Err(current) => fresh = current,
            }
        }
        None
    }

    /// Nobody may write to `place` any more.
    pub fn give_back(&self, number: u32, place: &impl Shelved) {
        // Bounded, so that a program that keeps writing over the list cannot hold the collector.
        for _ in 0..1000 {
            let head = self.free.load(Relaxed);
            place.next_free().store(head as u32, Relaxed);
            if self.free.compare_exchange(head, changed(head, number), Release, Relaxed).is_ok() {
                return;
            }
        }
    }
}

fn changed(head: u64, first: u32) -> u64 {
    (head >> 32).wrapping_add(1) << 32 | u64::from(first)
}
