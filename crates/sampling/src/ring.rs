//! One CPU's sampling event, and the ring in which the kernel leaves its records.

use nonius_perf::Attr;
use perf_event_open_sys::bindings::{self as kernel, perf_event_attr, perf_event_mmap_page};
use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};
use rustix::param::page_size;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, OwnedFd};
use std::ptr::{self, null_mut};
use std::sync::atomic::{AtomicU64, Ordering};

pub struct Ring {
    event: OwnedFd,
    /// A page for the header, then `bytes` for the records.
    header: *mut perf_event_mmap_page,
    bytes: usize,
}

// SAFETY: the mapping belongs to this value alone, and to no thread.
unsafe impl Send for Ring {}

/// `attr` as the kernel's own structure.
pub fn expand(attr: &Attr) -> perf_event_attr {
    let (words, mut expanded) = (attr.to_words(), perf_event_attr::default());
    const { assert!(size_of::<perf_event_attr>() >= 128) };
    // SAFETY: the words are the structure's first 128 bytes, and any bytes are valid in it.
    unsafe { ptr::copy_nonoverlapping(words.as_ptr(), (&raw mut expanded).cast(), words.len()) };
    expanded
}

/// Opens an event that follows `pid` while it is on `cpu`.
pub fn open_event(mut attr: perf_event_attr, pid: u32, cpu: usize) -> io::Result<OwnedFd> {
    let flags = kernel::PERF_FLAG_FD_CLOEXEC.into();
    // SAFETY: the structure is no smaller than it states, and a descriptor that comes back is new.
    unsafe {
        match perf_event_open_sys::perf_event_open(&mut attr, pid as i32, cpu as i32, -1, flags) {
            ..0 => Err(io::Error::last_os_error()),
            descriptor => Ok(OwnedFd::from_raw_fd(descriptor)),
        }
    }
}

/// The address of the library that the kernel maps into every process.
pub fn own_vdso() -> u64 {
    // SAFETY: the call takes no pointer.
    unsafe { libc::getauxval(libc::AT_SYSINFO_EHDR) }
}

impl Ring {
    /// `bytes` is a power of two, and at least a page.
    pub fn map(event: OwnedFd, bytes: usize) -> io::Result<Self> {
        assert!(bytes.is_power_of_two() && bytes >= page_size());
        let (length, access) = (page_size() + bytes, ProtFlags::READ | ProtFlags::WRITE);
        // SAFETY: the kernel chooses the address.
        let header = unsafe { mmap(null_mut(), length, access, MapFlags::SHARED, &event, 0) }?;
        Ok(Self { event, header: header.cast(), bytes })
    }

    /// Where the records end. Positions count bytes from the first record ever.
    pub fn head(&self) -> u64 {
        // SAFETY: the word is aligned and mapped, and both sides use it atomically.
        unsafe { AtomicU64::from_ptr(&raw mut (*self.header).data_head) }.load(Ordering::Acquire)
    }

    /// Lets the kernel write over all before `position`.
    pub fn release(&self, position: u64) {
        // SAFETY: as above.
        unsafe { AtomicU64::from_ptr(&raw mut (*self.header).data_tail) }
            .store(position, Ordering::Release);
    }

    /// Fills `buffer` from `position` on, which must lie between the last release and the head.
    pub fn copy(&self, position: u64, buffer: &mut [u8]) {
        assert!(buffer.len() <= self.bytes);
        let start = position as usize % self.bytes;
        let (first, wrapped) = buffer.split_at_mut(buffer.len().min(self.bytes - start));
        // SAFETY: both pieces lie in the mapping, where the kernel leaves unreleased records alone.
        unsafe {
            let records = self.header.cast::<u8>().add(page_size());
            ptr::copy_nonoverlapping(records.add(start), first.as_mut_ptr(), first.len());
            ptr::copy_nonoverlapping(records, wrapped.as_mut_ptr(), wrapped.len());
        }
    }

    pub fn word(&self, position: u64) -> u64 {
        let mut bytes = [0; 8];
        self.copy(position, &mut bytes);
        u64::from_ne_bytes(bytes)
    }
}

impl AsFd for Ring {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.event.as_fd()
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        // SAFETY: this value owns the mapping.
        let _ = unsafe { munmap(self.header.cast(), page_size() + self.bytes) };
    }
}
