//! One region's tally in shared memory.

use crate::clock::Calibration;
use crate::ledger::Ledger;
use nonius_profile::{RegionKind, Text};
use nonius_symbols::Frame;
use nonius_wire::record::Region;
use nonius_wire::region::{FIXED_WORDS, Mark};
use nonius_wire::{Block, Entry, MAX_COUNTERS};
use std::sync::atomic::Ordering::Acquire;

pub struct WatchedRegion {
    position: usize,
    record: Region,
    name: Text,
}

fn words(record: &Region) -> usize {
    FIXED_WORDS + (record.counts as usize).min(MAX_COUNTERS + 1)
}

impl WatchedRegion {
    pub fn new(position: usize, record: Region, entry: &Entry) -> Self {
        let name: Vec<u8> = entry.tail(words(&record)).collect();
        Self { position, record, name: name.as_slice().into() }
    }

    pub fn has_known_module(&self, ledger: &Ledger) -> bool {
        ledger.sites.knows(self.record.module)
    }

    pub fn read(&self, block: &Block, ledger: &mut Ledger, now: &Calibration) {
        let Region { mark, module, offset, .. } = self.record;
        let kind = match mark {
            Mark::Named => RegionKind::Named,
            Mark::Caliper => RegionKind::Caliper(offset as u32),
            Mark::Function => {
                RegionKind::Function(ledger.sites.enter(&[Frame { module, offset }]).0)
            }
        };
        let tally = block.words::<Region>(self.position, words(&self.record)).unwrap_or_default();
        let values: Vec<_> = tally.iter().map(|word| word.load(Acquire)).collect();
        ledger.regions.enter(block.owner().thread, &self.record, (&self.name, kind), &values, now);
        ledger.touch(block.owner());
    }
}
