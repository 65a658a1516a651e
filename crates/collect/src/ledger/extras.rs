//! The figures that only some runs ask for.

use super::Ledger;
use super::row::{Row, ThreadRow};
use crate::clock::Calibration;
use nonius_profile::Footprint;
use nonius_wire::Block;
use nonius_wire::record::{self, SyncTally};
use std::sync::atomic::Ordering::Relaxed;

impl Ledger {
    /// Reads the tally of the record at word `at`.
    pub fn read_sync(&mut self, block: &Block, at: usize, now: &Calibration) {
        if let Some([ticks]) = block.words::<SyncTally>(at, 1) {
            let thread = block.owner().thread;
            self.sync_ns.insert(thread, now.duration_ns(ticks.load(Relaxed)));
            self.touch(block.owner());
        }
    }

    /// `None` unless it was timed in every program that the thread has run.
    pub(super) fn sync_ns(&self, row: &Row, thread: &ThreadRow) -> Option<u64> {
        let add = |sum: u64, serial| Some(sum.saturating_add(*self.sync_ns.get(serial)?));
        let is_seen = row.is_probed() && !thread.serials.is_empty();
        thread.serials.iter().try_fold(0, add).filter(|_| is_seen)
    }
}

pub fn footprint(recorded: &record::Footprint) -> Box<Footprint> {
    Box::new(Footprint {
        peak_virtual_bytes: recorded.peak_virtual_bytes,
        text_bytes: recorded.text_bytes,
        library_bytes: recorded.library_bytes,
        heap_bytes: recorded.heap_bytes,
        stack_bytes: recorded.stack_bytes,
        shared_bytes: recorded.shared_bytes,
        locked_bytes: recorded.locked_bytes,
        disk_read_bytes: recorded.disk_read_bytes,
        disk_write_bytes: recorded.disk_write_bytes,
    })
}
