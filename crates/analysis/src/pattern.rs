//! How a file was read or written.

use nonius_profile::{File, FileKey, FileKind, Histogram, Operation, Transfers};

const EINTR: u16 = 4;
/// The probe's last bucket of sizes, and its first and last of latencies, have no outer edge.
const LEAST_OF_THE_LARGEST: u64 = 1 << 30;
const MOST_OF_THE_FASTEST: u64 = (1 << 6) - 1;
const LEAST_OF_THE_SLOWEST: u64 = 1 << 36;

/// The shape of a file's reads, or of its writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pattern<'a> {
    /// Calls that moved fewer bytes than they asked for.
    pub short: u64,
    /// Calls that a signal made fail.
    pub interrupted: u64,
    /// Calls that started where the last had ended. `None` where there are no positions.
    pub sequential: Option<u64>,
    /// The other calls that did not fail. `None` likewise.
    pub random: Option<u64>,
    transfers: Option<&'a Transfers>,
}

/// The calls whose size or latency lay in a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Bucket {
    pub least: u64,
    /// `u64::MAX` if there is no limit.
    pub most: u64,
    pub calls: u64,
}

impl<'a> Pattern<'a> {
    /// Of the reads, or else of the writes. `None` if only their totals are known.
    pub fn of(key: &FileKey, file: &'a File, operation: Operation) -> Option<Self> {
        let transfers = if operation == Operation::Read { &file.reads } else { &file.writes };
        let transfers = transfers.as_deref();
        let ending = |errno| {
            let calls =
                file.calls().iter().filter(|c| (c.operation, c.errno) == (operation, errno));
            calls.fold(0, |sum: u64, calls| sum.saturating_add(calls.count))
        };
        if transfers.is_none() && ending(0) > 0 {
            return None;
        }
        let (short, random, all) =
            transfers.map_or((0, 0, 0), |it| (it.short, it.random, it.sizes.count()));
        let has_positions = matches!(key.kind, FileKind::File | FileKind::Device);
        Some(Self {
            short,
            interrupted: ending(EINTR),
            sequential: has_positions.then_some(all.saturating_sub(random)),
            random: has_positions.then_some(random),
            transfers,
        })
    }

    /// The calls that did not fail, by the bytes that they moved.
    pub fn sizes(&self) -> Vec<Bucket> {
        size_buckets(self.transfers.map(|it| &it.sizes))
    }

    /// The same calls, by their nanoseconds.
    pub fn latencies(&self) -> Vec<Bucket> {
        buckets(self.transfers.map(|it| &it.latencies), MOST_OF_THE_FASTEST, LEAST_OF_THE_SLOWEST)
    }
}

pub(crate) fn size_buckets(sizes: Option<&Histogram>) -> Vec<Bucket> {
    buckets(sizes, 0, LEAST_OF_THE_LARGEST)
}

fn buckets(histogram: Option<&Histogram>, most_of_first: u64, least_of_last: u64) -> Vec<Bucket> {
    let bucket = |(range, calls): (std::ops::RangeInclusive<u64>, u64)| Bucket {
        least: if *range.end() == most_of_first { 0 } else { *range.start() },
        most: if *range.start() == least_of_last { u64::MAX } else { *range.end() },
        calls,
    };
    histogram.into_iter().flat_map(Histogram::buckets).map(bucket).collect()
}
