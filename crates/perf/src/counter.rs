//! An open event.

use crate::{Attr, Errno, Reading};
use core::ffi::{c_int, c_long, c_ulong};

const CLOSE_ON_EXEC: c_ulong = 1 << 3;
const NO_GROUP: c_int = -1;

/// Whose events a counter counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The calling thread, on any CPU.
    ThisThread,
    /// The thread with this id, on any CPU. A process id means its main thread.
    Thread(u32),
    /// Everything that runs on this CPU.
    Cpu(u32),
}

/// An open event. Its descriptor closes on `exec` and on drop.
#[derive(Debug)]
pub struct Counter {
    descriptor: c_int,
}

impl Counter {
    /// Opens `attr` on `target`.
    pub fn open(attr: &Attr, target: Target) -> Result<Self, Errno> {
        Self::open_with(attr, target, NO_GROUP, CLOSE_ON_EXEC)
    }

    /// Opens `attr` so that it counts only together with `leader`, which has the same target.
    /// The kernel refuses a member if the group would no longer fit on the PMU.
    pub fn open_in_group(attr: &Attr, target: Target, leader: &Self) -> Result<Self, Errno> {
        Self::open_with(attr, target, leader.descriptor, CLOSE_ON_EXEC)
    }

    /// Takes over a descriptor that was opened with [`Attr::to_words`], perhaps by another process.
    ///
    /// # Safety
    /// `descriptor` must be open, and nothing else may use or close it afterwards.
    pub unsafe fn from_raw_fd(descriptor: c_int) -> Self {
        Self { descriptor }
    }

    /// Reads the count so far, unscaled. It stays readable after the target has ended.
    pub fn read(&self) -> Result<Reading, Errno> {
        let mut words = [0_u64; 3];
        let size = size_of_val(&words);
        // SAFETY: the kernel writes at most `size` bytes to `words`. This is not libc's `read`,
        // which is a cancellation point and which the probe wraps.
        let length = unsafe {
            libc::syscall(libc::SYS_read, c_long::from(self.descriptor), words.as_mut_ptr(), size)
        };
        let [value, enabled_ns, running_ns] = words;
        match usize::try_from(length) {
            Ok(length) if length == size => Ok(Reading { value, enabled_ns, running_ns }),
            Ok(_) => Err(Errno(libc::ENODATA)),
            Err(_) => Err(Errno::last()),
        }
    }

    pub(crate) fn open_with(
        attr: &Attr,
        target: Target,
        group: c_int,
        flags: c_ulong,
    ) -> Result<Self, Errno> {
        let (thread, cpu): (c_long, c_long) = match target {
            Target::ThisThread => (0, -1),
            Target::Thread(id) => (id.into(), -1),
            Target::Cpu(cpu) => (-1, cpu.into()),
        };
        let group = c_long::from(group);
        let mut words = attr.to_words();
        // SAFETY: `words` has the size that it states, and is writable because the kernel stores
        // its own size there when it refuses ours.
        let descriptor = unsafe {
            libc::syscall(libc::SYS_perf_event_open, words.as_mut_ptr(), thread, cpu, group, flags)
        };
        if descriptor < 0 {
            Err(Errno::last())
        } else {
            Ok(Self { descriptor: descriptor as c_int })
        }
    }
}

impl Drop for Counter {
    fn drop(&mut self) {
        // SAFETY: this value owns the descriptor.
        unsafe { libc::syscall(libc::SYS_close, c_long::from(self.descriptor)) };
    }
}
