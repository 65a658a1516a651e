//! Context switches from the kernel's accounting, for a user who may not count in kernel mode.
//!
//! The counter would open for user mode alone, and read 0 however often the thread slept.

use crate::CountError;
use crate::components::own_reads;
use crate::set::ThreadSerial;
use nonius_kernel::{Descriptor, Errno, rusage};
use nonius_perf::Target;
use std::ffi::CString;
use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// The two lines lie near the end of `status`, whose masks grow with the machine.
const CHUNK_BYTES: usize = 2048;
/// Longer than either line.
const OVERLAP_BYTES: usize = 128;

pub(super) struct Switches {
    /// The counted thread, if it is the one that opened the set.
    owner: Option<ThreadSerial>,
    /// For any other reader.
    status: Option<Descriptor>,
    latest: AtomicU64,
}

impl Switches {
    pub fn open(target: Target) -> io::Result<Self> {
        let (owner, status) = match target {
            Target::Thread(tid) => {
                let status = Descriptor::open(&CString::new(format!("/proc/{tid}/status"))?);
                (None, Some(status.map_err(|Errno(errno)| io::Error::from_raw_os_error(errno))?))
            }
            _ => {
                (Some(ThreadSerial::current()), Descriptor::open(c"/proc/thread-self/status").ok())
            }
        };
        Ok(Self { owner, status, latest: AtomicU64::new(0) })
    }

    pub fn refresh(&self) -> Result<(), CountError> {
        let count = if self.owner == Some(ThreadSerial::current()) {
            let usage = rusage::of(libc::RUSAGE_THREAD).usage;
            usage.voluntary_switches.zip(usage.involuntary_switches).map(|(a, b)| a + b)
        } else {
            self.status.as_ref().and_then(read_status)
        };
        // Once the thread is gone, so are its figures.
        self.latest.fetch_max(count.ok_or(CountError::Vanished)?, Relaxed);
        Ok(())
    }

    pub fn latest(&self) -> u64 {
        self.latest.load(Relaxed)
    }
}

fn read_status(status: &Descriptor) -> Option<u64> {
    let mut chunk = [0; CHUNK_BYTES];
    for offset in (0..).step_by(CHUNK_BYTES - OVERLAP_BYTES) {
        let read = || status.fill(offset, &mut chunk).unwrap_or(0);
        let length = Some(own_reads::account(CHUNK_BYTES, read, |&it| it)).filter(|&it| it > 0)?;
        let number = |label: &[u8]| {
            let mut lines = chunk[..length].split_inclusive(|&byte| byte == b'\n').skip(1);
            let digits = lines.find_map(|line| line.strip_prefix(label)?.strip_suffix(b"\n"))?;
            str::from_utf8(digits).ok()?.trim().parse::<u64>().ok()
        };
        let both = number(b"voluntary_ctxt_switches:").zip(number(b"nonvoluntary_ctxt_switches:"));
        if let Some((given, taken)) = both {
            return Some(given + taken);
        }
    }
    None
}
