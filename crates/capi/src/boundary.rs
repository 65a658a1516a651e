//! Between C and Rust: strings, errors, panics and thread cancellation.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const MESSAGE_BYTES: usize = 512;

thread_local! {
    /// It has no destructor, so exit handlers can use it.
    static MESSAGE: Cell<[u8; MESSAGE_BYTES]> = const { Cell::new([0; MESSAGE_BYTES]) };
}

/// Runs the work of an entry point. If that fails, it keeps the cause and returns `failure`.
pub fn call<T>(failure: T, work: impl FnOnce() -> Result<T>) -> T {
    const DISABLED: c_int = 1;
    unsafe extern "C" {
        safe fn pthread_setcancelstate(state: c_int, earlier: &mut c_int) -> c_int;
    }
    // A cancellation cannot unwind through Rust.
    let mut state = 0;
    pthread_setcancelstate(DISABLED, &mut state);
    let outcome = catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err("libnonius has a bug; please report what it printed".into()));
    pthread_setcancelstate(state, &mut 0);
    outcome.inspect_err(|error| keep(&error.to_string())).unwrap_or(failure)
}

fn keep(text: &str) {
    let mut message = [0; MESSAGE_BYTES];
    let length = text.floor_char_boundary(MESSAGE_BYTES - 1);
    message[..length].copy_from_slice(&text.as_bytes()[..length]);
    MESSAGE.set(message);
}

#[unsafe(no_mangle)]
extern "C" fn nonius_last_error() -> *const c_char {
    MESSAGE.with(|message| message.as_ptr().cast())
}

/// Null is the empty string.
///
/// # Safety
/// `text` must be null or a C string.
pub unsafe fn string(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
