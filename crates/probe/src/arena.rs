//! This process's view of the shared memory.

use core::ptr::{NonNull, null_mut};
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicUsize};
use nonius_kernel::shm;
use nonius_wire::spool::Buffer;
use nonius_wire::{Block, Handoff, Header, Place, SEGMENTS};

static ATTACHED: [AtomicPtr<u8>; SEGMENTS] = [const { AtomicPtr::new(null_mut()) }; SEGMENTS];

/// Attaches the arena that `handoff` names.
pub fn attach(handoff: &Handoff) -> Option<&'static Header> {
    let start = attach_segment(handoff.segment, shm::segment_bytes(0))?;
    // SAFETY: the segment is large enough, and any bytes are a valid header.
    if unsafe { start.cast::<Header>().as_ref() }.secret.load(Relaxed) != handoff.secret {
        // SAFETY: nothing else knows the address.
        unsafe { shm::detach(start) };
        return None;
    }
    ATTACHED[0].store(start.as_ptr(), Release);
    header()
}

fn attach_segment(id: i32, bytes: usize) -> Option<NonNull<u8>> {
    shm::is_reachable(id, bytes).then(|| shm::attach(id).ok())?
}

/// The header, if this process is part of a run.
pub fn header() -> Option<&'static Header> {
    // SAFETY: the first segment starts with the header and is never detached.
    unsafe { ATTACHED[0].load(Acquire).cast::<Header>().as_ref() }
}

/// A block to write in, or `None` if the memory budget is spent.
pub fn take_block() -> Option<&'static Block> {
    header()?.take_block(|number| {
        let place = Place::of(number)?;
        // SAFETY: the segment's size was checked, it stays attached, and any bytes are a block.
        Some(unsafe { segment(place.segment)?.add(place.offset).cast().as_ref() })
    })
}

fn segment(index: usize) -> Option<NonNull<u8>> {
    let id = header()?.segments.get(index)?.load(Relaxed);
    attach_once(ATTACHED.get(index)?, id, shm::segment_bytes(index))
}

/// The buffers for events.
pub fn spool_buffers() -> Option<&'static [Buffer]> {
    static SPOOL: AtomicPtr<u8> = AtomicPtr::new(null_mut());
    /// Kept here, since the program can write over the header.
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let spool = &header()?.spool;
    let wanted = spool.buffers.load(Relaxed) as usize;
    let count =
        COUNT.compare_exchange(0, wanted, Relaxed, Relaxed).map_or_else(|it| it, |_| wanted);
    let start = attach_once(&SPOOL, spool.segment.load(Relaxed), count * size_of::<Buffer>())?;
    // SAFETY: the segment's size was checked, it stays attached, and any bytes are a buffer.
    Some(unsafe { core::slice::from_raw_parts(start.as_ptr().cast(), count) })
}

fn attach_once(known: &AtomicPtr<u8>, id: i32, bytes: usize) -> Option<NonNull<u8>> {
    if known.load(Acquire).is_null() {
        let start = attach_segment(id, bytes)?;
        if known.compare_exchange(null_mut(), start.as_ptr(), AcqRel, Acquire).is_err() {
            // SAFETY: another thread was first, so nothing knows this address.
            unsafe { shm::detach(start) };
        }
    }
    NonNull::new(known.load(Acquire))
}
