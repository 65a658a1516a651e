//! Reading the shared memory, which the program may have written anything over.

use crate::clock::Calibration;
use crate::ledger::{Ledger, Note};
use crate::os::arena::Arena;
use nonius_profile::{FileKey, FileKind, Gap, Io};
use nonius_wire::record::{Counts, Record};
use nonius_wire::{Block, BlockState, Owner, Tally, Words};
use std::sync::atomic::Ordering::Relaxed;

pub struct Drain<'a> {
    arena: &'a Arena,
    /// By block number.
    readers: Vec<Reader>,
    /// Records, with their ticks, that were written during the last scan.
    held_back: Vec<(u64, Note)>,
    other: Counts,
    damaged: u64,
}

/// How far one block has been read.
#[derive(Default)]
struct Reader {
    position: usize,
    tallies: Vec<Watched>,
    is_damaged: bool,
}

struct Watched {
    position: usize,
    file: FileKey,
    /// What the ledger has had of it.
    seen: Counts,
}

impl<'a> Drain<'a> {
    pub fn new(arena: &'a Arena) -> Self {
        Self {
            arena,
            readers: Vec::new(),
            held_back: Vec::new(),
            other: Counts::default(),
            damaged: 0,
        }
    }

    /// Gives the ledger what is new, and frees the blocks that nobody will write again. Tallies
    /// that are still in use are read only if asked for. Returns whether there was news.
    pub fn run(&mut self, ledger: &mut Ledger, now: &Calibration, with_live_tallies: bool) -> bool {
        let (arena, mut fresh, mut freed) = (self.arena, Vec::new(), false);
        for (number, block) in
            arena.header().blocks_in_use().map_while(|number| Some((number, arena.block(number)?)))
        {
            if self.readers.len() <= number as usize {
                self.readers.resize_with(number as usize + 1, Reader::default);
            }
            let reader = &mut self.readers[number as usize];
            // Read before the records, so that a sealed block is known to be whole.
            let state = block.state();
            if state == Some(BlockState::Free) && reader.position == 0 || reader.is_damaged {
                continue;
            }
            let owner = block.owner();
            if state.is_none_or(|state| state == BlockState::Free)
                || reader.read(block, owner, ledger, &mut fresh).is_none()
            {
                // Its writer may still be at work, so it is never reused.
                reader.is_damaged = true;
                self.damaged += 1;
                continue;
            }
            let is_finished = state == Some(BlockState::Sealed) || ledger.has_ended(owner);
            if is_finished || with_live_tallies {
                reader.fold(block, owner, ledger, now);
            }
            if is_finished {
                for watched in std::mem::take(reader).tallies {
                    ledger.files.close(watched.file);
                }
                arena.header().give_back(number, block);
                freed = true;
            }
        }
        if let Some(io) = growth(&arena.header().other, &mut self.other, now) {
            ledger.add_io(None, &FileKey { path: "(other)".into(), kind: FileKind::Other }, io);
        }
        // Only now, since another block of this scan may hold the other end of a pipe.
        ledger.files.trim();
        let has_news = freed || !fresh.is_empty();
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
            ledger.apply(now.moment_ns(ticks), note);
        }
    }

    pub fn gaps(&self) -> [(Gap, u64); 3] {
        let header = self.arena.header();
        let is_header_damaged = header.secret.load(Relaxed) != self.arena.secret;
        [
            (Gap::MemoryFull, header.dropped_records.load(Relaxed)),
            (Gap::CountersLost, header.lost_counters.load(Relaxed).min(u64::MAX / 2)),
            (Gap::Damaged, self.damaged + u64::from(is_header_damaged)),
        ]
    }
}

impl Reader {
    /// `None` if the block makes no sense.
    fn read(
        &mut self,
        block: &Block,
        owner: Owner,
        ledger: &mut Ledger,
        notes: &mut Vec<(u64, Note)>,
    ) -> Option<()> {
        let used = block.used();
        while self.position != used {
            let entry = block.entry(self.position, used)?;
            let tail: Vec<u8> = entry.tail().collect();
            if let Record::File(file) = entry.record {
                let file =
                    FileKey { kind: kind_of(file.mode, &tail), path: tail.as_slice().into() };
                ledger.files.open(&file);
                self.tallies.push(Watched {
                    position: self.position,
                    file,
                    seen: Counts::default(),
                });
            } else {
                notes.push((entry.time, Note { owner, record: entry.record, tail }));
            }
            self.position = entry.end;
        }
        Some(())
    }

    fn fold(&mut self, block: &Block, owner: Owner, ledger: &mut Ledger, now: &Calibration) {
        for watched in &mut self.tallies {
            if let Some(io) = block
                .tally(watched.position)
                .and_then(|tally| growth(tally, &mut watched.seen, now))
            {
                ledger.add_io(Some(owner), &watched.file, io);
            }
        }
    }
}

/// What `tally` has gained since it was `seen`, if anything.
fn growth(tally: &Tally, seen: &mut Counts, now: &Calibration) -> Option<Io> {
    let mut words = tally.iter().map(|word| word.load(Relaxed));
    let new = Counts::take(&mut || words.next().unwrap_or(0));
    let old = std::mem::replace(seen, new);
    (new != old).then(|| Io {
        read_calls: new.read_calls.saturating_sub(old.read_calls),
        read_bytes: new.read_bytes.saturating_sub(old.read_bytes),
        read_ns: now.duration_ns(new.read_ticks.saturating_sub(old.read_ticks)),
        write_calls: new.write_calls.saturating_sub(old.write_calls),
        write_bytes: new.write_bytes.saturating_sub(old.write_bytes),
        write_ns: now.duration_ns(new.write_ticks.saturating_sub(old.write_ticks)),
        ..Io::default()
    })
}

fn kind_of(mode: u32, name: &[u8]) -> FileKind {
    match mode {
        // Some kernels call an eventfd and its like regular files.
        libc::S_IFREG if name.starts_with(b"/") => FileKind::File,
        libc::S_IFIFO => FileKind::Pipe,
        libc::S_IFSOCK => FileKind::Socket,
        libc::S_IFCHR | libc::S_IFBLK => FileKind::Device,
        _ => FileKind::Other,
    }
}
