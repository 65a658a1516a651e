//! A block: one thread's append-only list of records.

use crate::hash;
use crate::record::{Calls, Kind, Record};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicU64};

/// The size of a block. One holds a tally with the longest path and the deepest stack.
pub const BLOCK_BYTES: usize = 8192;
/// The most bytes of text that may follow a record.
pub const MAX_TAIL_BYTES: usize = 4096;

const HEAD_BYTES: usize = 64;
const BODY_WORDS: usize = (BLOCK_BYTES - HEAD_BYTES) / 8;
/// Each record starts with its tag and tail length, then its time.
const PREFIX_WORDS: usize = 2;

/// Where a block is in its cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockState {
    /// On the free list, or just taken from it.
    Free = 0,
    /// A thread appends to it, or still adds to its tallies.
    Open = 1,
    /// The thread will not touch it again.
    Sealed = 2,
}

/// The serial numbers of the thread that writes a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Owner {
    pub process: u64,
    pub image: u64,
    pub thread: u64,
}

/// The unit in which shared memory is handed out and taken back.
#[repr(C)]
pub struct Block {
    state: AtomicU32,
    /// Words of `body` that hold whole records.
    used: AtomicU32,
    next_free: AtomicU32,
    /// The writer's count of reasons to keep the block open.
    holds: AtomicU32,
    owner: [AtomicU64; 3],
    _padding: [AtomicU64; 3],
    body: [AtomicU64; BODY_WORDS],
}

const _: () = assert!(size_of::<Block>() == BLOCK_BYTES);

impl crate::Shelved for Block {
    fn next_free(&self) -> &AtomicU32 {
        &self.next_free
    }
}

/// A record as read from a block.
pub struct Entry<'a> {
    /// When it was written, in clock ticks.
    pub time: u64,
    /// Its fields.
    pub record: Record,
    /// Where the next record starts.
    pub end: usize,
    tail: &'a [AtomicU64],
    tail_bytes: usize,
}

impl Entry<'_> {
    /// The words that follow the fields.
    pub fn words(&self) -> impl Iterator<Item = u64> {
        self.tail.iter().map(|word| word.load(Relaxed))
    }

    /// The bytes that follow the first `words` of those.
    pub fn tail(&self, words: usize) -> impl Iterator<Item = u8> {
        let bytes = self.tail_bytes.saturating_sub(words.saturating_mul(8));
        self.words().skip(words).flat_map(u64::to_le_bytes).take(bytes)
    }
}

impl Block {
    /// Starts the block afresh for `owner`, with one hold.
    #[inline]
    pub fn open(&self, owner: Owner) {
        for (word, serial) in self.owner.iter().zip([owner.process, owner.image, owner.thread]) {
            word.store(serial, Relaxed);
        }
        self.used.store(0, Relaxed);
        self.holds.store(1, Relaxed);
        self.state.store(BlockState::Open as u32, Release);
    }

    /// Keeps the block open until a matching [`release`](Self::release). For the writer only.
    #[inline]
    pub fn hold(&self) {
        self.holds.store(self.holds.load(Relaxed).wrapping_add(1), Relaxed);
    }

    /// Gives up a hold, and seals the block if it was the last.
    #[inline]
    pub fn release(&self) {
        let left = self.holds.load(Relaxed).wrapping_sub(1);
        self.holds.store(left, Relaxed);
        if left == 0 {
            self.state.store(BlockState::Sealed as u32, Release);
        }
    }

    /// Writes a record at word `at`, followed by `words` and then `tail`, and publishes it. Returns
    /// where the next one goes, or `None` if it does not fit.
    pub fn append<R: Kind>(
        &self,
        at: usize,
        time: u64,
        record: &R,
        words: &[u64],
        tail: &[u8],
    ) -> Option<usize> {
        let tail_bytes = 8 * words.len() + tail.len();
        let end = at + PREFIX_WORDS + R::COUNT + tail_bytes.div_ceil(8);
        let mut room = self.body.get(at..end)?.iter();
        let mut put = |value| {
            if let Some(word) = room.next() {
                word.store(value, Relaxed);
            }
        };
        put(u64::from(R::TAG) | (tail_bytes as u64) << 8);
        put(time);
        record.put(&mut put);
        words.iter().copied().chain(tail.chunks(8).map(hash::word)).for_each(put);
        self.used.store(end as u32, Release);
        Some(end)
    }

    /// The tally of the record `calls`, which lies at word `at`.
    pub fn tally(&self, at: usize, calls: &Calls) -> Option<&[AtomicU64]> {
        self.words::<Calls>(at, calls.tally_words())
    }

    /// The first `count` words that follow the record at word `at`.
    pub fn words<R: Kind>(&self, at: usize, count: usize) -> Option<&[AtomicU64]> {
        self.body.get(at + PREFIX_WORDS + R::COUNT..)?.get(..count)
    }

    /// The block's state, or `None` if it was overwritten.
    pub fn state(&self) -> Option<BlockState> {
        let state = self.state.load(Acquire);
        [BlockState::Free, BlockState::Open, BlockState::Sealed]
            .into_iter()
            .find(|&known| known as u32 == state)
    }

    pub(crate) fn mark_free(&self) {
        self.state.store(BlockState::Free as u32, Relaxed);
    }

    /// Who writes the block.
    pub fn owner(&self) -> Owner {
        let [process, image, thread] = self.owner.each_ref().map(|word| word.load(Relaxed));
        Owner { process, image, thread }
    }

    /// Where the published records end.
    pub fn used(&self) -> usize {
        self.used.load(Acquire) as usize
    }

    /// The record at word `at`, or `None` if what lies there before `used` is no record.
    pub fn entry(&self, at: usize, used: usize) -> Option<Entry<'_>> {
        let words = self.body.get(at..used)?;
        let mut taken = 0;
        let mut take = || {
            taken += 1;
            words.get(taken - 1).map_or(0, |word| word.load(Relaxed))
        };
        let (first, time) = (take(), take());
        let record = Record::take(first as u8, &mut take)?;
        let tail_bytes = usize::try_from(first >> 8).ok()?;
        let tail = words.get(taken..)?.get(..tail_bytes.div_ceil(8))?;
        Some(Entry { time, record, end: at + taken + tail.len(), tail, tail_bytes })
    }
}

#[cfg(test)]
mod tests {
    extern crate std;
    use super::*;
    use crate::record::{MAX_FRAMES, ThreadStart};
    use crate::tally::FULL_WORDS;
    use std::vec::Vec;

    fn open_block() -> Block {
        let block = Block {
            state: 0.into(),
            used: 0.into(),
            next_free: 0.into(),
            holds: 0.into(),
            owner: Default::default(),
            _padding: Default::default(),
            body: [const { AtomicU64::new(u64::MAX) }; BODY_WORDS],
        };
        block.open(Owner::default());
        block
    }

    #[test]
    fn a_record_comes_back_with_its_tail_and_live_tally() {
        let block = open_block();
        let at = block.append(0, 1, &ThreadStart { tid: 7 }, &[], b"").unwrap();
        let calls = Calls { errno: 5, ..Calls::default() };
        block.append(at, 2, &calls, &[0; 3], b"/nine/odd").unwrap();
        block.tally(at, &calls).unwrap()[2].store(512, Relaxed);

        let entry = block.entry(at, block.used()).unwrap();
        assert_eq!((entry.time, entry.record), (2, Record::Calls(calls)));
        assert_eq!(entry.words().take(3).collect::<Vec<_>>(), [0, 0, 512]);
        assert_eq!(entry.tail(3).collect::<Vec<_>>(), b"/nine/odd");
        assert_eq!(entry.end, block.used());
    }

    #[test]
    fn the_longest_tail_fits_once() {
        let (block, tail) = (open_block(), [1; MAX_TAIL_BYTES]);
        let words = [0; FULL_WORDS + 2 * MAX_FRAMES];
        let at = block.append(0, 0, &Calls::default(), &words, &tail).unwrap();
        assert_eq!(block.append(at, 0, &Calls::default(), &words, &tail), None);
        assert_eq!(block.used(), at);
    }

    #[test]
    fn garbage_is_no_record() {
        let block = open_block();
        assert!(block.entry(0, BODY_WORDS).is_none());
        assert!(block.entry(0, usize::MAX).is_none());
        block.body[0].store(u64::MAX << 8 | u64::from(Calls::TAG), Relaxed);
        assert!(block.entry(0, BODY_WORDS).is_none());
    }

    #[test]
    fn the_last_release_seals() {
        let block = open_block();
        block.hold();
        block.release();
        assert_eq!(block.state(), Some(BlockState::Open));
        block.release();
        assert_eq!(block.state(), Some(BlockState::Sealed));
    }
}
