//! Standing back when the program restricts itself.
//!
//! A seccomp filter may kill the process for a system call that only the probe makes, and reading
//! the timestamp counter can be made to fault. So measuring pauses before such a request, and
//! resumes only if the request failed or the filter is seen to be harmless.

use crate::process::RESTRICTIONS;
use crate::session::Session;
use core::ffi::c_int;
use core::sync::atomic::Ordering::SeqCst;
use nonius_intercept::{Word, next};
use nonius_kernel::seccomp::{tolerates, tolerates_probe};
use nonius_wire::record::{Restricting, Unrestricted};

/// What a call asks for.
#[derive(Clone, Copy)]
pub enum Request {
    Harmless,
    /// A seccomp filter, whose `sock_fprog` lies at this address.
    Filter(Word),
    Prohibitive,
}

impl Request {
    pub fn of_prctl(option: Word, first: Word, second: Word) -> Self {
        match (option as c_int, first as u32) {
            (libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER) => Self::Filter(second),
            (libc::PR_SET_SECCOMP, _) => Self::Prohibitive,
            (libc::PR_SET_TSC, mode) if mode as c_int == libc::PR_TSC_SIGSEGV => Self::Prohibitive,
            _ => Self::Harmless,
        }
    }

    pub fn of_seccomp(operation: Word, argument: Word) -> Self {
        match operation as u32 {
            libc::SECCOMP_SET_MODE_FILTER => Self::Filter(argument),
            libc::SECCOMP_SET_MODE_STRICT => Self::Prohibitive,
            _ => Self::Harmless,
        }
    }

    /// Runs `call`, which makes this request.
    pub unsafe fn around(self, call: impl FnOnce() -> isize) -> isize {
        let session = if matches!(self, Self::Harmless) { None } else { Session::enter() };
        let Some(mut session) = session else { return call() };
        let io = crate::usage::io_so_far(&mut session);
        session.log.write(&Restricting { io });
        crate::arena::header().inspect(|header| header.has_unprobed.store(1, SeqCst));
        let made = &session.thread().restrictions;
        drop(session);
        made.set(made.get() + 1);
        RESTRICTIONS.fetch_add(1, SeqCst);
        // Sends every transfer the long way, where it learns of the pause.
        crate::files::forget_all();

        let result = call();
        // SAFETY: the kernel has just read the filter from this address.
        if result < 0 || unsafe { self.is_tolerable() } {
            if result >= 0 {
                crate::regions::note_filter();
            }
            made.set(made.get() - 1);
            RESTRICTIONS.fetch_sub(1, SeqCst);
            if let Some(mut session) = Session::enter() {
                session.log.write(&Unrestricted {});
            }
        }
        result
    }

    unsafe fn is_tolerable(self) -> bool {
        let Self::Filter(address) = self else { return false };
        // SAFETY: the caller's promise that the filter can be read.
        let filter = unsafe {
            let program = &*(address as *const libc::sock_fprog);
            core::slice::from_raw_parts(program.filter, program.len.into())
        };
        tolerates_probe(filter) && tolerates(filter, crate::appio::extra_syscalls())
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn prctl(
    option: Word,
    first: Word,
    second: Word,
    third: Word,
    fourth: Word,
) -> c_int {
    // SAFETY: the function's type, and the program's own arguments.
    unsafe {
        let real = next!(prctl: fn(Word, Word, Word, Word, Word) -> c_int);
        Request::of_prctl(option, first, second)
            .around(|| real(option, first, second, third, fourth) as isize) as c_int
    }
}
