//! The memory in which a thread builds the environment of the next program.

use crate::memory::Mapping;
use core::cell::{Cell, UnsafeCell};

const INLINE_WORDS: usize = 192;

/// It is kept, because a successful `exec` in the child of
/// `vfork` never comes back to free anything.
pub struct Workspace {
    mapping: Cell<Option<Mapping>>,
    pub in_use: Cell<bool>,
    /// Holds most environments, and spares a new child a mapping.
    inline: UnsafeCell<[usize; INLINE_WORDS]>,
}

impl Workspace {
    pub fn reclaim(&self) {
        self.in_use.set(false);
    }

    pub fn claim(&self, bytes: usize) -> Option<*mut u8> {
        if bytes <= size_of_val(&self.inline) && !self.in_use.replace(true) {
            return Some(self.inline.get().cast());
        }
        // A launch that a signal handler interrupted keeps the memory that it has.
        let kept = self.mapping.take().filter(|_| !self.in_use.get());
        let mapping = match kept {
            Some(mapping) if mapping.bytes() >= bytes => mapping,
            small => {
                small.into_iter().for_each(Mapping::unmap);
                Mapping::new(bytes.next_power_of_two())?
            }
        };
        let start = mapping.start();
        self.mapping.set(Some(mapping));
        self.in_use.set(true);
        Some(start)
    }
}
