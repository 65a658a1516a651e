//! The way in from the program and on to the library, for functions of any signature.
//!
//! Each numbered stub saves the argument registers and calls [`enter`](super::enter). Every MPI
//! function takes whole numbers and pointers alone, so arguments are passed on as words.

use core::arch::global_asm;
use core::cell::Cell;
use core::mem::transmute;
use nonius_intercept::Word;

/// Enough for a library, its Fortran bindings and two tools that each wrap everything.
pub const STUBS: usize = 6144;
const STUB_BYTES: usize = if cfg!(target_arch = "x86_64") { 11 } else { 8 };
const REGISTERS: usize = if cfg!(target_arch = "x86_64") { 6 } else { 8 };

/// What a stub is to do when `enter` returns.
#[repr(C)]
pub struct Exit {
    /// It is returned both as a whole number and as a floating-point one.
    result: Word,
    /// If not 0, the stub jumps here instead, as if the program had called it.
    jump: Word,
}

impl Exit {
    #[inline(always)]
    pub fn with(result: Word) -> Self {
        Self { result, jump: 0 }
    }

    #[inline(always)]
    pub fn to(function: Word) -> Self {
        Self { result: 0, jump: function }
    }
}

#[cfg(target_arch = "x86_64")]
global_asm!(
    ".pushsection .mpi_stubs,\"ax\",@progbits",
    ".globl nonius_mpi_stubs", ".hidden nonius_mpi_stubs",
    "nonius_mpi_stubs:",
    ".cfi_startproc",
    ".set .Lstub, 0",
    ".rept {stubs}",
    // `mov r11d` and `jmp`, spelled out so that all have one length.
    ".byte 0x41, 0xbb", ".long .Lstub", ".byte 0xe9", ".long .Lsave - . - 4",
    ".set .Lstub, .Lstub + 1",
    ".endr",
    ".p2align 6",
    ".Lsave:",
    "push rbp", ".cfi_def_cfa_offset 16", ".cfi_offset rbp, -16",
    "mov rbp, rsp", ".cfi_def_cfa_register rbp",
    "push r9", "push r8", "push rcx", "push rdx", "push rsi", "push rdi",
    "mov rdi, rsp", "mov esi, r11d",
    "call {enter}",
    "test rdx, rdx", "jnz .Ljump",
    "movq xmm0, rax",
    ".cfi_remember_state",
    "leave", ".cfi_def_cfa rsp, 8", ".cfi_restore rbp",
    "ret",
    ".Ljump:", ".cfi_restore_state",
    "mov r11, rdx",
    "pop rdi", "pop rsi", "pop rdx", "pop rcx", "pop r8", "pop r9",
    "pop rbp", ".cfi_def_cfa rsp, 8", ".cfi_restore rbp",
    "jmp r11",
    ".cfi_endproc",
    ".popsection",
    stubs = const STUBS,
    enter = sym super::enter,
);

#[cfg(target_arch = "aarch64")]
global_asm!(
    ".pushsection .mpi_stubs,\"ax\",@progbits",
    ".p2align 2",
    ".globl nonius_mpi_stubs", ".hidden nonius_mpi_stubs",
    "nonius_mpi_stubs:",
    ".cfi_startproc",
    ".set .Lstub, 0",
    ".rept {stubs}",
    "mov w17, #.Lstub", "b .Lsave",
    ".set .Lstub, .Lstub + 1",
    ".endr",
    ".Lsave:",
    "sub sp, sp, 80", ".cfi_def_cfa_offset 80",
    "stp x29, x30, [sp, 64]", ".cfi_offset x29, -16", ".cfi_offset x30, -8",
    "add x29, sp, 64",
    "stp x0, x1, [sp]", "stp x2, x3, [sp, 16]", "stp x4, x5, [sp, 32]", "stp x6, x7, [sp, 48]",
    "mov x0, sp", "mov w1, w17",
    "bl {enter}",
    "ldp x29, x30, [sp, 64]",
    "cbnz x1, .Ljump",
    "fmov d0, x0",
    ".cfi_remember_state",
    "add sp, sp, 80", ".cfi_def_cfa_offset 0", ".cfi_restore x29", ".cfi_restore x30",
    "ret",
    ".Ljump:", ".cfi_restore_state",
    "mov x17, x1",
    "ldp x0, x1, [sp]", "ldp x2, x3, [sp, 16]", "ldp x4, x5, [sp, 32]", "ldp x6, x7, [sp, 48]",
    "add sp, sp, 80", ".cfi_def_cfa_offset 0", ".cfi_restore x29", ".cfi_restore x30",
    "br x17",
    ".cfi_endproc",
    ".popsection",
    stubs = const STUBS,
    enter = sym super::enter,
);

fn first() -> usize {
    unsafe extern "C" {
        safe static nonius_mpi_stubs: u8;
    }
    &raw const nonius_mpi_stubs as usize
}

pub fn address(stub: usize) -> usize {
    first() + stub * STUB_BYTES
}

/// The stub that lies at `address`.
pub fn at(address: usize) -> Option<usize> {
    Some(address.checked_sub(first())? / STUB_BYTES).filter(|&stub| stub < STUBS)
}

/// A call's arguments: the saved registers, the frame pointer and return address, then the rest.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Frame(*const Cell<Word>);

/// A function ignores arguments past its own.
macro_rules! call_with {
    ($frame:ident, $function:ident, $($index:literal)*) => {{
        type Next = unsafe extern "C" fn($(call_with!(@word $index)),*) -> Word;
        transmute::<usize, Next>($function)($($frame.argument($index).get()),*)
    }};
    (@word $index:literal) => { Word };
}

impl Frame {
    pub fn address(self) -> usize {
        self.0 as usize
    }

    /// Where the return address lies.
    #[inline(always)]
    pub fn return_place(self) -> *const Word {
        self.0.wrapping_add(REGISTERS + 1).cast()
    }

    #[inline(always)]
    pub fn return_address(self) -> usize {
        // SAFETY: only a stub makes a frame, and its call has not returned.
        crate::sites::unsigned(unsafe { *self.return_place() })
    }

    /// The argument at `index`, which the function must have. A callee may change its arguments.
    #[inline(always)]
    pub fn argument(&self, index: usize) -> &Cell<Word> {
        // SAFETY: the stub has saved the registers, and the caller has put the rest above them.
        unsafe { &*self.0.add(if index < REGISTERS { index } else { index + 2 }) }
    }

    /// Calls `function` with the first `count` arguments, and up to two more. The caller's own
    /// frame has at least two words.
    ///
    /// # Safety
    /// The arguments must suit the function.
    #[inline(always)]
    pub unsafe fn forward(self, function: usize, count: u8) -> Word {
        // SAFETY: the caller's promise.
        unsafe {
            match count {
                ..=8 => call_with!(self, function, 0 1 2 3 4 5 6 7),
                _ => self.forward_many(function, count),
            }
        }
    }

    #[inline(never)]
    unsafe fn forward_many(self, function: usize, count: u8) -> Word {
        // SAFETY: the caller's promise.
        unsafe { self.forward_any(function, count) }
    }

    /// As [`forward`](Self::forward), for a constant `count`.
    ///
    /// # Safety
    /// The same.
    #[inline(always)]
    pub unsafe fn forward_any(self, function: usize, count: u8) -> Word {
        // SAFETY: the caller's promise.
        unsafe {
            match count {
                ..=3 => call_with!(self, function, 0 1 2),
                4..=6 => call_with!(self, function, 0 1 2 3 4 5),
                7..=8 => call_with!(self, function, 0 1 2 3 4 5 6 7),
                9..=10 => call_with!(self, function, 0 1 2 3 4 5 6 7 8 9),
                11..=12 => call_with!(self, function, 0 1 2 3 4 5 6 7 8 9 10 11),
                13..=14 => call_with!(self, function, 0 1 2 3 4 5 6 7 8 9 10 11 12 13),
                _ => call_with!(self, function, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15),
            }
        }
    }
}

/// # Safety
/// `function` must take nothing and return a `double`.
#[inline(always)]
pub unsafe fn read_clock(function: usize) -> Word {
    // SAFETY: the caller's promise.
    unsafe { transmute::<usize, unsafe extern "C" fn() -> f64>(function)() }.to_bits() as Word
}
