//! The handles that were freed lately.
//!
//! Another thread or a callback may free a call's datatype or communicator while the call lasts.
//! The library finishes the call all the same, but must not be asked about the handle afterwards.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicUsize};
use nonius_intercept::Word;

const REMEMBERED: u32 = 1024;

pub struct Frees {
    count: AtomicU32,
    handles: [AtomicUsize; REMEMBERED as usize],
}

impl Frees {
    /// How many there have been. After each, a handle may stand for another object.
    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.count.load(Relaxed)
    }

    /// Before the library frees it.
    pub fn note(&self, handle: Word) {
        let nth = self.count.fetch_add(1, Relaxed);
        self.handles[(nth % REMEMBERED) as usize].store(handle, Release);
    }

    /// Whether `handle` is known to be in none of those since the count was `then`.
    pub fn have_spared(&self, handle: Word, then: u32) -> bool {
        let since = self.count().wrapping_sub(then);
        let nth = |later: u32| &self.handles[(then.wrapping_add(later) % REMEMBERED) as usize];
        since <= REMEMBERED && (0..since).all(|later| nth(later).load(Acquire) != handle)
    }
}
