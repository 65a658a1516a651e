//! The threads' regions, from their tallies to trees with inclusive figures.

use super::row::ThreadRow;
use super::{CountSource, Ledger};
use crate::clock::Calibration;
use nonius_profile::{self as profile, Io, Misuse, MisuseKind, RegionCost, RegionKind, Text};
use nonius_wire::region::{self, CALIBRATION_PAIRS, Fault};
use nonius_wire::{record, tally};
use std::collections::{BTreeMap, BTreeSet, HashMap};

const MOST_MISUSES: usize = 100;

#[derive(Default)]
pub struct Regions {
    /// By thread serial, then by id.
    trees: HashMap<u64, BTreeMap<u32, Node>>,
    /// By thread serial and point.
    labels: HashMap<(u64, u64), Text>,
    /// The regions that time empty ones, by thread serial and id.
    calibrations: BTreeMap<(u64, u32), Node>,
    pub misuses: BTreeSet<Misuse>,
}

/// A region as last read. Its I/O and MPI leave out those of the regions inside it.
struct Node {
    parent: u32,
    region: profile::Region,
    began_ns: u64,
    /// `None` if some could not be read.
    counts: Option<Vec<u64>>,
}

impl Regions {
    /// Enters the present `words` of a region's tally.
    pub fn enter(
        &mut self,
        thread: u64,
        record: &record::Region,
        (name, kind): (&Text, RegionKind),
        words: &[u64],
        now: &Calibration,
    ) {
        let Some((fixed, counts)) = words.split_first_chunk::<{ region::FIXED_WORDS }>() else {
            return;
        };
        let calls = fixed[region::CALLS];
        let extreme = |ticks| (calls > 0).then(|| now.duration_ns(ticks));
        let node = Node {
            parent: record.parent,
            began_ns: now.moment_ns(fixed[region::BEGAN]),
            counts: (fixed[region::UNCOUNTED] == 0 && !counts.is_empty()).then(|| counts.to_vec()),
            region: profile::Region {
                name: name.clone(),
                kind,
                calls,
                is_open: fixed[region::BEGAN] != 0,
                wall_ns: now.duration_ns(fixed[region::TICKS]),
                min_ns: extreme(!fixed[region::NOT_SHORTEST]),
                max_ns: extreme(fixed[region::LONGEST]),
                io: io(fixed, now),
                mpi: mpi(fixed, now),
                ..profile::Region::default()
            },
        };
        if name.as_bytes().starts_with(region::CALIBRATION.to_bytes()) {
            self.calibrations.insert((thread, record.id), node);
        } else if name.as_bytes() != region::EMPTY.to_bytes() {
            self.trees.entry(thread).or_default().insert(record.id, node);
        }
    }

    pub fn label_of(&self, thread: u64, point: u32) -> Option<&Text> {
        self.labels.get(&(thread, point.into()))
    }

    pub fn label(&mut self, thread: u64, label: record::Label, text: &[u8]) {
        self.labels.insert((thread, label.point.into()), text.into());
    }

    pub fn report(&mut self, misuse: record::Misuse, subject: &[u8]) {
        let kind = match misuse.fault {
            Fault::EndWithoutBegin => MisuseKind::EndWithoutBegin,
            Fault::LeftOpen => MisuseKind::LeftOpen,
            Fault::NoName => MisuseKind::NoName,
            Fault::NameCut => MisuseKind::NameCut,
            Fault::BadPoint => MisuseKind::BadPoint,
            Fault::StartedTwice => MisuseKind::StartedTwice,
            Fault::NotStarted => MisuseKind::NotStarted,
        };
        if self.misuses.len() < MOST_MISUSES {
            self.misuses.insert(Misuse { kind, subject: subject.into() });
        }
    }

    /// The regions of `thread`, which ended or was last seen at `end_ns`.
    pub(super) fn of(
        &self,
        thread: &ThreadRow,
        end_ns: u64,
        source: &impl CountSource,
    ) -> Vec<profile::Region> {
        let mut all: Vec<profile::Region> = Vec::new();
        for (image, &serial) in thread.serials.iter().enumerate() {
            let Some(tree) = self.trees.get(&serial) else { continue };
            let end_ns = thread.image_starts_ns.get(image + 1).copied().unwrap_or(end_ns);
            let mut places = HashMap::new();
            for (&id, node) in tree {
                let mut region = node.region.clone();
                region.parent = places.get(&node.parent).copied();
                places.insert(id, all.len() as u32);
                if region.is_open {
                    region.open_ns = end_ns.saturating_sub(node.began_ns);
                }
                if let RegionKind::Caliper(point) = region.kind {
                    region.name = self.label_of(serial, point).cloned().unwrap_or_default();
                }
                if let Some(counts) = &node.counts {
                    (region.counters, region.coverage_permille) =
                        source.region_counts(&thread.serials, counts);
                }
                all.push(region);
            }
        }
        for index in (0..all.len()).rev() {
            if let profile::Region { parent: Some(parent), io, mpi, .. } = all[index] {
                all[parent as usize].io += io;
                all[parent as usize].mpi += mpi;
            }
        }
        all
    }
}

impl Ledger {
    /// The time is the best round of the costliest calibration. Counts are means, rounded up.
    pub fn region_cost(&self, source: &impl CountSource) -> Option<RegionCost> {
        let all = self.regions.calibrations.iter();
        let ((serial, _), Node { region, counts, .. }) =
            all.max_by_key(|(_, it)| it.region.min_ns)?;
        let (ns, pairs) = (region.min_ns?, region.calls.saturating_mul(CALIBRATION_PAIRS));
        let counted = counts.as_ref().map(|counts| source.region_counts(&[*serial], counts).0);
        let mut counters = counted.unwrap_or_default();
        counters.values_mut().for_each(|count| *count = count.div_ceil(pairs));
        Some(RegionCost { ns: ns.div_ceil(CALIBRATION_PAIRS), counters })
    }
}

fn mpi(words: &[u64; region::FIXED_WORDS], now: &Calibration) -> profile::MpiTotals {
    let tally = &words[region::MPI..];
    profile::MpiTotals {
        calls: tally[tally::CALLS],
        bytes: tally[tally::BYTES],
        ns: now.duration_ns(tally[tally::TICKS]),
        sync_ns: now.duration_ns(tally[tally::BASIC_WORDS]),
    }
}

fn io(words: &[u64; region::FIXED_WORDS], now: &Calibration) -> Io {
    let [read, write, metadata, wait] = [0, 1, 2, 3].map(|class| {
        let tally = &words[region::IO + class * tally::BASIC_WORDS..];
        (tally[tally::CALLS], tally[tally::BYTES], now.duration_ns(tally[tally::TICKS]))
    });
    Io {
        read_calls: read.0,
        read_bytes: read.1,
        read_ns: read.2,
        write_calls: write.0,
        write_bytes: write.1,
        write_ns: write.2,
        metadata_calls: metadata.0,
        metadata_ns: metadata.2,
        wait_calls: wait.0,
        wait_ns: wait.2,
        failed_calls: words[region::FAILED_CALLS],
    }
}
