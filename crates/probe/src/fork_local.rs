//! State that is zero again in every new process.
//!
//! The kernel wipes it at any kind of fork, even one made by a raw system call. That is how a
//! child learns that it is one without a check on the path of a transfer: it finds that it knows
//! no descriptor.

use crate::memory::Zeroed;
use crate::thread::Thread;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64};
use nonius_kernel::syscall;

/// Descriptors this far apart share a generation, which costs a needless look-up at worst.
pub const GENERATIONS: usize = 1 << 16;

#[repr(C)]
// Aligned to the largest page of the architecture.
#[cfg_attr(target_arch = "x86_64", repr(align(4096)))]
#[cfg_attr(target_arch = "aarch64", repr(align(65536)))]
pub struct ForkLocal {
    /// The collector has been told of this process.
    pub announced: AtomicBool,
    /// It has, or had, a second thread.
    pub threaded: AtomicBool,
    /// The collector has been told that it uses asynchronous I/O.
    pub is_asynchronous: AtomicBool,
    /// See [`crate::books`].
    pub books_are_closed: AtomicBool,
    /// See [`crate::gate`].
    pub creators: AtomicU64,
    pub borrowers: AtomicU32,
    /// How many children it has waited for.
    pub reaped: AtomicU64,
    /// Serialises `system` and `popen`, as the C library's own lock would.
    pub shell_lock: AtomicU32,
    /// Threads that have ended, whose state awaits reuse.
    pub ended: AtomicPtr<Thread>,
    /// One more than the highest slot that any thread has named.
    pub named_end: AtomicU32,
    /// See [`crate::files`].
    pub generations: [AtomicU32; GENERATIONS],
}

// SAFETY: all fields are atomic numbers and pointers.
unsafe impl Zeroed for ForkLocal {}

// The build puts this section last, in a mapping of its own.
#[unsafe(link_section = ".sbss")]
pub static LOCAL: ForkLocal = ForkLocal::ZERO;

/// Asks the kernel to do the wiping, which it can since Linux 4.14.
pub fn wipe_at_fork() {
    // SAFETY: the pages hold nothing but this value, for which zero is valid.
    let _ = unsafe {
        syscall!(SYS_madvise, &raw const LOCAL, size_of::<ForkLocal>(), libc::MADV_WIPEONFORK)
    };
}

/// Does by hand what an older kernel did not. For a new child, which has one thread.
pub fn wipe() {
    // A load alone would map the zero page, and cost a second fault at the first store.
    if LOCAL.announced.swap(false, Relaxed) {
        // SAFETY: every field may change behind a shared reference, and zero is valid.
        unsafe { (&raw const LOCAL).cast_mut().write_bytes(0, 1) };
    }
}
