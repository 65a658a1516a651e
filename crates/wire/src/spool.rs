//! The shared memory in which threads write events, and the collector makes packs of them.
//!
//! It is a segment of its own, so that events can never take the room of tallies. It holds
//! [`Buffer`]s, numbered from 1. An entry is a [`Head`] and then as many words as its kind has.

use crate::shelf::{Shelf, Shelved};
use crate::words::word_enums;
use crate::{BlockState, Owner};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicI32, AtomicU32, AtomicU64};

/// The size of a buffer.
pub const BUFFER_BYTES: usize = 32 << 10;
/// The words that a buffer has for entries.
pub const BUFFER_WORDS: usize = BUFFER_BYTES / 8 - 8;
/// The most words in an entry.
pub const MOST_WORDS: usize = 5;

/// A transfer's context if it has no communicator, or none that is known.
pub const NO_CONTEXT: u64 = 0;
/// That of `MPI_COMM_WORLD`. Any other is that of an [`MpiGroup`](crate::record::MpiGroup).
pub const WORLD_CONTEXT: u64 = 1;

/// The part of the arena's header that tells of the spool.
#[repr(C)]
pub struct Spool {
    /// How many buffers there are. 0 if no events are wanted.
    pub buffers: AtomicU32,
    /// The segment's System V id.
    pub segment: AtomicI32,
    /// Not zero if a thread is to wait for a buffer rather than lose an event.
    pub is_lossless: AtomicU32,
    /// The events that found no buffer.
    pub lost: AtomicU64,
    /// Those that signal handlers have put off. Any that are left at the end are lost.
    pub deferred: AtomicU64,
    /// The buffers that are free.
    pub shelf: Shelf,
}

word_enums! {
    /// What an entry is. Times are in clock ticks.
    Entry {
        /// Nothing is written so.
        Invalid,
        /// A call of the [`MpiSite`](crate::record::MpiSite) `id`: its end and its time.
        Mpi,
        /// One of the I/O tally `id`: its end, its time and its bytes.
        Posix,
        /// The [`Region`](crate::record::Region) `id` begins: when.
        Enter,
        /// It ends: when, and its time.
        Leave,
        /// A transfer of the next MPI call, with a [`Role`] as its number, for the site `id`: the
        /// peer above the tag, the context, the bytes and the time.
        Transfer,
        /// The thread runs on the CPU `id`.
        Cpu,
    }

    /// As in the model of events, but for the last: a receive whose request has been freed, and
    /// which only takes a place in the sequence.
    Role { Data, Send, Receive, Probe, Sent, Put, Get, Collective, Abandoned, }
}

/// The first word of an entry.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Head {
    pub entry: Entry,
    /// How many calls it stands for, up to 24 bits.
    pub number: u32,
    pub id: u32,
}

impl Head {
    /// As it is stored.
    #[inline(always)]
    pub fn word(self) -> u64 {
        u64::from(self.id) << 32 | u64::from(self.number << 8) | self.entry as u64
    }

    /// From how it is stored.
    #[inline(always)]
    pub fn of(word: u64) -> Self {
        let entry = crate::Words::take(&mut || word & 0xff);
        Self { entry, number: word as u32 >> 8, id: (word >> 32) as u32 }
    }
}

impl Entry {
    /// How many words it has, with its head.
    #[inline(always)]
    pub fn words(self) -> usize {
        match self {
            Self::Invalid | Self::Cpu => 1,
            Self::Enter => 2,
            Self::Mpi | Self::Leave => 3,
            Self::Posix => 4,
            Self::Transfer => MOST_WORDS,
        }
    }
}

/// Some of one thread's entries.
#[repr(C)]
pub struct Buffer {
    state: AtomicU32,
    /// The words that hold whole entries.
    pub used: AtomicU32,
    next_free: AtomicU32,
    follows_loss: AtomicU32,
    /// The owner's three serials, then the buffer's.
    serials: [AtomicU64; 6],
    /// The entries.
    pub words: [AtomicU64; BUFFER_WORDS],
}

const _: () = assert!(size_of::<Buffer>() == BUFFER_BYTES);

/// Whose a buffer is.
#[derive(Clone, Copy)]
pub struct Label {
    /// The thread.
    pub owner: Owner,
    /// How many buffers it has had before.
    pub serial: u64,
    /// It has lost entries since its last.
    pub follows_loss: bool,
}

impl Buffer {
    /// Starts it afresh.
    pub fn open(&self, Label { owner, serial, follows_loss }: Label) {
        let serials = [owner.process, owner.image, owner.thread, serial];
        self.serials.iter().zip(serials).for_each(|(word, serial)| word.store(serial, Relaxed));
        self.follows_loss.store(follows_loss.into(), Relaxed);
        self.used.store(0, Relaxed);
        self.set_state(BlockState::Open);
    }

    /// Publishes all that was written before.
    pub fn set_state(&self, state: BlockState) {
        self.state.store(state as u32, Release);
    }

    /// Whether its state and length are such as a probe writes.
    pub fn is_sound(&self) -> bool {
        self.state.load(Relaxed) <= BlockState::Sealed as u32
            && self.used.load(Relaxed) as usize <= BUFFER_WORDS
    }

    /// Its label and whether it is sealed, unless it is free.
    pub fn look(&self) -> Option<(Label, bool)> {
        let state = Some(self.state.load(Acquire)).filter(|&it| it != BlockState::Free as u32)?;
        let [process, image, thread, serial, ..] =
            self.serials.each_ref().map(|it| it.load(Relaxed));
        let (owner, follows_loss) =
            (Owner { process, image, thread }, self.follows_loss.load(Relaxed) != 0);
        Some((Label { owner, serial, follows_loss }, state == BlockState::Sealed as u32))
    }
}

impl Shelved for Buffer {
    fn next_free(&self) -> &AtomicU32 {
        &self.next_free
    }
}
