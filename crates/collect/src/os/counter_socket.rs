//! The socket by which counters come from the probe, and copies go back.

use super::{checked, from_kernel};
use nonius_kernel::socket;
use nonius_perf::Counter;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, IntoRawFd, OwnedFd};

/// Listens where the probe sends counters.
pub fn listen_for_counters(name: u64) -> io::Result<OwnedFd> {
    let made = socket::new().map_err(from_kernel)?;
    // SAFETY: the descriptor is new, and its first owner is forgotten.
    let listener = unsafe { OwnedFd::from_raw_fd(std::mem::ManuallyDrop::new(made).number()) };
    let address = socket::address(name);
    // SAFETY: the kernel only reads the address, whose size is given.
    checked(unsafe {
        libc::bind(listener.as_raw_fd(), (&raw const address).cast(), size_of_val(&address) as _)
    })?;
    rustix::net::listen(&listener, i32::MAX)?;
    Ok(listener)
}

/// Takes over a descriptor that came with the arena's secret.
pub fn into_counter(descriptor: OwnedFd) -> Counter {
    // SAFETY: the descriptor is open and has no other owner.
    unsafe { Counter::from_raw_fd(descriptor.into_raw_fd()) }
}

/// Answers a thread that asks for copies of its counters. It copes with getting none.
pub fn lend_counters(connection: &OwnedFd, counters: &[Counter]) {
    use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
    // SAFETY: each counter keeps its descriptor open while it is borrowed.
    let borrow = |counter: &Counter| unsafe { BorrowedFd::borrow_raw(counter.descriptor()) };
    let descriptors: Vec<_> = counters.iter().map(borrow).collect();
    let mut space = [std::mem::MaybeUninit::uninit();
        rustix::cmsg_space!(ScmRights(nonius_wire::MAX_COUNTERS))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    let _ = sendmsg(connection, &[std::io::IoSlice::new(&[0])], &mut control, SendFlags::NOSIGNAL);
}
