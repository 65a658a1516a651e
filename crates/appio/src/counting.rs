//! The rule of each event.

use crate::tally::{Family, Field};
use crate::{Cell, Needs, Tally, looks, opened, streams};
use core::ffi::c_int;
use core::marker::PhantomData;
use core::sync::atomic::Ordering::Relaxed;
use nonius_intercept::hooks::Switched;
use nonius_intercept::{
    Done, Items, Moved, Observer, Operation, Outcome, Request, Stream, Subject,
};

/// Says what is counted, and keeps the tallies. The rules for an [`Observer`] hold for it too.
pub trait Host {
    /// Whether any thread counts. While none does, the observer may be left out.
    fn is_counting() -> bool;
    /// Whether system calls and clocks may be used just now.
    fn is_allowed() -> bool {
        true
    }
    /// For the calling thread's present call. Nothing, if that is not to be counted.
    fn needs() -> Needs;
    /// Visits each tally to which the calling thread adds.
    fn each_tally(add: impl Fn(&Tally));
    /// The calling thread has opened a file. Returns a token for it, or 0 to hear no more of it.
    fn note_opened() -> u64;
    /// Some thread has closed that file.
    fn note_closed(token: u64);
}

/// The observer that counts for `H`.
pub struct Counting<H>(PhantomData<H>);

fn add(tally: &Tally, cell: Cell, amount: u64) {
    if let Some(sum) = tally.get(cell.index()).filter(|_| amount != 0) {
        sum.fetch_add(amount, Relaxed);
    }
}

/// Returns the call's nanoseconds too, or 0 if no event needs them.
#[inline(always)]
fn timed<R>(needs: Needs, call: impl FnOnce() -> R) -> (R, u64) {
    let start = needs.has(Needs::TIMES).then(looks::now);
    let result = call();
    (result, start.map_or(0, |start| looks::now().saturating_sub(start)))
}

/// One call on one descriptor.
#[derive(Clone, Copy)]
struct Transfer {
    family: Family,
    is_on_socket: bool,
    would_block: bool,
    /// The bytes of it that have been counted already.
    counted: u64,
}

impl Transfer {
    fn new(operation: Operation) -> Self {
        let family = match operation {
            Operation::Receive => Family::Receive,
            Operation::Send => Family::Send,
            _ if operation.is_input() => Family::Read,
            _ => Family::Write,
        };
        Self { family, is_on_socket: false, would_block: false, counted: 0 }
    }

    fn looked_at(Request { operation, fd, .. }: Request, needs: Needs) -> Self {
        let plain = Self::new(operation);
        let may_be_either = matches!(plain.family, Family::Read | Family::Write);
        Self {
            is_on_socket: may_be_either && needs.has(Needs::SOCKETS) && looks::is_socket(fd),
            would_block: needs.has(Needs::READINESS) && !looks::is_ready(fd, operation.is_input()),
            ..plain
        }
    }

    fn count<H: Host>(self, moved: &Moved, nanoseconds: u64) {
        let is_input = matches!(self.family, Family::Read | Family::Receive);
        let (failed, succeeded) = (moved.error != 0, moved.calls > 0);
        let has_size = succeeded && (moved.bytes > 0 || !is_input);
        let is_refused =
            matches!(self.family, Family::Receive | Family::Send) && moved.error == libc::EAGAIN;
        let amounts = [
            (Field::Bytes, moved.bytes.saturating_sub(self.counted)),
            (Field::Calls, 1),
            (Field::Errors, failed.into()),
            (Field::Interrupted, (moved.error == libc::EINTR).into()),
            (Field::WouldBlock, (self.would_block || is_refused).into()),
            (Field::Short, (has_size && moved.bytes < moved.asked).into()),
            (Field::Ends, (succeeded && !has_size && moved.asked > 0).into()),
            (Field::Asked, if has_size { moved.asked } else { 0 }),
            (Field::Sized, has_size.into()),
            (Field::Nanoseconds, nanoseconds),
        ];
        let on_socket = if is_input { Family::SocketRead } else { Family::SocketWrite };
        H::each_tally(|tally| {
            for &(field, amount) in &amounts {
                add(tally, Cell::of(self.family, field), amount);
                if self.is_on_socket {
                    add(tally, Cell::of(on_socket, field), amount);
                }
            }
        });
    }
}

/// What to count of a transfer, or `None` if it is all counted elsewhere.
fn prepare<H: Host>(request: Request, needs: Needs) -> Option<Transfer> {
    if request.stream == 0 {
        return Some(Transfer::looked_at(request, needs));
    } else if request.operation.is_input() {
        count_taken::<H>(streams::fill(request.fd)?, needs);
    } else {
        streams::stop_reading(request.fd);
    }
    Some(Transfer::new(request.operation))
}

fn finish<H: Host>(transfer: Transfer, request: Request, mut moved: Moved, needs: Needs, ns: u64) {
    if request.stream != 0 && !request.operation.is_input() {
        let credit = streams::take_credit(request.fd, moved.asked);
        if credit == moved.asked {
            return;
        }
        (moved.bytes, moved.asked) = (moved.bytes.saturating_sub(credit), moved.asked - credit);
    }
    if needs.has(Needs::COUNTS) {
        transfer.count::<H>(&moved, ns);
    }
}

/// Bytes that the rest of stdio took from a buffer which was filled for `fread` or `fseek`.
fn count_taken<H: Host>(bytes: u64, needs: Needs) {
    if bytes != 0 && needs.has(Needs::COUNTS) {
        H::each_tally(|tally| add(tally, Cell::of(Family::Read, Field::Bytes), bytes));
    }
}

fn count_seek<H: Host>(stride: Option<u64>, needs: Needs, nanoseconds: u64) {
    if needs.has(Needs::COUNTS) {
        H::each_tally(|tally| {
            add(tally, Cell::SEEKS, 1);
            add(tally, Cell::STRIDE_BYTES, stride.unwrap_or(0));
            add(tally, Cell::STRIDES, stride.is_some().into());
            add(tally, Cell::SEEK_NS, nanoseconds);
        });
    }
}

/// What `fread` or `fwrite` did, as if it were a system call that no signal can end.
fn of_items(Items { operation, stream, size, count }: Items, moved: u64) -> Moved {
    let (bytes, asked) = (moved.wrapping_mul(size), count.wrapping_mul(size));
    let is_at_end = operation.is_input() && stream.is_at_end();
    let failed = bytes == 0 && asked != 0 && !is_at_end;
    let error = if failed { libc::EIO } else { 0 };
    Moved { calls: (!failed).into(), error, bytes, asked, ..Moved::default() }
}

impl<H: Host> Switched for Counting<H> {
    #[inline(always)]
    fn is_on() -> bool {
        H::is_counting()
    }

    #[inline(always)]
    fn is_allowed() -> bool {
        H::is_allowed()
    }

    #[inline(always)]
    fn note_unseen_flush(stream: Stream) {
        streams::take_credit(stream.descriptor(), u64::MAX);
    }
}

impl<H: Host> Observer for Counting<H> {
    type Creation = ();

    #[inline(always)]
    fn transfer<R: Copy>(
        request: Request,
        call: impl FnOnce() -> R,
        describe: impl FnOnce(R) -> Moved,
    ) -> R {
        let needs = H::needs();
        let transfer = prepare::<H>(request, needs);
        let (result, nanoseconds) = timed(needs, call);
        if let Some(transfer) = transfer {
            finish::<H>(transfer, request, describe(result), needs, nanoseconds);
        }
        result
    }

    fn copy<R: Copy>(
        requests: [Request; 2],
        call: impl FnOnce() -> R,
        describe: impl FnOnce(R) -> [Moved; 2],
    ) -> R {
        let needs = H::needs();
        let from = Transfer::looked_at(requests[0], needs);
        let to = Transfer::looked_at(requests[1], needs);
        let (result, nanoseconds) = timed(needs, call);
        let [read, written] = describe(result);
        // Each side has half of the time, so that the two add up to what the program spent.
        finish::<H>(from, requests[0], read, needs, nanoseconds / 2);
        finish::<H>(to, requests[1], written, needs, nanoseconds - nanoseconds / 2);
        result
    }

    fn seek<R: Outcome>(fd: c_int, offset: i64, whence: c_int, call: impl FnOnce() -> R) -> R {
        let needs = H::needs();
        let is_relative = whence == libc::SEEK_CUR;
        let before = (needs.has(Needs::STRIDES) && !is_relative).then(|| looks::position(fd));
        let (result, nanoseconds) = timed(needs, call);
        let stride = match before.flatten() {
            _ if result.signed() == -1 => None,
            Some(before) => Some(before.abs_diff(result.signed() as u64)),
            None => is_relative.then_some(offset.unsigned_abs()),
        };
        count_seek::<H>(stride, needs, nanoseconds);
        result
    }

    #[inline(always)]
    fn close<R: Outcome>(_: c_int, call: impl FnOnce() -> R) -> R {
        call()
    }

    fn other<R: Copy>(
        operation: Operation,
        call: impl FnOnce() -> R,
        describe: impl FnOnce(R) -> Done,
    ) -> R {
        let is_wait = matches!(operation, Operation::Select | Operation::Poll | Operation::Epoll);
        let needs = if is_wait || operation == Operation::Open { H::needs() } else { Needs(0) };
        let (result, nanoseconds) = timed(needs, call);
        if needs.has(Needs::COUNTS) && is_wait {
            H::each_tally(|tally| add(tally, Cell::WAIT_NS, nanoseconds));
        } else if needs.has(Needs::COUNTS) {
            let Done { subject, error, .. } = describe(result);
            H::each_tally(|tally| {
                add(tally, Cell::OPENS, 1);
                add(tally, Cell::FAILED_OPENS, (error != 0).into());
            });
            if let (Subject::Descriptor(fd), true) = (subject, needs.has(Needs::OPEN_FILES)) {
                opened::add::<H>(fd);
            }
        }
        result
    }

    fn items<R: Outcome>(items: Items, call: impl FnOnce() -> R) -> R {
        let (stream, is_input) = (items.stream, items.operation.is_input());
        let (needs, fd) = (H::needs(), stream.descriptor());
        // It is in memory, or does its I/O through functions of the program's, which count.
        if fd < 0 {
            return call();
        }
        let mut transfer = Transfer::new(items.operation);
        if is_input {
            let entered = streams::enter(stream);
            count_taken::<H>(entered.taken, needs);
            transfer.counted = entered.counted;
        } else {
            streams::add_credit(fd, items.size.wrapping_mul(items.count));
        }
        let (result, nanoseconds) = timed(needs, call);
        let moved = of_items(items, result.count());
        if is_input {
            streams::leave(stream);
        } else if moved.bytes < moved.asked {
            streams::take_credit(fd, moved.asked - moved.bytes);
        }
        if needs.has(Needs::COUNTS) {
            transfer.count::<H>(&moved, nanoseconds);
        }
        result
    }

    fn reposition<R: Outcome>(stream: Stream, call: impl FnOnce() -> R) -> R {
        if stream.descriptor() < 0 {
            return call();
        }
        let needs = H::needs();
        count_taken::<H>(streams::enter(stream).taken, needs);
        let position = || needs.has(Needs::STRIDES).then(|| stream.position()).flatten();
        let before = position();
        let (result, nanoseconds) = timed(needs, call);
        let ends = before.filter(|_| result.signed() == 0).zip(position());
        streams::leave(stream);
        count_seek::<H>(ends.map(|(before, after)| before.abs_diff(after)), needs, nanoseconds);
        result
    }

    fn seek_for<R: Outcome>(
        stream: Stream,
        offset: i64,
        whence: c_int,
        call: impl FnOnce() -> R,
    ) -> R {
        let only_asks = (offset, whence) == (0, libc::SEEK_CUR);
        let result = call();
        // A stream that cannot seek keeps its buffer.
        if !only_asks && result.signed() != -1 {
            count_taken::<H>(streams::settle(stream), H::needs());
        }
        result
    }

    fn note_closing(stream: Stream) {
        count_taken::<H>(streams::settle(stream), H::needs());
        streams::close(stream.descriptor());
    }

    fn is_read_only(fd: c_int) -> bool {
        nonius_kernel::is_read_only(fd)
    }

    fn note_asynchronous() {}

    fn note_watch(_: c_int, _: u64, _: c_int) {}

    fn begin_creation() {}

    fn finish_creation((): ()) {}

    fn forget(first: u32, last: u32) {
        opened::review::<H>(first, last);
    }
}
