//! From a slot, a stack and an outcome to the tally of such calls.

use super::name;
use super::slot::{Account, Slot};
use crate::fork_local::LOCAL;
use crate::memory::Zeroed;
use crate::pool::Key;
use crate::session::Session;
use crate::sites::{Frame, Registers};
use crate::{arena, process, tls};
use core::cell::Cell;
use core::ffi::c_int;
use core::ptr::from_ref;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU64, compiler_fence};
use nonius_intercept::Address;
use nonius_wire::record::Calls;
use nonius_wire::{Block, Operation, hash, tally};

/// For how many paths or peers at a time one site keeps tallies open.
const ALIASES: u64 = 16;

/// Ties a key to a tally, for one era of the key's slot.
pub struct Binding {
    era: Cell<u64>,
    /// The hash of the [`Alias`].
    alias: Cell<u64>,
    tally: Cell<Option<&'static [AtomicU64]>>,
    block: Cell<Option<&'static Block>>,
    /// The slot's next binding.
    next: Cell<Option<&'static Binding>>,
}

// SAFETY: numbers and `None`s.
unsafe impl Zeroed for Binding {}

impl Binding {
    pub fn release_all(first: Option<&'static Self>) {
        let all = core::iter::successors(first, |binding| binding.next.get());
        all.filter_map(|binding| binding.block.take()).for_each(Block::release);
    }

    #[inline(always)]
    fn tally(&self, slot: &Slot, alias: u64) -> Option<&'static [AtomicU64]> {
        self.tally.get().filter(|_| self.era.get() == slot.era.get() && self.alias.get() == alias)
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

/// What is added to a tally.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub calls: u64,
    pub bytes: u64,
    pub ticks: u64,
    pub is_short: bool,
    pub is_random: bool,
}

/// Calls that have been made.
pub struct Entry<'a> {
    pub operation: Operation,
    pub error: c_int,
    pub alias: Alias<'a>,
    pub amount: Amount,
    pub registers: Registers,
    /// The wrapper's return address, if later calls from there may go straight to the tally.
    pub shortcut: usize,
}

/// What [`Recent::key`](super::slot::Recent::key) is for a call.
#[inline(always)]
pub fn recent_key(return_address: usize, operation: Operation) -> usize {
    return_address << 8 | operation as usize
}

impl Amount {
    #[inline(always)]
    fn add_to_basic(self, tally: &tally::Basic, add: impl Fn(&AtomicU64, u64)) {
        add(&tally[tally::BYTES], self.bytes);
        add(&tally[tally::TICKS], self.ticks);
        // Last, since the collector skips a tally whose calls have not changed.
        add(&tally[tally::CALLS], self.calls);
    }

    #[inline(always)]
    pub fn add_to_full(self, tally: &tally::Full, tick_rate: u32) {
        let each = |total: u64| if self.calls > 1 { total / self.calls } else { total };
        let nanoseconds = self.ticks.wrapping_mul(tick_rate.into()) >> 16;
        let places =
            [tally::SIZES.place(each(self.bytes)), tally::LATENCIES.place(each(nanoseconds))];
        add_in_own_thread(&tally[places[0].0], places[0].1 * self.calls);
        add_in_own_thread(&tally[places[1].0], places[1].1 * self.calls);
        if self.is_short {
            add_in_own_thread(&tally[tally::SHORT], 1);
        }
        if self.is_random {
            add_in_own_thread(&tally[tally::RANDOM], 1);
        }
        if let Some(basic) = tally.first_chunk() {
            self.add_to_basic(basic, add_in_own_thread);
        }
    }
}

/// Adds in a way that a signal handler cannot split. No other thread writes the counter.
#[inline(always)]
fn add_in_own_thread(counter: &AtomicU64, amount: u64) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: one aligned read and write of a valid counter. It needs no `lock`, which is slow.
    unsafe {
        core::arch::asm!("add qword ptr [{}], {}", in(reg) counter.as_ptr(), in(reg) amount, options(nostack));
    }
    #[cfg(not(target_arch = "x86_64"))]
    counter.fetch_add(amount, core::sync::atomic::Ordering::Release);
}

/// Counts calls that did not come the way of the slot's last.
#[inline(never)]
pub fn count(account: Account, entry: &Entry) {
    let Account::Slot(slot) = account else { return count_as_other(entry) };
    let (is_interrupting, era) = (slot.busy.replace(true), slot.era.get());
    compiler_fence(SeqCst);
    match find(slot, entry).or_else(|| start(slot, entry, is_interrupting)) {
        Some((site, tally)) => {
            if let Some(full) = tally.first_chunk() {
                entry.amount.add_to_full(full, slot.tick_rate.get());
                if !is_interrupting && site.is_some_and(|site| site.is_direct(entry.shortcut)) {
                    remember(slot, era, entry, full);
                }
            } else if let Some(basic) = tally.first_chunk() {
                entry.amount.add_to_basic(basic, add_in_own_thread);
            }
        }
        None => count_as_other(entry),
    }
    compiler_fence(SeqCst);
    slot.busy.set(is_interrupting && slot.era.get() == era);
}

#[inline(always)]
fn remember(slot: &Slot, era: u64, entry: &Entry, tally: &'static tally::Full) {
    let recent = &slot.recent[usize::from(!entry.operation.is_input())];
    recent.key.set(0);
    compiler_fence(SeqCst);
    recent.tally.set(Some(tally));
    compiler_fence(SeqCst);
    recent.key.set(recent_key(entry.shortcut, entry.operation));
    compiler_fence(SeqCst);
    // A handler that has ended the slot's tallies meanwhile must have the last word.
    if slot.era.get() != era {
        recent.key.set(0);
    }
}

#[cold]
fn count_as_other(entry: &Entry) {
    let other = arena::header().and_then(|header| header.other.get(entry.operation as usize));
    if let Some(tally) = other.filter(|_| process::is_measured()) {
        entry.amount.add_to_basic(tally, |counter, amount| _ = counter.fetch_add(amount, Relaxed));
    }
}

type Found = (Option<&'static Frame>, &'static [AtomicU64]);

#[inline(always)]
fn key(site: Option<&Frame>, slot: &Slot, entry: &Entry, alias: u64) -> Key {
    let call = (entry.error as u16 as usize) << 16 | (entry.operation as usize) << 8;
    let bucket = if matches!(entry.alias, Alias::None) { ALIASES } else { alias % ALIASES };
    let place = (slot.index.get() as usize) << 32 | call | bucket as usize;
    (site.map_or(0, |site| from_ref(site) as usize), place)
}

#[inline(always)]
fn find(slot: &Slot, entry: &Entry) -> Option<Found> {
    let alias = match entry.alias {
        Alias::None => 0,
        Alias::Peer(address) => hash::of_bytes(0, address),
        Alias::Path(..) => return None,
    };
    let thread = tls::get()?;
    let site = Some(thread.sites.find(&entry.registers)?);
    Some((site, thread.bindings.get(key(site, slot, entry, alias))?.tally(slot, alias)?))
}

#[cold]
#[inline(never)]
fn start(slot: &'static Slot, entry: &Entry, is_interrupting: bool) -> Option<Found> {
    let mut session = Session::enter()?;
    let thread = session.thread();
    if entry.operation.is_transfer() {
        process::open_shortcut();
        session.has_transfers = true;
    }
    let site = thread.sites.learn(&entry.registers, &thread.pool, &mut session);
    let (own, directory) = match entry.alias {
        Alias::Path(_, Some(directory), _) => (&[][..], Some(directory.name(&session)?)),
        _ => (slot.name(&session)?, None),
    };
    let state = &mut *session;
    let (name, kind, alias) = match entry.alias {
        Alias::None => (own, slot.kind.get(), 0),
        Alias::Peer(address) => {
            let name = name::with_peer(own, address, &mut state.scratch)?;
            (name, slot.kind.get(), hash::of_bytes(0, address))
        }
        Alias::Path(path, _, kind) => {
            let name = name::absolute(directory, path, &mut state.scratch)?;
            (name, kind, hash::of_bytes(kind.into(), name))
        }
    };
    let binding = thread.bindings.enter(key(site, slot, entry, alias), &thread.pool)?;
    if let Some(tally) = binding.tally(slot, alias) {
        return Some((site, tally));
    }

    let calls = Calls {
        operation: entry.operation,
        errno: entry.error as u32,
        named: slot.named.get(),
        kind,
        frames: 0,
        is_late: LOCAL.books_are_closed.load(SeqCst),
    };
    let places = site.into_iter().flat_map(Frame::places);
    let (block, tally) = state.log.start_tally(calls, places, name, &mut state.words)?;
    // The interrupted call may hold the tally that is replaced, and may never come back.
    if is_interrupting && binding.era.get() == slot.era.get() {
        slot.abandon();
    }
    let earlier = binding.block.replace(Some(block));
    if binding.era.replace(slot.era.get()) != slot.era.get() {
        binding.next.set(slot.bindings.replace(Some(binding)));
    } else if let Some(earlier) = earlier {
        earlier.release();
    }
    binding.alias.set(alias);
    binding.tally.set(Some(tally));
    // That, and noticing a fork, clear the flag.
    slot.busy.set(true);
    Some((site, tally))
}
