//! What each thread has of the high level. It outlives the thread, for the output at exit.

use super::log::Log;
use super::meter::Meter;
use crate::code::Result;
use crate::sets::patiently;
use nonius_perf::Process;
use std::cell::Cell;
use std::sync::{Mutex, MutexGuard};

static SLOTS: boxcar::Vec<Slot> = boxcar::Vec::new();

thread_local! {
    /// With no destructor, since `exit` would run that before the program's own handlers.
    static OWN: Cell<Option<&'static Slot>> = const { Cell::new(None) };
}

/// A forked child never touches its parent's. Only a shutdown or the exit takes another thread's.
#[repr(align(128))]
struct Slot {
    process: Process,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    pub log: Log,
    pub meter: Option<Meter>,
}

impl State {
    fn stop(&mut self) {
        self.log.stop();
        self.meter = None;
    }
}

pub type Locked = MutexGuard<'static, State>;

impl Slot {
    #[inline]
    fn lock(&'static self) -> Result<Locked> {
        let attempt = || match self.state.try_lock() {
            Err(std::sync::TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            outcome => outcome.ok(),
        };
        attempt().map_or_else(|| patiently(attempt), Ok)
    }
}

fn existing() -> Option<&'static Slot> {
    OWN.get().filter(|slot| slot.process.is_current())
}

/// The calling thread's.
#[inline]
pub fn own() -> Result<Locked> {
    existing().unwrap_or_else(add).lock()
}

#[cold]
fn add() -> &'static Slot {
    let slot = &SLOTS[SLOTS.push(Slot { process: Process::current(), state: Mutex::default() })];
    OWN.set(Some(slot));
    crate::c::watch_thread_end();
    slot
}

/// In the order of their first calls.
pub fn all() -> impl Iterator<Item = Result<Locked>> {
    SLOTS.iter().map(|(_, slot)| slot).filter(|slot| slot.process.is_current()).map(Slot::lock)
}

/// Closes the calling thread's counters.
pub fn end_thread() {
    existing().into_iter().flat_map(Slot::lock).for_each(|mut state| state.stop());
}

/// Closes every thread's counters. The regions stay for the output.
pub fn stop_all() {
    all().flatten().for_each(|mut state| state.stop());
}
