//! Calls that wait for any of several descriptors. The wait is charged to the first that is ready.

use super::done;
use crate::{Observer, Operation, Outcome, Subject, Word};
use core::ffi::c_int;

#[inline(always)]
fn waits<O: Observer, R: Outcome>(
    operation: Operation,
    call: impl FnOnce() -> R,
    first_ready: impl FnOnce() -> Option<Subject>,
) -> R {
    O::other(operation, call, |result| {
        let ready = (result.signed() > 0).then(first_ready).flatten();
        done(ready.unwrap_or(Subject::Nothing), result)
    })
}

/// Is `poll`.
///
/// # Safety
/// `list` and `count` must be the call's.
#[inline(always)]
pub unsafe fn polls<O: Observer, R: Outcome>(
    list: Word,
    count: Word,
    call: impl FnOnce() -> R,
) -> R {
    waits::<O, R>(Operation::Poll, call, || {
        // SAFETY: the kernel has just written each entry's events.
        let entry = |index: u32| unsafe { *(list as *const libc::pollfd).add(index as usize) };
        let ready = (0..count as u32).map(entry).find(|entry| entry.revents != 0)?;
        Some(Subject::Descriptor(ready.fd))
    })
}

/// Is `select`.
///
/// # Safety
/// `end` and the three `sets` must be the call's.
#[inline(always)]
pub unsafe fn selects<O: Observer, R: Outcome>(
    end: Word,
    sets: [Word; 3],
    call: impl FnOnce() -> R,
) -> R {
    waits::<O, R>(Operation::Select, call, || {
        (0..(end as u32).div_ceil(u64::BITS)).find_map(|index| {
            // SAFETY: the kernel has just written each set at least as far as its first ready bit.
            let word = |&set: &Word| unsafe { *(set as *const u64).add(index as usize) };
            let bits = sets.iter().filter(|&&set| set != 0).map(word).fold(0, |all, one| all | one);
            let fd = index * u64::BITS + bits.trailing_zeros();
            (bits != 0).then_some(Subject::Descriptor(fd as c_int))
        })
    })
}

/// Is `epoll_wait`.
///
/// # Safety
/// `events` must be the call's.
#[inline(always)]
pub unsafe fn awaits_events<O: Observer, R: Outcome>(
    epoll: Word,
    events: Word,
    call: impl FnOnce() -> R,
) -> R {
    // SAFETY: the kernel has just written the first event.
    let first = || Some(Subject::Event(epoll as c_int, unsafe { value_of(events) }));
    waits::<O, R>(Operation::Epoll, call, first)
}

/// Is `epoll_ctl`.
///
/// # Safety
/// `event` must be the call's.
pub unsafe fn watches<O: Observer, R: Outcome>(
    epoll: Word,
    command: Word,
    fd: Word,
    event: Word,
    call: impl FnOnce() -> R,
) -> R {
    let result = call();
    if result.signed() == 0 && command as c_int != libc::EPOLL_CTL_DEL {
        // SAFETY: the kernel has just read the event.
        O::note_watch(epoll as c_int, unsafe { value_of(event) }, fd as c_int);
    }
    result
}

/// # Safety
/// `event` must point to an `epoll_event`.
unsafe fn value_of(event: Word) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { (event as *const libc::epoll_event).read_unaligned() }.u64
}
