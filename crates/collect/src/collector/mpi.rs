//! One block's MPI tallies in shared memory.

use super::events::{Definition, Key};
use crate::clock::Calibration;
use crate::ledger::Ledger;
use nonius_profile::{Histogram, MpiCalls, Peer, Traffic};
use nonius_symbols::Frame;
use nonius_trace::Subject;
use nonius_wire::mpi::{self, Latest};
use nonius_wire::record::{Kind, MpiPeer, MpiSite, MpiThread};
use nonius_wire::{Block, spool, tally};
use std::sync::atomic::Ordering::Acquire;

/// The records, each after its position.
#[derive(Default)]
pub struct WatchedMpi {
    pub sites: Vec<(usize, MpiSite)>,
    pub peers: Vec<(usize, MpiPeer)>,
    pub thread: Option<usize>,
}

/// The `count` words after a record, and then zeros.
fn load<R: Kind, const N: usize>(block: &Block, at: usize, count: usize) -> [u64; N] {
    let words = block.words::<R>(at, count).unwrap_or_default();
    std::array::from_fn(|index| words.get(index).map_or(0, |word| word.load(Acquire)))
}

/// What the events of a site are of.
pub fn definition(record: &MpiSite, ledger: &mut Ledger) -> Option<Definition> {
    let function = nonius_mpi::Function::all().get(record.function as usize)?.name().to_owned();
    let site = ledger.sites.enter(&[Frame { module: record.module, offset: record.offset }]).0;
    let subject = Subject::Mpi { function, site: site.0 };
    Some(Definition::Subject(Key::new(spool::Entry::Mpi, record.id), subject))
}

impl WatchedMpi {
    pub fn has_known_modules(&self, ledger: &Ledger) -> bool {
        self.sites.iter().all(|(_, site)| ledger.sites.knows(site.module))
    }

    pub fn read(&self, block: &Block, ledger: &mut Ledger, now: &Calibration) {
        if self.sites.is_empty() && self.peers.is_empty() && self.thread.is_none() {
            return;
        }
        ledger.touch(block.owner());
        let tallies = ledger.mpi.entry(block.owner().thread).or_default();
        for &(at, record) in &self.sites {
            let Some(function) = nonius_mpi::Function::all().get(record.function as usize) else {
                continue;
            };
            let words: [_; mpi::SITE_WORDS] = load::<MpiSite, _>(block, at, record.words());
            let mut sizes = Histogram::default();
            (0..).zip(&words[tally::BASIC_WORDS..]).for_each(|(digits, &n)| sizes.add(digits, n));
            let frame = Frame { module: record.module, offset: record.offset };
            let calls = MpiCalls {
                function: function.name().to_owned(),
                site: ledger.sites.enter(&[frame]).0,
                calls: words[tally::CALLS],
                bytes: words[tally::BYTES],
                ns: now.duration_ns(words[tally::TICKS]),
                sizes,
            };
            tallies.sites.insert(record.id, calls);
        }
        for &(at, MpiPeer { rank }) in &self.peers {
            let words: [_; mpi::PEER_WORDS] = load::<MpiPeer, _>(block, at, mpi::PEER_WORDS);
            let [sent, received, fetched] =
                [mpi::SENT, mpi::RECEIVED, mpi::FETCHED].map(|first| Traffic {
                    messages: words[first + tally::CALLS],
                    bytes: words[first + tally::BYTES],
                    ns: now.duration_ns(words[first + tally::TICKS]),
                });
            let rank = Some(rank).filter(|&rank| rank < mpi::OUTSIDE);
            tallies.peers.insert(rank, Peer { rank, sent, received, fetched });
        }
        if let Some(at) = self.thread {
            let words: [_; mpi::THREAD_WORDS] = load::<MpiThread, _>(block, at, mpi::THREAD_WORDS);
            tallies.latest =
                Some((Latest::of(words[mpi::LATEST]), now.moment_ns(words[mpi::BEGAN])));
        }
    }
}
