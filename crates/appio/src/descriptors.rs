//! What is remembered of each descriptor, for all threads.

use core::ffi::c_int;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};
use nonius_kernel::syscall;

/// Each chunk is twice the last, and they hold every descriptor that there can be.
const CHUNKS: usize = 23;
const FIRST_CHUNK: usize = 512;

static TABLE: [AtomicPtr<Entry>; CHUNKS] =
    [const { AtomicPtr::new(core::ptr::null_mut()) }; CHUNKS];
/// One more than the highest descriptor that has an entry.
static END: AtomicU32 = AtomicU32::new(0);

/// All zero for a descriptor of which nothing is known.
pub struct Entry {
    /// See [`opened`](crate::opened).
    pub opener: AtomicU64,
    pub inode: AtomicU64,
    /// See [`streams`](crate::streams).
    pub reading: AtomicU64,
    pub credit: AtomicU64,
}

/// The chunk, its length and the index in it.
#[inline(always)]
fn locate(fd: c_int) -> Option<(&'static AtomicPtr<Entry>, usize, usize)> {
    let shifted = usize::try_from(fd).ok()? + FIRST_CHUNK;
    let power = shifted.checked_ilog2()?;
    let chunk = TABLE.get((power - FIRST_CHUNK.ilog2()) as usize)?;
    Some((chunk, 1 << power, shifted - (1 << power)))
}

#[inline(always)]
pub fn get(fd: c_int) -> Option<&'static Entry> {
    let (chunk, _, index) = locate(fd)?;
    let first = chunk.load(Acquire);
    // SAFETY: a chunk is never unmapped, holds this index, and is valid as zeros.
    (!first.is_null()).then(|| unsafe { &*first.add(index) })
}

/// `None` if there is no memory for it.
pub fn get_or_add(fd: c_int) -> Option<&'static Entry> {
    let (chunk, length, _) = locate(fd)?;
    if chunk.load(Acquire).is_null() {
        let (bytes, rights) = (length * size_of::<Entry>(), libc::PROT_READ | libc::PROT_WRITE);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: the mapping is new, and nobody has seen one that lost the race.
        unsafe {
            let made = syscall!(SYS_mmap, 0, bytes, rights, flags, usize::MAX, 0).ok()?;
            if chunk.compare_exchange(core::ptr::null_mut(), made as _, AcqRel, Acquire).is_err() {
                let _ = syscall!(SYS_munmap, made, bytes);
            }
        }
    }
    if END.load(Relaxed) <= fd as u32 {
        END.fetch_max(fd as u32 + 1, Relaxed);
    }
    get(fd)
}

/// The entries from `first` to `last`.
pub fn between(first: u32, last: u32) -> impl Iterator<Item = (c_int, &'static Entry)> {
    let end = END.load(Relaxed).min(last.saturating_add(1));
    (first..end).filter_map(|fd| Some((fd as c_int, get(fd as c_int)?)))
}
