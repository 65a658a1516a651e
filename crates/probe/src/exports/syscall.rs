//! `syscall()`, through which runtimes such as libuv and Rust's make calls that we wrap by name.

use super::restrict::Request;
use super::{exec, wait, wrap_io_syscall};
use crate::appio::Appio;
use crate::environment::List;
use crate::launch::Target;
use crate::usage::record_exit;
use core::ffi::{c_int, c_long};
use nonius_intercept::hooks::Switched;
use nonius_intercept::{Word, next};

#[unsafe(no_mangle)]
unsafe extern "C" fn syscall(
    number: c_long,
    a: Word,
    b: Word,
    c: Word,
    d: Word,
    e: Word,
    f: Word,
) -> isize {
    // SAFETY: the function's type, and the program's own arguments, read as each call defines them.
    unsafe {
        let real = next!(syscall: fn(c_long, Word, Word, Word, Word, Word, Word) -> isize);
        let as_given = || real(number, a, b, c, d, e, f);
        match number {
            libc::SYS_execve => {
                let call =
                    |environment: List| real(number, a, b, environment as Word, 0, 0, 0) as c_int;
                exec::replace(Target::Path(libc::AT_FDCWD, a as _), b as List, c as List, call)
                    as isize
            }
            libc::SYS_execveat => {
                let call =
                    |environment: List| real(number, a, b, c, environment as Word, e, 0) as c_int;
                exec::replace(
                    exec::target_at(a as c_int, b as _, e as c_int),
                    c as List,
                    d as List,
                    call,
                ) as isize
            }
            libc::SYS_exit_group => {
                record_exit(a as c_int);
                as_given()
            }
            libc::SYS_wait4 => wait::observe_wait4(b as _, d as _, |status, used| {
                real(number, a, status as Word, c, used as Word, 0, 0)
            }),
            libc::SYS_waitid => wait::observe_waitid(c as _, d as c_int, e as _, |info, used| {
                real(number, a, b, info as Word, d, used as Word, 0)
            }),
            libc::SYS_prctl => Request::of_prctl(a, b, c).around(as_given),
            libc::SYS_seccomp => Request::of_seccomp(a, c).around(as_given),
            _ if Appio::is_on() => with_appio(number, [a, b, c, d, e, f]),
            _ => wrap_io_syscall(number, [a, b, c, d, e, f], as_given),
        }
    }
}

#[cold]
#[inline(never)]
unsafe fn with_appio(number: c_long, arguments: [Word; 6]) -> isize {
    mod appio {
        nonius_intercept::with_io_calls!(define_syscall_wrapper, super::Appio);
    }
    let [a, b, c, d, e, f] = arguments;
    // SAFETY: the function's type, and the program's own arguments.
    unsafe {
        let real = next!(syscall: fn(c_long, Word, Word, Word, Word, Word, Word) -> isize);
        let alone = || wrap_io_syscall(number, arguments, || real(number, a, b, c, d, e, f));
        // Behind a pointer, or each of appio's cases would hold a copy of all the probe's.
        let alone: &dyn Fn() -> isize = &alone;
        if Appio::is_allowed() { appio::wrap_io_syscall(number, arguments, alone) } else { alone() }
    }
}
