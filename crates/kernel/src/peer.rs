//! What the kernel knows of a socket's ends.

use crate::syscall;
use core::ffi::c_int;
use nonius_wire::{MAX_ADDRESS_BYTES, SocketName};

/// An address that holds only its family, as that of an unnamed Unix socket does.
const UNNAMED_BYTES: u32 = 2;

/// Describes the socket `fd`. Returns how many bytes of `address` belong to the name.
pub fn describe(
    fd: c_int,
    inode: u64,
    address: &mut [u8; MAX_ADDRESS_BYTES],
) -> (SocketName, usize) {
    let [family, kind, protocol] =
        [libc::SO_DOMAIN, libc::SO_TYPE, libc::SO_PROTOCOL].map(|name| {
            let mut value = [0; 4];
            option(fd, name, &mut value);
            u32::from_ne_bytes(value) as u16
        });
    let peer_bytes = match c_int::from(family) {
        // Unlike `getpeername`, this answers while connecting and after a reset.
        libc::AF_INET => {
            option(fd, libc::SO_PEERNAME, &mut address[..size_of::<libc::sockaddr_in>()])
        }
        libc::AF_INET6 => {
            option(fd, libc::SO_PEERNAME, &mut address[..size_of::<libc::sockaddr_in6>()])
        }
        _ => end(libc::SYS_getpeername, fd, address),
    };
    let is_local = peer_bytes <= UNNAMED_BYTES;
    let bytes = if is_local { end(libc::SYS_getsockname, fd, address) } else { peer_bytes };
    (SocketName { inode, family, kind, protocol, is_local }, MAX_ADDRESS_BYTES.min(bytes as usize))
}

/// The size of the value, or 0.
fn option(fd: c_int, name: c_int, value: &mut [u8]) -> u32 {
    let (start, mut bytes) = (value.as_mut_ptr(), value.len() as u32);
    // SAFETY: the kernel writes no more than `bytes`.
    let outcome =
        unsafe { syscall!(SYS_getsockopt, fd, libc::SOL_SOCKET, name, start, &raw mut bytes) };
    outcome.map_or(0, |_| bytes)
}

/// The size of the address, or 0.
fn end(call: libc::c_long, fd: c_int, address: &mut [u8]) -> u32 {
    let mut bytes = address.len() as u32;
    let arguments = [fd as usize, address.as_mut_ptr() as usize, &raw mut bytes as usize];
    // SAFETY: both calls write no more than `bytes`.
    unsafe { crate::raw_syscall(call, arguments) }.map_or(0, |_| bytes)
}
