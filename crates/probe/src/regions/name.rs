//! A region's name, as the program passes it.

use core::ffi::{CStr, c_char};

/// The most that is kept of a name. With its zero, it fills a record's tail.
pub const MOST_BYTES: usize = nonius_wire::MAX_TAIL_BYTES - 1;

/// A C string is measured only when it has to be.
#[derive(Clone, Copy)]
pub struct Name {
    start: *const c_char,
    bytes: Option<usize>,
}

impl Name {
    /// # Safety
    /// `start` must be null, or point to `bytes` bytes or else a C string, while this is in use.
    #[inline(always)]
    pub unsafe fn new(start: *const c_char, bytes: Option<usize>) -> Self {
        Self { start, bytes }
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.start as usize
    }

    /// Whether it is `known`, which ends with a zero that is not part of it.
    #[inline(always)]
    pub fn is(self, known: &[u8]) -> bool {
        let Some(length) = known.len().checked_sub(1).filter(|_| !self.start.is_null()) else {
            return false;
        };
        // SAFETY: the promise made to `new`, and `known` is a C string.
        unsafe {
            match self.bytes {
                Some(bytes) => {
                    bytes == length
                        && libc::memcmp(self.start.cast(), known.as_ptr().cast(), bytes) == 0
                }
                None => libc::strcmp(self.start, known.as_ptr().cast()) == 0,
            }
        }
    }

    /// Its bytes before any zero. `None` for a null pointer.
    pub fn text<'a>(self) -> Option<&'a [u8]> {
        let start = Some(self.start).filter(|start| !start.is_null())?;
        // SAFETY: the promise made to `new`.
        unsafe {
            let Some(bytes) = self.bytes else { return Some(CStr::from_ptr(start).to_bytes()) };
            core::slice::from_raw_parts(start.cast::<u8>(), bytes).split(|&byte| byte == 0).next()
        }
    }
}
