//! One region's tally in shared memory.

use super::events::{Definition, Key};
use crate::clock::Calibration;
use crate::ledger::Ledger;
use nonius_profile::{RegionKind, Text};
use nonius_symbols::Frame;
use nonius_trace::Subject;
use nonius_wire::record::Region;
use nonius_wire::region::{CALIBRATION, EMPTY, FIXED_WORDS, Mark};
use nonius_wire::{Block, Entry, MAX_COUNTERS, spool};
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

    fn kind(&self, ledger: &mut Ledger) -> RegionKind {
        let Region { mark, module, offset, .. } = self.record;
        match mark {
            Mark::Named => RegionKind::Named,
            Mark::Caliper => RegionKind::Caliper(offset as u32),
            Mark::Function => {
                RegionKind::Function(ledger.sites.enter(&[Frame { module, offset }]).0)
            }
        }
    }

    /// What its events are of.
    pub fn definitions(&self, ledger: &mut Ledger) -> [Definition; 2] {
        let (kind, name) = (self.kind(ledger), self.name.as_bytes());
        let is_own = name.starts_with(CALIBRATION.to_bytes()) || name == EMPTY.to_bytes();
        [spool::Entry::Enter, spool::Entry::Leave].map(|entry| {
            let key = Key::new(entry, self.record.id);
            let subject = |name: &[u8], site| match entry {
                _ if is_own => Subject::None,
                spool::Entry::Enter => Subject::Enter { name: name.to_vec(), site },
                _ => Subject::Leave { name: name.to_vec(), site },
            };
            match kind {
                RegionKind::Named => Definition::Subject(key, subject(name, 0)),
                RegionKind::Function(site) => Definition::Subject(key, subject(&[], site.0)),
                RegionKind::Caliper(point) => Definition::Caliper(
                    key,
                    subject(format!("caliper {point}").as_bytes(), 0),
                    point,
                ),
            }
        })
    }

    pub fn read(&self, block: &Block, ledger: &mut Ledger, now: &Calibration) {
        let kind = self.kind(ledger);
        let tally = block.words::<Region>(self.position, words(&self.record)).unwrap_or_default();
        let values: Vec<_> = tally.iter().map(|word| word.load(Acquire)).collect();
        ledger.regions.enter(block.owner().thread, &self.record, (&self.name, kind), &values, now);
        ledger.touch(block.owner());
    }
}
