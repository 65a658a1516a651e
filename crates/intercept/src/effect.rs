//! The kinds of effect that a wrapped call has. Each runs the real `call` exactly once.

use crate::{Direction, Moved, Observer, Word};
use core::ffi::c_int;

/// A call's result as a signed number.
pub trait Outcome: Copy {
    /// Negative on failure.
    fn signed(self) -> i64;
}

impl Outcome for c_int {
    fn signed(self) -> i64 {
        self.into()
    }
}

impl Outcome for isize {
    fn signed(self) -> i64 {
        self as i64
    }
}

/// For calls whose result means nothing.
impl Outcome for () {
    fn signed(self) -> i64 {
        0
    }
}

fn count(result: impl Outcome) -> u64 {
    result.signed().max(0) as u64
}

/// Times a transfer. `measure` gives the calls and bytes that its result stands for.
#[inline(always)]
pub(crate) fn transfer<O: Observer, R: Copy>(
    fd: Word,
    direction: Direction,
    call: impl FnOnce() -> R,
    measure: impl FnOnce(R) -> (u64, u64),
) -> R {
    let Some(transfer) = O::begin_transfer(fd as c_int) else { return call() };
    let stopwatch = O::start_timing();
    let result = call();
    let ticks = O::ticks_since(stopwatch);
    let (calls, bytes) = measure(result);
    O::finish_transfer(transfer, Moved { direction, calls, bytes, ticks });
    result
}

/// Starts asynchronous I/O, or sets up a ring for it.
pub fn submits<O: Observer, R: Outcome>(call: impl FnOnce() -> R) -> R {
    let result = call();
    if result.signed() >= 0 {
        O::note_asynchronous();
    }
    result
}

/// Returns the number of bytes moved through `fd`.
#[inline(always)]
pub fn moves<O: Observer, R: Outcome>(
    direction: Direction,
    fd: Word,
    call: impl FnOnce() -> R,
) -> R {
    transfer::<O, R>(fd, direction, call, |result| (1, count(result)))
}

/// Whether the data stays in the socket, to be counted when it is received for good.
fn only_peeks(direction: Direction, flags: Word) -> bool {
    direction == Direction::Read && flags as c_int & libc::MSG_PEEK != 0
}

/// Returns the number of bytes received from the socket `fd`.
#[inline(always)]
pub fn receives<O: Observer, R: Outcome>(fd: Word, flags: Word, call: impl FnOnce() -> R) -> R {
    let bytes = |result| if only_peeks(Direction::Read, flags) { 0 } else { count(result) };
    transfer::<O, R>(fd, Direction::Read, call, |result| (1, bytes(result)))
}

/// Returns the number of bytes moved through the pipe `fd`, in the direction of that end.
pub fn moves_either_way<O: Observer, R: Outcome>(fd: Word, call: impl FnOnce() -> R) -> R {
    let direction = if O::is_read_only(fd as c_int) { Direction::Read } else { Direction::Write };
    moves::<O, R>(direction, fd, call)
}

/// Moves an eventfd's eight-byte value and returns 0.
#[inline(always)]
pub fn moves_event<O: Observer, R: Outcome>(
    direction: Direction,
    fd: Word,
    call: impl FnOnce() -> R,
) -> R {
    transfer::<O, R>(fd, direction, call, |result| (1, if result.signed() == 0 { 8 } else { 0 }))
}

/// Returns the number of `messages` moved.
///
/// # Safety
/// `messages` must be the call's array of `mmsghdr`.
#[inline(always)]
pub unsafe fn moves_messages<O: Observer, R: Outcome>(
    direction: Direction,
    fd: Word,
    messages: Word,
    flags: Word,
    call: impl FnOnce() -> R,
) -> R {
    transfer::<O, R>(fd, direction, call, |result| {
        let messages = messages as *const libc::mmsghdr;
        // SAFETY: the kernel has just written the length of each message that it counted.
        let length = |index| u64::from(unsafe { (*messages.add(index as usize)).msg_len });
        let taken = if only_peeks(direction, flags) { 0 } else { count(result) };
        (1, (0..taken).map(length).sum())
    })
}

/// Returns the number of bytes copied inside the kernel. Each side is charged half the time, so
/// that times still add up.
#[inline(always)]
pub fn copies<O: Observer, R: Outcome>(from: Word, to: Word, call: impl FnOnce() -> R) -> R {
    let (source, sink) = (O::begin_transfer(from as c_int), O::begin_transfer(to as c_int));
    if source.is_none() && sink.is_none() {
        return call();
    }
    let stopwatch = O::start_timing();
    let result = call();
    let ticks = O::ticks_since(stopwatch) / 2;
    for (side, direction) in [(sink, Direction::Write), (source, Direction::Read)] {
        if let Some(side) = side {
            O::finish_transfer(side, Moved { direction, calls: 1, bytes: count(result), ticks });
        }
    }
    result
}

pub(crate) fn forget_one<O: Observer>(fd: i64) {
    if let Ok(fd) = u32::try_from(fd) {
        O::forget(fd, fd);
    }
}

fn creating<O: Observer, R>(call: impl FnOnce() -> R) -> R {
    let creation = O::begin_creation();
    let result = call();
    O::finish_creation(creation);
    result
}

/// Returns a new descriptor. It is forgotten in case its number was last closed unseen.
pub fn opens<O: Observer, R: Outcome>(call: impl FnOnce() -> R) -> R {
    accepts::<O, R>(|| creating::<O, R>(call))
}

/// Returns a new descriptor, usually after a long wait.
pub fn accepts<O: Observer, R: Outcome>(call: impl FnOnce() -> R) -> R {
    let result = call();
    forget_one::<O>(result.signed());
    result
}

/// Stores two new descriptors at `pair`.
///
/// # Safety
/// `pair` must be the call's array.
pub unsafe fn opens_pair<O: Observer, R: Outcome>(pair: Word, call: impl FnOnce() -> R) -> R {
    let result = creating::<O, R>(call);
    if result.signed() == 0 {
        // SAFETY: the kernel has just written both.
        for fd in unsafe { (pair as *const [c_int; 2]).read_unaligned() } {
            forget_one::<O>(fd.into());
        }
    }
    result
}

/// Is `fcntl`, which makes a descriptor for some commands.
pub fn controls<O: Observer, R: Outcome>(command: Word, call: impl FnOnce() -> R) -> R {
    match command as c_int {
        libc::F_DUPFD | libc::F_DUPFD_CLOEXEC => opens::<O, R>(call),
        _ => call(),
    }
}

/// Closes the descriptors from `first` to `last`. They are forgotten before, since another thread
/// may reuse a number at once, and after, since one may have looked at them in between.
pub fn closes<O: Observer, R>(first: Word, last: Word, call: impl FnOnce() -> R) -> R {
    O::forget(first as u32, last as u32);
    let result = call();
    O::forget(first as u32, last as u32);
    result
}

/// Makes `fd` mean something else.
pub fn replaces<O: Observer, R>(fd: Word, call: impl FnOnce() -> R) -> R {
    closes::<O, R>(fd, fd, || creating::<O, R>(call))
}

/// Returns a stream or directory with a new descriptor, or null.
pub fn opens_stream<O: Observer, R>(call: impl FnOnce() -> R) -> R {
    creating::<O, R>(call)
}

/// Closes or replaces the descriptor that `descriptor_of` finds in `handle`, inside libc.
///
/// # Safety
/// `handle` must be null or valid for `descriptor_of`.
pub unsafe fn closes_handle<O: Observer, R, H>(
    handle: Word,
    descriptor_of: unsafe extern "C" fn(*mut H) -> c_int,
    call: impl FnOnce() -> R,
) -> R {
    let errno = crate::errno();
    // SAFETY: the caller's promise.
    let fd = if handle == 0 { -1 } else { unsafe { descriptor_of(handle as *mut H) } };
    crate::set_errno(errno);
    closes::<O, R>(fd as Word, fd as Word, call)
}
