//! What arrived, from whom, and what did not.

use crate::merge::by_field;
use crate::{Actor, Alignment, Identity, Merge, Table};
use nonius_trace::Kind;
use serde::{Deserialize, Serialize};

/// The account of a job's events.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Events {
    /// How many there were of each kind, by its number.
    pub kinds: Table<u8, u64>,
    /// By id.
    pub streams: Table<u64, Stream>,
    /// By id.
    pub clocks: Table<u64, Clock>,
    /// The boot ids of the analyzers' hosts, against whose time the clocks were measured.
    pub references: Table<String, u64>,
    /// Every row that the other results have.
    pub actors: Table<Actor, Identity>,
    /// The files of a trace that end or are damaged before they say whose they are.
    pub unreadable_streams: u64,
}
by_field!(Events: kinds, streams, clocks, references, actors, unreadable_streams);

/// One collector's events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stream {
    /// How many are known to have happened.
    pub happened: u64,
    /// How many were analysed.
    pub arrived: u64,
    /// Its closing descriptor arrived, so `happened` is final.
    pub is_closed: bool,
    /// How many streams it says that the job has.
    pub of: Option<u32>,
}

/// One host's clock.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Clock {
    pub host: String,
    pub alignment: Alignment,
}

impl Events {
    /// How many were analysed.
    pub fn arrived(&self) -> u64 {
        self.streams.values().fold(0, |sum, stream| sum.saturating_add(stream.arrived))
    }

    /// How many were analysed of each kind, by its display name.
    pub fn by_kind(&self) -> impl Iterator<Item = (&'static str, u64)> {
        let count = |kind: &Kind| self.kinds.get(&(*kind as u8)).copied().unwrap_or(0);
        Kind::ALL.iter().map(move |kind| (kind.name(), count(kind)))
    }

    /// How many are known to have happened, and never arrived.
    pub fn lost(&self) -> u64 {
        let lost = self.streams.values().map(|it| it.happened.saturating_sub(it.arrived));
        lost.fold(0, u64::saturating_add)
    }

    /// How many streams are still open, or were cut short.
    pub fn unclosed(&self) -> u64 {
        let open = self.streams.values().filter(|stream| !stream.is_closed).count();
        self.unreadable_streams.saturating_add(open as u64)
    }

    /// How many streams the job has, if one of them said.
    pub fn expected_streams(&self) -> Option<u32> {
        self.streams.values().filter_map(|stream| stream.of).max()
    }

    /// How far off a difference between the times of any two events may be, if that is known.
    pub fn clock_error_ns(&self) -> Option<u64> {
        if self.clocks.len() < 2 {
            return Some(0);
        } else if self.references.len() > 1 {
            return None;
        }
        let errors = self.clocks.values().map(|clock| clock.alignment.error_ns);
        let mut errors: Vec<u64> = errors.collect::<Option<_>>()?;
        errors.sort_unstable();
        Some(errors.into_iter().rev().take(2).fold(0, u64::saturating_add))
    }
}

/// A stream that has reconnected may be in two parts.
impl Merge for Stream {
    fn merge(&mut self, other: Self) {
        self.happened = self.happened.max(other.happened);
        self.arrived.merge(other.arrived);
        self.is_closed |= other.is_closed;
        self.of = self.of.max(other.of);
    }
}

/// The worse of two alignments is the one to state.
impl Merge for Clock {
    fn merge(&mut self, other: Self) {
        let badness = |it: &Self| (it.alignment.error_ns.is_none(), it.alignment, it.host.clone());
        if badness(&other) > badness(self) {
            *self = other;
        }
    }
}
