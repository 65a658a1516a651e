//! A look into the C library's `FILE`, whose first fields are part of its ABI.

use crate::Word;
use core::ffi::c_int;

const AT_END: c_int = 0x10;
/// It is reading what `ungetc` gave back, and the buffer proper has been put aside.
const IN_BACKUP: c_int = 0x100;
const PUTTING: c_int = 0x800;
/// Without this, as in a stream from `open_memstream`, the descriptor is left as `malloc` gave it.
const IS_FILE: c_int = 0x2000;

/// The start of `struct _IO_FILE`.
#[repr(C)]
struct File {
    flags: c_int,
    read_next: usize,
    read_end: usize,
    _others: [usize; 6],
    saved_start: usize,
    _backup: usize,
    saved_end: usize,
    _lists: [usize; 2],
    descriptor: c_int,
}

/// A stream that is being used in a call.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Stream(*const File);

macro_rules! field {
    ($stream:ident.$name:ident) => {
        // SAFETY: the promise made to `at`. The library changes these fields a word at a time.
        unsafe { (&raw const (*$stream.0).$name).read_volatile() }
    };
}

impl Stream {
    /// # Safety
    /// `address` must point to a `FILE` for as long as the value is used.
    #[inline(always)]
    pub unsafe fn at(address: Word) -> Self {
        Self(address as *const File)
    }

    /// Its `FILE *`.
    #[inline(always)]
    pub fn address(self) -> Word {
        self.0 as Word
    }

    /// Negative if it has none.
    #[inline(always)]
    pub fn descriptor(self) -> c_int {
        if field!(self.flags) & IS_FILE == 0 { -1 } else { field!(self.descriptor) }
    }

    /// Whether a read has met the end of the file.
    pub fn is_at_end(self) -> bool {
        field!(self.flags) & AT_END != 0
    }

    /// The bytes that it has fetched and not yet given out. `None` if it is writing.
    pub fn unread(self) -> Option<u64> {
        let flags = field!(self.flags);
        let aside = field!(self.saved_end).saturating_sub(field!(self.saved_start));
        let near = field!(self.read_end).saturating_sub(field!(self.read_next));
        let unread = near.saturating_add(if flags & IN_BACKUP == 0 { 0 } else { aside });
        (flags & PUTTING == 0).then_some(unread as u64)
    }

    /// Its position, if it has one. This leaves `errno` alone, and may seek.
    pub fn position(self) -> Option<u64> {
        let errno = crate::errno();
        // SAFETY: the promise made to `at`.
        let position = unsafe { libc::ftello(self.0 as *mut libc::FILE) };
        crate::set_errno(errno);
        position.try_into().ok()
    }
}
