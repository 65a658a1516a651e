//! A table with an entry for every possible descriptor.

use crate::memory::{Mapping, Zeroed};
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{AtomicPtr, AtomicU32};

const INLINE: usize = 32;
/// Each level holds as many descriptors as all before it.
const LEVELS: usize = (u32::BITS - INLINE.ilog2()) as usize;

/// It grows by levels that never move, so an entry stays valid for good and needs no lock.
#[repr(C)]
pub struct FdTable<T> {
    inline: [T; INLINE],
    levels: [AtomicPtr<T>; LEVELS],
    /// One more than the highest descriptor that was ever entered.
    end: AtomicU32,
}

// SAFETY: entries are `Zeroed`, and the rest are null pointers and a number.
unsafe impl<T: Zeroed> Zeroed for FdTable<T> {}

impl<T: Zeroed> FdTable<T> {
    /// The level of `fd`, and the first descriptor there, which is also the level's length.
    fn level(&self, fd: u32) -> Option<(&AtomicPtr<T>, usize)> {
        let level = (fd as usize / INLINE).checked_ilog2()? as usize;
        Some((self.levels.get(level)?, INLINE << level))
    }

    #[inline(always)]
    pub fn get(&self, fd: u32) -> Option<&T> {
        self.inline.get(fd as usize).or_else(|| {
            let (level, first) = self.level(fd)?;
            let entries = level.load(Acquire);
            // SAFETY: a level that exists has `first` entries, and `fd` is below twice that.
            (!entries.is_null()).then(|| unsafe { &*entries.add(fd as usize - first) })
        })
    }

    /// The entry of `fd`, for which room is made if need be.
    pub fn enter(&self, fd: u32) -> Option<&T> {
        if let Some((level, length)) = self.level(fd)
            && level.load(Acquire).is_null()
        {
            let mapping = Mapping::new(length * size_of::<T>())?;
            if level.compare_exchange(null_mut(), mapping.start().cast(), AcqRel, Acquire).is_err()
            {
                mapping.unmap();
            }
        }
        self.end.fetch_max(fd.saturating_add(1), Relaxed);
        self.get(fd)
    }

    /// Every entry up to the highest that was entered.
    pub fn entries(&self) -> impl Iterator<Item = (u32, &T)> {
        (0..self.end.load(Relaxed)).filter_map(|fd| Some((fd, self.get(fd)?)))
    }
}
