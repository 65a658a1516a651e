//! Initialisation and errors.

use super::boundary::{call, call_or, print_line};
use super::pointers::name;
use crate::code::Code;
use crate::library;
use std::ffi::{CStr, c_char, c_int};

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_library_init(version: c_int) -> c_int {
    call(|| library::init_for(version).map(|()| version))
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_is_initialized() -> c_int {
    library::level()
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_shutdown() {
    call_or((), || {
        library::shutdown();
        Ok(())
    })
}

/// The kernel multiplexes, so there is nothing to prepare.
#[unsafe(no_mangle)]
pub extern "C" fn PAPI_multiplex_init() -> c_int {
    Code::OK.0
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_set_debug(level: c_int) -> c_int {
    call(|| library::set_debug_level(level))
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_strerror(code: c_int) -> *const c_char {
    Code(code).text().map_or(std::ptr::null(), CStr::as_ptr)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_perror(message: *const c_char) {
    // SAFETY: the caller's string.
    let message = unsafe { name(message) }.unwrap_or_default();
    let separator = if message.is_empty() { "" } else { ": " };
    let line = format!("{message}{separator}{}", Code::last());
    super::without_cancellation(|| print_line(format_args!("{line}")));
}
