//! The words of the MPI records, which go on changing.

use crate::tally::BASIC_WORDS;
use crate::words::word_enums;

/// A site's words are a basic [tally](crate::tally). If it can move data, counts of transfers by the
/// binary digits of their sizes follow.
pub const SITE_WORDS: usize = BASIC_WORDS + 48;

/// A peer's words are a basic tally each for the messages that were sent,
pub const SENT: usize = 0;
/// received
pub const RECEIVED: usize = BASIC_WORDS;
/// and fetched.
pub const FETCHED: usize = 2 * BASIC_WORDS;
/// How many words that makes.
pub const PEER_WORDS: usize = 3 * BASIC_WORDS;

/// The rank of every process outside `MPI_COMM_WORLD`.
pub const OUTSIDE: u32 = u32::MAX - 1;
/// The rank in a call that names none.
pub const NOBODY: u32 = u32::MAX;

/// A thread's words are the [`Latest`] call,
pub const LATEST: usize = 0;
/// and when that began.
pub const BEGAN: usize = 1;
/// How many words that makes.
pub const THREAD_WORDS: usize = 2;

/// The call that a thread began last, in one word so that a kill cannot tear it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Latest {
    /// The id of its site, or 0.
    pub site: u32,
    /// The rank that it names.
    pub peer: u32,
    /// It has not returned.
    pub is_open: bool,
}

impl Latest {
    /// As it is stored.
    #[inline(always)]
    pub fn word(self) -> u64 {
        u64::from(self.peer) << 32 | u64::from(self.site << 1) | u64::from(self.is_open)
    }

    /// From how it is stored.
    pub fn of(word: u64) -> Self {
        Self { site: word as u32 >> 1, peer: (word >> 32) as u32, is_open: word & 1 == 1 }
    }
}

/// The word of a site that counts transfers of `bytes`.
#[inline(always)]
pub fn size_word(bytes: u64) -> usize {
    (BASIC_WORDS + (u64::BITS - bytes.leading_zeros()) as usize).min(SITE_WORDS - 1)
}

word_enums! {
    /// How a library's functions are called, or why they are not measured.
    Interface { Unknown, Static, Refused, OpenMpi, Mpich, Standard, }
}
