//! The reads that this library makes, which the kernel counts as the program's I/O.

use nonius_kernel::signals;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicI64, AtomicUsize};

/// While there is none, no account is kept.
static WATCHES: AtomicUsize = AtomicUsize::new(0);
static BEGUN: AtomicI64 = AtomicI64::new(0);
static FINISHED: AtomicI64 = AtomicI64::new(0);
/// A read that is under way is in here with the most that it can return.
static BYTES: AtomicI64 = AtomicI64::new(0);

/// Makes one read call of at most `most_bytes`. `length` says how many bytes it returned.
#[inline(always)]
pub(crate) fn account<T>(
    most_bytes: usize,
    read: impl FnOnce() -> T,
    length: impl FnOnce(&T) -> usize,
) -> T {
    if WATCHES.load(Relaxed) == 0 {
        return read();
    }
    // A handler would find the account open, and could not wait for it to close.
    let mask = signals::block_all();
    BEGUN.fetch_add(1, SeqCst);
    BYTES.fetch_add(most_bytes as i64, SeqCst);
    let outcome = read();
    BYTES.fetch_sub(most_bytes as i64 - length(&outcome) as i64, SeqCst);
    FINISHED.fetch_add(1, SeqCst);
    signals::restore(mask);
    outcome
}

/// Makes one read call that returns `bytes` or fails.
#[inline(always)]
pub(crate) fn of<T, E>(bytes: usize, read: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    account(bytes, read, |outcome| if outcome.is_ok() { bytes } else { 0 })
}

/// Has the account kept for as long as it lives.
pub(super) struct Watch(());

/// The library's reads before some moment.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    pub calls: i64,
    pub bytes: i64,
}

impl Watch {
    /// How often to try for a reading that no other thread's overlaps.
    const ATTEMPTS: usize = 16;

    pub fn new() -> Self {
        WATCHES.fetch_add(1, SeqCst);
        Self(())
    }

    /// Calls `read`, which makes one accounted call, and says what the library had read before it.
    /// If other threads keep reading meanwhile, that errs on the high side.
    pub fn around<T>(&self, mut read: impl FnMut() -> T) -> (T, Cost) {
        for _ in 1..Self::ATTEMPTS {
            let cost = Cost { calls: FINISHED.load(SeqCst), bytes: BYTES.load(SeqCst) };
            if BEGUN.load(SeqCst) == cost.calls {
                let outcome = read();
                if BEGUN.load(SeqCst) == cost.calls + 1 {
                    return (outcome, cost);
                }
            }
            std::thread::yield_now();
        }
        (read(), Cost { calls: BEGUN.load(SeqCst), bytes: BYTES.load(SeqCst) })
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        WATCHES.fetch_sub(1, SeqCst);
    }
}
