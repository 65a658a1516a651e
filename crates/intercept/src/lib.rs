//! The table of libc I/O calls that Nonius wraps, and their wrappers.
//!
//! This crate exports no symbol. A final library implements [`Observer`] and invokes
//! [`export_io_calls!`], which defines a wrapper for each row of the table. A library that is not
//! preloaded, and mostly has nothing to observe, uses [`hooks`] instead.
//!
//! Thread cancellation unwinds through wrappers, and signal handlers jump out of them, so a
//! wrapper holds nothing that needs dropping while the real call runs.

#![no_std]

mod abi;
pub mod effect;
pub mod hooks;
mod image;
mod observer;
mod outcome;
pub mod shortcut;
pub mod stdio;
mod stream;
pub mod symbols;
mod table;
pub mod variadic;

pub use image::Image;
pub use nonius_wire::Operation;
pub use observer::{Address, Done, Items, Moved, Observer, Request, Subject};
pub use outcome::Outcome;
pub use stream::Stream;

/// An argument that a wrapper only passes on. Every wrapped call takes integers and pointers.
pub type Word = usize;

#[doc(hidden)]
pub const SYS_SENDFILE: core::ffi::c_long = if cfg!(target_arch = "x86_64") { 40 } else { 71 };

/// Sets the calling thread's `errno`.
pub fn set_errno(code: i32) {
    // SAFETY: the C library returns the address of this thread's variable.
    unsafe { *libc::__errno_location() = code };
}

/// The calling thread's `errno`.
pub fn errno() -> i32 {
    // SAFETY: the C library returns the address of this thread's variable.
    unsafe { *libc::__errno_location() }
}
