//! The sums from which the events are made.

use crate::Value;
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

/// A reading of one thread's tally.
#[derive(Clone, Debug)]
pub struct Sums {
    /// By [`Cell::index`].
    pub cells: [u64; TALLY_WORDS],
    /// How many of the files that it opened are open.
    pub open_files: u64,
}

impl Sums {
    /// Those of a thread that has made no call.
    pub const ZERO: Self = Self { cells: [0; TALLY_WORDS], open_files: 0 };

    /// The part of `value` that adds up over threads. For a mean, that is its sum.
    pub fn total(&self, value: Value) -> u64 {
        match value {
            Value::Sum(cell) | Value::Mean(cell, _) => self.cells[cell.0],
            Value::Microseconds(cell) => self.cells[cell.0] / 1000,
            Value::OpenFiles => self.open_files,
        }
    }
}
