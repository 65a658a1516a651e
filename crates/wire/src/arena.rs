//! The arena's header, and how blocks are numbered and handed out.
//!
//! The arena is a few segments, each four times the last. A process attaches a segment only when
//! it is given a block there, so a small job maps little.

use crate::spool::Spool;
use crate::{BLOCK_BYTES, Block, Operation, Owner, Shelf, hash, tally};
use core::sync::atomic::Ordering::{Relaxed, Release};
use core::sync::atomic::{AtomicI32, AtomicU32, AtomicU64};

/// The most segments in an arena.
pub const SEGMENTS: usize = 6;
/// The most counters that one thread opens.
pub const MAX_COUNTERS: usize = 64;
/// The words in a `perf_event_attr`.
pub const ATTR_WORDS: usize = 16;

const FIRST_SEGMENT_BLOCKS: u32 = 128;
/// The header lies over the first blocks, which is why block number 0 can mean "none".
const HEADER_BLOCKS: u32 = size_of::<Header>().div_ceil(BLOCK_BYTES) as u32;
/// The kernel sets this bit in a robust futex when its owner dies.
const OWNER_DIED: u32 = 0x4000_0000;

/// How many blocks a segment holds.
pub const fn segment_blocks(segment: usize) -> u32 {
    FIRST_SEGMENT_BLOCKS << (2 * segment)
}

/// Where a block lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The segment's index.
    pub segment: usize,
    /// Bytes from the segment's start.
    pub offset: usize,
}

impl Place {
    /// The place of block `number`, if an arena can have such a block.
    pub fn of(number: u32) -> Option<Self> {
        let mut index = Some(number).filter(|&number| number >= HEADER_BLOCKS)?;
        for segment in 0..SEGMENTS {
            match index.checked_sub(segment_blocks(segment)) {
                Some(beyond) => index = beyond,
                None => return Some(Self { segment, offset: index as usize * BLOCK_BYTES }),
            }
        }
        None
    }
}

/// What a thread sends to the collector with its counters' descriptors: the arena's secret, then
/// its own serial. With no descriptors, it asks for copies of those that were sent under that serial.
pub type CounterLabel = [u64; 2];

/// The start of the first segment. All zeros is a valid start.
#[repr(C)]
pub struct Header {
    /// A random number that only the job's processes know.
    pub secret: AtomicU64,
    /// Another, which names the collector's socket and so is public.
    pub socket: AtomicU64,
    /// The System V id of each segment.
    pub segments: [AtomicI32; SEGMENTS],
    /// The blocks in all segments that exist.
    pub capacity: AtomicU32,
    /// Not zero if ticks are nanoseconds of the monotonic clock, not the timestamp counter.
    pub slow_clock: AtomicU32,
    /// The nanoseconds in 65,536 ticks, as far as is known yet. Histograms need it at once.
    pub tick_rate: AtomicU32,
    /// The collector's thread id, as a robust futex: the kernel marks it when the collector dies.
    pub collector: AtomicU32,
    /// How many of `attrs` each thread opens.
    pub counters: AtomicU32,
    /// What the appio events need of the wrappers, or 0 if there are none.
    pub appio_needs: AtomicU32,
    /// Not zero once a process of the job has gone out of the probe's sight.
    pub has_unprobed: AtomicU32,
    /// The flags of [`region`](crate::region).
    pub region_options: AtomicU32,
    /// Not zero once a thread has set out to find what a region costs.
    pub calibrated: AtomicU32,
    /// Calls that marked a region and could not be measured.
    pub lost_regions: AtomicU64,
    /// MPI calls, requests and communicators that could not be measured.
    pub lost_mpi: AtomicU64,
    /// MPI transfers whose size is not known.
    pub unsized_mpi: AtomicU64,
    /// Programs that another library's `system`, `popen` or `exec` was left to start.
    pub unseen_launches: AtomicU64,
    /// How many times a call has been added to `user_code`.
    pub verdicts: AtomicU32,
    /// The flags of [`extra`](crate::extra).
    pub extras: AtomicU32,
    /// The last serial number given out.
    serial: AtomicU64,
    /// The blocks past the header.
    blocks: Shelf,
    /// Where events go.
    pub spool: Spool,
    /// Records that found no block.
    pub dropped_records: AtomicU64,
    /// Threads whose counters did not reach the collector.
    pub lost_counters: AtomicU64,
    /// Calls that could not be given a tally of their own, by operation.
    pub other: [tally::Basic; Operation::ALL.len()],
    /// Fingerprints of programs that were found to take the probe.
    pub ordinary_programs: [AtomicU64; 61],
    /// The counters to open, as `perf_event_attr` values.
    pub attrs: [[AtomicU64; ATTR_WORDS]; MAX_COUNTERS],
    /// Fingerprints of calls that the collector has found to be in the program's own code. One that
    /// is pushed out costs only a longer walk of the stack.
    user_code: [[AtomicU64; 4]; 1024],
}

impl Header {
    /// A number that nothing else in the run has. Never 0.
    pub fn next_serial(&self) -> u64 {
        self.serial.fetch_add(1, Relaxed).wrapping_add(1)
    }

    /// Whether these serials have been given out.
    pub fn has_given(&self, Owner { process, image, thread }: Owner) -> bool {
        process.max(image).max(thread) <= self.serial.load(Relaxed)
    }

    /// Nobody reads the arena any more.
    pub fn is_abandoned(&self) -> bool {
        self.collector.load(Relaxed) & OWNER_DIED != 0
    }

    /// Tells every probe to stop.
    pub fn abandon(&self) {
        self.collector.store(OWNER_DIED, Relaxed);
    }

    /// Tells every probe that it need not look beyond a call at `offset` in `module`.
    pub fn note_user_code(&self, module: u64, offset: u64) {
        let (set, fingerprint) = self.user_code_set(module, offset);
        let is_usable = |word: &&AtomicU64| [0, fingerprint].contains(&word.load(Relaxed));
        if set.iter().find(is_usable).unwrap_or(&set[0]).swap(fingerprint, Relaxed) != fingerprint {
            self.verdicts.fetch_add(1, Release);
        }
    }

    /// Whether that has been said.
    pub fn is_user_code(&self, module: u64, offset: u64) -> bool {
        let (set, fingerprint) = self.user_code_set(module, offset);
        set.iter().any(|word| word.load(Relaxed) == fingerprint)
    }

    fn user_code_set(&self, module: u64, offset: u64) -> (&[AtomicU64; 4], u64) {
        let fingerprint = hash::combine(module, offset);
        (&self.user_code[fingerprint as usize % self.user_code.len()], fingerprint | 1)
    }

    /// The numbers of the blocks that have ever been given out.
    pub fn blocks_in_use(&self) -> core::ops::Range<u32> {
        self.blocks.used(HEADER_BLOCKS)
    }

    /// Takes a free block, without a lock. `block` finds one by number.
    pub fn take_block<'a>(&self, block: impl Fn(u32) -> Option<&'a Block>) -> Option<&'a Block> {
        self.blocks.take(HEADER_BLOCKS..self.capacity.load(Relaxed), block)
    }

    /// Puts a block that nobody writes any more on the free list.
    pub fn give_back(&self, number: u32, block: &Block) {
        block.mark_free();
        self.blocks.give_back(number, block);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn block_numbers_run_through_the_segments() {
        assert_eq!(Place::of(0), None);
        assert_eq!(Place::of(127), Some(Place { segment: 0, offset: 127 * BLOCK_BYTES }));
        assert_eq!(Place::of(128), Some(Place { segment: 1, offset: 0 }));
        assert_eq!(Place::of(640), Some(Place { segment: 2, offset: 0 }));
        assert_eq!(Place::of((0..SEGMENTS).map(segment_blocks).sum()), None);
    }
}
