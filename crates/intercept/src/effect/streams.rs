//! Calls on a stream, which reach the kernel only now and then.

use crate::{Items, Observer, Operation, Outcome, Stream, Word};

/// Returns how many of `count` items it moved.
///
/// # Safety
/// `stream` must be the call's.
#[inline(always)]
pub unsafe fn moves_items<O: Observer, R: Outcome>(
    operation: Operation,
    stream: Word,
    size: Word,
    count: Word,
    call: impl FnOnce() -> R,
) -> R {
    // With nothing to move, the library does not look at the stream either.
    if stream == 0 {
        return call();
    }
    // SAFETY: the caller's promise.
    let stream = unsafe { Stream::at(stream) };
    O::items(Items { operation, stream, size: size as u64, count: count as u64 }, call)
}

/// Is `fseek`.
///
/// # Safety
/// `stream` must be the call's.
#[inline(always)]
pub unsafe fn repositions<O: Observer, R: Outcome>(stream: Word, call: impl FnOnce() -> R) -> R {
    // SAFETY: the caller's promise.
    O::reposition(unsafe { Stream::at(stream) }, call)
}
