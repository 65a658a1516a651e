//! A thread's private memory, and hash tables in it.
//!
//! Nothing here is ever freed or moved. So a look-up needs no lock even if a signal handler adds
//! to the table under it: at worst it misses, and is tried again in a session.

use crate::memory::{Mapping, Zeroed};
use core::cell::Cell;
use core::ptr::NonNull;
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::compiler_fence;

const FIRST_CHUNK_BYTES: usize = 64 << 10;
/// Enough for 100,000 descriptors.
const BUDGET_BYTES: usize = 128 << 20;
const FIRST_BUCKETS: usize = 32;

/// For use in a session only.
pub struct Pool {
    next: Cell<usize>,
    left: Cell<usize>,
    mapped: Cell<usize>,
}

impl Pool {
    /// Room for `count` zeroed values.
    pub fn take<T: Zeroed>(&self, count: usize) -> Option<&'static [T]> {
        const { assert!(align_of::<T>() <= 8) };
        let bytes = (count * size_of::<T>()).next_multiple_of(8);
        if bytes > self.left.get() {
            let chunk = self.mapped.get().max(FIRST_CHUNK_BYTES).max(bytes);
            let mapped = Some(self.mapped.get() + chunk).filter(|&all| all <= BUDGET_BYTES)?;
            self.next.set(Mapping::new(chunk)?.start() as usize);
            self.left.set(chunk);
            self.mapped.set(mapped);
        }
        let start = NonNull::new(self.next.replace(self.next.get() + bytes) as *mut T)?;
        self.left.set(self.left.get() - bytes);
        // SAFETY: the memory is zeroed, aligned, given out once and never unmapped.
        Some(unsafe { core::slice::from_raw_parts(start.as_ptr(), count) })
    }

    /// A copy of `text` with a zero after it.
    pub fn keep_with_zero(&self, text: &[u8]) -> Option<&'static [u8]> {
        let copy = self.take::<Cell<u8>>(text.len() + 1)?;
        copy.iter().zip(text).for_each(|(to, &from)| to.set(from));
        // SAFETY: a cell has the layout of its byte, and nothing else refers to these.
        Some(unsafe { &*(core::ptr::from_ref(copy) as *const [u8]) })
    }
}

/// A slice that a signal handler may replace with a longer one while it is being read.
#[repr(C)]
pub struct Growing<T> {
    /// At least `length` values, at every instruction.
    start: Cell<Option<NonNull<T>>>,
    length: Cell<usize>,
}

impl<T: 'static> Growing<T> {
    #[inline(always)]
    pub fn get(&self) -> &'static [T] {
        let length = self.length.get();
        compiler_fence(SeqCst);
        let start = self.start.get().unwrap_or(NonNull::dangling());
        // SAFETY: the field's promise, which `set` keeps by its order.
        unsafe { core::slice::from_raw_parts(start.as_ptr(), length) }
    }

    /// Does nothing unless `longer` is.
    pub fn set(&self, longer: &'static [T]) {
        if longer.len() > self.length.get() {
            self.start.set(Some(NonNull::from(longer).cast()));
            compiler_fence(SeqCst);
            self.length.set(longer.len());
        }
    }
}

/// What a value is found by.
pub type Key = (usize, usize);
type Link<T> = Cell<Option<&'static Entry<T>>>;

struct Entry<T: 'static> {
    key: Cell<Key>,
    next: Link<T>,
    value: T,
}

// SAFETY: numbers, `None` and a `Zeroed` value.
unsafe impl<T: Zeroed> Zeroed for Entry<T> {}
// SAFETY: zero is `None`.
unsafe impl<T> Zeroed for Link<T> {}

pub struct Table<T: 'static> {
    buckets: Growing<Link<T>>,
    entries: Cell<usize>,
}

impl<T: Zeroed> Table<T> {
    pub fn len(&self) -> usize {
        self.entries.get()
    }

    pub fn get(&self, key: Key) -> Option<&'static T> {
        let mut entry = bucket(self.buckets.get(), key)?.get()?;
        while entry.key.get() != key {
            entry = entry.next.get()?;
        }
        Some(&entry.value)
    }

    /// The value of `key`, which is zeroed if it is new. For use in a session only.
    pub fn enter(&self, key: Key, pool: &Pool) -> Option<&'static T> {
        if let Some(value) = self.get(key) {
            return Some(value);
        }
        if self.entries.get() == self.buckets.get().len() {
            self.grow(pool)?;
        }
        let entry = pool.take::<Entry<T>>(1)?.first()?;
        entry.key.set(key);
        link(self.buckets.get(), entry);
        self.entries.set(self.entries.get() + 1);
        Some(&entry.value)
    }

    pub fn for_each(&self, mut visit: impl FnMut(&'static T)) {
        self.for_each_entry(|entry| visit(&entry.value));
    }

    fn for_each_entry(&self, mut visit: impl FnMut(&'static Entry<T>)) {
        for bucket in self.buckets.get() {
            let mut next = bucket.get();
            while let Some(entry) = next {
                next = entry.next.get();
                visit(entry);
            }
        }
    }

    fn grow(&self, pool: &Pool) -> Option<()> {
        let larger = pool.take::<Link<T>>((4 * self.buckets.get().len()).max(FIRST_BUCKETS))?;
        self.for_each_entry(|entry| link(larger, entry));
        self.buckets.set(larger);
        Some(())
    }
}

/// An index below `size` for `key`.
#[inline(always)]
pub fn spread((first, second): Key, size: usize) -> usize {
    let hash = (first ^ second.rotate_left(24)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((hash as u128 * size as u128) >> 64) as usize
}

fn bucket<T>(buckets: &[Link<T>], key: Key) -> Option<&Link<T>> {
    buckets.get(spread(key, buckets.len()))
}

fn link<T>(buckets: &[Link<T>], entry: &'static Entry<T>) {
    if let Some(bucket) = bucket(buckets, entry.key.get()) {
        entry.next.set(bucket.get());
        bucket.set(Some(entry));
    }
}
