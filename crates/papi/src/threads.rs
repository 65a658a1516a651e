//! The threads that the library knows, and what they keep with it.

use crate::abi::numbers::{NUM_TLS, THREAD_LEVEL_INITED};
use crate::code::{Code, Result};
use crate::library;
use nonius_perf::Process;
use std::cell::Cell;
use std::ffi::c_void;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};

/// Never freed, so that a signal handler can follow its thread's reference.
static RECORDS: boxcar::Vec<Record> = boxcar::Vec::new();
static LAST_TICKET: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// The record, and the ticket under which this thread took it.
    static OWN: Cell<Option<(&'static Record, u64)>> = const { Cell::new(None) };
}

pub struct Record {
    /// 0 while it is free. A shutdown frees it behind its thread's back.
    ticket: AtomicU64,
    process: Process,
    id: AtomicU64,
    pub slots: [AtomicPtr<c_void>; NUM_TLS],
}

impl Record {
    pub fn id(&self) -> u64 {
        self.id.load(Relaxed)
    }
}

fn own() -> Option<&'static Record> {
    OWN.get().filter(|(record, ticket)| record.ticket.load(Acquire) == *ticket).map(|own| own.0)
}

/// The calling thread's record, which is made on first use.
pub fn register() -> &'static Record {
    let earlier = own();
    if let Some(record) = earlier.filter(|record| record.process.is_current()) {
        return record;
    }
    let ticket = LAST_TICKET.fetch_add(1, Relaxed) + 1;
    let claim = |it: &&Record| it.ticket.compare_exchange(0, ticket, AcqRel, Relaxed).is_ok();
    let record = of_this_process().find(claim).unwrap_or_else(|| {
        let (id, slots) = Default::default();
        &RECORDS
            [RECORDS.push(Record { ticket: ticket.into(), process: Process::current(), id, slots })]
    });
    // The thread that called `fork` keeps what it stored before.
    for (index, slot) in record.slots.iter().enumerate() {
        slot.store(
            earlier.map_or(std::ptr::null_mut(), |it| it.slots[index].load(Relaxed)),
            Relaxed,
        );
    }
    record.id.store(current_id(), Relaxed);
    OWN.set(Some((record, ticket)));
    record
}

/// Its sets stay, running or not.
pub fn unregister() -> Result {
    let record = own().ok_or(Code::EMISC)?;
    record.ticket.store(0, Release);
    Ok(())
}

/// Follows the program's naming of a function that identifies threads.
pub fn start_using_ids() {
    library::raise_level(THREAD_LEVEL_INITED);
    register().id.store(current_id(), Relaxed);
}

pub fn all() -> impl Iterator<Item = &'static Record> {
    if own().is_some() {
        register();
    }
    of_this_process().filter(|record| record.ticket.load(Acquire) != 0)
}

pub fn forget_all() {
    RECORDS.iter().for_each(|(_, record)| record.ticket.store(0, Release));
    crate::c::forget_id_function();
}

fn of_this_process() -> impl Iterator<Item = &'static Record> {
    RECORDS.iter().map(|(_, record)| record).filter(|record| record.process.is_current())
}

fn current_id() -> u64 {
    crate::c::program_thread_id().unwrap_or_else(|| nonius_kernel::gettid().into())
}
