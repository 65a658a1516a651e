//! Making, executing and reaping processes.

use super::checked;
use nonius_kernel::procfs::Task;
use nonius_kernel::rusage::{self, Rusage};
use std::ffi::{CStr, CString, c_char};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{io, ptr};

/// Runs `body` in a new process, which then ends. This process must have one thread.
pub fn fork(body: impl FnOnce()) -> io::Result<u32> {
    // SAFETY: with one thread, the child's copy of every lock is free.
    match checked(unsafe { libc::fork() })? {
        0 => {
            let failed = catch_unwind(AssertUnwindSafe(body)).is_err();
            exit_now(failed.into())
        }
        pid => Ok(pid as u32),
    }
}

/// Ends this process without freeing or flushing anything.
pub fn exit_now(code: i32) -> ! {
    // SAFETY: the call does not return.
    unsafe { libc::_exit(code) }
}

/// This process's environment, exactly: `std::env` drops entries that have no `=`.
pub fn environment() -> Vec<CString> {
    unsafe extern "C" {
        static environ: *const *const c_char;
    }
    // SAFETY: nothing in this process changes the list, which ends with a null.
    unsafe {
        let entries = (0..).map(|index| *environ.add(index)).take_while(|entry| !entry.is_null());
        entries.map(|entry| CStr::from_ptr(entry).to_owned()).collect()
    }
}

/// Replaces this process as a shell would, and returns only the reason that it could not.
pub fn exec(file: &CStr, arguments: &[CString], environment: &[CString]) -> io::Error {
    let list = |strings: &[CString]| -> Vec<_> {
        strings.iter().map(|string| string.as_ptr()).chain([ptr::null()]).collect()
    };
    let (arguments, environment) = (list(arguments), list(environment));
    // SAFETY: both lists end with a null, and their strings outlive the call.
    unsafe { libc::execvpe(file.as_ptr(), arguments.as_ptr(), environment.as_ptr()) };
    io::Error::last_os_error()
}

/// A change in a child.
pub enum Change {
    /// It is a zombie, not yet reaped.
    Ended,
    /// This signal stopped it.
    Stopped(i32),
}

/// The next change in child `pid`, if there is one.
pub fn next_change(pid: u32) -> Option<Change> {
    let ask = |options| {
        // SAFETY: the structure is plain integers, and the kernel writes only within it.
        unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            libc::waitid(libc::P_PID, pid, &mut info, options | libc::WNOHANG);
            (info.si_pid() != 0).then(|| info.si_status())
        }
    };
    ask(libc::WEXITED | libc::WNOWAIT)
        .map(|_| Change::Ended)
        .or_else(|| ask(libc::WSTOPPED).map(Change::Stopped))
}

/// Waits for child `pid` to end, and returns its wait status and what it used.
pub fn reap(pid: u32) -> (i32, Rusage) {
    let (mut status, mut used) = (0, rusage::zeroed());
    // SAFETY: the kernel writes only the two values. With signals blocked, nothing interrupts it.
    unsafe { libc::wait4(pid as i32, &mut status, 0, &mut used) };
    (status, Rusage::from(&used))
}

/// The wait status of a process that somebody else has reaped. Linux tells since 6.15.
pub fn status_of(pidfd: BorrowedFd) -> Option<i32> {
    const PIDFD_GET_INFO: u32 = 0xc040_ff0b;
    const PIDFD_INFO_EXIT: u32 = 8;
    // `struct pidfd_info` starts with a mask and ends with the status.
    let mut info = [0u32; 16];
    info[0] = PIDFD_INFO_EXIT;
    // SAFETY: the request names the buffer's size, and the kernel writes only within it.
    checked(unsafe { libc::ioctl(pidfd.as_raw_fd(), PIDFD_GET_INFO as _, info.as_mut_ptr()) })
        .ok()?;
    (info[0] & PIDFD_INFO_EXIT != 0).then_some(info[15] as i32)
}

/// Replaces the command line that `ps` and `pkill -f` see, as far as there is room.
pub fn set_command_line(text: &[u8]) {
    let Some((start, end)) = Task::OwnProcess.stat(&mut [0; 1024]).and_then(|stat| stat.arguments)
    else {
        return;
    };
    let room = end.saturating_sub(start) as usize;
    if start != 0 && room > 0 {
        // SAFETY: the kernel says that the arguments lie there, on our stack. Nothing holds a
        // reference to them, and they still end with a zero.
        unsafe {
            ptr::write_bytes(start as *mut u8, 0, room);
            ptr::copy_nonoverlapping(text.as_ptr(), start as *mut u8, text.len().min(room - 1));
        }
    }
}
