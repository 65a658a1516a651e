//! Calls that ask about a file or change it, and move no data.

use super::done;
use crate::{Done, Observer, Operation, Outcome, Subject, Word};
use core::ffi::{c_char, c_int};
use core::mem::offset_of;

/// The directory from which a call that takes none starts.
pub const CWD: Word = libc::AT_FDCWD as Word;
/// Where the mode lies in the result of `stat`.
pub const STAT_MODE: usize = offset_of!(libc::stat, st_mode);
/// Where it lies in that of `statx`.
pub const STATX_MODE: usize = offset_of!(libc::statx, stx_mode);

pub(super) fn path(directory: Word, name: Word, kind: u32) -> Subject {
    Subject::Path { directory: directory as c_int, path: name as *const c_char, kind }
}

/// Works on the descriptor `fd`.
#[inline(always)]
pub fn uses<O: Observer, R: Outcome>(
    operation: Operation,
    fd: Word,
    call: impl FnOnce() -> R,
) -> R {
    O::other(operation, call, |result| done(Subject::Descriptor(fd as c_int), result))
}

/// Works on the file `name`.
pub fn names<O: Observer, R: Outcome>(
    operation: Operation,
    directory: Word,
    name: Word,
    call: impl FnOnce() -> R,
) -> R {
    O::other(operation, call, |result| done(path(directory, name, 0), result))
}

/// Is `unlinkat`.
pub fn removes<O: Observer, R: Outcome>(
    directory: Word,
    name: Word,
    flags: Word,
    call: impl FnOnce() -> R,
) -> R {
    let kind = if flags as c_int & libc::AT_REMOVEDIR == 0 { 0 } else { libc::S_IFDIR };
    O::other(Operation::Unlink, call, |result| done(path(directory, name, kind), result))
}

/// Stores the status of the file `name`, or of `directory` itself if that is empty, at `status`.
///
/// # Safety
/// The arguments must be the call's, and the mode must lie `mode_at` bytes into the status.
pub unsafe fn examines<O: Observer, R: Outcome>(
    directory: Word,
    name: Word,
    status: Word,
    mode_at: usize,
    call: impl FnOnce() -> R,
) -> R {
    O::other(Operation::Stat, call, |result| {
        if result.signed() != 0 {
            return done(path(directory, name, 0), result);
        }
        // SAFETY: the kernel has just read the name and written the status. Both architectures put
        // the low bits of a mode first.
        let (is_empty, mode) = unsafe {
            (name == 0 || *(name as *const u8) == 0, *((status + mode_at) as *const u16))
        };
        match is_empty && directory as c_int != libc::AT_FDCWD {
            true => done(Subject::Descriptor(directory as c_int), result),
            false => done(path(directory, name, u32::from(mode) & libc::S_IFMT), result),
        }
    })
}

/// Is `lseek`.
#[inline(always)]
pub fn seeks<O: Observer, R: Outcome>(
    fd: Word,
    offset: Word,
    whence: Word,
    call: impl FnOnce() -> R,
) -> R {
    O::seek(fd as c_int, offset as i64, whence as c_int, call)
}

/// Is `mmap`, which allocators call for anonymous memory before anything else is ready.
#[inline(always)]
pub fn maps<O: Observer, R: Outcome>(
    size: Word,
    flags: Word,
    fd: Word,
    call: impl FnOnce() -> R,
) -> R {
    if flags as c_int & libc::MAP_ANONYMOUS != 0 {
        return call();
    }
    O::other(Operation::Map, call, |result| {
        let bytes = if result.signed() == -1 { 0 } else { size as u64 };
        Done { bytes, ..done(Subject::Descriptor(fd as c_int), result) }
    })
}
