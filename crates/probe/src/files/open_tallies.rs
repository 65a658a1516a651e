//! The tallies that a slot is adding to, by stack and kind of call.

use crate::memory::Zeroed;
use crate::pool::{Growing, Pool, spread};
use core::cell::Cell;
use core::sync::atomic::AtomicU64;
use nonius_wire::Block;

const FIRST_LINES: usize = 16;

/// A stack's key, and a number for the kind of call that is never 0.
pub type Key = (usize, usize);

struct Line {
    key: Cell<Key>,
    tally: Cell<Option<&'static [AtomicU64]>>,
}

/// A line that is in use, and the block that its tally holds open.
struct Hold(Cell<Option<(&'static Line, &'static Block)>>);

// SAFETY: numbers and `None`.
unsafe impl Zeroed for Line {}
// SAFETY: `None`.
unsafe impl Zeroed for Hold {}

/// At most half the lines are in use, and a key lies in the first free one from its own.
#[repr(C)]
pub struct OpenTallies {
    lines: Growing<Line>,
    /// Raised when they end, so that a look-up that a signal handler interrupted can tell.
    era: Cell<u32>,
    used: Cell<u32>,
    holds: Growing<Hold>,
}

impl OpenTallies {
    #[inline(always)]
    pub fn era(&self) -> u32 {
        self.era.get()
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        self.lines.get().as_ptr() as usize
    }

    #[inline(always)]
    fn line(&self, key: Key) -> Option<&'static Line> {
        let lines = self.lines.get();
        let mut index = spread(key, lines.len());
        loop {
            let line = lines.get(index)?;
            if line.key.get() == key || line.key.get().1 == 0 {
                return Some(line);
            }
            index = (index + 1) & (lines.len() - 1);
        }
    }

    /// Valid only if the era is the same afterwards.
    #[inline(always)]
    pub fn get(&self, key: Key) -> Option<&'static [AtomicU64]> {
        self.line(key).filter(|line| line.key.get() == key)?.tally.get()
    }

    pub fn is_full(&self) -> bool {
        self.used.get() as usize >= self.holds.get().len()
    }

    /// Makes room for more tallies than before, up to `most`. There must be none.
    pub fn grow(&self, most: usize, pool: &Pool) -> Option<()> {
        let lines = (4 * self.lines.get().len()).max(FIRST_LINES);
        if lines <= 2 * most {
            let (lines, holds) = (pool.take(lines)?, pool.take(lines / 2)?);
            self.lines.set(lines);
            self.holds.set(holds);
        }
        Some(())
    }

    /// For use in a session only, and only if it is not full.
    pub fn insert(&self, key: Key, tally: &'static [AtomicU64], block: &'static Block) {
        if let Some((line, hold)) =
            self.line(key).zip(self.holds.get().get(self.used.get() as usize))
        {
            line.tally.set(Some(tally));
            line.key.set(key);
            hold.0.set(Some((line, block)));
            self.used.set(self.used.get() + 1);
        }
    }

    /// Forgets them all, and if `releases` lets the collector have their blocks.
    pub fn end(&self, releases: bool) {
        self.era.set(self.era.get().wrapping_add(1));
        let holds = self.holds.get().iter().take(self.used.take() as usize);
        for (line, block) in holds.filter_map(|hold| hold.0.get()) {
            line.key.set((0, 0));
            if releases {
                block.release();
            }
        }
    }
}
