//! What each thread's appio tally holds.

use super::Ledger;
use super::row::{Row, ThreadRow};
use nonius_appio::{Sums, TALLY_WORDS};
use nonius_wire::Block;
use nonius_wire::record::AppioTally;
use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;

/// Both by thread serial.
#[derive(Default)]
pub struct Tallies {
    latest: HashMap<u64, Sums>,
    closed_by_others: HashMap<u64, u64>,
}

impl Tallies {
    pub fn close_for(&mut self, opener: u64) {
        *self.closed_by_others.entry(opener).or_default() += 1;
    }

    /// Over all the programs that the thread has run. `None` unless the probe saw it to its end.
    pub fn of(&self, row: &Row, thread: &ThreadRow) -> Option<Sums> {
        let mut sums = row.is_probed().then_some(Sums::ZERO)?;
        for serial in &thread.serials {
            let part = self.latest.get(serial).unwrap_or(&Sums::ZERO);
            for (sum, cell) in sums.cells.iter_mut().zip(part.cells) {
                *sum = sum.saturating_add(cell);
            }
            // An `exec` ends the watch on the earlier program's files.
            let closed = self.closed_by_others.get(serial).copied().unwrap_or(0);
            sums.open_files = part.open_files.saturating_sub(closed);
        }
        Some(sums)
    }
}

impl Ledger {
    /// Reads the tally of the record at word `at`.
    pub fn read_appio(&mut self, block: &Block, at: usize) {
        let words = block.words::<AppioTally>(at, TALLY_WORDS + 1);
        if let Some((cells, [open_files])) = words.and_then(|it| it.split_first_chunk()) {
            let thread = block.owner().thread;
            let cells = cells.each_ref().map(|cell| cell.load(Relaxed));
            self.appio.latest.insert(thread, Sums { cells, open_files: open_files.load(Relaxed) });
            self.touch(block.owner());
        }
    }
}
