//! The files that counted calls have opened, and that are still open.
//!
//! Each has the token that its [`Host`] gave, so any thread can close it. Wrappers say only which
//! descriptors may have changed; the kernel says which did.

use crate::{Host, descriptors};
use core::ffi::c_int;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use nonius_kernel::{file_status, getpid};

/// The process whose descriptors these are. The child of `vfork` shares the memory, but not them.
static OWNER: AtomicU32 = AtomicU32::new(0);

/// Makes the calling process the owner.
pub fn adopt() {
    OWNER.store(getpid(), Relaxed);
}

/// Likewise, with no file open. For a process that has one thread.
pub fn start_afresh() {
    adopt();
    descriptors::between(0, u32::MAX).for_each(|(_, entry)| entry.opener.store(0, Relaxed));
}

/// The token of each.
pub fn tokens() -> impl Iterator<Item = u64> {
    let all = descriptors::between(0, u32::MAX).map(|(_, entry)| entry.opener.load(Acquire));
    all.filter(|&token| token != 0)
}

fn is_owner() -> bool {
    OWNER.load(Relaxed) == getpid()
}

fn inode(fd: c_int) -> Option<u64> {
    file_status(fd).ok().map(|status| status.inode)
}

pub(crate) fn add<H: Host>(fd: c_int) {
    let (Some(entry), Some(inode), true) = (descriptors::get_or_add(fd), inode(fd), is_owner())
    else {
        return;
    };
    entry.inode.store(inode, Relaxed);
    match entry.opener.swap(H::note_opened(), AcqRel) {
        0 => {}
        earlier => H::note_closed(earlier),
    }
}

pub(crate) fn review<H: Host>(first: u32, last: u32) {
    for (fd, entry) in descriptors::between(first, last) {
        let token = entry.opener.load(Acquire);
        if token != 0
            && inode(fd) != Some(entry.inode.load(Relaxed))
            && is_owner()
            && entry.opener.compare_exchange(token, 0, AcqRel, Relaxed).is_ok()
        {
            H::note_closed(token);
        }
    }
}
