//! What is known of handles, shared by all threads without a lock.
//!
//! A key has one place of its own, and then one bucket in each level, and takes the first that is
//! free. So nothing is ever moved, and a removal leaves no trace.

use crate::memory::{Mapping, Zeroed};
use crate::pool::spread;
use core::cell::Cell;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize};

const FIRST_PLACES: usize = 512;
const LEVELS: usize = 5;
const WAYS: usize = 4;
const FREE: usize = 0;
const FILLING: usize = usize::MAX;

const fn buckets(level: usize) -> usize {
    128 << (3 * level)
}

#[repr(C)]
pub struct Place<T> {
    key: AtomicUsize,
    /// When it was entered, in clock ticks.
    time: AtomicU64,
    pub value: Cell<T>,
    /// In a key's own place: how many keys that it was meant for lie in the levels.
    displaced: AtomicU32,
}

/// Values must be plain numbers: one that is read while its key is removed may be torn.
pub struct Registry<T> {
    /// No two threads use it at once, so it needs no locked instruction.
    pub is_exclusive: AtomicBool,
    first: [Place<T>; FIRST_PLACES],
    levels: [AtomicPtr<[Place<T>; WAYS]>; LEVELS],
}

/// A key's place, for as long as the caller has a right to the handle.
pub struct Entry<T: 'static> {
    pub key: usize,
    place: &'static Place<T>,
    own: &'static Place<T>,
    is_exclusive: bool,
}

impl<T> core::ops::Deref for Entry<T> {
    type Target = Place<T>;

    #[inline(always)]
    fn deref(&self) -> &Place<T> {
        self.place
    }
}

impl<T: Copy> Entry<T> {
    #[inline(always)]
    pub fn remove(self) -> T {
        let value = self.value.get();
        // Two threads may share an entry for the handle that stands for every finished send.
        let is_ours = self.place.change_key(self.key, FREE, self.is_exclusive);
        if is_ours && !core::ptr::eq(self.place, self.own) {
            self.own.displaced.fetch_sub(1, Relaxed);
        }
        value
    }
}

impl<T> Place<T> {
    #[inline(always)]
    pub fn time(&self) -> u64 {
        self.time.load(Relaxed)
    }

    #[inline(always)]
    fn holds(&self, key: usize, until: u64) -> bool {
        self.key.load(Acquire) == key && self.time() <= until && key != FREE
    }

    #[inline(always)]
    fn change_key(&self, from: usize, to: usize, is_exclusive: bool) -> bool {
        match is_exclusive {
            true => (self.key.load(Relaxed) == from).then(|| self.key.store(to, Relaxed)).is_some(),
            false => self.key.compare_exchange(from, to, AcqRel, Relaxed).is_ok(),
        }
    }
}

impl<T: Zeroed + Copy + 'static> Registry<T> {
    #[inline(always)]
    fn own_place(&'static self, key: usize) -> &'static Place<T> {
        &self.first[spread((key, 0), FIRST_PLACES) % FIRST_PLACES]
    }

    fn bucket(&self, level: usize, key: usize) -> Option<&'static [Place<T>; WAYS]> {
        let start = self.levels.get(level)?.load(Acquire);
        // SAFETY: a level has that many zeroed buckets, and is never unmapped.
        (!start.is_null()).then(|| unsafe { &*start.add(spread((key, 0), buckets(level))) })
    }

    /// The latest entry for `key`.
    #[inline(always)]
    pub fn find(&'static self, key: usize) -> Option<Entry<T>> {
        self.find_before(key, u64::MAX)
    }

    /// The latest that was entered by the time `until`. The library may give a handle to another
    /// thread as soon as it has freed it, before its last holder has come to remove it here.
    #[inline(always)]
    pub fn find_before(&'static self, key: usize, until: u64) -> Option<Entry<T>> {
        let own = self.own_place(key);
        let place = match own.displaced.load(Relaxed) {
            0 if own.holds(key, until) => own,
            0 => return None,
            _ => self.search(key, until)?,
        };
        Some(Entry { key, place, own, is_exclusive: self.is_exclusive.load(Relaxed) })
    }

    #[inline(never)]
    fn search(&'static self, key: usize, until: u64) -> Option<&'static Place<T>> {
        let others = (0..LEVELS).map_while(|level| self.bucket(level, key)).flatten();
        let places = core::iter::once(self.own_place(key)).chain(others);
        places.filter(|place| place.holds(key, until)).max_by_key(|place| place.time())
    }

    /// Counts the entry as lost if there is no room.
    #[inline(always)]
    pub fn enter(&'static self, key: usize, time: u64, value: T) {
        let own = self.own_place(key);
        let is_claimed = own.change_key(FREE, FILLING, self.is_exclusive.load(Relaxed));
        if let Some(place) = if is_claimed { Some(own) } else { self.claim_other(key) } {
            place.time.store(time, Relaxed);
            place.value.set(value);
            place.key.store(key, Release);
        }
    }

    #[inline(never)]
    fn claim_other(&'static self, key: usize) -> Option<&'static Place<T>> {
        let bucket = |level| self.bucket(level, key).or_else(|| self.add_level(level, key));
        let mut places = (0..LEVELS).map_while(bucket).flatten();
        let found = places.find(|place| {
            place.key.load(Relaxed) == FREE && place.change_key(FREE, FILLING, false)
        });
        match found {
            Some(_) => _ = self.own_place(key).displaced.fetch_add(1, Relaxed),
            None => super::note_lost(),
        }
        found
    }

    /// Removes every entry for `key`.
    pub fn forget(&'static self, key: usize) {
        while let Some(entry) = self.find(key) {
            entry.remove();
        }
    }

    #[cold]
    fn add_level(&self, level: usize, key: usize) -> Option<&'static [Place<T>; WAYS]> {
        let place = self.levels.get(level)?;
        let mapping = Mapping::new(buckets(level) * size_of::<[Place<T>; WAYS]>())?;
        if place.compare_exchange(null_mut(), mapping.start().cast(), AcqRel, Acquire).is_err() {
            mapping.unmap();
        }
        self.bucket(level, key)
    }
}
