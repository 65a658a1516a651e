//! The kernel's reason for a failed call.

use core::fmt;

/// An `errno` value. Callers that know the event's name should explain it to the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub i32);

impl Errno {
    pub(crate) fn last() -> Self {
        // SAFETY: libc returns the address of the calling thread's own `errno`.
        Self(unsafe { *libc::__errno_location() })
    }
}

impl From<nonius_kernel::Errno> for Errno {
    fn from(errno: nonius_kernel::Errno) -> Self {
        Self(errno.0)
    }
}

impl fmt::Display for Errno {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "system error {}", self.0)
    }
}

impl core::error::Error for Errno {}
