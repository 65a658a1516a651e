//! Passing descriptors to the collector.

use crate::{Descriptor, Errno, TextBuffer, syscall};
use core::ffi::c_int;
use nonius_wire::{CounterLabel, MAX_COUNTERS};

/// The control message that carries the descriptors.
#[repr(C)]
pub struct Rights {
    /// Its length says how many descriptors there are.
    pub header: libc::cmsghdr,
    /// The descriptors.
    pub descriptors: [c_int; MAX_COUNTERS],
}

impl Default for Rights {
    fn default() -> Self {
        let header = libc::cmsghdr {
            cmsg_len: 0,
            cmsg_level: libc::SOL_SOCKET,
            cmsg_type: libc::SCM_RIGHTS,
        };
        Self { header, descriptors: [-1; MAX_COUNTERS] }
    }
}

/// The abstract address of the socket that `name` stands for.
pub fn address(name: u64) -> libc::sockaddr_un {
    let mut path = [0; 108];
    TextBuffer::new(&mut path).text(b"\0nonius-").number(name);
    libc::sockaddr_un { sun_family: libc::AF_UNIX as u16, sun_path: path.map(|byte| byte as _) }
}

/// A new socket of the kind that both sides use. Its calls never wait.
pub fn new() -> Result<Descriptor, Errno> {
    let kind = libc::SOCK_SEQPACKET | libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK;
    // SAFETY: the call takes no pointer.
    Descriptor::own(unsafe { syscall!(SYS_socket, libc::AF_UNIX, kind, 0) })
}

/// A message of one `part`, with room for `descriptors` of `rights`.
pub fn message(part: &mut libc::iovec, rights: &mut Rights, descriptors: usize) -> libc::msghdr {
    rights.header.cmsg_len =
        size_of::<libc::cmsghdr>() + descriptors.min(MAX_COUNTERS) * size_of::<c_int>();
    libc::msghdr {
        msg_name: core::ptr::null_mut(),
        msg_namelen: 0,
        msg_iov: part,
        msg_iovlen: 1,
        msg_controllen: rights.header.cmsg_len,
        msg_control: (&raw mut *rights).cast(),
        msg_flags: 0,
    }
}

/// Sends copies of `descriptors` to the socket `name`. They wait in its queue, so the sender
/// need not wait for the receiver. Returns the connection.
pub fn send(
    name: u64,
    mut label: CounterLabel,
    descriptors: &[Option<Descriptor>],
) -> Result<Descriptor, Errno> {
    let mut rights = Rights::default();
    for (place, descriptor) in rights.descriptors.iter_mut().zip(descriptors.iter().flatten()) {
        *place = descriptor.number();
    }
    let mut part =
        libc::iovec { iov_base: label.as_mut_ptr().cast(), iov_len: size_of_val(&label) };
    let message = message(&mut part, &mut rights, descriptors.len());
    let (socket, address) = (new()?, address(name));
    // SAFETY: the address, the message and what it points to outlive the calls, which only read.
    unsafe {
        syscall!(SYS_connect, socket.number(), &raw const address, size_of_val(&address))?;
        syscall!(SYS_sendmsg, socket.number(), &raw const message, libc::MSG_NOSIGNAL)?;
    }
    Ok(socket)
}

/// Waits for an answer on `link`, or for its end. Signals must be blocked.
pub fn wait(link: &Descriptor, seconds: i64) {
    let mut wanted = libc::pollfd { fd: link.number(), events: libc::POLLIN, revents: 0 };
    let mut left = libc::timespec { tv_sec: seconds, tv_nsec: 0 };
    // SAFETY: the kernel reads and writes only these two.
    let _ = unsafe { syscall!(SYS_ppoll, &raw mut wanted, 1, &raw mut left, 0) };
}

/// Gives `each` the descriptors of the answer that has come on `link`, if one has.
pub fn receive(link: &Descriptor, each: impl FnMut(Descriptor)) {
    let (mut rights, mut byte) = (Rights::default(), 0u8);
    let mut part = libc::iovec { iov_base: (&raw mut byte).cast(), iov_len: 1 };
    let mut message = message(&mut part, &mut rights, MAX_COUNTERS);
    // SAFETY: the kernel writes within the buffers that the message describes.
    let _ =
        unsafe { syscall!(SYS_recvmsg, link.number(), &raw mut message, libc::MSG_CMSG_CLOEXEC) };
    // SAFETY: they have just been written through the message's pointer.
    let descriptors = unsafe { (&raw const rights.descriptors).read_volatile() };
    let given = descriptors.into_iter().map_while(|fd| usize::try_from(fd).ok());
    given.filter_map(|fd| Descriptor::own(Ok(fd)).ok()).for_each(each);
}
