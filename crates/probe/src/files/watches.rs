//! From the value that an epoll event carries to the descriptor that it was registered for.

use crate::memory::Zeroed;
use crate::process;
use core::ffi::c_int;
use core::ptr::{from_ref, null_mut};
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{AtomicPtr, AtomicU64};
use nonius_wire::hash;

const DESCRIPTOR_MASK: u64 = (1 << 24) - 1;
const IS_SHARED: u64 = 1 << 40;
const TAG_MASK: u64 = u64::MAX << 41;

/// Each word is some of a hash, a flag, a generation and a descriptor. A later value pushes out an
/// earlier one, whose waits are then charged to the epoll descriptor itself.
struct Watches([AtomicU64; 1 << 16]);

// SAFETY: numbers.
unsafe impl Zeroed for Watches {}

static WATCHES: AtomicPtr<Watches> = AtomicPtr::new(null_mut());

fn place(epoll: c_int, value: u64) -> Option<(&'static AtomicU64, u64)> {
    // SAFETY: the pointer is null or to a table that is never freed.
    let Watches(words) = unsafe { WATCHES.load(Acquire).as_ref() }?;
    let hash = hash::combine(epoll as u64, value);
    Some((&words[hash as usize % words.len()], hash & TAG_MASK | 1 << 63))
}

pub fn note(epoll: c_int, value: u64, fd: c_int) {
    if WATCHES.load(Acquire).is_null()
        && let Some(table) = process::is_measured().then(Watches::leak_new).flatten()
    {
        let _ = WATCHES.compare_exchange(null_mut(), from_ref(table).cast_mut(), AcqRel, Acquire);
    }
    let Some((word, tag)) = place(epoll, value) else { return };
    let (old, new) = (word.load(Relaxed), tag | opening(fd));
    let holder = (old & DESCRIPTOR_MASK) as c_int;
    // A value that two open descriptors have says nothing, until the first of them is closed.
    let is_held = old & !IS_SHARED == tag | opening(holder);
    if !is_held || holder != fd {
        word.store(if is_held { old | IS_SHARED } else { new }, Relaxed);
    }
}

fn opening(fd: c_int) -> u64 {
    let number = if fd as u64 <= DESCRIPTOR_MASK { fd as u64 } else { IS_SHARED };
    u64::from(super::watch(fd) as u16) << 24 | number
}

pub fn descriptor(epoll: c_int, value: u64) -> Option<c_int> {
    let (word, tag) = place(epoll, value)?;
    let found = Some(word.load(Relaxed)).filter(|word| word & (TAG_MASK | IS_SHARED) == tag)?;
    Some((found & DESCRIPTOR_MASK) as c_int)
}
