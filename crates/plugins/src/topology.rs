//! Who sent how much to whom, for each function.

use crate::merge::by_field;
use crate::{Analysis, Batch, Figures, Merge, Results, Table, mpi_function};
use foldhash::HashMap;
use nonius_mpi::Function;
use nonius_trace::{Kind, Role};
use serde::{Deserialize, Serialize};

const MOST_CELLS: usize = 1 << 20;

/// The results.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Topology {
    /// By the name of the function that made the message or its request.
    pub functions: Table<(String, Direction), Table<Pair, Figures>>,
    /// The ends of messages that are in no cell: the peer is outside the world, or there was no room.
    pub unplaced: u64,
}
by_field!(Topology: functions, unplaced);

/// Which end of its messages a function is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// The source's, which sends or puts.
    Sent,
    /// The destination's. The source has the same messages as sent.
    Received,
    /// The destination's, which gets from a window. The source knows nothing of it.
    Fetched,
}

/// The way that data goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Pair {
    pub world: u32,
    pub source: u32,
    pub destination: u32,
}

/// A function, a direction and a peer, as one word that hashes quickly.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Link(u64);

impl Link {
    fn new(function: u16, direction: Direction, peer: u32) -> Self {
        Self(u64::from(function) << 48 | (direction as u64) << 32 | u64::from(peer))
    }

    fn parts(self) -> (u16, Direction, u32) {
        let directions = [Direction::Sent, Direction::Received, Direction::Fetched];
        ((self.0 >> 48) as u16, directions[usize::from((self.0 >> 32) as u16)], self.0 as u32)
    }
}

/// The analysis.
#[derive(Default)]
pub struct Topographer {
    /// By world and rank.
    links: HashMap<(u32, u32), HashMap<Link, Figures>>,
    cells: usize,
    unplaced: u64,
    by_subject: Vec<Option<u16>>,
}

impl Analysis for Topographer {
    fn kinds(&self) -> &[Kind] {
        &[Kind::Mpi]
    }

    fn take(&mut self, batch: &Batch) {
        let pack = batch.pack;
        self.by_subject.clear();
        self.by_subject.extend(pack.subjects.iter().map(|it| Some(mpi_function(it)?.number)));
        let mut links = batch.actor.rank().map(|rank| self.links.entry(rank).or_default());
        for transfer in &pack.transfers {
            let (direction, count) = match transfer.role {
                Role::Send | Role::Put => (Direction::Sent, 1),
                Role::Sent => (Direction::Sent, 0),
                Role::Receive => (Direction::Received, 1),
                Role::Probe => (Direction::Received, 0),
                Role::Get => (Direction::Fetched, 1),
                Role::Data | Role::Collective => continue,
            };
            let figures = Figures { count, bytes: transfer.bytes, ns: transfer.ns };
            let function = self.by_subject[transfer.subject as usize];
            let link = function.zip(transfer.peer).map(|it| Link::new(it.0, direction, it.1));
            let Some((links, link)) = links.as_mut().zip(link) else {
                self.unplaced += count;
                continue;
            };
            if let Some(cell) = links.get_mut(&link) {
                cell.merge(figures);
            } else if self.cells < MOST_CELLS {
                self.cells += 1;
                links.insert(link, figures);
            } else {
                self.unplaced += count;
            }
        }
    }

    fn report(&self, results: &mut Results) {
        let mut by_number = Table::<_, Vec<_>>::default();
        for (&(world, rank), links) in &self.links {
            for (link, &figures) in links {
                let (function, direction, peer) = link.parts();
                let (source, destination) =
                    if direction == Direction::Sent { (rank, peer) } else { (peer, rank) };
                let cells = by_number.entry((function, direction)).or_default();
                cells.push((Pair { world, source, destination }, figures));
            }
        }
        let name = |number: u16| Function::all()[usize::from(number)].name().to_owned();
        let functions = by_number.iter().map(|(&(number, direction), cells)| {
            ((name(number), direction), cells.iter().copied().collect())
        });
        results.topology = Topology { functions: functions.collect(), unplaced: self.unplaced };
    }
}
