//! What some events must ask of the kernel beside the program's own call.

use core::ffi::c_int;
use nonius_kernel::{Errno, file_status, syscall};

/// The system calls that this crate may make beyond the probe's own.
pub const EXTRA_SYSCALLS: &[core::ffi::c_long] = &[libc::SYS_lseek, libc::SYS_ppoll];

/// Whether a transfer would not have to wait. One on a bad descriptor fails at once.
pub fn is_ready(fd: c_int, is_input: bool) -> bool {
    let events = if is_input { libc::POLLIN } else { libc::POLLOUT };
    let mut entry = libc::pollfd { fd, events, revents: 0 };
    let mut no_time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the kernel writes only these two.
    let ready = unsafe { syscall!(SYS_ppoll, &raw mut entry, 1, &raw mut no_time, 0, 0) };
    // A signal is noticed only when nothing is ready.
    fd < 0 || !matches!(ready, Ok(0) | Err(Errno(libc::EINTR)))
}

pub fn is_socket(fd: c_int) -> bool {
    fd >= 0 && file_status(fd).is_ok_and(|status| status.kind == libc::S_IFSOCK)
}

pub fn position(fd: c_int) -> Option<u64> {
    // SAFETY: this seek does not move.
    unsafe { syscall!(SYS_lseek, fd, 0, libc::SEEK_CUR) }.ok().map(|position| position as u64)
}

/// The monotonic clock, in nanoseconds.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the function writes only `time`, and cannot fail for this clock.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
