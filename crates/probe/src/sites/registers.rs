//! The registers that lead from a function to its callers.

use core::arch::asm;
use nonius_kernel::unwind::Rule;

/// A frame larger than this is taken for a sign of wrong unwinding tables.
const LARGEST_FRAME_BYTES: usize = 1 << 30;

/// A place in a function that has not yet returned.
#[derive(Clone, Copy)]
pub struct Registers {
    /// The address of the next instruction.
    pub(super) code: usize,
    pub(super) stack: usize,
    pub(super) frame: usize,
    /// Where on the stack `code` and `frame` were read, or 0.
    pub(super) code_from: usize,
    pub(super) frame_from: usize,
}

/// The address to which the function that this is inlined into will return.
#[inline(always)]
pub fn return_address() -> usize {
    let anchor = core::mem::MaybeUninit::<u8>::uninit();
    let mut found = anchor.as_ptr() as usize;
    // SAFETY: the probe is built with frame pointers, and the address lies next to the saved one.
    // Passing in a local's address makes the compiler set the frame up first.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov {0}, [rbp + 8]", inout(reg) found, options(nostack, readonly, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("ldr {0}, [x29, 8]", inout(reg) found, options(nostack, readonly, preserves_flags));
    }
    unsigned(found)
}

/// Strips the signature that Arm's pointer authentication puts on a return address.
#[inline(always)]
pub fn unsigned(#[allow(unused_mut)] mut address: usize) -> usize {
    #[cfg(target_arch = "aarch64")]
    // SAFETY: `xpaclri` changes only that register, and does nothing on older processors.
    unsafe {
        asm!("hint 7", inout("x30") address, options(nostack, nomem, pure, preserves_flags));
    }
    address
}

impl Registers {
    /// Those of the function that this is inlined into. Pass them on by reference, so that the
    /// function cannot give up its frame while they are in use.
    #[inline(always)]
    pub fn here() -> Self {
        let (code, stack, frame);
        // SAFETY: these instructions only copy registers. Naming Arm's link register makes the
        // compiler save it first.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            asm!(
                "mov {}, rsp", "mov {}, rbp", "lea {}, [rip]",
                out(reg) stack, out(reg) frame, out(reg) code,
                options(nostack, nomem, preserves_flags),
            );
            #[cfg(target_arch = "aarch64")]
            asm!(
                "mov {}, sp", "mov {}, x29", "adr {}, . + 4",
                out(reg) stack, out(reg) frame, out(reg) code, out("x30") _,
                options(nostack, nomem, preserves_flags),
            );
        }
        Self { code, stack, frame, code_from: 0, frame_from: 0 }
    }

    /// The caller's stack pointer, if `rule` gives one that could be.
    #[inline(always)]
    pub fn callers_stack(&self, rule: Rule) -> Option<usize> {
        let base = if rule.uses_frame_pointer { self.frame } else { self.stack };
        let stack = base.wrapping_add_signed(rule.distance as isize);
        (stack.wrapping_sub(self.stack) < LARGEST_FRAME_BYTES).then_some(stack)
    }

    /// The caller's registers.
    ///
    /// # Safety
    /// `rule` must be that of `code`, and `stack` what it gives.
    #[inline(always)]
    pub unsafe fn caller(&self, rule: Rule, stack: usize) -> Self {
        let [code_from, frame_from] = [rule.return_at, rule.frame_pointer_at]
            .map(|at| stack.wrapping_add_signed(at as isize));
        // SAFETY: the function has saved these words in its frame.
        let saved = |address: usize| unsafe { (address as *const usize).read_unaligned() };
        let caller = Self { code: unsigned(saved(code_from)), stack, code_from, ..*self };
        match rule.frame_pointer_at {
            0 => caller,
            _ => Self { frame: saved(frame_from), frame_from, ..caller },
        }
    }
}
