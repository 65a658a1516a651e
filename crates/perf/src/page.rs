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
        let layout = Layout::map(counter.descriptor())?;
        let page = Self { layout, process: Process::current(), reader: Reader::current() };
        // SAFETY: it was just mapped.
        Ok(unsafe { &*layout }.allows_reading().then_some(page))
    }

    /// The count so far. `None` in any other thread, and while the event is not in a register.
    #[inline(always)]
    pub fn read(&self, reader: Reader) -> Option<u64> {
        // A later thread may get this pointer, but by then the page shows no index.
        if self.reader != reader {
            return None;
        }
        // SAFETY: the page stays mapped in this process until the drop, and this is its thread.
        unsafe { (*self.layout).read() }
    }
}

/// A counter's page, for a user that keeps track of threads and forks itself.
#[derive(Clone, Copy, Debug)]
pub struct View(*const Layout);

impl View {
    /// As [`Page::map`].
    pub fn map(descriptor: core::ffi::c_int) -> Option<Self> {
        let view = Self(Layout::map(descriptor).ok()?);
        // SAFETY: it was just mapped, and is not used after it is unmapped.
        unsafe {
            if (*view.0).allows_reading() {
                return Some(view);
            }
            view.unmap();
        }
        None
    }

    /// The count so far, also while the event is not in a register.
    ///
    /// # Safety
    /// The page must be mapped, and of a counter of the calling thread.
    #[inline(always)]
    pub unsafe fn read(self) -> Option<u64> {
        // SAFETY: the caller's promise.
        let layout = unsafe { &*self.0 };
        loop {
            let sequence = layout.sequence.load(Relaxed);
            compiler_fence(SeqCst);
            let count = match layout.index.load(Relaxed) {
                0 => Some(layout.offset.load(Relaxed)),
                // SAFETY: the caller's promise.
                _ => unsafe { layout.read() },
            };
            compiler_fence(SeqCst);
            if layout.sequence.load(Relaxed) == sequence {
                return count;
            }
        }
    }

    /// # Safety
    /// The page must be mapped in this process, and no copy of the view may be used again.
    pub unsafe fn unmap(self) {
        // SAFETY: the caller's promise.
        let _ = unsafe { syscall!(SYS_munmap, self.0, size_of::<Layout>()) };
    }
}

impl Layout {
    fn map(descriptor: core::ffi::c_int) -> Result<*const Self, Errno> {
        // SAFETY: the kernel chooses the address, and rounds the length up to a page.
        let address = unsafe {
            syscall!(
                SYS_mmap,
                0,
                size_of::<Self>(),
                libc::PROT_READ,
                libc::MAP_SHARED,
                descriptor,
                0
            )
        }?;
        Ok(address as *const Self)
    }

    /// Touching the page here also keeps a page fault out of the counts.
    fn allows_reading(&self) -> bool {
        self.capabilities.load(Relaxed) & MAY_READ_REGISTER != 0
    }

    /// # Safety
    /// The page must be of a counter of the calling thread.
    #[inline(always)]
    unsafe fn read(&self) -> Option<u64> {
        loop {
            // The kernel writes from this CPU, so only the compiler could reorder what we see.
            let sequence = self.sequence.load(Relaxed);
            compiler_fence(SeqCst);
            let number = self.index.load(Relaxed).checked_sub(1)?;
            // SAFETY: a counter of this thread has an index only while the thread may read it.
            let raw = unsafe { register::read(number) }?;
            // The register counts up to zero from below, so its top bit is a sign.
            let unused_bits = u32::from(self.width.load(Relaxed)).wrapping_neg();
            let counted = (raw.wrapping_shl(unused_bits) as i64).wrapping_shr(unused_bits);
            let count = self.offset.load(Relaxed).wrapping_add_signed(counted);
            compiler_fence(SeqCst);
            if self.sequence.load(Relaxed) == sequence {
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
            unsafe { View(self.layout).unmap() };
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
