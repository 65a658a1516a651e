//! From a handle to its set.
//!
//! Counting takes a set's lock shared, so a signal handler can read the set that it interrupted.
//! Nobody ever sleeps on a lock: its holder may be the interrupted code, or a thread that a `fork`
//! left behind.

use super::{Handle, Set};
use crate::code::{Code, Result, require};
use crate::{library, threads};
use atomic_refcell::{AtomicRef, AtomicRefCell, AtomicRefMut};
use once_cell::race::OnceBox;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};

const NAP_NS: u32 = 1_000_000;
const NAPS: u32 = 1000;
const CHUNK_SLOTS: usize = 64;

/// Made in order, as they are needed, and never freed.
static CHUNKS: [OnceBox<[Slot; CHUNK_SLOTS]>; 1024] = [const { OnceBox::new() }; 1024];

/// On cache lines of its own, since each thread writes the lock of its set.
#[derive(Default)]
#[repr(align(128))]
struct Slot {
    taken: AtomicBool,
    /// The last process that set out to change the set.
    changer: AtomicU32,
    cell: Cell,
}

#[derive(Default)]
struct Cell {
    set: AtomicRefCell<Option<Set>>,
    /// Takes its place in a child that was forked while the lock was held.
    heir: OnceBox<Cell>,
}

impl Slot {
    #[inline(always)]
    fn cell(&self) -> &Cell {
        let mut cell = &self.cell;
        while let Some(heir) = cell.heir.get() {
            cell = heir;
        }
        cell
    }

    /// Follows a failed attempt. A set that was being changed at a `fork` is lost to the child.
    #[cold]
    #[inline(never)]
    fn share_patiently(&self) -> Result<AtomicRef<'_, Option<Set>>> {
        require(self.changer.load(Acquire) == std::process::id(), Code::ENOEVST)?;
        patiently(|| self.cell().set.try_borrow().ok())
    }

    fn lock(&self) -> Result<AtomicRefMut<'_, Option<Set>>> {
        let (process, cell) = (std::process::id(), self.cell());
        if self.changer.swap(process, AcqRel) != process && cell.set.try_borrow_mut().is_err() {
            let copy = cell.set.try_borrow().ok().and_then(|set| set.as_ref().map(Set::unopened));
            let _ = cell.heir.set(Box::new(Cell { set: copy.into(), heir: OnceBox::new() }));
        }
        patiently(|| self.cell().set.try_borrow_mut().ok())
    }
}

/// The lowest free handle.
pub fn create() -> Result<Handle> {
    library::require_init()?;
    threads::register();
    // The cycle timers' first use allocates, which `PAPI_read_ts` and overflow handlers must not.
    crate::system::highest_megahertz();
    let new_chunk = || Box::new(std::array::from_fn(|_| Slot::default()));
    let mut slots = (0..).zip(CHUNKS.iter().flat_map(|chunk| chunk.get_or_init(new_chunk)));
    let is_won = |slot: &Slot| !slot.taken.load(Acquire) && !slot.taken.swap(true, Acquire);
    let (handle, slot) = slots.find(|(_, slot)| is_won(slot)).ok_or(Code::ENOMEM)?;
    *slot.lock()? = Some(Set::default());
    Ok(handle)
}

#[inline(always)]
fn slot(handle: Handle) -> Result<&'static Slot> {
    let index = handle as u32 as usize;
    let chunk = CHUNKS.get(index / CHUNK_SLOTS).and_then(OnceBox::get).ok_or(Code::ENOEVST)?;
    Ok(&chunk[index % CHUNK_SLOTS])
}

#[inline(always)]
pub fn inspect<T>(handle: Handle, work: impl FnOnce(&Set) -> Result<T>) -> Result<T> {
    let slot = slot(handle)?;
    let set = match slot.cell().set.try_borrow() {
        Ok(set) => set,
        Err(_) => slot.share_patiently()?,
    };
    work(set.as_ref().ok_or(Code::ENOEVST)?)
}

/// Only a stopped set can change.
pub fn change<T>(handle: Handle, work: impl FnOnce(&mut Set) -> Result<T>) -> Result<T> {
    // Taking a running set's lock would keep its overflow handler from reading it.
    inspect(handle, Set::require_stopped)?;
    let mut set = slot(handle)?.lock()?;
    work(set.as_mut().ok_or(Code::ENOEVST)?)
}

pub fn free(handle: Handle) -> Result {
    let slot = slot(handle)?;
    slot.lock()?.take().ok_or(Code::ENOEVST)?;
    slot.taken.store(false, Release);
    Ok(())
}

pub fn handles() -> impl Iterator<Item = Handle> {
    let slots = (0..).zip(CHUNKS.iter().map_while(OnceBox::get).flatten());
    slots.filter(|(_, slot)| slot.taken.load(Acquire)).map(|(handle, _)| handle)
}

pub fn destroy_all() {
    for handle in handles() {
        let _ = super::stop(handle, |_| Ok(None));
        let _ = free(handle);
    }
}

#[cold]
#[inline(never)]
pub fn patiently<Guard>(attempt: impl Fn() -> Option<Guard>) -> Result<Guard> {
    let attempt_or_nap = |_| {
        attempt().or_else(|| {
            nonius_kernel::sleep_ns(NAP_NS);
            None
        })
    };
    (0..NAPS).find_map(attempt_or_nap).ok_or(Code::EISRUN)
}
