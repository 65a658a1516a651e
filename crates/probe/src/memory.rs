//! Private memory, straight from the kernel.

use core::ptr::NonNull;
use nonius_kernel::syscall;

/// Zeroed memory, of which only the pages that are touched cost anything.
pub struct Mapping {
    start: NonNull<u8>,
    bytes: usize,
}

impl Mapping {
    pub fn new(bytes: usize) -> Option<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: the kernel picks an unused address.
        let start = unsafe {
            syscall!(SYS_mmap, 0, bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1i32, 0)
        };
        Some(Self { start: NonNull::new(start.ok()? as *mut u8)?, bytes })
    }

    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Gives the memory back. This is not `Drop`, since a cancelled thread unwinds past its owners.
    pub fn unmap(self) {
        // SAFETY: the mapping is ours, and this consumes it.
        let _ = unsafe { syscall!(SYS_munmap, self.start(), self.bytes) };
    }
}

/// A type for which all-zero bytes are a value.
///
/// # Safety
/// They must be.
pub unsafe trait Zeroed: Sized {
    const ZERO: Self = {
        // SAFETY: the trait's promise.
        unsafe { core::mem::zeroed() }
    };

    /// A new value that is never freed.
    fn leak_new() -> Option<&'static Self> {
        // SAFETY: the memory is zeroed, aligned to a page and never unmapped.
        Mapping::new(size_of::<Self>()).map(|mapping| unsafe { &*mapping.start().cast() })
    }
}
