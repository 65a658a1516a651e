//! The instructions that read the processor's registers.

use core::arch::asm;

/// An address that no other live thread of the process has.
#[inline(always)]
pub fn thread_pointer() -> usize {
    let pointer;
    // SAFETY: the C library sets it up for every thread, and it never changes.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov {}, fs:0", out(reg) pointer, options(pure, nomem, nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("mrs {}, tpidr_el0", out(reg) pointer, options(pure, nomem, nostack, preserves_flags));
    }
    pointer
}

/// Reads counter `number`.
///
/// # Safety
/// The kernel must have given this thread access to it, or the instruction faults.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub unsafe fn read(number: u32) -> Option<u64> {
    let (low, high): (u32, u32);
    // SAFETY: the caller's promise.
    unsafe {
        asm!("rdpmc", in("ecx") number, out("eax") low, out("edx") high,
            options(nostack, preserves_flags));
    }
    Some(u64::from(high) << 32 | u64::from(low))
}

/// Reads counter `number`, if it is one that we know.
///
/// # Safety
/// The kernel must have given this thread access to it, or the instruction faults.
#[cfg(target_arch = "aarch64")]
#[inline(always)]
pub unsafe fn read(number: u32) -> Option<u64> {
    let value: u64;
    // Each counter is a register of its own. Selecting one by number would take two instructions,
    // which a signal handler could separate.
    macro_rules! choose {
        ($($general:literal)*; $($fixed:literal => $name:literal),*) => {
            match number {
                $($general => choose!(concat!("pmevcntr", $general, "_el0")),)*
                $($fixed => choose!($name),)*
                _ => return None,
            }
        };
        ($name:expr) => {
            asm!(concat!("mrs {}, ", $name), out(reg) value, options(nostack, preserves_flags))
        };
    }
    // SAFETY: the caller's promise.
    unsafe {
        choose!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30;
            31 => "pmccntr_el0", 32 => "s3_3_c9_c4_0");
    }
    Some(value)
}
