//! Counting the wrapped I/O calls.
//!
//! Before a transfer the thread finds its [`slot`] for the descriptor, and afterwards it adds to a
//! tally. There is one for each stack, kind of call and error ([`tallies`]).

mod amount;
mod fd_table;
mod name;
mod open_tallies;
mod slot;
mod tallies;
mod transfers;
mod watches;

pub use amount::Amount;
pub use fd_table::FdTable;
pub use slot::{Slot, forget_all, known_thread, measured_thread, watch};

use crate::clock::{Span, Stopwatch};
use crate::fork_local::LOCAL;
use crate::session::Session;
use crate::{gate, process};
use core::ffi::c_int;
use core::sync::atomic::Ordering::Relaxed;
use nonius_intercept::{Done, Moved, Observer, Operation, Outcome, Request, Subject};
use nonius_wire::record::{Asynchronous, Named};
use slot::{Account, Index};
use tallies::{Alias, Call, Caller};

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
        let peer_room = transfers::peer_room(account, request.peer_room);
        let stopwatch = Stopwatch::start();
        let result = call();
        account.prefetch();
        let span = stopwatch.span();
        let moved = describe(result);
        if !transfers::count_at_once(account, request, &moved, span) {
            transfers::count(account, request.operation, &moved, span, peer_room, &Caller::here());
        }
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
        let (result, span) = timed(call);
        let [taken, given] = describe(result);
        let (caller, [first, second]) = (&Caller::here(), span.halves());
        transfers::count(from, requests[0].operation, &taken, first, 0, caller);
        transfers::count(to, requests[1].operation, &given, second, 0, caller);
        result
    }

    #[inline(always)]
    fn seek<R: Outcome>(fd: c_int, offset: i64, whence: c_int, call: impl FnOnce() -> R) -> R {
        let Some(account) = Account::of(Index::of(fd)) else { return call() };
        let (result, span) = timed(call);
        if let Account::Slot(slot) = account
            && let Ok(position) = u64::try_from(result.signed())
        {
            // Only now is it known where a descriptor that was inherited or appends really was.
            if whence == libc::SEEK_CUR && slot.end.get() == slot.position.get() {
                slot.end.set(position.wrapping_sub(offset as u64));
            }
            slot.position.set(position);
        }
        let error = result.error();
        if error != 0 || !tallies::count_basic(account, Operation::Seek, Amount::one_call(span)) {
            count_one(account, Operation::Seek, error, span, &Caller::here());
        }
        result
    }

    #[inline(always)]
    fn close<R: Outcome>(fd: c_int, call: impl FnOnce() -> R) -> R {
        let Some(account) = account_to_close(fd) else { return call() };
        let (result, span) = timed(call);
        count_one(account, Operation::Close, result.error(), span, &Caller::here());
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
        let (result, span) = timed(call);
        let done = describe(result);
        if !count_wait_at_once(operation, &done, span) {
            count_done(operation, &done, span, &Caller::here());
        }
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
fn timed<R>(call: impl FnOnce() -> R) -> (R, Span) {
    let stopwatch = Stopwatch::start();
    let result = call();
    (result, stopwatch.span())
}

#[inline(never)]
fn count_one(account: Account, operation: Operation, error: c_int, span: Span, caller: &Caller) {
    let call = Call { operation, error, alias: Alias::None };
    tallies::count(account, call, Amount::one_call(span), caller);
}

/// Some programs close every number up to their limit, which must not cost a session each.
#[inline(never)]
fn account_to_close(fd: c_int) -> Option<Account> {
    let is_bad = slot::known(Index::of(fd)).is_none()
        && process::is_measured()
        && !nonius_kernel::is_open(fd);
    Account::of(if is_bad { Index::BAD } else { Index::of(fd) })
}

/// Event loops make as many waits as transfers.
#[inline(always)]
fn count_wait_at_once(operation: Operation, done: &Done, span: Span) -> bool {
    let index = match (operation, done.error, done.subject) {
        (Operation::Poll | Operation::Select, 0, Subject::Descriptor(fd)) => Index::of(fd),
        (Operation::Poll | Operation::Select | Operation::Epoll, 0, Subject::Nothing) => {
            Index::NOTHING
        }
        _ => return false,
    };
    let Some(slot) = slot::known(index) else { return false };
    tallies::count_basic(Account::Slot(slot), operation, Amount::one_call(span))
}

#[inline(never)]
fn count_done(operation: Operation, done: &Done, span: Span, caller: &Caller) -> Option<()> {
    let (&Done { subject, error, bytes }, mut alias) = (done, Alias::None);
    let mut account = Account::of(match subject {
        Subject::Descriptor(fd) | Subject::Peer(fd, _) => Index::of(fd),
        Subject::Event(epoll, value) => {
            Index::of(watches::descriptor(epoll, value).unwrap_or(epoll))
        }
        Subject::Path { .. } => Index::PATHS,
        Subject::Nothing => Index::NOTHING,
    })?;
    match (subject, account) {
        // A socket that failed to connect does not remember where to.
        (Subject::Peer(_, peer), Account::Slot(slot))
            if error != 0 && slot.named.get() == Named::Socket =>
        {
            alias = Alias::of_peer(Some(peer), error);
        }
        (Subject::Path { directory, path, kind }, _) => {
            // SAFETY: the kernel has read a path that it found, or found missing.
            let path = unsafe { name::given_path(path, matches!(error, 0 | libc::ENOENT)) };
            match path.map(|path| (path, start_of(directory, path))) {
                Some((path, Some(start))) => alias = Alias::Path(path, start, kind),
                _ if error == 0 => account = Account::Other,
                Some(_) => account = Account::of(Index::BAD)?,
                None => account = Account::of(Index::BAD_PATH)?,
            }
        }
        (Subject::Descriptor(_), Account::Slot(slot)) if operation == Operation::Open => {
            slot.rewind()
        }
        _ => {}
    }
    let amount = Amount { bytes, ..Amount::one_call(span) };
    tallies::count(account, Call { operation, error, alias }, amount, caller);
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
