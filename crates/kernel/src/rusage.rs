//! `getrusage`, in the units of the records.

use crate::{clock, syscall};
use core::ffi::c_int;
use nonius_wire::{Maybe, Name, Usage};

/// The figures of one `struct rusage`.
#[derive(Clone, Copy, Default)]
pub struct Rusage {
    /// Times, faults and switches.
    pub usage: Usage,
    /// The peak resident memory.
    pub max_rss_bytes: Maybe,
}

impl From<&libc::rusage> for Rusage {
    fn from(raw: &libc::rusage) -> Self {
        let nanoseconds = |time: libc::timeval| {
            Some(time.tv_sec as u64 * 1_000_000_000 + time.tv_usec as u64 * 1000)
        };
        let usage = Usage {
            user_ns: nanoseconds(raw.ru_utime),
            system_ns: nanoseconds(raw.ru_stime),
            cpu_wait_ns: None,
            minor_faults: Some(raw.ru_minflt as u64),
            major_faults: Some(raw.ru_majflt as u64),
            voluntary_switches: Some(raw.ru_nvcsw as u64),
            involuntary_switches: Some(raw.ru_nivcsw as u64),
        };
        Self { usage, max_rss_bytes: Some(raw.ru_maxrss as u64 * 1024) }
    }
}

/// An empty `struct rusage` for the kernel to fill.
pub fn zeroed() -> libc::rusage {
    // SAFETY: the structure is plain integers.
    unsafe { core::mem::zeroed() }
}

/// The figures of `RUSAGE_SELF`, `RUSAGE_THREAD` or `RUSAGE_CHILDREN`.
pub fn of(who: c_int) -> Rusage {
    let mut raw = zeroed();
    // SAFETY: the kernel writes only within the structure.
    let outcome = unsafe { syscall!(SYS_getrusage, who, &raw mut raw) };
    outcome.map(|_| Rusage::from(&raw)).unwrap_or_default()
}

/// What the calling thread has used, up to this instant.
pub fn own_thread() -> Usage {
    // Reading the clock makes the kernel account for the time since the last scheduler tick.
    clock::nanoseconds(libc::CLOCK_THREAD_CPUTIME_ID);
    of(libc::RUSAGE_THREAD).usage
}

/// The calling thread's name.
pub fn own_name() -> Name {
    let mut name = Name::default();
    // SAFETY: the kernel writes at most 16 bytes.
    let _ = unsafe { syscall!(SYS_prctl, libc::PR_GET_NAME, name.0.as_mut_ptr()) };
    name
}
