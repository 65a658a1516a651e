//! From a slot, a stack and an outcome to the tally of such calls.

pub use super::amount::Amount;

use super::name;
use super::slot::{Account, Slot};
use crate::fork_local::LOCAL;
use crate::session::Session;
use crate::sites::{Registers, return_address};
use crate::{arena, events, process, tls};
use core::cell::Cell;
use core::ffi::c_int;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU64, compiler_fence};
use nonius_intercept::Address;
use nonius_wire::record::Calls;
use nonius_wire::spool::Entry;
use nonius_wire::{Operation, hash, tally};

/// When a slot has this many tallies open, it ends them and starts again.
const MOST_TALLIES: usize = 2048;
/// The same for paths, few of which come twice.
const MOST_PATHS: usize = 128;

/// Its id follows its words.
type Tally = &'static [AtomicU64];

/// The way into a wrapper. Pass it on by reference, so that the wrapper keeps its frame meanwhile.
pub struct Caller {
    return_address: usize,
    registers: Registers,
}

impl Caller {
    #[inline(always)]
    pub fn here() -> Self {
        Self { return_address: return_address(), registers: Registers::here() }
    }
}

/// A name to use in place of the slot's own.
#[derive(Clone, Copy)]
pub enum Alias<'a> {
    None,
    /// The socket's name with this address.
    Peer(&'a [u8]),
    /// A path, the directory that it starts from unless that is the working one, and its file type.
    Path(&'a [u8], Option<&'static Slot>, u32),
}

impl Alias<'_> {
    /// For a call that has just named `peer`, and ended with `error`.
    #[inline(always)]
    pub fn of_peer(peer: Option<Address>, error: c_int) -> Self {
        match peer.filter(|&peer| error == 0 || process::is_measured() && name::is_valid(peer)) {
            // SAFETY: the kernel has just read or written the address, or it has been checked.
            Some(peer) => Self::Peer(unsafe { name::address_bytes(peer) }),
            None => Self::None,
        }
    }
}

/// What the calls of one tally have in common, beside their slot and stack.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub operation: Operation,
    pub error: c_int,
    pub alias: Alias<'a>,
}

impl Call<'_> {
    #[inline(always)]
    fn number(&self, alias_hash: u64) -> usize {
        alias_hash as usize ^ (self.error as u16 as usize) << 8 ^ (self.operation as usize + 1)
    }

    /// `None` for a relative path, whose directory only a session can ask for.
    #[inline(always)]
    fn number_at_once(&self) -> Option<usize> {
        Some(self.number(match self.alias {
            Alias::None => 0,
            Alias::Peer(address) => hash::of_bytes(0, address),
            Alias::Path(path @ [b'/', ..], _, kind) => hash::of_bytes(kind.into(), path),
            Alias::Path(..) => return None,
        }))
    }
}

#[inline(always)]
pub fn count(account: Account, call: Call, amount: Amount, caller: &Caller) {
    let Account::Slot(slot) = account else { return count_as_other(call.operation, amount) };
    if let Some(regions) = slot.regions.get() {
        regions.add_io(call.operation, call.error != 0, amount);
    }
    let (is_interrupting, era) = (slot.busy.replace(true), slot.tallies.era());
    compiler_fence(SeqCst);
    let known = call.number_at_once().and_then(|number| {
        let direct = slot.tallies.get((caller.return_address, number));
        direct.or_else(|| find_indirect(slot, number, &caller.registers))
    });
    compiler_fence(SeqCst);
    let known = known.filter(|_| slot.tallies.era() == era);
    match known.or_else(|| start(slot, call, &caller.registers, is_interrupting)) {
        Some(tally) => {
            amount.add_to(tally, slot.tick_rate.get());
            slot.last_tally.set(tally.as_ptr() as usize);
            record(slot, tally, amount);
        }
        None => count_as_other(call.operation, amount),
    }
    compiler_fence(SeqCst);
    slot.busy.set(is_interrupting && slot.tallies.era() == era);
}

/// As [`count`] for a success that is no transfer, but only as [`count_direct`] would.
#[inline(always)]
pub fn count_basic(account: Account, operation: Operation, amount: Amount) -> bool {
    let Account::Slot(slot) = account else { return false };
    count_direct::<{ tally::BASIC_WORDS + 1 }>(slot, operation, || amount)
}

/// As [`count`] for a success, but only if it is a direct call with a tally. That has `WORDS`.
#[inline(always)]
pub fn count_direct<const WORDS: usize>(
    slot: &Slot,
    operation: Operation,
    amount: impl FnOnce() -> Amount,
) -> bool {
    let (is_interrupting, era) = (slot.busy.replace(true), slot.tallies.era());
    compiler_fence(SeqCst);
    let number = Call { operation, error: 0, alias: Alias::None }.number(0);
    let known = slot.tallies.get((return_address(), number)).and_then(|it| it.as_array());
    compiler_fence(SeqCst);
    let known: Option<&[_; WORDS]> = known.filter(|_| slot.tallies.era() == era);
    if let Some(tally) = known {
        let amount = amount();
        amount.add_to(tally, slot.tick_rate.get());
        slot.last_tally.set(tally.as_ptr() as usize);
        if let Some(regions) = slot.regions.get() {
            regions.add_io(operation, false, amount);
        }
        record(slot, tally, amount);
    }
    compiler_fence(SeqCst);
    slot.busy.set(is_interrupting & (slot.tallies.era() == era));
    known.is_some()
}

#[inline(always)]
fn record(slot: &Slot, tally: &[AtomicU64], Amount { calls, bytes, ticks, end, .. }: Amount) {
    if let Some((events, id)) = slot.events.get().zip(tally.last()) {
        events.add(Entry::Posix, calls as u32, id.load(Relaxed) as u32, [end, ticks, bytes]);
    }
}

#[cold]
fn count_as_other(operation: Operation, amount: Amount) {
    let other = arena::header().and_then(|header| header.other.get(operation as usize));
    if let Some(tally) = other.filter(|_| process::is_measured()) {
        amount.add_to_shared(tally);
        events::note_lost(1);
    }
}

#[inline(never)]
fn find_indirect(slot: &Slot, number: usize, registers: &Registers) -> Option<Tally> {
    // Now and then a walk finds out whether the collector has since asked for a shorter one.
    if slot.indirect_calls.replace(slot.indirect_calls.get().wrapping_add(1)) == u16::MAX {
        slot.routes.iter().for_each(|route| route.set(None));
    }
    for route in slot.routes.iter().map_while(Cell::get) {
        if let Some(tally) = route.follow(registers).and_then(|key| slot.tallies.get((key, number)))
        {
            return Some(tally);
        }
    }
    find_by_walking(slot, number, registers)
}

#[cold]
fn find_by_walking(slot: &Slot, number: usize, registers: &Registers) -> Option<Tally> {
    let sites = &tls::get()?.sites;
    let stack = sites.find(registers)?;
    let tally = slot.tallies.get((stack.key(), number))?;
    if let Some(route) = sites.route(stack, registers).filter(|it| it.follow(registers).is_some()) {
        let mut later = Some(route);
        slot.routes.iter().for_each(|place| later = place.replace(later));
    }
    Some(tally)
}

#[cold]
#[inline(never)]
fn start(slot: &Slot, call: Call, registers: &Registers, is_interrupting: bool) -> Option<Tally> {
    let mut session = Session::enter()?;
    let thread = session.thread();
    session.has_transfers |= call.operation.is_transfer();
    if session.has_transfers || matches!(call.operation, Operation::Poll | Operation::Epoll) {
        process::open_shortcut();
    }
    let learned = thread.sites.learn(registers, &mut session);
    let (own, directory) = match call.alias {
        Alias::Path(_, Some(directory), _) => (&[][..], Some(directory.name(&session)?)),
        _ => (slot.name(&session)?, None),
    };
    let (state, mut kind, mut most) = (&mut *session, slot.kind.get(), MOST_TALLIES);
    let name = match call.alias {
        Alias::None => own,
        Alias::Peer(address) => name::with_peer(own, address, &mut state.scratch)?,
        Alias::Path(path, _, its_kind) => {
            (kind, most) = (its_kind, MOST_PATHS);
            name::absolute(directory, path, &mut state.scratch)?
        }
    };
    let number = call.number_at_once().unwrap_or(call.number(hash::of_bytes(kind.into(), name)));
    let key = (learned.map_or(0, |(stack, _)| stack.key()), number);

    if slot.tallies.get(key).is_none() {
        if slot.tallies.is_full() {
            slot.busy.set(is_interrupting);
            slot.end_tallies();
            slot.tallies.grow(most, &thread.pool)?;
        }
        let calls = Calls {
            operation: call.operation,
            errno: call.error as u32,
            named: slot.named.get(),
            kind,
            frames: learned.map_or(0, |(_, depth)| depth as u32),
            is_late: LOCAL.books_are_closed.load(SeqCst),
        };
        let (block, tally) = state.log.start_tally(calls, &mut state.words, name)?;
        slot.tallies.insert(key, tally, block);
    }
    // Whatever has ended the slot's tallies meanwhile has cleared this.
    slot.busy.set(true);
    slot.tallies.get(key)
}
