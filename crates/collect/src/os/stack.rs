//! A stack of our own, where the limit leaves too little of the kernel's.

use rustix::process::{Resource, getrlimit};
use std::cell::Cell;
use std::ptr::null_mut;

/// What every thread gets from Rust. Reading debug information goes deepest.
const STACK_BYTES: usize = 2 << 20;
/// At least a page on every architecture.
const GUARD_BYTES: usize = 64 << 10;

thread_local! {
    /// The new context's first function takes no pointer.
    static BODY: Cell<Option<fn() -> !>> = const { Cell::new(None) };
}

/// Runs `body` with a stack that is large enough. The limit stays as it is, for the program.
pub fn with_enough_stack(body: fn() -> !) -> ! {
    if getrlimit(Resource::Stack).current.is_some_and(|limit| limit < STACK_BYTES as u64) {
        BODY.set(Some(body));
        switch_stack();
    }
    body()
}

extern "C" fn enter() {
    BODY.get().inspect(|body| body());
}

/// Returns only if it fails.
fn switch_stack() {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_STACK;
    let (bytes, access) = (GUARD_BYTES + STACK_BYTES, libc::PROT_READ | libc::PROT_WRITE);
    // SAFETY: the mapping is new and never freed. The context is plain data, which `getcontext`
    // fills in, and `enter` never returns to this stack.
    unsafe {
        let mut context: libc::ucontext_t = std::mem::zeroed();
        let stack = libc::mmap(null_mut(), bytes, access, flags, -1, 0);
        if stack != libc::MAP_FAILED && libc::getcontext(&mut context) == 0 {
            libc::mprotect(stack, GUARD_BYTES, libc::PROT_NONE);
            (context.uc_stack.ss_sp, context.uc_stack.ss_size) = (stack, bytes);
            libc::makecontext(&mut context, enter, 0);
            libc::setcontext(&context);
        }
    }
}
