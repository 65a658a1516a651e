//! What follows a transfer. Little of it is inlined, since there are dozens of wrappers.

use super::name::PAGE_BYTES;
use super::slot::{Account, Slot};
use super::tallies::{self, Alias, Amount, Entry};
use crate::sites::{Registers, return_address};
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::compiler_fence;
use nonius_intercept::{Moved, Operation, Request, Word};
use nonius_kernel::signals::is_readable;

/// How much of a sender's address the program has room for, where the address matters.
#[inline(always)]
pub fn peer_room(account: Account, room: Word) -> u32 {
    match account {
        _ if room == 0 => u32::MAX,
        Account::Slot(slot) if slot.has_many_peers.get() => read_room(slot, room),
        _ => 0,
    }
}

#[inline(never)]
fn read_room(slot: &Slot, room: Word) -> u32 {
    let page = room / PAGE_BYTES;
    if !room.is_multiple_of(4) || slot.readable_page.get() != page && !is_readable(room & !7) {
        return 0;
    }
    slot.readable_page.set(page);
    // SAFETY: the word is aligned, on a page that was readable when this socket last used it.
    unsafe { *(room as *const u32) }
}

/// Must be inlined into the wrapper, whose return address it reads.
#[inline(always)]
pub fn count(account: Account, request: Request, mut moved: Moved, ticks: u64, peer_room: u32) {
    let (operation, mut shortcut) = (request.operation, 0);
    if let Account::Slot(slot) = account {
        moved.peer = moved.peer.filter(|peer| slot.has_many_peers.get() && peer.bytes <= peer_room);
        if request.stream == 0 && moved.peer.is_none() && moved.calls == 1 && moved.error == 0 {
            shortcut = return_address();
            let (key, at) =
                (tallies::recent_key(shortcut, operation), moved.offset.unwrap_or(HERE));
            let is_counted = match operation.is_input() {
                true => count_as_last::<true>(slot, key, moved.bytes, moved.asked, at, ticks),
                false => count_as_last::<false>(slot, key, moved.bytes, moved.asked, at, ticks),
            };
            if is_counted {
                return;
            }
        }
    }
    count_by_stack(account, operation, &moved, ticks, shortcut, &Registers::here());
}

/// The offset of a transfer at the descriptor's own position.
const HERE: u64 = u64::MAX;

/// Moves the slot's idea of the position on, and says what the transfer adds to a tally.
#[inline(always)]
fn advance(slot: &Slot, is_input: bool, bytes: u64, asked: u64, at: u64) -> Amount {
    let start = if at == HERE { slot.position.get() } else { at };
    let end = start.wrapping_add(bytes);
    if at == HERE {
        slot.position.set(end);
    }
    let is_short = bytes < asked && (bytes != 0 || !is_input);
    Amount { calls: 1, bytes, ticks: 0, is_short, is_random: slot.end.replace(end) != start }
}

/// Counts a call that succeeded, if it comes from the same instruction as the slot's last.
#[inline(never)]
fn count_as_last<const IS_INPUT: bool>(
    slot: &Slot,
    key: usize,
    bytes: u64,
    asked: u64,
    at: u64,
    ticks: u64,
) -> bool {
    let recent = &slot.recent[usize::from(!IS_INPUT)];
    let is_interrupting = slot.busy.replace(true);
    compiler_fence(SeqCst);
    let is_same = recent.key.get() == key;
    compiler_fence(SeqCst);
    if let Some(tally) = recent.tally.get().filter(|_| is_same) {
        let amount = Amount { ticks, ..advance(slot, IS_INPUT, bytes, asked, at) };
        amount.add_to_full(tally, slot.tick_rate.get());
    }
    compiler_fence(SeqCst);
    slot.busy.set(is_interrupting);
    is_same
}

/// A stream may both write a part and then fail.
#[inline(never)]
fn count_by_stack(
    account: Account,
    operation: Operation,
    &Moved { calls, error, bytes, asked, offset, peer }: &Moved,
    ticks: u64,
    shortcut: usize,
    registers: &Registers,
) {
    let (alias, amount) =
        (Alias::of_peer(peer, error), Amount { calls: 1, ticks, ..Amount::default() });
    let mut entry = Entry { operation, error: 0, alias, amount, registers: *registers, shortcut };
    if calls != 0 {
        if let Account::Slot(slot) = account {
            entry.amount =
                advance(slot, operation.is_input(), bytes, asked, offset.unwrap_or(HERE));
        }
        entry.amount = Amount { calls, bytes, ticks, ..entry.amount };
        tallies::count(account, &entry);
        entry.amount = Amount { ticks: 0, ..amount };
    }
    if error != 0 {
        entry.error = error;
        tallies::count(account, &entry);
    }
}
