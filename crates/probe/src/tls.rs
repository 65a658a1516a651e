//! The one thread-local pointer.
//!
//! `thread_local!` would call `__tls_get_addr`, which may allocate. A variable of the
//! initial-exec model is at a fixed distance from the thread pointer.

use crate::thread::Thread;
use core::arch::{asm, global_asm};

global_asm!(
    ".pushsection .tbss,\"awT\",@nobits",
    ".p2align 3",
    ".globl nonius_probe_thread",
    ".hidden nonius_probe_thread",
    ".type nonius_probe_thread,@object",
    "nonius_probe_thread:",
    ".zero 8",
    ".popsection",
);

#[inline(always)]
fn place() -> *mut Option<&'static Thread> {
    let place;
    // SAFETY: these instructions only add the variable's offset to the thread pointer.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!(
            "mov {0}, qword ptr fs:[0]",
            "add {0}, qword ptr [rip + nonius_probe_thread@GOTTPOFF]",
            out(reg) place,
            options(nostack, pure, nomem),
        );
        #[cfg(target_arch = "aarch64")]
        asm!(
            "adrp {0}, :gottprel:nonius_probe_thread",
            "ldr {0}, [{0}, :gottprel_lo12:nonius_probe_thread]",
            "mrs {1}, tpidr_el0",
            "add {0}, {0}, {1}",
            out(reg) place,
            out(reg) _,
            options(nostack, pure, nomem),
        );
    }
    place
}

/// The calling thread's state, if it has any yet.
#[inline(always)]
pub fn get() -> Option<&'static Thread> {
    // SAFETY: the variable is this thread's own, and starts as zero.
    unsafe { place().read_volatile() }
}

pub fn set(thread: Option<&'static Thread>) {
    // SAFETY: the variable is this thread's own.
    unsafe { place().write_volatile(thread) }
}
