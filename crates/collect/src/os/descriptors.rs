//! This process's descriptors: those that it inherited, their limit, and waiting on them.

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::fs;
use std::os::fd::{AsRawFd, BorrowedFd, IntoRawFd, RawFd};
use std::time::Duration;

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

/// As far as it may be. Returns the new limit.
pub fn raise_descriptor_limit() -> u64 {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX)
}
