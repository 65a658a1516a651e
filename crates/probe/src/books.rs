//! The kernel's own I/O totals, against which the collector checks the tallies.
//!
//! They are read for each thread, since those of a process include the children that it reaped.

use crate::fork_local::LOCAL;
use crate::process::Origin;
use crate::thread::State;
use crate::{files, tls};
use core::sync::atomic::Ordering::SeqCst;
use nonius_kernel::procfs::Task;
use nonius_wire::record::{KernelTotals, OwnReads};

/// Starts the books of a new image, whose loader has done its reading.
pub fn open(state: &mut State) {
    nonius_kernel::report_reads_to(|bytes| {
        if let Some(thread) = tls::get() {
            thread.own_reads.set(thread.own_reads.get().wrapping_add(bytes as u64));
        }
    });
    record(state, Task::OwnThread, state.tid, true);
}

/// The process is exiting, so the totals that are read next are the last.
pub fn close(state: &State) {
    if state.membership.origin != Origin::Vfork {
        LOCAL.books_are_closed.store(true, SeqCst);
        files::forget_all();
    }
}

/// Borrows a descriptor.
pub fn record_own_thread(state: &mut State) {
    record(state, Task::OwnThread, state.tid, false);
}

/// Borrows a descriptor.
pub fn record_sibling(state: &mut State, tid: u32) {
    record(state, Task::Sibling(tid), tid, false);
}

fn record(state: &mut State, task: Task, tid: u32, is_start: bool) {
    declare_own_reads(state);
    if let Some(io) = task.io(&mut state.scratch) {
        state.log.write(&KernelTotals { tid, io, is_start });
    }
}

/// Says how much of the thread's reading has been the probe's.
pub fn declare_own_reads(state: &mut State) {
    if let Some(bytes @ 1..) = tls::get().map(|thread| thread.own_reads.take()) {
        state.log.write(&OwnReads { tid: state.tid, bytes });
    }
}
