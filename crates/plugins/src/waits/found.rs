//! The waits that were found.

use crate::merge::by_field;
use crate::{Merge, Table};
use serde::{Deserialize, Serialize};

/// The results. A call waits for one cause only: the last of those that it needed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Waits {
    /// By the call that came late.
    pub causes: Table<Spot, Wait>,
    /// The same waits, by the call that waited.
    pub waiters: Table<Spot, Wait>,
    /// The time by cause and waiter, as far as there was room.
    pub pairs: Table<Spot, Table<Spot, u64>>,
    /// From each world's first message or collective to its last.
    pub spans: Table<u32, Span>,
    /// What could be matched, and what could not.
    pub matching: Matching,
}
by_field!(Waits: causes, waiters, pairs, spans, matching);

/// Why a call waited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// A receive, probe or wait began before the send.
    LateSender,
    /// A blocking send began before the call that received it, and had not ended by then.
    LateReceiver,
    /// A collective in which all need all, or a scan, lacked a rank.
    LateArrival,
    /// A broadcast or scatter lacked its root.
    LateRoot,
    /// The root of a reduction or gather lacked another rank.
    LateContributor,
}

/// One rank's calls of one function from one site, in waits of one kind.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Spot {
    pub reason: Reason,
    pub world: u32,
    pub rank: u32,
    pub function: String,
    pub site: u64,
}

/// Some waits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    /// How many.
    pub count: u64,
    /// Their time.
    pub ns: u64,
    /// The part of that in waits which the error of the clocks could explain.
    pub doubtful_ns: u64,
    /// The longest.
    pub longest_ns: u64,
}

impl Merge for Wait {
    fn merge(&mut self, other: Self) {
        self.count.merge(other.count);
        self.ns.merge(other.ns);
        self.doubtful_ns.merge(other.doubtful_ns);
        self.longest_ns = self.longest_ns.max(other.longest_ns);
    }
}

/// Two times since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Span {
    pub from_ns: u64,
    pub to_ns: u64,
}

impl Merge for Span {
    fn merge(&mut self, other: Self) {
        (self.from_ns, self.to_ns) = (self.from_ns.min(other.from_ns), self.to_ns.max(other.to_ns));
    }
}

/// The account of matching. The last four count sends, receives and ranks' parts in collectives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Matching {
    /// Those of which both ends were seen.
    pub messages: u64,
    /// Those of which all ranks were seen.
    pub collectives: u64,
    /// Messages that seem to have arrived before they were sent, which shows a clock to be off.
    pub reversed: u64,
    /// The peer is unknown or outside the world, or its events do not come here.
    pub elsewhere: u64,
    /// The other end was lost, never happened, or is still to come.
    pub alone: u64,
    /// Given up for want of room.
    pub overflowed: u64,
    /// The probe did not know the communicator, or had lost count.
    pub unnumbered: u64,
}
by_field!(Matching: messages, collectives, reversed, elsewhere, alone, overflowed, unnumbered);

impl Waits {
    /// The same, with each site's id replaced by one that stands for it.
    pub fn with_sites(&self, standing_for: impl Fn(u64) -> u64) -> Self {
        let moved = |spot: &Spot| Spot { site: standing_for(spot.site), ..spot.clone() };
        let waits = |table: &Table<_, Wait>| table.iter().map(|it| (moved(it.0), *it.1)).collect();
        let times = |table: &Table<_, u64>| table.iter().map(|it| (moved(it.0), *it.1)).collect();
        Self {
            causes: waits(&self.causes),
            waiters: waits(&self.waiters),
            pairs: self.pairs.iter().map(|it| (moved(it.0), times(it.1))).collect(),
            spans: self.spans.clone(),
            matching: self.matching,
        }
    }

    /// All of them.
    pub fn total(&self) -> Wait {
        let mut total = Wait::default();
        self.causes.values().for_each(|&wait| total.merge(wait));
        total
    }
}
