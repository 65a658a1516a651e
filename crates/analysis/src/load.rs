//! How much work I/O took.

use nonius_profile::{Calls, File, FileKind, Io, Operation};

/// A byte takes about a nanosecond to copy, and a call about a microsecond.
const WEIGHT_OF_A_CALL: u128 = 1000;
/// Less work or time than this is nobody's problem: 10 MB, 10,000 calls or 10 ms.
pub(crate) const NOTABLE: u128 = 10_000_000;

/// The I/O of a file, of a site or of many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Load {
    /// The totals.
    pub io: Io,
    /// The bytes that were mapped. How many of them were touched is not known.
    pub mapped_bytes: u64,
    /// The time in file systems. On a terminal, pipe or socket, time is mostly a wait for the other
    /// end.
    storage_ns: u64,
    /// The time in waits that no file, pipe or socket ended.
    idle_ns: u64,
}

impl Load {
    /// Of some calls on a file of this kind.
    pub(crate) fn of_calls(kind: FileKind, calls: &Calls) -> Self {
        let waits = calls.operation.is_wait();
        let is_stored = matches!(kind, FileKind::File | FileKind::Directory | FileKind::Unknown);
        Self {
            io: calls.io(),
            mapped_bytes: if calls.operation == Operation::Map { calls.bytes } else { 0 },
            storage_ns: if is_stored && !waits { calls.ns } else { 0 },
            idle_ns: if waits && kind == FileKind::Other { calls.ns } else { 0 },
        }
    }

    /// Of all the calls on one file.
    pub fn of_file(kind: FileKind, file: &File) -> Self {
        file.calls().iter().map(|calls| Self::of_calls(kind, calls)).sum()
    }

    /// The bytes read and written.
    pub fn bytes(&self) -> u64 {
        self.io.read_bytes.saturating_add(self.io.write_bytes)
    }

    /// The calls of every kind.
    pub fn calls(&self) -> u64 {
        let Io { read_calls, write_calls, metadata_calls, wait_calls, .. } = self.io;
        [write_calls, metadata_calls, wait_calls].into_iter().fold(read_calls, u64::saturating_add)
    }

    /// The time in all calls but waits.
    pub fn busy_ns(&self) -> u64 {
        self.io.read_ns.saturating_add(self.io.write_ns).saturating_add(self.io.metadata_ns)
    }

    /// The time in all calls, except the waits that no file, pipe or socket ended.
    pub fn held_up_ns(&self) -> u64 {
        self.busy_ns().saturating_add(self.io.wait_ns.saturating_sub(self.idle_ns))
    }

    /// Whether anything was read, written or mapped, or at least asked for.
    pub fn moves_data(&self) -> bool {
        self.io.read_calls | self.io.write_calls | self.bytes() | self.mapped_bytes != 0
    }

    /// Roughly the nanoseconds of work.
    pub fn weight(&self) -> u128 {
        self.volume() + u128::from(self.storage_ns)
    }

    /// The weight without the time, which one interrupted call can swell.
    pub(crate) fn volume(&self) -> u128 {
        u128::from(self.bytes()) + u128::from(self.calls()) * WEIGHT_OF_A_CALL
    }

    /// What makes a culprit, each on the scale of the weight: time in file systems, time of any
    /// kind, bytes and calls.
    pub(crate) fn measures(&self) -> [u128; 4] {
        let calls = u128::from(self.calls()) * WEIGHT_OF_A_CALL;
        [self.storage_ns.into(), self.held_up_ns().into(), self.bytes().into(), calls]
    }

    /// Whether it has one `parts`th of the weight of `whole`, or as much of a measure and a notable
    /// amount of it.
    pub fn stands_out_in(&self, whole: &Self, parts: u8) -> bool {
        self.weight() * u128::from(parts) >= whole.weight() || self.is_notable_in(whole, parts)
    }

    pub(crate) fn is_notable_in(&self, whole: &Self, parts: u8) -> bool {
        let mut pairs = self.measures().into_iter().zip(whole.measures());
        pairs.any(|(part, all)| part >= NOTABLE && part * u128::from(parts) >= all)
    }
}

impl std::ops::AddAssign for Load {
    fn add_assign(&mut self, other: Self) {
        self.io += other.io;
        self.mapped_bytes = self.mapped_bytes.saturating_add(other.mapped_bytes);
        self.storage_ns = self.storage_ns.saturating_add(other.storage_ns);
        self.idle_ns = self.idle_ns.saturating_add(other.idle_ns);
    }
}

impl std::iter::Sum for Load {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        parts.for_each(|part| total += part);
        total
    }
}
