//! From a handle to its set.
//!
//! Counting takes a set's lock shared, so a signal handler can read the set that it interrupted.
//! Nobody ever sleeps on a lock: its holder may be the interrupted code, or a thread that a `fork`
//! left behind.

use super::{Handle, Set};
use crate::code::{Code, Result};
use crate::{library, threads};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{RwLock, TryLockError, TryLockResult};

const NAP_NS: u32 = 1_000_000;
const NAPS: u32 = 1000;

static SLOTS: boxcar::Vec<Slot> = boxcar::Vec::new();

/// On cache lines of its own, since each thread writes the lock of its set.
#[repr(align(128))]
struct Slot {
    taken: AtomicBool,
    set: RwLock<Option<Set>>,
}

/// The lowest free handle.
pub fn create() -> Result<Handle> {
    library::require_init()?;
    threads::register();
    let free = SLOTS.iter().find(|(_, slot)| !slot.taken.swap(true, Acquire));
    let new = || SLOTS.push(Slot { taken: true.into(), set: RwLock::new(None) });
    let index = free.map_or_else(new, |(index, _)| index);
    *patiently(|| SLOTS[index].set.try_write())? = Some(Set::default());
    Ok(index as Handle)
}

#[inline(always)]
pub fn inspect<T>(handle: Handle, work: impl FnOnce(&Set) -> Result<T>) -> Result<T> {
    let slot = SLOTS.get(handle as usize).ok_or(Code::ENOEVST)?;
    let set = slot.set.try_read().or_else(|_| patiently(|| slot.set.try_read()))?;
    work(set.as_ref().ok_or(Code::ENOEVST)?)
}

/// Only a stopped set can change.
pub fn change<T>(handle: Handle, work: impl FnOnce(&mut Set) -> Result<T>) -> Result<T> {
    // Taking a running set's lock would keep its overflow handler from reading it.
    inspect(handle, Set::require_stopped)?;
    let mut set = patiently(|| SLOTS[handle as usize].set.try_write())?;
    work(set.as_mut().ok_or(Code::ENOEVST)?)
}

pub fn free(handle: Handle) -> Result {
    let slot = &SLOTS[handle as usize];
    patiently(|| slot.set.try_write())?.take().ok_or(Code::ENOEVST)?;
    slot.taken.store(false, Release);
    Ok(())
}

fn handles() -> impl Iterator<Item = Handle> {
    SLOTS.iter().map(|(index, _)| index as Handle)
}

pub fn destroy_all() {
    for handle in handles() {
        let _ = super::stop(handle, |_| Ok(None));
        let _ = free(handle);
    }
}

/// Whether a set that counts the calling thread is running.
pub fn is_any_running_here() -> bool {
    let runs_here = |set: &Set| {
        let is_own = set.counters.as_ref().is_some_and(|counters| counters.belong_here());
        Ok(is_own && set.is_running() && set.config.counts_own_thread())
    };
    handles().any(|handle| inspect(handle, runs_here) == Ok(true))
}

#[cold]
pub fn patiently<Guard>(attempt: impl Fn() -> TryLockResult<Guard>) -> Result<Guard> {
    for _ in 0..NAPS {
        match attempt() {
            Ok(guard) => return Ok(guard),
            Err(TryLockError::Poisoned(poisoned)) => return Ok(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => nonius_kernel::sleep_ns(NAP_NS),
        }
    }
    Err(Code::EISRUN)
}
