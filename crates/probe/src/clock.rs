//! The clock that the collector chose.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use nonius_intercept::next;
use nonius_kernel::clock::timestamp_counter;

static SLOW: AtomicBool = AtomicBool::new(false);

pub fn use_monotonic_clock() {
    SLOW.store(true, Relaxed);
}

#[inline(always)]
pub fn now() -> u64 {
    if SLOW.load(Relaxed) { monotonic() } else { timestamp_counter() }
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
