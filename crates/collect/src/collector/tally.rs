//! One tally in shared memory, and how much of it the ledger has had.

use super::events::{Definition, Key};
use crate::clock::Calibration;
use crate::ledger::{Ledger, Subject, Tallied};
use nonius_profile::{Calls, Histogram, Operation, SiteId, Transfers};
use nonius_symbols::Frame;
use nonius_wire::record::{self, MAX_FRAMES};
use nonius_wire::{self as wire, Block, Entry, Header, spool, tally};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Acquire;

/// Years of calls, at a nanosecond each.
const MOST_CALLS: u64 = 1 << 58;

pub struct Watched {
    pub position: usize,
    id: u32,
    pub record: record::Calls,
    pub subject: Subject,
    /// The innermost frame comes first. Empty once `site` has been found.
    stack: Vec<Frame>,
    site: SiteId,
    /// Empty until it is read while still in use.
    seen: Vec<u64>,
}

impl Watched {
    pub fn new(position: usize, record: record::Calls, entry: &Entry) -> Self {
        let mut words = entry.words().skip(record.tally_words());
        let id = words.next().unwrap_or(0) as u32;
        let frames =
            std::iter::from_fn(|| Some(Frame { module: words.next()?, offset: words.next()? }));
        let stack: Vec<_> = frames.take(MAX_FRAMES.min(record.frames as usize)).collect();
        let name: Vec<u8> = entry.tail(record.tally_words() + 1 + 2 * stack.len()).collect();
        let subject = Subject::of(&record, &name);
        Self { position, id, record, subject, stack, site: SiteId::UNKNOWN, seen: Vec::new() }
    }

    /// One of the header's, for calls that got no tally of their own.
    pub fn other(operation: wire::Operation) -> Self {
        let record = record::Calls { operation, ..record::Calls::default() };
        let (subject, site) = (Subject::other(), SiteId::UNKNOWN);
        Self { position: 0, id: 0, record, subject, stack: Vec::new(), site, seen: Vec::new() }
    }

    pub fn has_known_modules(&self, ledger: &Ledger) -> bool {
        self.stack.iter().all(|frame| ledger.sites.knows(frame.module))
    }

    /// Finds the site, and tells the probes if they walked further than it takes.
    pub fn locate(&mut self, ledger: &mut Ledger, header: &Header) {
        let stack = std::mem::take(&mut self.stack);
        let (site, needed) = ledger.sites.enter(&stack);
        if let Some(last) = needed.last().filter(|_| needed.len() < stack.len()) {
            header.note_user_code(last.module, last.offset);
        }
        self.site = site;
    }

    /// What its events are of, once it has been located.
    pub fn definition(&self) -> Definition {
        let subject = nonius_trace::Subject::Posix {
            operation: convert(self.record.operation).name().to_owned(),
            path: self.subject.key.path.as_bytes().to_vec(),
            errno: self.record.errno,
            site: self.site.0,
        };
        Definition::Subject(Key::new(spool::Entry::Posix, self.id), subject)
    }

    /// Whether a thread can have counted what its tally in `block` says.
    pub fn is_sound(&self, block: &Block) -> bool {
        let tally = block.tally(self.position, &self.record);
        tally.is_none_or(|tally| tally[tally::CALLS].load(Acquire) < MOST_CALLS)
    }

    /// What `tally` has gained, if anything. After the `last` look it may hold anything.
    pub fn growth(
        &mut self,
        tally: &[AtomicU64],
        now: &Calibration,
        last: bool,
    ) -> Option<Tallied> {
        let seen = |index: usize| self.seen.get(index).copied().unwrap_or(0);
        if !last && tally.get(tally::CALLS)?.load(Acquire) == seen(tally::CALLS) {
            return None;
        }
        let mut growth = [0; tally::FULL_WORDS];
        for (index, (grown, word)) in growth.iter_mut().zip(tally).enumerate() {
            *grown = word.load(Acquire).wrapping_sub(seen(index));
        }
        if growth.iter().all(|&grown| grown == 0) {
            return None;
        }
        // By the totals, so that no rounding adds up.
        let before = seen(tally::TICKS);
        let [before_ns, ns] =
            [before, before.wrapping_add(growth[tally::TICKS])].map(|it| now.duration_ns(it));
        if !last {
            self.seen.resize(tally.len(), 0);
            self.seen.iter_mut().zip(growth).for_each(|(old, more)| *old = old.wrapping_add(more));
        }
        let operation = self.record.operation;
        Some(Tallied {
            calls: Calls {
                operation: convert(operation),
                errno: self.record.errno as u16,
                site: self.site,
                count: growth[tally::CALLS],
                bytes: growth[tally::BYTES],
                ns: ns.saturating_sub(before_ns),
            },
            transfers: (tally.len() == tally::FULL_WORDS).then(|| Transfers {
                short: growth[tally::SHORT],
                random: growth[tally::RANDOM],
                sizes: histogram(tally::SIZES, &growth),
                latencies: histogram(tally::LATENCIES, &growth),
            }),
            is_in_kernel_totals: matches!(
                operation,
                wire::Operation::Read | wire::Operation::Write
            ),
            is_late: self.record.is_late,
        })
    }
}

fn histogram(layout: tally::Histogram, growth: &[u64]) -> Histogram {
    let mut histogram = Histogram::default();
    let used = layout.buckets(growth).filter(|&(_, count)| count > 0);
    used.for_each(|(digits, count)| histogram.add(digits, count));
    histogram
}

fn convert(operation: wire::Operation) -> Operation {
    use wire::Operation as Wire;
    match operation {
        Wire::Read | Wire::Receive | Wire::SpliceFrom => Operation::Read,
        Wire::Write | Wire::Send | Wire::SpliceTo => Operation::Write,
        Wire::Open => Operation::Open,
        Wire::Close => Operation::Close,
        Wire::Stat => Operation::Stat,
        Wire::Seek => Operation::Seek,
        Wire::Sync => Operation::Sync,
        Wire::Rename => Operation::Rename,
        Wire::Unlink => Operation::Unlink,
        Wire::Map => Operation::Map,
        Wire::Connect => Operation::Connect,
        Wire::Accept => Operation::Accept,
        Wire::Select => Operation::Select,
        Wire::Poll => Operation::Poll,
        Wire::Epoll => Operation::Epoll,
    }
}
