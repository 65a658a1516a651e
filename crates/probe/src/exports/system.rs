//! `system`, as POSIX describes it. See [`super::shell`] for why.

use super::rivals::{note_launch, yield_to_rival};
use super::shell;
use core::cell::UnsafeCell;
use core::ffi::{c_char, c_int};
use core::mem::zeroed;
use core::ptr::{null, null_mut};
use nonius_intercept::{Word, next, set_errno};

/// The caller ignores these while the command runs.
const KEYBOARD_SIGNALS: [c_int; 2] = [libc::SIGINT, libc::SIGQUIT];
/// The wait status of a shell that could not be started.
const NOT_STARTED: c_int = 127 << 8;

struct Ignoring {
    calls: u32,
    earlier: [libc::sigaction; 2],
}

struct Shared(UnsafeCell<Ignoring>);
// SAFETY: it is used only inside `shell::exclusively`.
unsafe impl Sync for Shared {}
// SAFETY: the value is plain integers.
static IGNORING: Shared = Shared(UnsafeCell::new(unsafe { zeroed() }));

#[unsafe(no_mangle)]
unsafe extern "C" fn system(command: *const c_char) -> c_int {
    yield_to_rival!(system(command) -> c_int, note_launch());
    // SAFETY: the program's own command, or a constant one that asks whether there is a shell.
    unsafe { if command.is_null() { (run(c"exit 0".as_ptr()) == 0).into() } else { run(command) } }
}

unsafe fn run(command: *const c_char) -> c_int {
    let to_default = ignore_keyboard();
    // SAFETY: the structures are plain integers that outlive the calls.
    unsafe {
        let (mut child_signal, mut mask) = (zeroed(), zeroed());
        libc::sigaddset(&mut child_signal, libc::SIGCHLD);
        libc::sigprocmask(libc::SIG_BLOCK, &child_signal, &mut mask);

        let mut attributes = zeroed();
        libc::posix_spawnattr_setsigmask(&mut attributes, &mask);
        libc::posix_spawnattr_setsigdefault(&mut attributes, &to_default);
        libc::posix_spawnattr_setflags(
            &mut attributes,
            (libc::POSIX_SPAWN_SETSIGDEF | libc::POSIX_SPAWN_SETSIGMASK) as _,
        );
        let started = shell::start(command, null(), &attributes);
        let status = started.map_or(NOT_STARTED, finish_or_kill);

        restore_keyboard();
        libc::sigprocmask(libc::SIG_SETMASK, &mask, null_mut());
        started.err().into_iter().for_each(set_errno);
        status
    }
}

/// Waits for the shell, and ends it if this thread is cancelled meanwhile.
fn finish_or_kill(pid: libc::pid_t) -> c_int {
    extern "C" fn on_cancel(pid: Word) {
        // SAFETY: the process is our child, not yet reaped.
        unsafe { libc::kill(pid as libc::pid_t, libc::SIGKILL) };
        shell::uncancelled(|| shell::finish(pid as libc::pid_t));
        restore_keyboard();
    }
    let mut cleanup: [Word; 4] = [0; 4];
    // SAFETY: the functions' types. The buffer has the size of `struct _pthread_cleanup_buffer`
    // and stays on this frame until it is popped or the frame is unwound.
    unsafe {
        next!(_pthread_cleanup_push: fn(*mut Word, extern "C" fn(Word), Word))(
            cleanup.as_mut_ptr(),
            on_cancel,
            pid as Word,
        );
        let status = shell::finish(pid);
        next!(_pthread_cleanup_pop: fn(*mut Word, c_int))(cleanup.as_mut_ptr(), 0);
        status
    }
}

/// Returns the signals that the program itself does not ignore.
fn ignore_keyboard() -> libc::sigset_t {
    // SAFETY: the lock is held, and the structures are plain integers.
    shell::exclusively(|| unsafe {
        let (ignoring, mut heeded) = (&mut *IGNORING.0.get(), zeroed());
        let ignore = libc::sigaction { sa_sigaction: libc::SIG_IGN, ..zeroed() };
        for (signal, earlier) in KEYBOARD_SIGNALS.into_iter().zip(&mut ignoring.earlier) {
            if ignoring.calls == 0 {
                libc::sigaction(signal, &ignore, earlier);
            }
            if earlier.sa_sigaction != libc::SIG_IGN {
                libc::sigaddset(&mut heeded, signal);
            }
        }
        ignoring.calls += 1;
        heeded
    })
}

fn restore_keyboard() {
    // SAFETY: the lock is held, and the actions are those that the program had.
    shell::exclusively(|| unsafe {
        let ignoring = &mut *IGNORING.0.get();
        ignoring.calls -= 1;
        if ignoring.calls == 0 {
            for (signal, earlier) in KEYBOARD_SIGNALS.into_iter().zip(&ignoring.earlier) {
                libc::sigaction(signal, earlier, null_mut());
            }
        }
    });
}
