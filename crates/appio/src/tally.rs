//! The sums from which the events are made.

use core::sync::atomic::AtomicU64;

/// The kinds of transfer. Those on sockets are also reads and writes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Family {
    Read,
    Write,
    Receive,
    Send,
    SocketRead,
    SocketWrite,
}

/// What is added up for each family.
#[derive(Clone, Copy)]
pub(crate) enum Field {
    Bytes,
    Calls,
    Errors,
    Interrupted,
    WouldBlock,
    Short,
    Ends,
    /// The sizes asked for, and how many of them.
    Asked,
    Sized,
    Nanoseconds,
}

const FIELDS: usize = Field::Nanoseconds as usize + 1;
const TRANSFER_WORDS: usize = (Family::SocketWrite as usize + 1) * FIELDS;

/// One sum of a [`Tally`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell(usize);

impl Cell {
    pub(crate) const OPENS: Self = Self(TRANSFER_WORDS);
    pub(crate) const FAILED_OPENS: Self = Self(TRANSFER_WORDS + 1);
    pub(crate) const WAIT_NS: Self = Self(TRANSFER_WORDS + 2);
    pub(crate) const SEEKS: Self = Self(TRANSFER_WORDS + 3);
    pub(crate) const STRIDE_BYTES: Self = Self(TRANSFER_WORDS + 4);
    pub(crate) const STRIDES: Self = Self(TRANSFER_WORDS + 5);
    pub(crate) const SEEK_NS: Self = Self(TRANSFER_WORDS + 6);

    pub(crate) const fn of(family: Family, field: Field) -> Self {
        Self(family as usize * FIELDS + field as usize)
    }

    /// Its place in a tally.
    pub fn index(self) -> usize {
        self.0
    }
}

/// The number of cells.
pub const TALLY_WORDS: usize = Cell::SEEK_NS.0 + 1;

/// Sums that only grow, by [`Cell::index`].
pub type Tally = [AtomicU64; TALLY_WORDS];
