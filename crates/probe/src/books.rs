//! The kernel's own I/O totals, against which the collector checks the tallies.
//!
//! They are read for each thread, since those of a process include the children that it reaped.

use crate::fork_local::LOCAL;
use crate::process::{self, Origin};
use crate::thread::State;
use crate::{files, tls};
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use nonius_kernel::procfs::Task;
use nonius_kernel::rusage;
use nonius_wire::record::{KernelTotals, OwnReads};

/// The process began with this image, so no earlier thread or child is in its totals.
static IS_FIRST_IMAGE: AtomicBool = AtomicBool::new(false);

/// Starts the books of a new image, whose loader has done its reading.
pub fn open(state: &mut State, is_first_image: bool) {
    IS_FIRST_IMAGE.store(is_first_image, Relaxed);
    nonius_kernel::report_reads_to(|bytes| {
        if let Some(thread) = tls::get() {
            thread.own_reads.set(thread.own_reads.get().wrapping_add(bytes as u64));
        }
    });
    let task = if is_first_image { Task::OwnProcess } else { Task::OwnThread };
    record(state, task, state.tid, true);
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
    let task = if is_whole_process(state) { Task::OwnProcess } else { Task::OwnThread };
    record(state, task, state.tid, false);
}

/// Whether the process's totals are this thread's. The kernel makes two fewer files to reach them.
fn is_whole_process(state: &State) -> bool {
    IS_FIRST_IMAGE.load(Relaxed)
        && state.membership.origin == Origin::Exec
        && !process::may_be_threaded()
        && !has_reaped()
}

fn has_reaped() -> bool {
    let children = rusage::of(libc::RUSAGE_CHILDREN).usage;
    [children.user_ns, children.system_ns, children.minor_faults] != [Some(0); 3]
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
