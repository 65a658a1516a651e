//! The clocks. They need no initialisation and cannot fail.

use crate::timers;

/// For the utilities that time them, or with them. Real cycles are first.
pub const CLOCKS: [(&str, extern "C" fn() -> i64); 4] = [
    ("PAPI_get_real_cyc", PAPI_get_real_cyc),
    ("PAPI_get_real_usec", PAPI_get_real_usec),
    ("PAPI_get_virt_cyc", PAPI_get_virt_cyc),
    ("PAPI_get_virt_usec", PAPI_get_virt_usec),
];

/// Through the C library, which needs no system call for the wall clocks.
#[inline]
pub fn clock_ns(clock: libc::clockid_t) -> i64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only `time`.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_get_real_cyc() -> i64 {
    timers::real_cycles()
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_get_real_nsec() -> i64 {
    timers::real_ns()
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_get_real_usec() -> i64 {
    timers::real_ns() / 1000
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_get_virt_cyc() -> i64 {
    timers::virtual_cycles()
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_get_virt_nsec() -> i64 {
    timers::virtual_ns()
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_get_virt_usec() -> i64 {
    timers::virtual_ns() / 1000
}
