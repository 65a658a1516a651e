//! What is known of handles, shared by all threads without a lock.
//!
//! A key has one bucket in each level, and takes the first free place in any of them. So nothing
//! is ever moved, and a removal leaves no trace.

use crate::memory::{Mapping, Zeroed};
use crate::pool::spread;
use core::cell::Cell;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};

const LEVELS: usize = 5;
const WAYS: usize = 4;
const FREE: usize = 0;
const FILLING: usize = usize::MAX;

const fn buckets(level: usize) -> usize {
    128 << (3 * level)
}

#[repr(C)]
struct Bucket<T> {
    keys: [AtomicUsize; WAYS],
    /// When each was entered, in clock ticks.
    times: [AtomicU64; WAYS],
    values: [Cell<T>; WAYS],
}

/// Values must be plain numbers: one that is read while its key is removed may be torn.
pub struct Registry<T> {
    levels: [AtomicPtr<Bucket<T>>; LEVELS],
}

/// A key's place, for as long as the caller has a right to the handle.
pub struct Entry<T: 'static> {
    key: usize,
    place: &'static AtomicUsize,
    pub time: u64,
    pub value: &'static Cell<T>,
}

impl<T: Copy> Entry<T> {
    #[inline(always)]
    pub fn remove(self) -> T {
        let value = self.value.get();
        // Two threads may share an entry for the handle that stands for every finished send.
        let _ = self.place.compare_exchange(self.key, FREE, Release, Relaxed);
        value
    }
}

impl<T: Zeroed + Copy + 'static> Registry<T> {
    #[inline(always)]
    fn bucket(&self, level: usize, key: usize) -> Option<&'static Bucket<T>> {
        let start = self.levels.get(level)?.load(Acquire);
        // SAFETY: a level has that many zeroed buckets, and is never unmapped.
        (!start.is_null()).then(|| unsafe { &*start.add(spread((key, 0), buckets(level))) })
    }

    /// The latest entry for `key`.
    #[inline(always)]
    pub fn find(&self, key: usize) -> Option<Entry<T>> {
        self.find_before(key, u64::MAX)
    }

    /// The latest that was entered by the time `until`. The library may give a handle to another
    /// thread as soon as it has freed it, before its last holder has come to remove it here.
    #[inline(always)]
    pub fn find_before(&self, key: usize, until: u64) -> Option<Entry<T>> {
        let (mut found, mut level) = (None::<Entry<T>>, 0);
        while let Some(bucket) = self.bucket(level, key).filter(|_| key != FREE) {
            for way in 0..WAYS {
                if bucket.keys[way].load(Acquire) == key {
                    let time = bucket.times[way].load(Relaxed);
                    if time <= until && found.as_ref().is_none_or(|other| other.time < time) {
                        let (place, value) = (&bucket.keys[way], &bucket.values[way]);
                        found = Some(Entry { key, place, time, value });
                    }
                }
            }
            level += 1;
        }
        found
    }

    /// Counts the entry as lost if there is no room.
    #[inline(always)]
    pub fn enter(&self, key: usize, time: u64, value: T) {
        let mut level = 0;
        while let Some(bucket) = self.bucket(level, key).or_else(|| self.add_level(level, key)) {
            for way in 0..WAYS {
                let place = &bucket.keys[way];
                if place.load(Relaxed) == FREE
                    && place.compare_exchange(FREE, FILLING, Acquire, Relaxed).is_ok()
                {
                    bucket.times[way].store(time, Relaxed);
                    bucket.values[way].set(value);
                    return place.store(key, Release);
                }
            }
            level += 1;
        }
        super::note_lost();
    }

    /// Removes every entry for `key`.
    pub fn forget(&self, key: usize) {
        while let Some(entry) = self.find(key) {
            entry.remove();
        }
    }

    #[cold]
    fn add_level(&self, level: usize, key: usize) -> Option<&'static Bucket<T>> {
        let place = self.levels.get(level)?;
        let mapping = Mapping::new(buckets(level) * size_of::<Bucket<T>>())?;
        if place.compare_exchange(null_mut(), mapping.start().cast(), AcqRel, Acquire).is_err() {
            mapping.unmap();
        }
        self.bucket(level, key)
    }
}
