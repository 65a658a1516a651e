//! From the value that an epoll event carries to the descriptor that it was registered for.

use crate::memory::Zeroed;
use crate::process;
use core::ffi::c_int;
use core::ptr::{from_ref, null_mut};
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{AtomicPtr, AtomicU64};
use nonius_wire::hash;

const DESCRIPTOR_MASK: u64 = (1 << 24) - 1;

/// Each word is most of a hash, then a descriptor. A later value pushes out an earlier one, whose
/// waits are then charged to the epoll descriptor itself.
struct Watches([AtomicU64; 1 << 16]);

// SAFETY: numbers.
unsafe impl Zeroed for Watches {}

static WATCHES: AtomicPtr<Watches> = AtomicPtr::new(null_mut());

fn place(epoll: c_int, value: u64) -> Option<(&'static AtomicU64, u64)> {
    // SAFETY: the pointer is null or to a table that is never freed.
    let Watches(words) = unsafe { WATCHES.load(Acquire).as_ref() }?;
    let hash = hash::combine(epoll as u64, value);
    Some((&words[hash as usize % words.len()], hash & !DESCRIPTOR_MASK))
}

pub fn note(epoll: c_int, value: u64, fd: c_int) {
    if WATCHES.load(Acquire).is_null()
        && let Some(table) = process::is_measured().then(Watches::leak_new).flatten()
    {
        let _ = WATCHES.compare_exchange(null_mut(), from_ref(table).cast_mut(), AcqRel, Acquire);
    }
    if let Some((word, tag)) = place(epoll, value) {
        word.store(if fd as u64 <= DESCRIPTOR_MASK { tag | fd as u64 } else { 0 }, Relaxed);
    }
}

pub fn descriptor(epoll: c_int, value: u64) -> Option<c_int> {
    let (word, tag) = place(epoll, value)?;
    Some(word.load(Relaxed) ^ tag).filter(|&fd| fd <= DESCRIPTOR_MASK).map(|fd| fd as c_int)
}
