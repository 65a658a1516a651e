//! What is special about transfers: their peers, and whether they are short or out of sequence.

use super::name::PAGE_BYTES;
use super::slot::{Account, Slot};
use super::tallies::{self, Alias, Amount, Call, Caller};
use nonius_intercept::{Moved, Operation, Word};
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
    let page = room / PAGE_BYTES + 1;
    if !room.is_multiple_of(4) || slot.readable_page.get() != page && !is_readable(room & !7) {
        return 0;
    }
    slot.readable_page.set(page);
    // SAFETY: the word is aligned, on a page that was readable when this socket last used it.
    unsafe { *(room as *const u32) }
}

#[inline(never)]
pub fn count(
    account: Account,
    operation: Operation,
    &Moved { calls, error, bytes, asked, offset, mut peer }: &Moved,
    ticks: u64,
    peer_room: u32,
    caller: &Caller,
) {
    let is_short = bytes < asked && (bytes != 0 || !operation.is_input());
    let mut amount = Amount { calls, bytes, ticks, is_short, is_random: false };
    if let Account::Slot(slot) = account {
        peer = peer.filter(|peer| slot.has_many_peers.get() && peer.bytes <= peer_room);
        if calls != 0 {
            let start = offset.unwrap_or(slot.position.get());
            amount.is_random = slot.end.replace(start.wrapping_add(bytes)) != start;
            if offset.is_none() {
                slot.position.set(slot.end.get());
            }
        }
    }
    let mut call = Call { operation, error, alias: Alias::of_peer(peer, error) };
    if error != 0 && calls == 0 {
        amount = Amount::one_call(ticks);
    } else if error != 0 {
        count_last_failure(account, call, caller);
        call.error = 0;
    }
    tallies::count(account, call, amount, caller);
}

/// A stream has written a part, and then failed.
#[cold]
#[inline(never)]
fn count_last_failure(account: Account, call: Call, caller: &Caller) {
    tallies::count(account, call, Amount::one_call(0), caller);
}
