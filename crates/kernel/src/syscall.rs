//! The system call instruction.

use core::arch::asm;
use core::ffi::c_long;

/// An error number from the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub i32);

/// Every system call that the probe makes of its own accord under a seccomp filter, which must let
/// them all return for the probe to go on. Regions and events make others only where there is no filter.
pub const USED_SYSCALLS: &[c_long] = &[
    libc::SYS_clock_gettime,
    libc::SYS_close,
    libc::SYS_connect,
    libc::SYS_faccessat,
    libc::SYS_fcntl,
    libc::SYS_fgetxattr,
    libc::SYS_fstat,
    libc::SYS_fstatfs,
    libc::SYS_getcwd,
    libc::SYS_getdents64,
    libc::SYS_getegid,
    libc::SYS_geteuid,
    libc::SYS_getgid,
    libc::SYS_getpeername,
    libc::SYS_getpid,
    libc::SYS_getppid,
    libc::SYS_getrusage,
    libc::SYS_getsockname,
    libc::SYS_getsockopt,
    libc::SYS_gettid,
    libc::SYS_getuid,
    libc::SYS_madvise,
    libc::SYS_mmap,
    libc::SYS_mprotect,
    libc::SYS_munmap,
    libc::SYS_nanosleep,
    libc::SYS_newfstatat,
    libc::SYS_openat,
    libc::SYS_perf_event_open,
    libc::SYS_prctl,
    libc::SYS_pread64,
    libc::SYS_readlinkat,
    libc::SYS_rt_sigprocmask,
    libc::SYS_sendmsg,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_shmdt,
    libc::SYS_socket,
    libc::SYS_statx,
    libc::SYS_tgkill,
    libc::SYS_wait4,
];

/// Makes a system call with up to six arguments, each cast to a word. A new kind of call belongs
/// in [`USED_SYSCALLS`].
#[macro_export]
macro_rules! syscall {
    ($number:ident $(, $argument:expr)* $(,)?) => {
        $crate::raw_syscall(libc::$number, [$($argument as usize),*])
    };
}

/// What [`syscall!`] expands to.
///
/// # Safety
/// The arguments must be valid for that call, and its effect must break nothing that Rust assumes.
#[inline(always)]
pub unsafe fn raw_syscall<const N: usize>(
    number: c_long,
    arguments: [usize; N],
) -> Result<usize, Errno> {
    let at = |index: usize| arguments.get(index).copied().unwrap_or(0);
    let result: isize;
    // SAFETY: this is the kernel's calling convention; the caller answers for the call itself.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!(
            "syscall",
            inlateout("rax") number => result,
            in("rdi") at(0), in("rsi") at(1), in("rdx") at(2),
            in("r10") at(3), in("r8") at(4), in("r9") at(5),
            lateout("rcx") _, lateout("r11") _,
            options(nostack),
        );
        #[cfg(target_arch = "aarch64")]
        asm!(
            "svc 0",
            in("x8") number,
            inlateout("x0") at(0) => result,
            in("x1") at(1), in("x2") at(2), in("x3") at(3), in("x4") at(4), in("x5") at(5),
            options(nostack),
        );
    }
    if (-4095..0).contains(&result) { Err(Errno(-result as i32)) } else { Ok(result as usize) }
}

macro_rules! id_calls {
    ($($(#[$doc:meta])* $visibility:vis $name:ident = $number:ident;)*) => {$(
        $(#[$doc])*
        $visibility fn $name() -> u32 {
            // SAFETY: the call takes nothing and changes nothing.
            unsafe { syscall!($number) }.unwrap_or(0) as u32
        }
    )*};
}

id_calls! {
    /// The calling process's id.
    pub getpid = SYS_getpid;
    /// Its parent's id, or 0 if the parent is outside its PID namespace.
    pub getppid = SYS_getppid;
    /// The calling thread's id.
    pub gettid = SYS_gettid;
    pub(crate) getuid = SYS_getuid;
    pub(crate) geteuid = SYS_geteuid;
    pub(crate) getgid = SYS_getgid;
    pub(crate) getegid = SYS_getegid;
}

/// Sleeps for less than a second, or until a signal.
pub fn sleep_ns(nanoseconds: u32) {
    let time = libc::timespec { tv_sec: 0, tv_nsec: nanoseconds.into() };
    // SAFETY: the kernel only reads `time`.
    let _ = unsafe { syscall!(SYS_nanosleep, &raw const time, 0) };
}
