//! Records of what threads and processes used, made just before the kernel forgets it.

use crate::process::{self, Origin};
use crate::session::Session;
use crate::thread::State;
use crate::{books, gate};
use core::ffi::c_int;
use nonius_kernel::procfs::Task;
use nonius_kernel::rusage::{self, Rusage};
use nonius_wire::record::{Exit, ThreadUsage};
use nonius_wire::{KernelIo, Maybe};

/// A child that grows by less than this before its `exec` is only a copy of its parent.
const NOTABLE_GROWTH_BYTES: u64 = 4 << 20;

pub fn record_own_thread(state: &mut State, ends: bool) {
    let mut usage = rusage::own_thread();
    usage.cpu_wait_ns = gate::borrow(|| {
        books::record_own_thread(state);
        own_task(state).cpu_wait_ns(&mut state.scratch)
    });
    state.log.write(&ThreadUsage { tid: state.tid, name: rusage::own_name(), usage, ends });
}

/// Records the threads that an `exit` or `exec` is about to end without warning.
pub fn record_other_threads(state: &mut State) {
    // /proc may be that of an outer PID namespace, where ids are not those that we know.
    if !process::may_be_threaded()
        || state.membership.origin == Origin::Vfork
        || state.membership.namespace != 0
    {
        return;
    }
    gate::borrow(|| {
        Task::OwnProcess.for_each_thread(|tid| {
            if tid != state.tid
                && let Some((stat, usage)) = Task::Sibling(tid).thread_usage(&mut state.scratch)
            {
                books::record_sibling(state, tid);
                state.log.write(&ThreadUsage { tid, name: stat.name, usage, ends: false });
            }
        });
    });
}

pub fn record_exit(code: c_int) {
    let Some(mut session) = Session::enter().filter(|session| !session.is_guest()) else { return };
    books::close(&session);
    record_other_threads(&mut session);
    record_own_thread(&mut session, false);
    let own = rusage::of(libc::RUSAGE_SELF);
    let children = rusage::of(libc::RUSAGE_CHILDREN).usage;
    let peak_rss_bytes = image_peak(&mut session, own);
    crate::footprint::record(&mut session);
    session.log.write(&Exit { code: code & 0xff, own: own.usage, children, peak_rss_bytes });
}

/// The peak memory of an image that is about to be replaced, if it was the process's own doing.
pub fn peak_before_exec(state: &mut State, own: Rusage) -> Maybe {
    let peak = image_peak(state, own)?;
    let grown = peak.saturating_sub(state.membership.first_rss_bytes?);
    (state.membership.origin == Origin::Exec || grown > NOTABLE_GROWTH_BYTES).then_some(peak)
}

/// The kernel's I/O totals where the tallies end, so that no byte is counted by both.
pub fn io_so_far(state: &mut State) -> Option<KernelIo> {
    gate::borrow(|| Task::OwnProcess.io_with_this_read(&mut state.scratch))
}

/// `getrusage` carries the peak through `exec`, so a small program started by a large one would
/// seem large. Its figure serves only if this image has raised it.
fn image_peak(state: &mut State, own: Rusage) -> Maybe {
    match state.membership.origin {
        Origin::Vfork => None,
        Origin::Exec if own.max_rss_bytes <= state.membership.first_rss_bytes => {
            gate::borrow(|| own_task(state).peak_rss_bytes(&mut state.scratch))
        }
        Origin::Exec | Origin::Fork => own.max_rss_bytes,
    }
}

/// The process's files describe its main thread, and are cheaper to reach than the thread's.
fn own_task(state: &State) -> Task {
    if state.tid == state.membership.pid { Task::OwnProcess } else { Task::OwnThread }
}
