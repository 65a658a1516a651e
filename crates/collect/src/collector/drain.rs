//! Reading the shared memory, which the program may have written anything over.

use super::events::{Definition, Key};
use super::mpi::{self, WatchedMpi};
use super::region::WatchedRegion;
use super::tally::Watched;
use crate::clock::Calibration;
use crate::ledger::{Ledger, Note};
use crate::os::arena::Arena;
use nonius_profile::Gap;
use nonius_trace::Subject;
use nonius_wire::record::Record;
use nonius_wire::{Block, BlockState, Header, Operation, Owner};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// So many threads never stand between taking a block and opening it, so the count is garbage.
const MOST_UNOPENED_IN_A_ROW: u32 = 2048;

pub struct Drain<'a> {
    arena: &'a Arena,
    /// By block number.
    readers: Vec<Reader>,
    /// Records, with their ticks, that were written during the last scan.
    held_back: Vec<(u64, Note)>,
    other: Vec<Watched>,
    damaged: u64,
    is_cut_short: bool,
    /// What events will need of the records so far, if there are to be any.
    pub definitions: Option<Vec<(Owner, Definition)>>,
}

/// How far one block has been read.
#[derive(Default)]
struct Reader {
    position: usize,
    tallies: Vec<Watched>,
    regions: Vec<WatchedRegion>,
    mpi: WatchedMpi,
    /// Where the thread's appio tally lies, if it is in this block.
    appio: Option<usize>,
    /// Likewise, its time in locks.
    sync: Option<usize>,
    is_damaged: bool,
    /// How many of `tallies` have their site.
    located: usize,
    /// The next has been put off for one scan.
    is_waiting: bool,
    /// How many of the tallies, regions and MPI sites have been defined for events, and as what.
    defined: [usize; 3],
    keys: Vec<Key>,
}

impl<'a> Drain<'a> {
    pub fn new(arena: &'a Arena, has_events: bool) -> Self {
        Self {
            arena,
            readers: Vec::new(),
            held_back: Vec::new(),
            other: Operation::ALL.iter().copied().map(Watched::other).collect(),
            damaged: 0,
            is_cut_short: false,
            definitions: has_events.then(Vec::new),
        }
    }

    /// Gives the ledger what is new, and frees the blocks that nobody will write again. Tallies
    /// that are still in use are read only if asked for. Returns whether there was news.
    pub fn run(&mut self, ledger: &mut Ledger, now: &Calibration, with_live_tallies: bool) -> bool {
        let (arena, mut fresh, mut has_news) = (self.arena, Vec::new(), false);
        let mut unopened = 0;
        for (number, block) in
            arena.header().blocks_in_use().map_while(|number| Some((number, arena.block(number)?)))
        {
            if self.readers.len() <= number as usize {
                self.readers.resize_with(number as usize + 1, Reader::default);
            }
            let reader = &mut self.readers[number as usize];
            // Read before the records, so that a sealed block is known to be whole.
            let state = block.state();
            let is_free = state == Some(BlockState::Free) && reader.position == 0;
            unopened = if is_free && block.owner() == Owner::default() { unopened + 1 } else { 0 };
            if unopened > MOST_UNOPENED_IN_A_ROW {
                self.is_cut_short = true;
                break;
            }
            if is_free || reader.is_damaged {
                continue;
            }
            if state.is_none_or(|state| state == BlockState::Free)
                || !arena.header().has_given(block.owner())
                || reader.read(block, ledger, &mut fresh, &mut self.definitions).is_none()
            {
                // Its writer may still be at work, so it is never reused.
                reader.is_damaged = true;
                self.damaged += 1;
                continue;
            }
            if !reader.locate(ledger, arena.header()) {
                has_news = true;
                continue;
            }
            if let Some(definitions) = &mut self.definitions {
                definitions.extend(reader.define(ledger).into_iter().map(|it| (block.owner(), it)));
            }
            let is_finished = state == Some(BlockState::Sealed) || ledger.has_ended(block.owner());
            if is_finished || with_live_tallies {
                if !reader.tallies.iter().all(|watched| watched.is_sound(block)) {
                    reader.is_damaged = true;
                    self.damaged += 1;
                    continue;
                }
                reader.fold(block, ledger, now, is_finished);
            }
            if is_finished {
                let Reader { tallies, keys, .. } = std::mem::take(reader);
                tallies.into_iter().for_each(|watched| ledger.files.close(watched.subject.key));
                if let Some(definitions) = &mut self.definitions {
                    let retired = keys.into_iter().map(Definition::Retired);
                    definitions.extend(retired.map(|it| (block.owner(), it)));
                }
                arena.header().give_back(number, block);
                has_news = true;
            }
        }
        if arena.is_header_intact() {
            for (watched, tally) in self.other.iter_mut().zip(&arena.header().other) {
                let grown = watched.growth(tally, now, false);
                ledger.add_calls(None, &watched.subject, grown.into_iter().collect());
            }
        }
        // Only now, since another block of this scan may hold the other end of a pipe.
        ledger.files.trim();
        has_news |= !fresh.is_empty();
        self.apply_in_order(fresh, ledger, now);
        has_news
    }

    /// A record from during the scan may follow from one in a block that the scan had passed, so
    /// it waits for the next. It waits only once, since its time may be garbage.
    fn apply_in_order(&mut self, fresh: Vec<(u64, Note)>, ledger: &mut Ledger, now: &Calibration) {
        let (mut ready, too_new): (Vec<_>, Vec<_>) =
            fresh.into_iter().partition(|(ticks, _)| *ticks < now.ticks);
        ready.extend(std::mem::replace(&mut self.held_back, too_new));
        ready.sort_by_key(|(ticks, _)| *ticks);
        for (ticks, note) in ready {
            match (note.record, &mut self.definitions) {
                (
                    Record::MpiMembers(_) | Record::MpiGroup(_) | Record::MpiGroupEnd(_),
                    Some(all),
                ) => {
                    all.push((note.owner, Definition::Group(note.record, note.tail)));
                }
                _ => ledger.apply(now.moment_ns(ticks), note),
            }
        }
    }

    /// Whether some tallies have been put off for one scan.
    pub fn is_waiting(&self) -> bool {
        self.readers.iter().any(|reader| reader.is_waiting)
    }

    pub fn gaps(&self) -> [(Gap, u64); 7] {
        let header = self.arena.header();
        let is_header_damaged = self.is_cut_short || !self.arena.is_header_intact();
        let trusted = |word: &AtomicU64| if is_header_damaged { 0 } else { word.load(Relaxed) };
        let buffers = header.spool.shelf.used(1).zip(self.arena.spool_buffers());
        let damaged_buffers = buffers.filter(|(_, buffer)| !buffer.is_sound()).count() as u64;
        [
            (Gap::MemoryFull, trusted(&header.dropped_records)),
            (Gap::CountersLost, trusted(&header.lost_counters).min(u64::MAX / 2)),
            (Gap::RegionsLost, trusted(&header.lost_regions)),
            (Gap::MpiLost, trusted(&header.lost_mpi)),
            (Gap::MpiUnsized, trusted(&header.unsized_mpi)),
            (Gap::UnseenLaunches, trusted(&header.unseen_launches)),
            (Gap::Damaged, self.damaged + u64::from(is_header_damaged) + damaged_buffers),
        ]
    }
}

impl Reader {
    /// `None` if the block makes no sense.
    fn read(
        &mut self,
        block: &Block,
        ledger: &mut Ledger,
        notes: &mut Vec<(u64, Note)>,
        definitions: &mut Option<Vec<(Owner, Definition)>>,
    ) -> Option<()> {
        let (owner, used) = (block.owner(), block.used());
        while self.position != used {
            let entry = block.entry(self.position, used)?;
            match entry.record {
                Record::Calls(calls) => {
                    let watched = Watched::new(self.position, calls, &entry);
                    ledger.files.open(&watched.subject.key);
                    self.tallies.push(watched);
                }
                Record::Region(region) => {
                    self.regions.push(WatchedRegion::new(self.position, region, &entry));
                }
                Record::MpiSite(site) => self.mpi.sites.push((self.position, site)),
                Record::MpiPeer(peer) => self.mpi.peers.push((self.position, peer)),
                Record::MpiThread(_) => self.mpi.thread = Some(self.position),
                Record::AppioTally(_) => self.appio = Some(self.position),
                Record::SyncTally(_) => self.sync = Some(self.position),
                Record::Module(module) => {
                    let tail: Vec<u8> = entry.tail(0).collect();
                    let (build_id, path) = tail.split_at_checked(module.build_id_bytes as usize)?;
                    ledger.sites.symbols.add_module(module.id, path, build_id);
                    if let Some(definitions) = definitions {
                        let (path, build_id) = (path.to_vec(), build_id.to_vec());
                        let (start, end) = (module.start, module.end);
                        let subject = Subject::Module { path, build_id, start, end };
                        definitions.push((owner, Definition::Fact(subject)));
                    }
                }
                record => {
                    notes.push((entry.time, Note { owner, record, tail: entry.tail(0).collect() }))
                }
            }
            self.position = entry.end;
        }
        Some(())
    }

    /// Gives the new tallies their sites. A module's record is written first, but may lie in a
    /// block that the scan has passed or not reached, so this says no once.
    fn locate(&mut self, ledger: &mut Ledger, header: &Header) -> bool {
        let new = &mut self.tallies[self.located..];
        let are_known = new.iter().all(|tally| tally.has_known_modules(ledger))
            && self.mpi.has_known_modules(ledger)
            && self.regions.iter().all(|region| region.has_known_module(ledger));
        self.is_waiting = !self.is_waiting && !are_known;
        if !self.is_waiting {
            new.iter_mut().for_each(|watched| watched.locate(ledger, header));
            self.located = self.tallies.len();
        }
        !self.is_waiting
    }

    /// The definitions of what has been located since the last call.
    fn define(&mut self, ledger: &mut Ledger) -> Vec<Definition> {
        let lengths = [self.tallies.len(), self.regions.len(), self.mpi.sites.len()];
        let [tallies, regions, sites] = std::mem::replace(&mut self.defined, lengths);
        let mut new: Vec<_> = self.tallies[tallies..].iter().map(Watched::definition).collect();
        new.extend(self.regions[regions..].iter().flat_map(|it| it.definitions(ledger)));
        new.extend(self.mpi.sites[sites..].iter().filter_map(|it| mpi::definition(&it.1, ledger)));
        self.keys.extend(new.iter().filter_map(Definition::key));
        new
    }

    fn fold(&mut self, block: &Block, ledger: &mut Ledger, now: &Calibration, last: bool) {
        self.appio.inspect(|&at| ledger.read_appio(block, at));
        self.sync.inspect(|&at| ledger.read_sync(block, at, now));
        self.regions.iter().for_each(|region| region.read(block, ledger, now));
        self.mpi.read(block, ledger, now);
        // A file's open, reads and close lie together, and its row is found once for them all.
        for alike in self.tallies.chunk_by_mut(|first, second| first.subject == second.subject) {
            let grown = alike.iter_mut().filter_map(|watched| {
                watched.growth(block.tally(watched.position, &watched.record)?, now, last)
            });
            let grown: Vec<_> = grown.collect();
            ledger.add_calls(Some(block.owner()), &alike[0].subject, grown);
        }
    }
}
