//! Keeps the probe's short-lived descriptors from taking a number that the program would get.
//!
//! To read `/proc` or open a counter, the probe borrows the lowest free descriptor for some
//! microseconds. Another thread that opened a file just then would get the next one, and one that
//! called `dup2` could have its descriptor closed by us. So the two take turns. Every wait is
//! bounded, since a creator may be blocked or cancelled and a borrower may be stopped.

use crate::fork_local::LOCAL;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use nonius_kernel::sleep_ns;

/// `LOCAL.creators` counts creators in its low half. Its high half is an epoch, which a borrower
/// raises to write off creators that take too long: those have their number already.
const EPOCH: u64 = 1 << 32;
const NAP_NS: u32 = 20_000;
const CREATOR_NAPS: u32 = 1000;
const BORROWER_NAPS: u32 = 16;

/// The epoch in which a creator was counted. A lone thread is not counted.
pub type Creation = Option<u64>;

pub fn begin_creation() -> Creation {
    if !LOCAL.threaded.load(Relaxed) {
        return None;
    }
    let epoch = LOCAL.creators.fetch_add(1, SeqCst) / EPOCH;
    for _ in 0..CREATOR_NAPS {
        if LOCAL.borrowers.load(SeqCst) == 0 {
            break;
        }
        sleep_ns(NAP_NS);
    }
    Some(epoch)
}

pub fn finish_creation(creation: Creation) {
    if let Some(epoch) = creation {
        let counted = |creators: u64| creators / EPOCH == epoch && !creators.is_multiple_of(EPOCH);
        let _ = LOCAL
            .creators
            .fetch_update(SeqCst, SeqCst, |creators| counted(creators).then(|| creators - 1));
    }
}

/// Runs `work`, which may open descriptors and closes them all. Signals must be blocked.
pub fn borrow<R>(work: impl FnOnce() -> R) -> R {
    if !LOCAL.threaded.load(Relaxed) {
        return work();
    }
    for naps in 0.. {
        LOCAL.borrowers.fetch_add(1, SeqCst);
        let creators = LOCAL.creators.load(SeqCst);
        if creators.is_multiple_of(EPOCH) {
            break;
        }
        if naps == BORROWER_NAPS {
            LOCAL.creators.store((creators / EPOCH).wrapping_add(1).wrapping_mul(EPOCH), SeqCst);
            break;
        }
        // The program goes first.
        LOCAL.borrowers.fetch_sub(1, SeqCst);
        sleep_ns(NAP_NS);
    }
    let result = work();
    LOCAL.borrowers.fetch_sub(1, SeqCst);
    result
}
