//! Telling threads apart without a system call.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Unlike a `pthread_t`, it is never given to a later thread. Unlike `ThreadId`, it can be had in a
/// signal handler and while the thread ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ThreadSerial(u64);

impl ThreadSerial {
    pub fn current() -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        thread_local!(static OWN: Cell<u64> = const { Cell::new(0) });
        OWN.with(|own| {
            if own.get() == 0 {
                own.set(LAST.fetch_add(1, Relaxed) + 1);
            }
            Self(own.get())
        })
    }
}
