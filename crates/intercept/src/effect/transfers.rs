//! Calls that move data.

use crate::{Address, Moved, Observer, Operation, Outcome, Request, Word};
use core::ffi::c_int;
use core::mem::offset_of;
use libc::{iovec, mmsghdr, msghdr};

/// The offset by which a call means the descriptor's own position.
pub const HERE: Word = usize::MAX;

/// What a call that returns a number of bytes did.
#[inline(always)]
pub(crate) fn moved(result: impl Outcome, asked: Word, at: Word) -> Moved {
    Moved {
        calls: u64::from(result.signed() >= 0),
        error: result.error(),
        bytes: result.count(),
        asked: asked as u64,
        offset: (at != HERE).then_some(at as u64),
        peer: None,
    }
}

/// Returns how many of `size` bytes it moved through `fd`, at the offset `at`.
#[inline(always)]
pub fn moves<O: Observer, R: Outcome>(
    operation: Operation,
    fd: Word,
    size: Word,
    at: Word,
    call: impl FnOnce() -> R,
) -> R {
    O::transfer(Request::new(operation, fd), call, |result| moved(result, size, at))
}

/// # Safety
/// If `result` is a success, the kernel must have just read `count` values at `parts`.
unsafe fn total_size(result: impl Outcome, parts: *const iovec, count: usize) -> Word {
    let read = if result.signed() >= 0 { count } else { 0 };
    // SAFETY: the caller's promise.
    (0..read).fold(0, |sum, index| sum.wrapping_add(unsafe { (*parts.add(index)).iov_len }))
}

/// Is [`moves`] for a list of buffers.
///
/// # Safety
/// `parts` and `count` must be the call's.
#[inline(always)]
pub unsafe fn moves_parts<O: Observer, R: Outcome>(
    operation: Operation,
    fd: Word,
    parts: Word,
    count: Word,
    at: Word,
    call: impl FnOnce() -> R,
) -> R {
    O::transfer(Request::new(operation, fd), call, |result| {
        // SAFETY: the caller's promise. The kernel takes the count as 32 bits.
        moved(result, unsafe { total_size(result, parts as _, count as u32 as usize) }, at)
    })
}

/// Is [`moves_parts`] through the pipe `fd`, in the direction of that end.
///
/// # Safety
/// As there.
pub unsafe fn moves_either_way<O: Observer, R: Outcome>(
    fd: Word,
    parts: Word,
    count: Word,
    call: impl FnOnce() -> R,
) -> R {
    let reads = O::is_read_only(fd as c_int);
    let operation = if reads { Operation::SpliceFrom } else { Operation::SpliceTo };
    // SAFETY: the caller's promise.
    unsafe { moves_parts::<O, R>(operation, fd, parts, count, HERE, call) }
}

/// Moves an eventfd's eight-byte value and returns 0.
#[inline(always)]
pub fn moves_event<O: Observer, R: Outcome>(
    operation: Operation,
    fd: Word,
    call: impl FnOnce() -> R,
) -> R {
    O::transfer(Request::new(operation, fd), call, |result| {
        moved(if result.signed() == 0 { 8 } else { -1 }, 8, HERE)
    })
}

fn address(start: Word, bytes: u32) -> Option<Address> {
    (start != 0 && bytes != 0).then_some(Address { start, bytes })
}

/// Data that is only peeked at stays in the socket, to be counted when it is received for good.
#[inline(always)]
fn on_socket(operation: Operation, flags: Word, moved: Moved, peer: Option<Address>) -> Moved {
    match operation == Operation::Receive && flags as c_int & libc::MSG_PEEK != 0 {
        true => Moved { bytes: 0, asked: 0, peer, ..moved },
        false => Moved { peer, ..moved },
    }
}

/// With TCP Fast Open the first send gives the socket its peer.
#[inline(always)]
fn may_connect<O: Observer, R>(
    fd: Word,
    flags: Word,
    call: impl FnOnce() -> R,
) -> impl FnOnce() -> R {
    move || {
        let result = call();
        if flags as c_int & libc::MSG_FASTOPEN != 0 {
            O::forget(fd as u32, fd as u32);
        }
        result
    }
}

/// Is `sendto`.
#[inline(always)]
pub fn sends<O: Observer, R: Outcome>(
    fd: Word,
    size: Word,
    flags: Word,
    peer: Word,
    length: Word,
    call: impl FnOnce() -> R,
) -> R {
    O::transfer(Request::new(Operation::Send, fd), may_connect::<O, R>(fd, flags, call), |result| {
        Moved { peer: address(peer, length as u32), ..moved(result, size, HERE) }
    })
}

/// Is `recvfrom`.
///
/// # Safety
/// `peer` and `length` must be the call's.
#[inline(always)]
pub unsafe fn receives<O: Observer, R: Outcome>(
    fd: Word,
    size: Word,
    flags: Word,
    peer: Word,
    length: Word,
    call: impl FnOnce() -> R,
) -> R {
    let peer_room = if peer == 0 { 0 } else { length };
    O::transfer(Request { peer_room, ..Request::new(Operation::Receive, fd) }, call, |result| {
        let is_named = peer_room != 0 && result.signed() >= 0;
        // SAFETY: the kernel has just written the length.
        let peer = is_named.then(|| address(peer, unsafe { *(length as *const u32) })).flatten();
        on_socket(Operation::Receive, flags, moved(result, size, HERE), peer)
    })
}

/// `message` is the call's first `msghdr`.
#[inline(always)]
fn with_message(operation: Operation, fd: Word, message: Word) -> Request {
    let has_room = operation == Operation::Receive && message != 0;
    let peer_room =
        if has_room { message.wrapping_add(offset_of!(msghdr, msg_namelen)) } else { 0 };
    Request { peer_room, ..Request::new(operation, fd) }
}

/// The size of a message's buffers, and its address.
///
/// # Safety
/// The kernel must have just sent or received `message`.
unsafe fn contents(message: *const msghdr) -> (Word, Option<Address>) {
    // SAFETY: the caller's promise.
    unsafe {
        let msghdr { msg_name, msg_namelen, msg_iov, msg_iovlen, .. } = *message;
        (total_size((), msg_iov, msg_iovlen), address(msg_name as Word, msg_namelen))
    }
}

/// Is `sendmsg` or `recvmsg`.
///
/// # Safety
/// `message` must be the call's.
#[inline(always)]
pub unsafe fn moves_message<O: Observer, R: Outcome>(
    operation: Operation,
    fd: Word,
    message: Word,
    flags: Word,
    call: impl FnOnce() -> R,
) -> R {
    O::transfer(
        with_message(operation, fd, message),
        may_connect::<O, R>(fd, flags, call),
        |result| {
            // SAFETY: the caller's promise, and the call succeeded.
            let found = (result.signed() >= 0).then(|| unsafe { contents(message as _) });
            let (size, peer) = found.unwrap_or_default();
            on_socket(operation, flags, moved(result, size, HERE), peer)
        },
    )
}

/// Returns the number of `messages` moved. The call has a peer only if they all have the same.
///
/// # Safety
/// `messages` must be the call's array of `mmsghdr`.
pub unsafe fn moves_messages<O: Observer, R: Outcome>(
    operation: Operation,
    fd: Word,
    messages: Word,
    flags: Word,
    call: impl FnOnce() -> R,
) -> R {
    O::transfer(with_message(operation, fd, messages), call, |result| {
        let (mut total, mut common) = (Moved { bytes: 0, ..moved(result, 0, HERE) }, None);
        for index in 0..result.count() as usize {
            // SAFETY: the kernel has just moved each message that it counted.
            unsafe {
                let message = (messages as *const mmsghdr).add(index);
                let (size, peer) = contents(&raw const (*message).msg_hdr);
                total.bytes += u64::from((*message).msg_len);
                total.asked = total.asked.wrapping_add(size as u64);
                common = peer.filter(|&peer| index == 0 || is_same(common, peer));
            }
        }
        on_socket(operation, flags, total, common)
    })
}

/// Compares no further than the end of a page, since a received address may have been cut short.
///
/// # Safety
/// The first byte of each address must be readable.
unsafe fn is_same(first: Option<Address>, second: Address) -> bool {
    let bytes = |address: Address| {
        let length = (address.bytes as usize).min(4096 - address.start % 4096);
        // SAFETY: the caller's promise holds for the whole page.
        unsafe { core::slice::from_raw_parts(address.start as *const u8, length) }.iter()
    };
    first.is_some_and(|first| {
        first.bytes == second.bytes && bytes(first).zip(bytes(second)).all(|(a, b)| a == b)
    })
}

/// Returns how many of `size` bytes it copied inside the kernel. Each end is a descriptor and a
/// pointer to its offset, or 0.
///
/// # Safety
/// The pointers must be the call's.
pub unsafe fn copies<O: Observer, R: Outcome>(
    operations: [Operation; 2],
    ends: [(Word, Word); 2],
    size: Word,
    call: impl FnOnce() -> R,
) -> R {
    let requests = [Request::new(operations[0], ends[0].0), Request::new(operations[1], ends[1].0)];
    O::copy(requests, call, |result| {
        ends.map(|(_, offset)| {
            let at = match offset != 0 && result.signed() > 0 {
                // SAFETY: the kernel has just advanced the offset.
                true => unsafe { *(offset as *const Word) }.wrapping_sub(result.count() as Word),
                false => HERE,
            };
            moved(result, size, at)
        })
    })
}

/// Starts asynchronous I/O, or sets up a ring for it.
pub fn submits<O: Observer, R: Outcome>(call: impl FnOnce() -> R) -> R {
    let result = call();
    if result.signed() >= 0 {
        O::note_asynchronous();
    }
    result
}
