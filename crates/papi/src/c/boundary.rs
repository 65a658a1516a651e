//! What every entry point does around its work: no panic leaves, and errors are reported as the
//! program asked.

use crate::abi::numbers::QUIET;
use crate::abi::option::DebugHandler;
use crate::code::{self, Code, Result};
use crate::library;
use std::ffi::c_int;
use std::fmt;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

const CANCEL_DISABLE: c_int = 1;

/// The program's own, or 0.
static DEBUG_HANDLER: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, earlier: *mut c_int) -> c_int;
}

/// What an entry point returns when it succeeds.
pub trait Success {
    fn number(self) -> c_int;
}

impl Success for () {
    fn number(self) -> c_int {
        Code::OK.0
    }
}

impl Success for c_int {
    fn number(self) -> c_int {
        self
    }
}

/// Runs the work of an entry point, and returns its number or its error code.
pub fn call<T: Success>(work: impl FnOnce() -> Result<T>) -> c_int {
    without_cancellation(|| {
        code::begin_call();
        quick_call(work)
    })
}

/// [`call`], for work that reaches no cancellation point.
#[inline(always)]
pub fn quick_call<T: Success>(work: impl FnOnce() -> Result<T>) -> c_int {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(value)) => value.number(),
        Ok(Err(code)) => report(code),
        Err(_) => report(Code::EBUG),
    }
}

/// [`call`], for a question about events. Its "no" is an answer, and no handler hears of it.
pub fn ask<T: Success>(work: impl FnOnce() -> Result<T>) -> c_int {
    let answer = |code: Code| {
        code.remember();
        code.0
    };
    call(|| Ok(work().map_or_else(answer, Success::number)))
}

/// [`call`], for an entry point that has only `otherwise` to say that it failed.
pub fn call_or<T>(otherwise: T, work: impl FnOnce() -> Result<T>) -> T {
    let mut result = otherwise;
    call(|| work().map(|value| result = value));
    result
}

/// Catching the unwinding of a cancelled thread would abort the program. Every I/O call is a
/// cancellation point, so this is also where ours are kept out of the appio events.
pub fn without_cancellation<T>(work: impl FnOnce() -> T) -> T {
    let mut earlier = 0;
    // SAFETY: both calls only swap the calling thread's state.
    unsafe { pthread_setcancelstate(CANCEL_DISABLE, &mut earlier) };
    let result = nonius_counters::appio::uncounted(work);
    // SAFETY: as above.
    unsafe { pthread_setcancelstate(earlier, &mut earlier) };
    result
}

#[cold]
fn report(code: Code) -> c_int {
    code.remember();
    match library::debug_level() {
        QUIET => code.0,
        // SAFETY: it is ours, or the program gave it to be called so.
        _ => unsafe { debug_handler()(code.0) },
    }
}

/// Ours never ends the program: nor does PAPI as it is shipped, even under `PAPI_VERB_ESTOP`.
pub fn debug_handler() -> DebugHandler {
    extern "C" fn print(number: c_int) -> c_int {
        without_cancellation(|| warn(format_args!("error {number}: {}", Code(number))));
        number
    }
    // SAFETY: the number is 0 or came from such a function.
    unsafe { std::mem::transmute::<usize, Option<DebugHandler>>(DEBUG_HANDLER.load(Acquire)) }
        .unwrap_or(print)
}

pub fn set_debug_handler(handler: Option<DebugHandler>) {
    DEBUG_HANDLER.store(handler.map_or(0, |handler| handler as usize), Release);
}

/// Prints a line on standard error.
pub fn warn(message: fmt::Arguments) {
    print_line(format_args!("PAPI: {message}"));
}

/// Not through `std`'s own handle, whose lock a `fork` may have left held.
pub fn print_line(message: fmt::Arguments) {
    // SAFETY: the descriptor is only written to, and never closed.
    let stderr = unsafe { <std::fs::File as std::os::fd::FromRawFd>::from_raw_fd(2) };
    let _ = std::mem::ManuallyDrop::new(stderr).write_all(format!("{message}\n").as_bytes());
}

pub fn set_errno(errno: c_int) {
    // SAFETY: libc returns the address of the calling thread's own `errno`.
    unsafe { *libc::__errno_location() = errno };
}
