//! The results of wrapped calls.

use core::ffi::c_int;

/// A call's result.
pub trait Outcome: Copy {
    /// As a number, which is -1 on failure.
    fn signed(self) -> i64;

    /// From a system call's.
    fn of(result: isize) -> Self;

    /// The `errno` of a call that has just failed, or 0.
    #[inline(always)]
    fn error(self) -> c_int {
        if self.signed() == -1 { crate::errno() } else { 0 }
    }

    /// How many bytes, messages or descriptors it stands for.
    #[inline(always)]
    fn count(self) -> u64 {
        self.signed().max(0) as u64
    }
}

impl Outcome for c_int {
    #[inline(always)]
    fn signed(self) -> i64 {
        self.into()
    }

    #[inline(always)]
    fn of(result: isize) -> Self {
        result as Self
    }
}

impl Outcome for isize {
    #[inline(always)]
    fn signed(self) -> i64 {
        self as i64
    }

    #[inline(always)]
    fn of(result: isize) -> Self {
        result
    }
}

/// For calls whose result means nothing.
impl Outcome for () {
    fn signed(self) -> i64 {
        0
    }

    fn of(_: isize) {}
}
