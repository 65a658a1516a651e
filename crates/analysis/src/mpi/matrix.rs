//! Who sent how much to whom.

use crate::World;
use nonius_profile::Traffic;

/// The point-to-point and one-sided messages from one rank to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Cell {
    pub source: u32,
    pub destination: u32,
    /// Its time is that of both sides.
    pub traffic: Traffic,
    /// The part of that time which the destination spent.
    pub destination_ns: u64,
}

impl Cell {
    /// This pair, with the figures of both.
    pub fn plus(mut self, other: Self) -> Self {
        self.traffic += other.traffic;
        Self { destination_ns: self.destination_ns.saturating_add(other.destination_ns), ..self }
    }
}

impl World<'_> {
    /// The pairs that exchanged a message, by source and destination.
    pub fn matrix(&self) -> Vec<Cell> {
        let mut parts = Vec::new();
        for (rank, mpi) in self.ranks.iter().filter_map(|it| Some((it.number, it.mpi()?))) {
            for (other, peer) in mpi.record.peers.iter().filter_map(|it| Some((it.rank?, it))) {
                // Both sides count a message, and only the sender always knows its size.
                let mut incoming = match self.rank(other).is_some() {
                    true => Traffic { ns: peer.received.ns, ..Traffic::default() },
                    false => peer.received,
                };
                incoming += peer.fetched;
                let sides = [(rank, other, peer.sent, 0), (other, rank, incoming, incoming.ns)];
                for (source, destination, traffic, destination_ns) in sides {
                    if traffic != Traffic::default() {
                        parts.push(Cell { source, destination, traffic, destination_ns });
                    }
                }
            }
        }
        parts.sort_unstable_by_key(|cell| (cell.source, cell.destination));
        parts.dedup_by(|next, cell| {
            let is_same = (next.source, next.destination) == (cell.source, cell.destination);
            if is_same {
                *cell = cell.plus(*next);
            }
            is_same
        });
        parts.retain(|cell| cell.traffic.messages > 0);
        parts
    }
}
