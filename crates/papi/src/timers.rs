//! Wall-clock and CPU time. Cycles are time at the rate that the hardware information states, so
//! that a program can turn one into the other on any machine.

use crate::system;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

/// From an arbitrary start.
#[inline]
pub fn steady_ns() -> i64 {
    crate::c::clock_ns(libc::CLOCK_MONOTONIC)
}

/// Since 1970. Setting the system's clock after the first call does not make it jump.
pub fn real_ns() -> i64 {
    static BOOT_TIME: AtomicI64 = AtomicI64::new(0);
    if BOOT_TIME.load(Relaxed) == 0 {
        let boot_time = crate::c::clock_ns(libc::CLOCK_REALTIME) - steady_ns();
        let _ = BOOT_TIME.compare_exchange(0, boot_time | 1, Relaxed, Relaxed);
    }
    BOOT_TIME.load(Relaxed) + steady_ns()
}

/// The calling thread's time in user and kernel mode.
pub fn virtual_ns() -> i64 {
    crate::c::clock_ns(libc::CLOCK_THREAD_CPUTIME_ID)
}

pub fn real_cycles() -> i64 {
    cycles(steady_ns)
}

pub fn virtual_cycles() -> i64 {
    cycles(virtual_ns)
}

/// The rate comes first, so that finding it falls outside the first interval.
pub fn cycles(nanoseconds: impl FnOnce() -> i64) -> i64 {
    let megahertz = i64::from(system::highest_megahertz());
    let time = nanoseconds();
    time / 1000 * megahertz + time % 1000 * megahertz / 1000
}
