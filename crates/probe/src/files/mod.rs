//! Counting the wrapped I/O calls.
//!
//! Before a transfer the thread finds its [`slot`] for the descriptor, and afterwards it adds to a
//! tally. If the call came from the same instruction as the slot's last, that is all. If not, it
//! walks the stack and looks the tally up ([`tallies`]).

mod fd_table;
mod name;
mod slot;
mod tallies;
mod watches;

pub use fd_table::FdTable;
pub use slot::{Slot, forget_all};
pub use tallies::Binding;

use crate::clock::Stopwatch;
use crate::fork_local::LOCAL;
use crate::session::Session;
use crate::sites::{Registers, return_address};
use crate::{gate, process};
use core::ffi::c_int;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::compiler_fence;
use nonius_intercept::{Address, Done, Moved, Observer, Operation, Outcome, Request, Subject, Word};
use nonius_kernel::signals::is_readable;
use nonius_wire::record::{Asynchronous, Named};
use slot::{Account, Index};
use tallies::{Alias, Amount, Entry};

/// The probe as the wrappers see it.
pub struct Probe;

impl Observer for Probe {
    type Creation = gate::Creation;

    #[inline(always)]
    fn transfer<R: Copy>(
        request: Request,
        call: impl FnOnce() -> R,
        describe: impl FnOnce(R) -> Moved,
    ) -> R {
        let Some(account) = Account::of(Index::of(request.fd)) else { return call() };
        let peer_room = peer_room(account, request.peer_room);
        let (result, ticks) = timed(call);
        count_transfer(account, request, describe(result), ticks, peer_room);
        result
    }

    /// Each side is charged half the time, so that times still add up.
    #[inline(always)]
    fn copy<R: Copy>(
        requests: [Request; 2],
        call: impl FnOnce() -> R,
        describe: impl FnOnce(R) -> [Moved; 2],
    ) -> R {
        let [Some(from), Some(to)] = requests.map(|side| Account::of(Index::of(side.fd))) else {
            return call();
        };
        let (result, ticks) = timed(call);
        let [taken, given] = describe(result);
        count_transfer(from, requests[0], taken, ticks / 2, 0);
        count_transfer(to, requests[1], given, ticks / 2, 0);
        result
    }

    #[inline(always)]
    fn seek<R: Outcome>(fd: c_int, offset: i64, whence: c_int, call: impl FnOnce() -> R) -> R {
        let Some(account) = Account::of(Index::of(fd)) else { return call() };
        let (result, ticks) = timed(call);
        if let Account::Slot(slot) = account
            && let Ok(position) = u64::try_from(result.signed())
        {
            // Only now is it known where a descriptor that was inherited or appends really was.
            if whence == libc::SEEK_CUR && slot.end.get() == slot.position.get() {
                slot.end.set(position.wrapping_sub(offset as u64));
            }
            slot.position.set(position);
        }
        tallies::count(account, &one_call(Operation::Seek, result.error(), ticks));
        result
    }

    #[inline(always)]
    fn close<R: Outcome>(fd: c_int, call: impl FnOnce() -> R) -> R {
        let Some(account) = account_to_close(fd) else { return call() };
        let (result, ticks) = timed(call);
        tallies::count(account, &one_call(Operation::Close, result.error(), ticks));
        result
    }

    #[inline(always)]
    fn other<R: Copy>(
        operation: Operation,
        call: impl FnOnce() -> R,
        describe: impl FnOnce(R) -> Done,
    ) -> R {
        if Account::of(Index::NOTHING).is_none() {
            return call();
        }
        let (result, ticks) = timed(call);
        let Done { subject, error, bytes } = describe(result);
        let mut entry = one_call(operation, error, ticks);
        entry.amount.bytes = bytes;
        count_on(&subject, &mut entry);
        result
    }

    fn is_read_only(fd: c_int) -> bool {
        process::is_measured() && nonius_kernel::is_read_only(fd)
    }

    fn note_asynchronous() {
        if !LOCAL.is_asynchronous.load(Relaxed)
            && let Some(mut session) = Session::enter()
        {
            session.log.write(&Asynchronous {});
            LOCAL.is_asynchronous.store(true, Relaxed);
        }
    }

    fn note_watch(epoll: c_int, value: u64, fd: c_int) {
        watches::note(epoll, value, fd);
    }

    fn begin_creation() -> gate::Creation {
        gate::begin_creation()
    }

    fn finish_creation(creation: gate::Creation) {
        gate::finish_creation(creation);
    }

    fn forget(first: u32, last: u32) {
        slot::forget(first, last);
    }
}

#[inline(always)]
fn timed<R>(call: impl FnOnce() -> R) -> (R, u64) {
    let stopwatch = Stopwatch::start();
    let result = call();
    (result, stopwatch.ticks())
}

#[inline(always)]
fn one_call<'a>(operation: Operation, error: c_int, ticks: u64) -> Entry<'a> {
    let amount = Amount { calls: 1, ticks, ..Amount::default() };
    Entry { operation, error, alias: Alias::None, amount, registers: Registers::here(), shortcut: 0 }
}

/// How much of a sender's address the program has room for, where the address matters.
#[inline(always)]
fn peer_room(account: Account, room: Word) -> u32 {
    match account {
        _ if room == 0 => u32::MAX,
        Account::Slot(slot) if slot.has_many_peers.get() => {
            let page = room / name::PAGE_BYTES;
            if !room.is_multiple_of(4) || slot.readable_page.get() != page && !is_readable(room & !7) {
                return 0;
            }
            slot.readable_page.set(page);
            // SAFETY: the word is aligned, on a page that was readable when this socket last used it.
            unsafe { *(room as *const u32) }
        }
        _ => 0,
    }
}

#[inline(always)]
fn count_transfer(account: Account, request: Request, moved: Moved, ticks: u64, peer_room: u32) {
    let Request { operation, .. } = request;
    let Moved { calls, bytes, error, .. } = moved;
    let is_short = bytes < moved.asked && (bytes != 0 || !operation.is_input());
    let mut amount = Amount { calls, bytes, ticks, is_short, is_random: false };
    let (mut peer, mut shortcut) = (None, 0);
    if let Account::Slot(slot) = account {
        peer = moved.peer.filter(|peer| slot.has_many_peers.get() && peer.bytes <= peer_room);
        if calls != 0 {
            let start = moved.offset.unwrap_or(slot.position.get());
            amount.is_random = slot.end.replace(start.wrapping_add(bytes)) != start;
            if moved.offset.is_none() {
                slot.position.set(slot.end.get());
            }
        }
        if request.stream == 0 && peer.is_none() && error == 0 {
            shortcut = return_address();
            if add_to_recent(slot, operation, shortcut, amount) {
                return;
            }
        }
    }
    let registers = Registers::here();
    let mut entry = Entry { operation, error, alias: Alias::None, amount, registers, shortcut };
    if error == 0 && peer.is_none() {
        tallies::count(account, &entry);
    } else {
        count_unusual_transfer(account, &mut entry, peer);
    }
}

#[inline(always)]
fn add_to_recent(slot: &Slot, operation: Operation, return_address: usize, amount: Amount) -> bool {
    let recent = &slot.recent[usize::from(!operation.is_input())];
    let is_interrupting = slot.busy.replace(true);
    compiler_fence(SeqCst);
    let is_same = recent.key.get() == tallies::recent_key(return_address, operation);
    compiler_fence(SeqCst);
    if let Some(tally) = recent.tally.get().filter(|_| is_same) {
        amount.add_to_full(tally, slot.tick_rate.get());
    }
    compiler_fence(SeqCst);
    slot.busy.set(is_interrupting);
    is_same
}

/// One that failed, perhaps after a stream had written a part, or one that names its peer.
#[inline(never)]
fn count_unusual_transfer(account: Account, entry: &mut Entry, peer: Option<Address>) {
    entry.alias = peer_alias(peer, entry.error);
    let error = core::mem::take(&mut entry.error);
    if entry.amount.calls != 0 {
        tallies::count(account, entry);
        entry.amount.ticks = 0;
    }
    if error != 0 {
        entry.error = error;
        entry.amount = Amount { calls: 1, ticks: entry.amount.ticks, ..Amount::default() };
        tallies::count(account, entry);
    }
}

fn peer_alias<'a>(peer: Option<Address>, error: c_int) -> Alias<'a> {
    match peer.filter(|&peer| error == 0 || process::is_measured() && name::is_valid(peer)) {
        // SAFETY: the kernel has just read or written the address, or it has been checked.
        Some(peer) => Alias::Peer(unsafe { name::address_bytes(peer) }),
        None => Alias::None,
    }
}

/// Some programs close every number up to their limit, which must not cost a session each.
#[inline(never)]
fn account_to_close(fd: c_int) -> Option<Account> {
    let is_bad = slot::known(Index::of(fd)).is_none()
        && process::is_measured()
        && !nonius_kernel::is_open(fd);
    Account::of(if is_bad { Index::BAD } else { Index::of(fd) })
}

#[inline(never)]
fn count_on(subject: &Subject, entry: &mut Entry) -> Option<()> {
    let mut account = Account::of(match *subject {
        Subject::Descriptor(fd) | Subject::Peer(fd, _) => Index::of(fd),
        Subject::Event(epoll, value) => Index::of(watches::descriptor(epoll, value).unwrap_or(epoll)),
        Subject::Path { .. } => Index::PATHS,
        Subject::Nothing => Index::NOTHING,
    })?;
    match (*subject, account) {
        // A socket that failed to connect does not remember where to.
        (Subject::Peer(_, peer), Account::Slot(slot))
            if entry.error != 0 && slot.named.get() == Named::Socket =>
        {
            entry.alias = peer_alias(Some(peer), entry.error);
        }
        (Subject::Path { directory, path, kind }, _) => {
            // SAFETY: the kernel has read a path that it found, or found missing.
            let path = unsafe { name::given_path(path, matches!(entry.error, 0 | libc::ENOENT)) };
            match path.and_then(|path| Some((path, start_of(directory, path)?))) {
                Some((path, start)) => entry.alias = Alias::Path(path, start, kind),
                None => account = Account::Other,
            }
        }
        _ => {}
    }
    tallies::count(account, entry);
    Some(())
}

/// The directory that `path` starts from, if it needs one other than the working directory.
fn start_of(directory: c_int, path: &[u8]) -> Option<Option<&'static Slot>> {
    if directory == libc::AT_FDCWD || path.starts_with(b"/") {
        return Some(None);
    }
    match Account::of(Index::of(directory))? {
        Account::Slot(slot) if slot.named.get() == Named::File => Some(Some(slot)),
        _ => None,
    }
}
