//! The clocks.

use crate::syscall;

/// Reads the processor's timestamp counter. Nothing orders it against nearby instructions: the
/// system call being timed does that.
#[inline(always)]
pub fn timestamp_counter() -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction.
    return unsafe { core::arch::x86_64::_rdtsc() };

    #[cfg(target_arch = "aarch64")]
    {
        let ticks: u64;
        // SAFETY: Linux lets every process read the virtual counter.
        unsafe {
            core::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nostack, preserves_flags))
        };
        ticks
    }
}

/// Reads a kernel clock by system call, in nanoseconds.
pub fn nanoseconds(clock: libc::clockid_t) -> Option<u64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the kernel writes only `time`.
    unsafe { syscall!(SYS_clock_gettime, clock, &raw mut time) }.ok()?;
    Some(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
}

/// The CPU time of all threads of any process, past and present.
pub fn process_cpu_ns(pid: u32) -> Option<u64> {
    // This is how the kernel numbers a process's scheduler clock.
    nanoseconds(!(pid as i32) << 3 | 2)
}
