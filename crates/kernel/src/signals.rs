//! The calling thread's signal mask.

use crate::{Errno, syscall};

const MASK_BYTES: usize = 8;

/// Blocks every signal and returns the earlier mask.
pub fn block_all() -> u64 {
    let (all, mut earlier) = (u64::MAX, 0u64);
    // SAFETY: both masks are of the kernel's size.
    let _ = unsafe {
        syscall!(
            SYS_rt_sigprocmask,
            libc::SIG_SETMASK,
            &raw const all,
            &raw mut earlier,
            MASK_BYTES
        )
    };
    earlier
}

/// Sets the mask that [`block_all`] returned.
pub fn restore(mask: u64) {
    // SAFETY: the mask is of the kernel's size.
    let _ =
        unsafe { syscall!(SYS_rt_sigprocmask, libc::SIG_SETMASK, &raw const mask, 0, MASK_BYTES) };
}

/// Whether the word at `address` can be read.
pub fn is_readable(address: usize) -> bool {
    // SAFETY: the kernel reads the mask before it refuses the invalid request, so nothing changes.
    let refusal = unsafe { syscall!(SYS_rt_sigprocmask, usize::MAX, address, 0, MASK_BYTES) };
    address != 0 && refusal != Err(Errno(libc::EFAULT))
}

/// Whether the kernel has finished with thread `tid` of process `pid`.
pub fn thread_is_gone(pid: u32, tid: u32) -> bool {
    // SAFETY: signal 0 is never delivered.
    unsafe { syscall!(SYS_tgkill, pid, tid, 0) == Err(Errno(libc::ESRCH)) }
}

/// Whether the caller runs on its thread's alternate signal stack.
pub fn is_on_alternate_stack() -> bool {
    let mut stack = libc::stack_t { ss_sp: core::ptr::null_mut(), ss_flags: 0, ss_size: 0 };
    // SAFETY: the kernel writes only the structure.
    let _ = unsafe { syscall!(SYS_sigaltstack, 0, &raw mut stack) };
    stack.ss_flags & libc::SS_ONSTACK != 0
}
