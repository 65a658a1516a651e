//! What is special about transfers: their peers, and whether they are short or out of sequence.

use super::name::PAGE_BYTES;
use super::slot::{Account, Slot};
use super::tallies::{self, Alias, Amount, Call, Caller};
use crate::clock::Span;
use core::hint::select_unpredictable;
use nonius_intercept::{Moved, Operation, Request, Word};
use nonius_kernel::signals::is_readable;
use nonius_wire::tally::FULL_WORDS;

/// The offset of a transfer at the descriptor's own position.
const HERE: u64 = u64::MAX;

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
    let page = room / PAGE_BYTES + 1;
    if !room.is_multiple_of(4) || slot.readable_page.get() != page && !is_readable(room & !7) {
        return 0;
    }
    slot.readable_page.set(page);
    // SAFETY: the word is aligned, on a page that was readable when this socket last used it.
    unsafe { *(room as *const u32) }
}

/// Moves the slot's idea of the position on, and says whether the transfer was out of sequence.
#[inline(always)]
fn advance(slot: &Slot, offset: u64, bytes: u64) -> bool {
    let position = slot.position.get();
    let start = select_unpredictable(offset == HERE, position, offset);
    let end = start.wrapping_add(bytes);
    slot.position.set(select_unpredictable(offset == HERE, end, position));
    slot.end.replace(end) != start
}

/// Counts a plain success that the program has made from the same instruction before. A long
/// system call makes the processor forget its branches and code pages, so this way has few.
#[inline(always)]
pub fn count_at_once(account: Account, request: Request, moved: &Moved, span: Span) -> bool {
    let Account::Slot(slot) = account else { return false };
    let is_plain = moved.calls == 1 && moved.error == 0 && request.stream == 0;
    if !is_plain || moved.peer.is_some() && slot.has_many_peers.get() {
        return false;
    }
    tallies::count_direct::<{ FULL_WORDS + 1 }>(slot, request.operation, || Amount {
        random: advance(slot, moved.offset.unwrap_or(HERE), moved.bytes).into(),
        ..Amount::of_transfer(request.operation, moved.bytes, moved.asked, span)
    })
}

#[inline(never)]
pub fn count(
    account: Account,
    operation: Operation,
    &Moved { calls, error, bytes, asked, offset, mut peer }: &Moved,
    span: Span,
    peer_room: u32,
    caller: &Caller,
) {
    let mut amount = Amount { calls, ..Amount::of_transfer(operation, bytes, asked, span) };
    if let Account::Slot(slot) = account {
        peer = peer.filter(|peer| slot.has_many_peers.get() && peer.bytes <= peer_room);
        amount.random = (calls != 0 && advance(slot, offset.unwrap_or(HERE), bytes)).into();
    }
    let mut call = Call { operation, error, alias: Alias::of_peer(peer, error) };
    if error != 0 && calls == 0 {
        amount = Amount::one_call(span);
    } else if error != 0 {
        count_last_failure(account, call, span.end.wrapping_sub(span.ticks), caller);
        call.error = 0;
    }
    tallies::count(account, call, amount, caller);
}

/// A stream has written a part, and then failed.
#[cold]
#[inline(never)]
fn count_last_failure(account: Account, call: Call, end: u64, caller: &Caller) {
    tallies::count(account, call, Amount::one_call(Span { end, ticks: 0 }), caller);
}
