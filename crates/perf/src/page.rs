//! Reading a counter with no system call, through the page that the kernel keeps for it.

use crate::{Counter, Errno, Process, register};
use core::marker::PhantomData;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU16, AtomicU32, AtomicU64, compiler_fence};
use nonius_kernel::syscall;

const MAY_READ_REGISTER: u64 = 1 << 2;

/// The start of the kernel's `perf_event_mmap_page`.
#[repr(C)]
struct Layout {
    _versions: [u32; 2],
    /// Changes with every update, and the kernel updates whenever the counter moves.
    sequence: AtomicU32,
    /// One more than the number of the register that holds the event. 0 if none does.
    index: AtomicU32,
    /// What to add to the register.
    offset: AtomicU64,
    _times: [AtomicU64; 2],
    capabilities: AtomicU64,
    width: AtomicU16,
}

/// A counter's page. It keeps the event alive.
#[derive(Debug)]
pub struct Page {
    layout: *const Layout,
    process: Process,
    reader: Reader,
}

/// A thread of a process, as one word. Several reads in a row can share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reader(usize, PhantomData<*const ()>);

impl Reader {
    /// The calling thread.
    #[inline(always)]
    pub fn current() -> Self {
        // Thread pointers lie below bit 48, and a new child's number is 0 or above its parent's.
        Self(register::thread_pointer() ^ (Process::current_number() as usize) << 48, PhantomData)
    }
}

// SAFETY: the page is only read, and only through atomics.
unsafe impl Send for Page {}
// SAFETY: as above.
unsafe impl Sync for Page {}

impl Page {
    /// Maps the page of `counter`, which must count the calling thread alone. `None` if the
    /// processor's registers may not be read.
    pub fn map(counter: &Counter) -> Result<Option<Self>, Errno> {
        let (length, descriptor) = (size_of::<Layout>(), counter.descriptor());
        // SAFETY: the kernel chooses the address, and rounds the length up to a page.
        let address = unsafe {
            syscall!(SYS_mmap, 0, length, libc::PROT_READ, libc::MAP_SHARED, descriptor, 0)
        }?;
        let process = Process::current();
        let page = Self { layout: address as *const Layout, process, reader: Reader::current() };
        // SAFETY: it was just mapped. Touching it now also keeps a page fault out of the counts.
        let capabilities = unsafe { &*page.layout }.capabilities.load(Relaxed);
        Ok((capabilities & MAY_READ_REGISTER != 0).then_some(page))
    }

    /// The count so far. `None` in any other thread, and while the event is not in a register.
    #[inline(always)]
    pub fn read(&self, reader: Reader) -> Option<u64> {
        // A later thread may get this pointer, but by then the page shows no index.
        if self.reader != reader {
            return None;
        }
        // SAFETY: the page stays mapped in this process until the drop.
        let layout = unsafe { &*self.layout };
        loop {
            // The kernel writes from this CPU, so only the compiler could reorder what we see.
            let sequence = layout.sequence.load(Relaxed);
            compiler_fence(SeqCst);
            let number = layout.index.load(Relaxed).checked_sub(1)?;
            // SAFETY: a counter of this thread has an index only while the thread may read it.
            let raw = unsafe { register::read(number) }?;
            // The register counts up to zero from below, so its top bit is a sign.
            let unused_bits = u32::from(layout.width.load(Relaxed)).wrapping_neg();
            let counted = (raw.wrapping_shl(unused_bits) as i64).wrapping_shr(unused_bits);
            let count = layout.offset.load(Relaxed).wrapping_add_signed(counted);
            compiler_fence(SeqCst);
            if layout.sequence.load(Relaxed) == sequence {
                return Some(count);
            }
        }
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        // A child never had the page, and may have mapped something else at its address.
        if self.process.is_current() {
            // SAFETY: this value owns the mapping.
            let _ = unsafe { syscall!(SYS_munmap, self.layout, size_of::<Layout>()) };
        }
    }
}

#[cfg(test)]
#[test]
fn the_layout_is_the_kernels() {
    use core::mem::offset_of;
    use perf_event_open_sys::bindings::perf_event_mmap_page as Theirs;
    assert_eq!(offset_of!(Layout, sequence), offset_of!(Theirs, lock));
    assert_eq!(offset_of!(Layout, index), offset_of!(Theirs, index));
    assert_eq!(offset_of!(Layout, offset), offset_of!(Theirs, offset));
    assert_eq!(offset_of!(Layout, capabilities) + 8, offset_of!(Theirs, pmc_width));
    assert_eq!(offset_of!(Layout, width), offset_of!(Theirs, pmc_width));
}
