//! Finds out whether `perf_event_open` may be called at all.

use crate::{Attr, Counter, Errno, Target};
use core::ffi::{c_long, c_ulong};

const ZERO: c_long = 0;

/// Whether `perf_event_open` gets as far as the kernel's perf code: false under a seccomp filter
/// that forbids it, and on a kernel built without it. It opens nothing, and it is safe to call
/// under a filter that kills the caller, as systemd's do.
pub fn reaches_kernel() -> bool {
    // SAFETY: this request takes no pointer and changes nothing.
    let filtered = unsafe { libc::prctl(libc::PR_GET_SECCOMP) } > 0;
    if filtered { ask_in_child().unwrap_or_else(ask) } else { ask() }
}

/// The kernel rejects unknown flags before it looks at permissions, so any other answer comes
/// from something in front of it.
fn ask() -> bool {
    let attr = Attr::new(Attr::SOFTWARE, 0);
    Counter::open_with(&attr, Target::ThisThread, -1, c_ulong::MAX).err()
        == Some(Errno(libc::EINVAL))
}

/// `None` if no child could be started or waited for.
fn ask_in_child() -> Option<bool> {
    // SAFETY: with no flags this is a fork that runs no handlers and sends no SIGCHLD, so the
    // caller's own children are not disturbed. The child makes only system calls.
    let child = unsafe { libc::syscall(libc::SYS_clone, ZERO, ZERO, ZERO, ZERO, ZERO) };
    if child == 0 {
        // SAFETY: these calls take no pointers and affect only the child, which must die
        // without running the caller's handler or leaving a core file.
        unsafe {
            libc::signal(libc::SIGSYS, libc::SIG_DFL);
            libc::prctl(libc::PR_SET_DUMPABLE, ZERO);
            libc::syscall(libc::SYS_exit_group, c_long::from(!ask()));
        }
    }
    if child < 0 {
        return None;
    }
    let mut status = 0;
    let options = c_long::from(libc::__WALL);
    // SAFETY: `status` is writable, and the resource usage pointer may be null.
    while unsafe { libc::syscall(libc::SYS_wait4, child, &raw mut status, options, ZERO) } < 0 {
        if Errno::last() != Errno(libc::EINTR) {
            return None;
        }
    }
    Some(libc::WIFEXITED(status) && libc::WEXITSTATUS(status) == 0)
}
