//! Layouts that the Nonius probe and collector share.
//!
//! The collector makes an arena of shared memory: a [`Header`], then [`Block`]s. A thread of the
//! program takes a block and appends [records](record) to it, which the collector reads as they
//! appear. Everything is made of atomic words, so any content is valid and either side may die
//! at any instruction.
//!
//! A probe only ever meets the collector that it was built with, so the layouts carry no version.
//! The exception is the model of `events`, which collectors pass on.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "events")]
extern crate alloc;

mod arena;
mod block;
#[cfg(feature = "events")]
pub mod events;
pub mod extra;
mod handoff;
pub mod hash;
pub mod mpi;
mod operation;
pub mod record;
pub mod region;
mod shelf;
mod socket;
pub mod spool;
pub mod tally;
mod usage;
mod verdict;
mod words;

pub use arena::{ATTR_WORDS, CounterLabel, Header, MAX_COUNTERS, Place, SEGMENTS, segment_blocks};
pub use block::{BLOCK_BYTES, Block, BlockState, Entry, MAX_TAIL_BYTES, Owner};
pub use handoff::{HANDOFF_VARIABLE, Handoff};
pub use operation::Operation;
pub use shelf::{Shelf, Shelved};
pub use socket::{MAX_ADDRESS_BYTES, SocketName};
pub use usage::{KernelIo, Maybe, Name, Usage};
pub use verdict::Verdict;
pub use words::Words;
