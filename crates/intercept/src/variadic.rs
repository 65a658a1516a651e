//! Defining variadic functions, which stable Rust cannot do by itself.

use crate::Word;

/// The C `va_list` that [`define_variadic!`](crate::define_variadic) builds.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct VaList {
    register_offset: u32,
    _float_offset: u32,
    stack: *const Word,
    registers: *const Word,
}

/// The C `va_list` that [`define_variadic!`](crate::define_variadic) builds.
#[cfg(target_arch = "aarch64")]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct VaList {
    stack: *const Word,
    registers: *const Word,
    _floats: *const Word,
    /// Negative while registers remain, because `registers` points past them.
    register_offset: i32,
    _float_offset: i32,
}

impl VaList {
    /// The next argument.
    ///
    /// # Safety
    /// There must be one, and it must be an integer or a pointer.
    pub unsafe fn next_word(&mut self) -> Word {
        let registers_end = if cfg!(target_arch = "x86_64") { 48 } else { 0 };
        let place = if self.register_offset < registers_end {
            self.register_offset += 8;
            self.registers.wrapping_byte_offset(self.register_offset as isize - 8)
        } else {
            self.stack = self.stack.wrapping_add(1);
            self.stack.wrapping_sub(1)
        };
        // SAFETY: the caller's promise, and the calling convention.
        unsafe { *place }
    }
}

/// Defines the variadic function `$name`, which has `$named` fixed arguments, at most three. It
/// calls `$target` with its first three arguments and a pointer to a [`VaList`] of the unnamed.
#[cfg(target_arch = "x86_64")]
#[macro_export]
macro_rules! define_variadic {
    ($(#[$attribute:meta])* $name:ident, $named:literal, $target:path) => {
        $(#[$attribute])*
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            // The list lies at rsp, the saved registers at rsp + 32.
            core::arch::naked_asm!(
                ".cfi_startproc",
                "sub rsp, 216",
                ".cfi_adjust_cfa_offset 216",
                "mov [rsp + 40], rsi", "mov [rsp + 48], rdx", "mov [rsp + 56], rcx",
                "mov [rsp + 64], r8", "mov [rsp + 72], r9",
                "movups [rsp + 80], xmm0", "movups [rsp + 96], xmm1",
                "movups [rsp + 112], xmm2", "movups [rsp + 128], xmm3",
                "movups [rsp + 144], xmm4", "movups [rsp + 160], xmm5",
                "movups [rsp + 176], xmm6", "movups [rsp + 192], xmm7",
                "mov dword ptr [rsp], {register_offset}",
                "mov dword ptr [rsp + 4], 48",
                "lea rax, [rsp + 224]", "mov [rsp + 8], rax",
                "lea rax, [rsp + 32]", "mov [rsp + 16], rax",
                "mov rcx, rsp",
                "call {target}",
                "add rsp, 216",
                ".cfi_adjust_cfa_offset -216",
                "ret",
                ".cfi_endproc",
                register_offset = const 8 * $named,
                target = sym $target,
            )
        }
    };
}

/// Defines the variadic function `$name`, which has `$named` fixed arguments, at most three. It
/// calls `$target` with its first three arguments and a pointer to a [`VaList`] of the unnamed.
#[cfg(target_arch = "aarch64")]
#[macro_export]
macro_rules! define_variadic {
    ($(#[$attribute:meta])* $name:ident, $named:literal, $target:path) => {
        $(#[$attribute])*
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            // The list lies at sp + 16, the vector registers at sp + 48, the others at sp + 176.
            core::arch::naked_asm!(
                ".cfi_startproc",
                "stp x29, x30, [sp, -240]!",
                ".cfi_def_cfa_offset 240", ".cfi_offset x29, -240", ".cfi_offset x30, -232",
                "mov x29, sp",
                "stp q0, q1, [sp, 48]", "stp q2, q3, [sp, 80]",
                "stp q4, q5, [sp, 112]", "stp q6, q7, [sp, 144]",
                "stp x0, x1, [sp, 176]", "stp x2, x3, [sp, 192]",
                "stp x4, x5, [sp, 208]", "stp x6, x7, [sp, 224]",
                "add x9, sp, 240", "stp x9, x9, [sp, 16]",
                "add x9, sp, 176", "str x9, [sp, 32]",
                "mov w9, {register_offset}", "mov w10, -128", "stp w9, w10, [sp, 40]",
                "add x3, sp, 16",
                "bl {target}",
                "ldp x29, x30, [sp], 240",
                ".cfi_def_cfa_offset 0", ".cfi_restore x29", ".cfi_restore x30",
                "ret",
                ".cfi_endproc",
                register_offset = const 8 * $named - 64,
                target = sym $target,
            )
        }
    };
}

/// Is [`define_variadic!`](crate::define_variadic) for an exported function.
#[macro_export]
macro_rules! export_variadic {
    ($name:ident, $named:literal, $target:path) => {
        $crate::define_variadic!(
            #[unsafe(no_mangle)]
            $name,
            $named,
            $target
        );
    };
}
