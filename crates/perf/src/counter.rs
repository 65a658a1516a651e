//! An open event.

use crate::{Attr, Errno, Reading};
use core::ffi::{c_int, c_long, c_ulong};
use core::ptr::{from_mut, null_mut};
use nonius_kernel::syscall;

const CLOSE_ON_EXEC: c_ulong = 1 << 3;
const NO_GROUP: c_int = -1;

const ENABLE: u32 = 0x2400;
const DISABLE: u32 = 0x2401;
const SET_PERIOD: u32 = 0x4008_2404;
const GET_ID: u32 = 0x8008_2407;

/// Whose events a counter counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
        Self::open_with(&attr.for_member(), target, leader.descriptor, CLOSE_ON_EXEC)
    }

    /// Takes over a descriptor that was opened with [`Attr::to_words`], perhaps by another process.
    ///
    /// # Safety
    /// `descriptor` must be open, and nothing else may use or close it afterwards.
    pub unsafe fn from_raw_fd(descriptor: c_int) -> Self {
        Self { descriptor }
    }

    /// Reads the count so far, unscaled. It stays readable after the target has ended. A pinned
    /// counter that found no room gives `ENODATA`.
    #[inline]
    pub fn read(&self) -> Result<Reading, Errno> {
        let mut words = [0; 3];
        self.fill(&mut words)?;
        let [value, enabled_ns, running_ns] = words;
        Ok(Reading { value, enabled_ns, running_ns })
    }

    /// Reads the counts of a group that [reads together](Attr::reads_group), leader first.
    /// `buffer` must have one word more than the group has members.
    #[inline]
    pub fn read_group<'a>(&self, buffer: &'a mut [u64]) -> Result<&'a [u64], Errno> {
        self.fill(buffer)?;
        Ok(buffer.get(1..).unwrap_or_default())
    }

    /// Lets the counter count, and its group if it leads one.
    pub fn enable(&self) -> Result<(), Errno> {
        self.control(ENABLE, &mut 0)
    }

    /// Stops the counter, and its group if it leads one. The counts stay.
    pub fn disable(&self) -> Result<(), Errno> {
        self.control(DISABLE, &mut 0)
    }

    /// Begins a whole new [period](Attr::period).
    pub fn restart_period(&self, mut period: u64) -> Result<(), Errno> {
        self.control(SET_PERIOD, &mut period)
    }

    /// A number that no other event on this machine has.
    pub fn id(&self) -> Result<u64, Errno> {
        let mut id = 0;
        self.control(GET_ID, &mut id).map(|()| id)
    }

    /// The descriptor's number.
    pub fn descriptor(&self) -> c_int {
        self.descriptor
    }

    #[inline]
    fn fill(&self, words: &mut [u64]) -> Result<(), Errno> {
        let size = size_of_val(words);
        // SAFETY: the kernel writes at most `size` bytes to `words`.
        let length = unsafe { syscall!(SYS_read, self.descriptor, words.as_mut_ptr(), size) }?;
        if length == size { Ok(()) } else { Err(Errno(libc::ENODATA)) }
    }

    fn control(&self, request: u32, word: &mut u64) -> Result<(), Errno> {
        // The requests without a size take flags, of which we want none.
        let argument = if request >> 16 == 0 { null_mut() } else { from_mut(word) };
        // SAFETY: each of our requests reads or writes at most the one word.
        unsafe { syscall!(SYS_ioctl, self.descriptor, request, argument) }?;
        Ok(())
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
            syscall!(SYS_perf_event_open, words.as_mut_ptr(), thread, cpu, group, flags)
        }?;
        Ok(Self { descriptor: descriptor as c_int })
    }
}

impl Drop for Counter {
    fn drop(&mut self) {
        // SAFETY: this value owns the descriptor.
        let _ = unsafe { syscall!(SYS_close, self.descriptor) };
    }
}
