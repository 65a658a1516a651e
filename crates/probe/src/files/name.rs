//! The names under which files and sockets are counted.

use core::ffi::{c_char, c_int};
use nonius_intercept::Address;
use nonius_kernel::signals::is_readable;
use nonius_kernel::{
    FileStatus, TextBuffer, is_anonymous_pipe, peer, read_link, working_directory,
};
use nonius_wire::record::Named;
use nonius_wire::{MAX_ADDRESS_BYTES, SocketName};

/// No page is smaller.
pub const PAGE_BYTES: usize = 4096;

pub struct Name<'a> {
    pub named: Named,
    pub bytes: &'a [u8],
    pub has_many_peers: bool,
}

impl Name<'_> {
    pub fn none(named: Named) -> Self {
        Self { named, bytes: &[], has_many_peers: false }
    }
}

/// The kernel's name for the file, which has every symbolic link resolved.
pub fn of_descriptor<'a>(
    fd: c_int,
    status: &FileStatus,
    scratch: &'a mut [u8],
) -> Option<Name<'a>> {
    if status.kind == libc::S_IFSOCK {
        let (start, rest) = scratch.split_first_chunk_mut()?;
        let (socket, address_bytes) = peer::describe(fd, status.inode, rest.first_chunk_mut()?);
        *start = socket.to_bytes();
        return Some(Name {
            named: Named::Socket,
            bytes: scratch.get(..SocketName::BYTES + address_bytes)?,
            has_many_peers: matches!(socket.kind.into(), libc::SOCK_DGRAM | libc::SOCK_RAW)
                || socket.is_local && c_int::from(socket.protocol) == libc::IPPROTO_TCP,
        });
    }
    // A shell's children close many pipes, and /proc is slow for a new process.
    let bytes = if status.kind == libc::S_IFIFO && is_anonymous_pipe(fd) {
        TextBuffer::new(scratch)
            .text(b"pipe:[")
            .number(status.inode)
            .text(b"]")
            .finish()?
            .to_bytes()
    } else {
        let mut buffer = [0; 40];
        // Not `self`, whose descriptors cannot be read once the main thread has ended.
        let link = TextBuffer::new(&mut buffer).text(b"/proc/thread-self/fd/").number(fd as u64);
        let path = read_link(link.finish()?, scratch)?;
        path.strip_suffix(b" (deleted)").filter(|_| status.unlinked).unwrap_or(path)
    };
    Some(Name { bytes, ..Name::none(Named::File) })
}

/// The bytes of an address in the program's memory.
///
/// # Safety
/// They must be readable.
pub unsafe fn address_bytes<'a>(address: Address) -> &'a [u8] {
    let bytes = MAX_ADDRESS_BYTES.min(address.bytes as usize);
    // SAFETY: the caller's promise.
    unsafe { core::slice::from_raw_parts(address.start as *const u8, bytes) }
}

/// Whether an address that the kernel may not have looked at can be read.
pub fn is_valid(address: Address) -> bool {
    let last = MAX_ADDRESS_BYTES.min(address.bytes as usize).saturating_sub(1);
    [0, last].iter().all(|&offset| is_readable(address.start.wrapping_add(offset) & !7))
}

/// The name of the socket called `own`, with `peer` for its address.
pub fn with_peer<'a>(own: &[u8], peer: &[u8], scratch: &'a mut [u8]) -> Option<&'a [u8]> {
    let start = SocketName { is_local: false, ..SocketName::split(own)?.0 }.to_bytes();
    let length =
        scratch.iter_mut().zip(start.iter().chain(peer)).map(|(to, from)| *to = *from).count();
    scratch.get(..length)
}

/// The program's string, as far as the kernel would take it. `None` if it cannot be read.
///
/// # Safety
/// If `is_checked`, the kernel must have just read it.
pub unsafe fn given_path<'a>(path: *const c_char, is_checked: bool) -> Option<&'a [u8]> {
    let start = path as usize;
    for address in start..start.checked_add(libc::PATH_MAX as usize)? {
        let is_new_page = address == start || address.is_multiple_of(PAGE_BYTES);
        if address == 0 || is_new_page && !is_checked && !is_readable(address & !7) {
            return None;
        }
        // SAFETY: the page is readable.
        if unsafe { (address as *const u8).read_volatile() } == 0 {
            // SAFETY: each of these bytes has just been read.
            return Some(unsafe { core::slice::from_raw_parts(path.cast(), address - start) });
        }
    }
    None
}

/// `path` from the root. A relative one starts at `directory`, or else at the working directory.
pub fn absolute<'a>(
    directory: Option<&[u8]>,
    path: &[u8],
    scratch: &'a mut [u8],
) -> Option<&'a [u8]> {
    let append = |scratch: &mut [u8], at: usize, bytes: &[u8]| {
        let room = scratch.get_mut(at..at + bytes.len())?;
        room.iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
        Some(at + bytes.len())
    };
    let mut length = match directory {
        _ if path.starts_with(b"/") => 0,
        Some(directory) => append(scratch, 0, directory)?,
        None => working_directory(scratch)?.len(),
    };
    // The root's slash comes back with the first part.
    length -= usize::from(length == 1);
    // Until the program's own parts begin there are no links, so `..` is the parent.
    let mut is_resolved = true;
    for part in path.split(|&byte| byte == b'/') {
        match part {
            [] | [b'.'] => {}
            [b'.', b'.'] if is_resolved => {
                length = scratch.get(..length)?.iter().rposition(|&byte| byte == b'/').unwrap_or(0);
            }
            _ => {
                length = append(scratch, length, b"/").and_then(|at| append(scratch, at, part))?;
                is_resolved = false;
            }
        }
    }
    let length = if length == 0 { append(scratch, 0, b"/")? } else { length };
    scratch.get(..length)
}
