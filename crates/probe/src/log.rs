//! A thread's records, written into one block after another.

use crate::{arena, clock};
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use nonius_wire::record::{Arguments, Calls, Kind, MAX_FRAMES};
use nonius_wire::{Block, MAX_TAIL_BYTES, Owner, tally};

/// Room for a new tally, its id and its stack. The part for the tally stays zero.
pub struct TallyWords([u64; tally::FULL_WORDS + 1 + 2 * MAX_FRAMES]);

impl TallyWords {
    pub fn places(&mut self) -> &mut [[u64; 2]] {
        self.0[tally::FULL_WORDS + 1..].as_chunks_mut().0
    }
}

#[derive(Default)]
pub struct Log {
    pub owner: Owner,
    block: Option<&'static Block>,
    /// Kept here because the program can write over the block's own copy.
    used: usize,
    last_time: u64,
    tallies: u32,
}

impl Log {
    /// A log with no block yet.
    pub fn new(owner: Owner) -> Self {
        Self { owner, ..Self::default() }
    }

    /// Writes a record, or counts it as dropped.
    pub fn write(&mut self, record: &impl Kind) {
        self.write_with(record, &[]);
    }

    pub fn write_with(&mut self, record: &impl Kind, tail: &[u8]) {
        if self.append(record, &[], tail).is_none()
            && let Some(header) = arena::header()
        {
            header.dropped_records.fetch_add(1, Relaxed);
        }
    }

    /// Writes each of `arguments`, which include their final zero.
    pub fn write_arguments<'a>(
        &mut self,
        process: u64,
        arguments: impl Iterator<Item = &'a [u8]>,
        scratch: &mut [u8; MAX_TAIL_BYTES],
    ) {
        let mut bytes = arguments.flatten();
        loop {
            let filled = scratch.iter_mut().zip(&mut bytes).map(|(to, from)| *to = *from).count();
            match scratch.get(..filled) {
                Some(piece @ [_, ..]) => self.write_with(&Arguments { process }, piece),
                _ => return,
            }
        }
    }

    /// Starts a tally for `calls`, and gives it with its id as one more word. Its block stays open
    /// until the caller releases it.
    pub fn start_tally(
        &mut self,
        calls: Calls,
        TallyWords(room): &mut TallyWords,
        name: &[u8],
    ) -> Option<(&'static Block, &'static [AtomicU64])> {
        self.tallies = self.tallies.wrapping_add(1);
        room[tally::FULL_WORDS] = self.tallies.into();
        let end = tally::FULL_WORDS + 1 + 2 * calls.frames as usize;
        let words = room.get(tally::FULL_WORDS - calls.tally_words()..end)?;
        let (block, at) = self.append(&calls, words, name)?;
        block.hold();
        Some((block, block.words::<Calls>(at, calls.tally_words() + 1)?))
    }

    /// Writes a record whose `words` the caller goes on to change, or counts it as dropped. Its
    /// block stays open until the caller releases it.
    pub fn start_words<R: Kind>(
        &mut self,
        record: &R,
        words: &[u64],
        tail: &[u8],
    ) -> Option<(&'static Block, &'static [AtomicU64])> {
        let Some((block, at)) = self.append(record, words, tail) else {
            arena::header()?.dropped_records.fetch_add(1, Relaxed);
            return None;
        };
        block.hold();
        Some((block, block.words::<R>(at, words.len())?))
    }

    /// Lets the collector have the last block.
    pub fn close(&mut self) {
        if let Some(block) = self.block.take() {
            block.release();
        }
    }

    fn append(
        &mut self,
        record: &impl Kind,
        words: &[u64],
        tail: &[u8],
    ) -> Option<(&'static Block, usize)> {
        // The collector orders records by time, so no two of a thread's may have the same.
        self.last_time = clock::now().max(self.last_time + 1);
        let mut outcome = self.append_here(record, words, tail);
        if outcome.is_none() {
            let fresh = arena::take_block()?;
            self.close();
            fresh.open(self.owner);
            (self.block, self.used) = (Some(fresh), 0);
            outcome = self.append_here(record, words, tail);
        }
        outcome
    }

    fn append_here(
        &mut self,
        record: &impl Kind,
        words: &[u64],
        tail: &[u8],
    ) -> Option<(&'static Block, usize)> {
        let (block, at) = (self.block?, self.used);
        self.used = block.append(at, self.last_time, record, words, tail)?;
        Some((block, at))
    }
}
