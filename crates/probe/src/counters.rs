//! Opens a thread's counters and gives them to the collector.
//!
//! The originals are the collector's, so the program can neither close the counters nor run out of
//! descriptors for them, and they can still be read after an `exec` or a SIGKILL.

use crate::{arena, gate};
use core::sync::atomic::Ordering::Relaxed;
use nonius_kernel::{Descriptor, Errno, socket, syscall};
use nonius_wire::{Header, MAX_COUNTERS};

const PERF_FLAG_FD_CLOEXEC: usize = 8;

/// Starts counting in the calling thread, whose serial is `thread`.
pub fn start(thread: u64) {
    if let Some(header) = arena::header().filter(|header| header.counters.load(Relaxed) != 0)
        && gate::borrow(|| open_and_send(header, thread)).is_err()
    {
        header.lost_counters.fetch_add(1, Relaxed);
    }
}

#[inline(never)]
fn open_and_send(header: &Header, thread: u64) -> Result<(), Errno> {
    let mut all = [const { None }; MAX_COUNTERS];
    let counters =
        all.get_mut(..header.counters.load(Relaxed) as usize).ok_or(Errno(libc::E2BIG))?;
    for (counter, attr) in counters.iter_mut().zip(&header.attrs) {
        // SAFETY: the kernel checks the attributes, and touches no memory beyond them.
        let opened = unsafe {
            syscall!(SYS_perf_event_open, attr.as_ptr(), 0, -1i32, -1i32, PERF_FLAG_FD_CLOEXEC)
        };
        *counter = Some(Descriptor::own(opened)?);
    }
    socket::send(header.socket.load(Relaxed), [header.secret.load(Relaxed), thread], counters)
        .map(drop)
}
