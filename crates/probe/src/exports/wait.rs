//! The `wait` family: the only witness of how a child ended, and of what a killed one used.

use super::rivals::yield_to_rival;
use crate::fork_local::LOCAL;
use crate::session::Session;
use crate::{arena, process};
use core::ffi::c_int;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::Relaxed;
use libc::{pid_t, rusage, siginfo_t};
use nonius_intercept::shortcut::call_cancellably;
use nonius_intercept::{Word, next};
use nonius_kernel::procfs;
use nonius_kernel::rusage::Rusage;
use nonius_wire::record::Reaped;

/// For this many children a process keeps their I/O totals whatever they are.
const ALWAYS_FOLLOWED: u64 = 32;

#[unsafe(no_mangle)]
unsafe extern "C" fn wait(status: *mut c_int) -> pid_t {
    yield_to_rival!(wait(status) -> pid_t);
    // SAFETY: the program's own argument.
    unsafe { wait_for(-1, status, 0, null_mut()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn waitpid(pid: pid_t, status: *mut c_int, options: c_int) -> pid_t {
    yield_to_rival!(waitpid(pid, status, options) -> pid_t);
    // SAFETY: the program's own arguments.
    unsafe { wait_for(pid, status, options, null_mut()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wait3(status: *mut c_int, options: c_int, used: *mut rusage) -> pid_t {
    yield_to_rival!(wait3(status, options, used) -> pid_t);
    // SAFETY: the program's own arguments.
    unsafe { wait_for(-1, status, options, used) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wait4(
    pid: pid_t,
    status: *mut c_int,
    options: c_int,
    used: *mut rusage,
) -> pid_t {
    // SAFETY: the program's own arguments.
    unsafe { wait_for(pid, status, options, used) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn waitid(kind: c_int, id: c_int, info: *mut siginfo_t, options: c_int) -> c_int {
    yield_to_rival!(waitid(kind, id, info, options) -> c_int);
    // SAFETY: the function's type, and the program's own arguments.
    unsafe {
        if !process::is_measured() {
            return next!(waitid: fn(c_int, c_int, *mut siginfo_t, c_int) -> c_int)(
                kind, id, info, options,
            );
        }
        // Only the system call has an argument for the child's usage.
        observe_waitid(info, options, null_mut(), |info, used| {
            let arguments = [kind as Word, id as Word, info as Word, options as Word, used as Word];
            call_cancellably(libc::SYS_waitid, arguments)
        }) as c_int
    }
}

/// `wait4`, which is a cancellation point.
pub unsafe fn wait_for(pid: pid_t, status: *mut c_int, options: c_int, used: *mut rusage) -> pid_t {
    // SAFETY: the functions' types, and the caller's arguments.
    unsafe {
        observe_wait4(status, used, |status, used| {
            if nonius_intercept::symbols::c_library_minor() >= 31 {
                next!(wait4: fn(pid_t, *mut c_int, c_int, *mut rusage) -> pid_t)(
                    pid, status, options, used,
                ) as isize
            } else {
                // There `waitpid` is a cancellation point but `wait4` is none.
                let arguments = [pid as Word, status as Word, options as Word, used as Word];
                call_cancellably(libc::SYS_wait4, arguments)
            }
        }) as pid_t
    }
}

/// Runs `call`, a `wait4`, with places for the status and usage even if the program gave none.
pub unsafe fn observe_wait4(
    status: *mut c_int,
    used: *mut rusage,
    call: impl FnOnce(*mut c_int, *mut rusage) -> isize,
) -> isize {
    let (mut own_status, mut own_used) = (0, nonius_kernel::rusage::zeroed());
    let (status, used) = (or_own(status, &mut own_status), or_own(used, &mut own_used));
    note_earlier_children();
    let pid = call(status, used);
    // SAFETY: on success the kernel has written both.
    unsafe {
        if pid > 0 && (libc::WIFEXITED(*status) || libc::WIFSIGNALED(*status)) {
            record(pid as u32, *status, &*used);
        }
    }
    pid
}

/// Likewise for `waitid`.
pub unsafe fn observe_waitid(
    info: *mut siginfo_t,
    options: c_int,
    used: *mut rusage,
    call: impl FnOnce(*mut siginfo_t, *mut rusage) -> isize,
) -> isize {
    // SAFETY: the structure is plain integers.
    let (mut own_info, mut own_used) =
        (unsafe { core::mem::zeroed() }, nonius_kernel::rusage::zeroed());
    let (info, used) = (or_own(info, &mut own_info), or_own(used, &mut own_used));
    note_earlier_children();
    let result = call(info, used);
    if result == 0 && options & libc::WNOWAIT == 0 {
        // SAFETY: on success the kernel has written the information, and for a child its usage.
        unsafe {
            match (*info).si_code {
                libc::CLD_EXITED => {
                    record((*info).si_pid() as u32, (*info).si_status() << 8, &*used)
                }
                libc::CLD_KILLED | libc::CLD_DUMPED => {
                    record((*info).si_pid() as u32, (*info).si_status(), &*used)
                }
                _ => {}
            }
        }
    }
    result
}

fn or_own<T>(given: *mut T, own: &mut T) -> *mut T {
    if given.is_null() { own } else { given }
}

/// A child's I/O totals are the growth of the children's sum, which takes two reads of /proc. They
/// matter only for a child that was not probed, so a busy launcher stops until the job has one.
fn follows_children_io() -> bool {
    let has_unprobed = arena::header().is_some_and(|header| header.has_unprobed.load(Relaxed) != 0);
    !process::may_be_threaded() && (has_unprobed || LOCAL.reaped.load(Relaxed) < ALWAYS_FOLLOWED)
}

/// A new copy of a process starts the children's sum at zero, but an image may inherit one from
/// before its `exec`, and a busy launcher has lost track of it.
fn note_earlier_children() {
    if follows_children_io()
        && let Some(mut session) = Session::enter().filter(|session| session.reaped_io.is_none())
    {
        session.reaped_io = procfs::reaped_children_io(&mut session.scratch);
    }
}

#[inline(never)]
fn record(pid: u32, status: c_int, used: &rusage) {
    let Some(mut session) = Session::enter() else { return };
    let so_far =
        follows_children_io().then(|| procfs::reaped_children_io(&mut session.scratch)).flatten();
    LOCAL.reaped.fetch_add(1, Relaxed);
    let io = core::mem::replace(&mut session.reaped_io, so_far)
        .zip(so_far)
        .map(|(before, after)| after.since(before));
    let Rusage { usage, max_rss_bytes } = used.into();
    session.log.write(&Reaped { pid, status, usage, max_rss_bytes, io });
}
