//! Who sent how much to whom, for each function.

use crate::merge::by_field;
use crate::{Analysis, Batch, Figures, Merge, Results, Table, mpi_function};
use foldhash::HashMap;
use nonius_mpi::Function;
use nonius_trace::{Kind, Role, Transfer};
use serde::{Deserialize, Serialize};
use std::mem::{replace, take};

const MOST_CELLS: usize = 1 << 20;
const RECENT: usize = 128;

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

/// What the transfers of a pack that go to one cell have in common. The default goes to none.
#[derive(Clone, Copy, Default, PartialEq)]
struct Alike {
    role: Role,
    subject: u32,
    peer: Option<u32>,
}

impl Alike {
    fn of(&Transfer { role, subject, peer, .. }: &Transfer) -> Self {
        Self { role, subject, peer }
    }

    fn slot(self) -> usize {
        let word = self.peer.unwrap_or(0) ^ self.subject << 20 ^ (self.role as u32) << 16;
        (word.wrapping_mul(0x9e37_79b9) >> (32 - RECENT.ilog2())) as usize
    }
}

/// The analysis.
#[derive(Default)]
pub struct Topographer {
    /// By world and rank.
    links: HashMap<(u32, u32), HashMap<Link, Figures>>,
    cells: usize,
    unplaced: u64,
}

/// Where the transfers of one pack go.
struct Cells<'a> {
    /// `None` outside a rank.
    links: Option<&'a mut HashMap<Link, Figures>>,
    /// The number of each subject's function.
    functions: Vec<Option<u16>>,
    cells: &'a mut usize,
    unplaced: &'a mut u64,
}

impl Cells<'_> {
    /// `sum` counts every transfer, also those that are no end of a message.
    #[inline(never)]
    fn add(&mut self, Alike { role, subject, peer }: Alike, sum: Figures) {
        let (direction, count) = match role {
            Role::Send | Role::Put => (Direction::Sent, sum.count),
            Role::Sent => (Direction::Sent, 0),
            Role::Receive => (Direction::Received, sum.count),
            Role::Probe => (Direction::Received, 0),
            Role::Get => (Direction::Fetched, sum.count),
            Role::Data | Role::Collective => return,
        };
        let function = self.functions[subject as usize];
        let link = function.zip(peer).map(|it| Link::new(it.0, direction, it.1));
        let Some((links, link)) = self.links.as_mut().zip(link) else {
            *self.unplaced += count;
            return;
        };
        let figures = Figures { count, ..sum };
        if let Some(cell) = links.get_mut(&link) {
            cell.merge(figures);
        } else if *self.cells < MOST_CELLS {
            *self.cells += 1;
            links.insert(link, figures);
        } else {
            *self.unplaced += count;
        }
    }
}

impl Analysis for Topographer {
    fn kinds(&self) -> &[Kind] {
        &[Kind::Mpi]
    }

    fn take(&mut self, batch: &Batch) {
        let pack = batch.pack;
        let mut cells = Cells {
            links: batch.actor.rank().map(|rank| self.links.entry(rank).or_default()),
            functions: pack.subjects.iter().map(|it| Some(mpi_function(it)?.number)).collect(),
            cells: &mut self.cells,
            unplaced: &mut self.unplaced,
        };
        // A pack has few kinds of message, and summing them here spares most look-ups.
        let mut recent = [(Alike::default(), Figures::default()); RECENT];
        for transfer in &pack.transfers {
            let alike = Alike::of(transfer);
            let (held, sum) = &mut recent[alike.slot()];
            if *held != alike {
                cells.add(replace(held, alike), take(sum));
            }
            sum.count += 1;
            sum.bytes.merge(transfer.bytes);
            sum.ns.merge(transfer.ns);
        }
        recent.into_iter().for_each(|(alike, sum)| cells.add(alike, sum));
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
