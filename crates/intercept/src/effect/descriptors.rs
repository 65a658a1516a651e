//! Calls that make descriptors, close them or change what they mean.

use super::{done, path};
use crate::{Address, Done, Observer, Operation, Outcome, Subject, Word};
use core::ffi::c_int;

fn forget_one<O: Observer>(fd: i64) {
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
pub fn creates<O: Observer, R: Outcome>(call: impl FnOnce() -> R) -> R {
    let result = creating::<O, R>(call);
    forget_one::<O>(result.signed());
    result
}

/// Stores two new descriptors at `pair`.
///
/// # Safety
/// `pair` must be the call's array.
pub unsafe fn creates_pair<O: Observer, R: Outcome>(pair: Word, call: impl FnOnce() -> R) -> R {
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
        libc::F_DUPFD | libc::F_DUPFD_CLOEXEC => creates::<O, R>(call),
        _ => call(),
    }
}

fn opened(fd: c_int, directory: Word, name: Word) -> Done {
    done(if fd >= 0 { Subject::Descriptor(fd) } else { path(directory, name, 0) }, fd)
}

/// Returns a new descriptor for the file `name`.
pub fn opens<O: Observer, R: Outcome>(directory: Word, name: Word, call: impl FnOnce() -> R) -> R {
    let describe = |result: R| opened(result.signed() as c_int, directory, name);
    O::other(Operation::Open, || creates::<O, R>(call), describe)
}

/// Finds the descriptor of a stream or an open directory.
pub type DescriptorOf = unsafe fn(Word) -> c_int;

/// The descriptor of a `DIR`.
///
/// # Safety
/// `directory` must point to one.
pub unsafe fn directory_descriptor(directory: Word) -> c_int {
    // SAFETY: the caller's promise. The function only reads a field.
    unsafe { libc::dirfd(directory as _) }
}

/// -1 for a null handle.
///
/// # Safety
/// `handle` must be null or valid for `descriptor_of`.
unsafe fn descriptor_in(handle: Word, descriptor_of: DescriptorOf) -> c_int {
    // SAFETY: the caller's promise.
    if handle == 0 { -1 } else { unsafe { descriptor_of(handle) } }
}

/// Returns a stream or directory with a new descriptor for the file `name`, or null.
///
/// # Safety
/// `descriptor_of` must suit the call's result.
pub unsafe fn opens_handle<O: Observer, R: Outcome>(
    name: Word,
    descriptor_of: DescriptorOf,
    call: impl FnOnce() -> R,
) -> R {
    // SAFETY: the caller's promise.
    let descriptor = |result: R| unsafe { descriptor_in(result.signed() as Word, descriptor_of) };
    let open = || {
        let result = creating::<O, R>(call);
        forget_one::<O>(descriptor(result).into());
        result
    };
    O::other(Operation::Open, open, |result| opened(descriptor(result), super::CWD, name))
}

/// Is `freopen`.
///
/// # Safety
/// The arguments must be the call's.
pub unsafe fn reopens<O: Observer, R: Outcome>(
    name: Word,
    stream: Word,
    call: impl FnOnce() -> R,
) -> R {
    // SAFETY: the caller's promise, and the call returns a stream.
    unsafe {
        let old = descriptor_in(stream, crate::stdio::descriptor) as Word;
        opens_handle::<O, R>(name, crate::stdio::descriptor, || forgets::<O, R>(old, old, call))
    }
}

/// Is `connect`, which gives a socket another name.
pub fn connects<O: Observer, R: Outcome>(
    fd: Word,
    peer: Word,
    length: Word,
    call: impl FnOnce() -> R,
) -> R {
    let subject = Subject::Peer(fd as c_int, Address { start: peer, bytes: length as u32 });
    O::other(Operation::Connect, || forgets::<O, R>(fd, fd, call), |result| done(subject, result))
}

/// Returns a new descriptor, usually after a long wait on `fd`.
pub fn accepts<O: Observer, R: Outcome>(fd: Word, call: impl FnOnce() -> R) -> R {
    let result =
        O::other(Operation::Accept, call, |result| done(Subject::Descriptor(fd as c_int), result));
    forget_one::<O>(result.signed());
    result
}

/// Closes or changes the descriptors from `first` to `last`. They are forgotten before, since
/// another thread may reuse a number at once, and after, since one may have looked in between.
pub fn forgets<O: Observer, R>(first: Word, last: Word, call: impl FnOnce() -> R) -> R {
    O::forget(first as u32, last as u32);
    let result = call();
    O::forget(first as u32, last as u32);
    result
}

/// Makes `fd` mean something else.
pub fn replaces<O: Observer, R>(fd: Word, call: impl FnOnce() -> R) -> R {
    forgets::<O, R>(fd, fd, || creating::<O, R>(call))
}

/// Closes `fd`.
pub fn closes<O: Observer, R: Outcome>(fd: Word, call: impl FnOnce() -> R) -> R {
    O::close(fd as c_int, || forgets::<O, R>(fd, fd, call))
}

/// Is `closedir`.
///
/// # Safety
/// `directory` must be the call's.
pub unsafe fn closes_directory<O: Observer, R: Outcome>(
    directory: Word,
    call: impl FnOnce() -> R,
) -> R {
    // SAFETY: the caller's promise.
    closes::<O, R>(unsafe { descriptor_in(directory, directory_descriptor) } as Word, call)
}
