//! `popen` and `pclose`. See [`super::shell`] for why. Like the originals, they allocate.

use super::rivals::{has_rival, note_launch, yield_to_rival};
use super::shell;
use crate::files::{FdTable, Probe};
use crate::memory::Zeroed;
use crate::process::RESTRICTIONS;
use core::ffi::{CStr, c_char, c_int};
use core::ptr::{null, null_mut};
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicI32, AtomicPtr};
use libc::FILE;
use nonius_intercept::{Word, effect, errno, next, set_errno, stdio};
use nonius_kernel::syscall;

/// The shell at the other end of a stream.
struct Piped {
    stream: AtomicPtr<FILE>,
    shell: AtomicI32,
}

// SAFETY: a null pointer and a number.
unsafe impl Zeroed for Piped {}

static OPEN: FdTable<Piped> = FdTable::ZERO;

#[unsafe(no_mangle)]
unsafe extern "C" fn popen(command: *const c_char, mode: *const c_char) -> *mut FILE {
    // A rival's `pclose` goes on to the C library's, which knows only that library's streams.
    if has_rival!(popen) || has_rival!(pclose) {
        note_launch();
        // SAFETY: the function's type, and the program's own strings.
        return unsafe {
            next!(popen: fn(*const c_char, *const c_char) -> *mut FILE)(command, mode)
        };
    }
    // SAFETY: the program's own strings.
    let opened = shell::uncancelled(|| unsafe { open(command, CStr::from_ptr(mode).to_bytes()) });
    opened.unwrap_or_else(|error| {
        set_errno(error);
        null_mut()
    })
}

unsafe fn open(command: *const c_char, mode: &[u8]) -> Result<*mut FILE, c_int> {
    let has = |letter| mode.contains(&letter);
    let reads = has(b'r');
    if reads == has(b'w') || !mode.iter().all(|letter| matches!(letter, b'r' | b'w' | b'e')) {
        return Err(libc::EINVAL);
    }
    // SAFETY: the descriptors are those just made, each closed once.
    unsafe {
        let mut ends = [0; 2];
        let pair = ends.as_mut_ptr() as Word;
        if effect::creates_pair::<Probe, _>(pair, || {
            next!(pipe2: fn(Word, c_int) -> c_int)(pair, libc::O_CLOEXEC)
        }) != 0
        {
            return Err(errno());
        }
        let (ours, theirs) = if reads { (ends[0], ends[1]) } else { (ends[1], ends[0]) };
        let stream = libc::fdopen(ours, if reads { c"r" } else { c"w" }.as_ptr());
        let started = shell::exclusively(|| {
            let entry =
                OPEN.enter(ours as u32).filter(|_| !stream.is_null()).ok_or(libc::ENOMEM)?;
            entry.shell.store(start_shell(command, theirs, reads.into())?, Relaxed);
            entry.stream.store(stream, Release);
            if !has(b'e') {
                let _ = syscall!(SYS_fcntl, ours, libc::F_SETFD, 0);
            }
            Ok(stream)
        });
        let _ = syscall!(SYS_close, theirs);
        match started {
            Err(_) if stream.is_null() => drop(syscall!(SYS_close, ours)),
            Err(_) => drop(close(stream)),
            Ok(_) => {}
        }
        started
    }
}

/// Starts the shell with `pipe` as its descriptor `standard`, and without earlier calls' pipes.
unsafe fn start_shell(
    command: *const c_char,
    pipe: c_int,
    standard: c_int,
) -> Result<libc::pid_t, c_int> {
    // SAFETY: zeros are an empty list of actions, which is destroyed after its last use.
    unsafe {
        let mut actions = core::mem::zeroed();
        if pipe == standard {
            // Older libraries leave the flag alone when a descriptor is duplicated onto itself.
            let _ = syscall!(SYS_fcntl, pipe, libc::F_SETFD, 0);
        }
        let mut error = libc::posix_spawn_file_actions_adddup2(&mut actions, pipe, standard);
        for (fd, earlier) in OPEN.entries() {
            if error == 0 && fd as c_int != standard && !earlier.stream.load(Acquire).is_null() {
                error = libc::posix_spawn_file_actions_addclose(&mut actions, fd as c_int);
            }
        }
        let started = if error == 0 { shell::start(command, &actions, null()) } else { Err(error) };
        libc::posix_spawn_file_actions_destroy(&mut actions);
        started
    }
}

/// In the GNU C library the two are one function, and programs rely on that.
unsafe fn close(stream: *mut FILE) -> c_int {
    // SAFETY: the function's type, and the program's own stream.
    unsafe {
        let entry = (!stream.is_null())
            .then(|| OPEN.get(stdio::descriptor(stream as Word) as u32))
            .flatten();
        let piped = entry.filter(|entry| {
            // Another thread's shell must not inherit the pipe while this one is flushing.
            if entry.stream.load(Acquire) == stream && RESTRICTIONS.load(Acquire) == 0 {
                let fd = stdio::descriptor(stream as Word);
                let _ = syscall!(SYS_fcntl, fd, libc::F_SETFD, libc::FD_CLOEXEC);
            }
            entry.stream.compare_exchange(stream, null_mut(), AcqRel, Relaxed).is_ok()
        });
        let pid = piped.map(|entry| entry.shell.load(Relaxed));
        let flushed = next!(fclose: fn(*mut FILE) -> c_int)(stream);
        pid.map(|pid| shell::uncancelled(|| shell::finish(pid)))
            .filter(|&status| status != 0)
            .unwrap_or(flushed)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pclose(stream: *mut FILE) -> c_int {
    yield_to_rival!(pclose(stream) -> c_int);
    // SAFETY: the program's own stream.
    unsafe { close(stream) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fclose(stream: *mut FILE) -> c_int {
    // SAFETY: the program's own stream.
    unsafe { close(stream) }
}
