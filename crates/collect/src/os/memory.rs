//! Finding out that memory is short before an allocation does, which would end the process.

use rustix::process::{Resource, getrlimit};
use std::io;
use std::ptr::null_mut;

pub fn is_limited() -> bool {
    [Resource::As, Resource::Data].iter().any(|&it| getrlimit(it).current.is_some())
}

/// Fails if this process's limits do not allow it `bytes` more.
pub fn check_room(bytes: usize) -> io::Result<()> {
    if !is_limited() {
        return Ok(());
    }
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: the mapping is new, and nothing else learns of it.
    unsafe {
        match libc::mmap(null_mut(), bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => super::checked(libc::munmap(start, bytes)).map(drop),
        }
    }
}
