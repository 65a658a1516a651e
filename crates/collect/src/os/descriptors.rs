//! Inherited descriptors, and those that arrive from the probe.

use super::{checked, from_kernel};
use nonius_kernel::socket;
use nonius_perf::Counter;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::time::Duration;
use std::{fs, io};

/// Fills any gap among descriptors 0 to 2 with `/dev/null`, so that none of our own files gets a
/// message meant for the user. A program that we start finds the gaps again.
pub fn reserve_standard_descriptors() {
    while let Ok(null) =
        rustix::fs::open("/dev/null", OFlags::RDWR | OFlags::CLOEXEC, Mode::empty())
        && null.as_raw_fd() <= 2
    {
        let _ = null.into_raw_fd();
    }
}

/// The descriptors that this process got from its parent. All that it opens close at `exec`.
pub fn inherited() -> Vec<RawFd> {
    let candidates: Vec<RawFd> = match fs::read_dir("/proc/self/fd") {
        Ok(entries) => {
            entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect()
        }
        Err(_) => (0..1024).collect(),
    };
    // SAFETY: the call only reads a flag, or fails.
    candidates.into_iter().filter(|&fd| unsafe { libc::fcntl(fd, libc::F_GETFD) } == 0).collect()
}

/// Closes all that this process got from its parent but the standard three. It must have made no
/// value of any.
pub fn close_inherited_descriptors() {
    disown(inherited().into_iter().filter(|&fd| fd > libc::STDERR_FILENO));
}

/// Closes descriptors that no value in this process will use or drop again, so that the other end
/// of a pipe sees it close when the program closes it.
pub fn disown(descriptors: impl IntoIterator<Item = RawFd>) {
    for fd in descriptors {
        // SAFETY: each is inherited, so nothing owns it, or its owner is in the part of a forked
        // process that never runs again.
        unsafe { libc::close(fd) };
    }
    reserve_standard_descriptors();
}

/// Waits until one of `descriptors` can be read, and says which can.
pub fn wait_readable(descriptors: &[Option<BorrowedFd>], timeout: Option<Duration>) -> Vec<bool> {
    let mut polled: Vec<_> =
        descriptors.iter().flatten().map(|fd| PollFd::new(fd, PollFlags::IN)).collect();
    // A failure leaves nothing ready, and every caller comes back.
    let _ =
        poll(&mut polled, timeout.and_then(|timeout| Timespec::try_from(timeout).ok()).as_ref());
    let mut ready = polled.iter().map(|fd| !fd.revents().is_empty());
    descriptors.iter().map(|fd| fd.is_some() && ready.next() == Some(true)).collect()
}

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
