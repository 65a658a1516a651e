//! What `system` and `popen` share.
//!
//! The C library's own versions spawn the shell where we cannot see it, with the environment that
//! we have cleaned, and putting the variables back for the while would show them to other threads.
//! So both are made anew here on our `posix_spawn`.

use super::spawn::{Request, spawn};
use super::wait::wait_for;
use crate::environment;
use crate::fork_local::LOCAL;
use core::ffi::{c_char, c_int};
use core::ptr::{null, null_mut};
use core::sync::atomic::Ordering::{Acquire, Release};
use nonius_intercept::{errno, next, symbols};

/// Starts the shell on `command`.
pub unsafe fn start(
    command: *const c_char,
    actions: *const libc::posix_spawn_file_actions_t,
    attributes: *const libc::posix_spawnattr_t,
) -> Result<libc::pid_t, c_int> {
    let mut arguments = [c"sh".as_ptr(), c"-c".as_ptr(), command, null(), null()];
    // Newer libraries let a command start with a dash.
    if symbols::c_library_minor() >= 38 {
        [arguments[2], arguments[3]] = [c"--".as_ptr(), command];
    }
    let request = Request {
        actions,
        attributes,
        arguments: arguments.as_ptr(),
        environment: environment::current(),
    };
    // SAFETY: the list ends with a null, and the caller answers for the rest.
    unsafe { spawn(null_mut(), c"/bin/sh".as_ptr(), false, request) }
}

/// The wait status of the shell, or -1. This is a cancellation point.
pub fn finish(pid: libc::pid_t) -> c_int {
    let mut status = 0;
    // SAFETY: `status` outlives the call.
    while unsafe { wait_for(pid, &mut status, 0, null_mut()) } != pid {
        if errno() != libc::EINTR {
            return -1;
        }
    }
    status
}

/// Runs `work` with cancellation turned off.
pub fn uncancelled<R>(work: impl FnOnce() -> R) -> R {
    const DISABLE: c_int = 1;
    let mut earlier = 0;
    // SAFETY: the function's type; `earlier` outlives the calls.
    unsafe {
        let set_state = next!(pthread_setcancelstate: fn(c_int, *mut c_int) -> c_int);
        set_state(DISABLE, &mut earlier);
        let result = work();
        set_state(earlier, &mut earlier);
        result
    }
}

/// Runs `work`, which must be no cancellation point, in one thread at a time.
pub fn exclusively<R>(work: impl FnOnce() -> R) -> R {
    while LOCAL.shell_lock.swap(1, Acquire) != 0 {
        nonius_kernel::sleep_ns(50_000);
    }
    let result = work();
    LOCAL.shell_lock.store(0, Release);
    result
}
