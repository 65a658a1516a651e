//! The layout of a process's memory and its use of disks as it exits, if the run asks.

use crate::process::Origin;
use crate::thread::State;
use crate::{arena, gate};
use core::sync::atomic::Ordering::Relaxed;
use nonius_kernel::procfs::{Task, labelled};
use nonius_kernel::{rusage, syscall};
use nonius_wire::extra;
use nonius_wire::record::Footprint;

/// `getrusage` counts in these.
const BLOCK_BYTES: u64 = 512;

pub fn record(state: &mut State) {
    let is_wanted =
        arena::header().is_some_and(|it| it.extras.load(Relaxed) & extra::FOOTPRINT != 0);
    if is_wanted && state.membership.origin != Origin::Vfork {
        let footprint = read(&mut state.scratch);
        state.log.write(&footprint);
    }
}

#[cold]
fn read(scratch: &mut [u8]) -> Footprint {
    // The process's own file has no figures once its main thread has ended.
    let status = gate::borrow(|| Task::OwnThread.read(b"status", scratch)).unwrap_or_default();
    let bytes = |label: &[u8]| labelled(status, label)?.checked_mul(1024);
    let mut usage = rusage::zeroed();
    // SAFETY: the kernel writes only within the structure.
    let has_usage = unsafe { syscall!(SYS_getrusage, libc::RUSAGE_SELF, &raw mut usage) }.is_ok();
    let moved = |blocks: i64| has_usage.then(|| (blocks as u64).saturating_mul(BLOCK_BYTES));
    Footprint {
        peak_virtual_bytes: bytes(b"VmPeak:"),
        text_bytes: bytes(b"VmExe:"),
        library_bytes: bytes(b"VmLib:"),
        heap_bytes: bytes(b"VmData:"),
        stack_bytes: bytes(b"VmStk:"),
        shared_bytes: bytes(b"RssFile:").zip(bytes(b"RssShmem:")).map(|(a, b)| a.saturating_add(b)),
        locked_bytes: bytes(b"VmLck:"),
        disk_read_bytes: moved(usage.ru_inblock),
        disk_write_bytes: moved(usage.ru_oublock),
    }
}
