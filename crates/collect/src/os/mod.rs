//! The calls that have no safe wrapper. All of this crate's unsafe code is here.

pub mod arena;
pub mod counter_socket;
pub mod descriptors;
pub mod memory;
pub mod process;
pub mod segment;
pub mod signals;
pub mod stack;
pub mod time;

use std::io;

/// Turns the C library's -1 into its error.
fn checked(result: libc::c_int) -> io::Result<libc::c_int> {
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

fn from_kernel(errno: nonius_kernel::Errno) -> io::Error {
    io::Error::from_raw_os_error(errno.0)
}
