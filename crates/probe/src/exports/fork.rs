//! The kinds of fork that run no fork handler.

use crate::memory::Zeroed;
use crate::process::{self, Origin, RESTRICTIONS};
use crate::session::Session;
use crate::thread::{Thread, VforkParent};
use crate::tls;
use core::arch::naked_asm;
use core::sync::atomic::Ordering::SeqCst;
use nonius_intercept::{next, set_errno};
use nonius_kernel::signals;

#[unsafe(no_mangle)]
unsafe extern "C" fn _Fork() -> libc::pid_t {
    // SAFETY: the function's type.
    let pid = unsafe { next!(_Fork: fn() -> libc::pid_t)() };
    if pid == 0 {
        process::after_fork();
    }
    pid
}

/// The child runs on the parent's stack and will write over this frame, so the return address and
/// the child's state stay in registers across the system call, which is made right here.
#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn vfork() -> libc::pid_t {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        ".cfi_startproc",
        "push rax", ".cfi_adjust_cfa_offset 8",
        "call {before}",
        "mov rsi, rax",
        "pop rax", ".cfi_adjust_cfa_offset -8",
        "pop rdx", ".cfi_adjust_cfa_offset -8", ".cfi_register rip, rdx",
        "mov eax, {number}",
        "syscall",
        "push rdx", ".cfi_adjust_cfa_offset 8", ".cfi_restore rip",
        "mov rdi, rax",
        "jmp {after}",
        ".cfi_endproc",
        number = const libc::SYS_vfork,
        before = sym before_vfork,
        after = sym after_vfork,
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, -16]!", ".cfi_def_cfa_offset 16", ".cfi_offset x30, -8",
        "bl {before}",
        "ldp x29, x30, [sp], 16", ".cfi_def_cfa_offset 0", ".cfi_restore x30",
        "mov x9, x0",
        "mov x0, {flags}",
        "mov x1, sp",
        "mov x8, {number}",
        "svc 0",
        "mov x1, x9",
        "b {after}",
        ".cfi_endproc",
        flags = const libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD,
        number = const libc::SYS_clone,
        before = sym before_vfork,
        after = sym after_vfork,
    );
}

/// Readies a state for the child, which shares our memory but not our descriptors or identity.
/// Signals stay blocked until each side knows which it is.
extern "C" fn before_vfork() -> Option<&'static Thread> {
    let (thread, membership) =
        Session::enter().map(|session| (session.thread(), session.membership))?;
    let signal_mask = signals::block_all();
    let Some(child) = thread.vfork_child.get().or_else(Thread::leak_new) else {
        signals::restore(signal_mask);
        return None;
    };
    thread.vfork_child.set(Some(child));
    child.vfork_parent.set(VforkParent { thread: Some(thread), membership, signal_mask });
    Some(child)
}

/// Runs first in the child and then, once that has left our memory, in the parent.
extern "C" fn after_vfork(result: isize, child: Option<&'static Thread>) -> libc::pid_t {
    if let Some(child) = child {
        let parent = child.vfork_parent.get();
        if result == 0 {
            process::announce_child(child, parent.membership, Origin::Vfork);
        } else {
            tls::set(parent.thread);
            RESTRICTIONS.fetch_sub(child.restrictions.take(), SeqCst);
        }
        signals::restore(parent.signal_mask);
    }
    if result < 0 {
        set_errno(-result as i32);
    }
    result.max(-1) as libc::pid_t
}
