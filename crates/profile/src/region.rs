//! The parts of a program that it marks itself.

use crate::{Io, SiteId, Text};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// One region in one thread, at one place in the tree. Its figures include the regions inside it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Region {
    /// Its name, or a caliper's label. Empty for a function, and for a caliper with no label.
    pub name: Text,
    /// How it was marked.
    pub kind: RegionKind,
    /// The index of the region that it lies in, among its thread's and below its own. A caliper
    /// has none and is none, since calipers may overlap.
    pub parent: Option<u32>,
    /// How many times it has ended.
    pub calls: u64,
    /// It had begun once more when its thread ended or was last seen.
    pub is_open: bool,
    /// The time of the calls that ended.
    pub wall_ns: u64,
    /// The time that it has been open for, beside that.
    pub open_ns: u64,
    /// The shortest call that ended.
    pub min_ns: Option<u64>,
    /// The longest.
    pub max_ns: Option<u64>,
    /// The I/O in it, that of an open call included.
    pub io: Io,
    /// Likewise, the MPI calls in it.
    #[serde(skip_serializing_if = "crate::MpiTotals::is_empty")]
    pub mpi: crate::MpiTotals,
    /// The counts of the calls that ended, by event name. An absent event was not counted.
    pub counters: BTreeMap<String, u64>,
    /// The least share of the thread's time, in thousandths, for which one of those events had a
    /// counter, if that was not all of it. The counts are then scaled.
    pub coverage_permille: Option<u16>,
}

/// How a region was marked.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum RegionKind {
    /// By name.
    #[default]
    Named,
    /// By `papiex_start`, with this point.
    Caliper(u32),
    /// By the compiler, with `-finstrument-functions`. The site is the function's start.
    Function(SiteId),
}

/// A wrong use of the calls that mark regions. It is recorded once for each name or point.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Misuse {
    /// What was wrong.
    pub kind: MisuseKind,
    /// The region's name, or the point in decimal.
    pub subject: Text,
}

/// What was wrong with a call that marks a region, and what became of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MisuseKind {
    /// A region was ended that was not open in that thread. The call was ignored.
    EndWithoutBegin,
    /// A region was still open when one around it ended. It was ended too.
    LeftOpen,
    /// The name was a null pointer. The call was ignored.
    NoName,
    /// The name was longer than 4,095 bytes, or the label than 63. It was cut.
    NameCut,
    /// The point was not from 1 to 32. The call was ignored.
    BadPoint,
    /// The point was running already. The call was ignored.
    StartedTwice,
    /// `papiex_stop` or `papiex_accum` found the point stopped. The call was ignored.
    NotStarted,
}

/// What one begin and one end of an empty region take, as measured in the run itself. They add
/// that much to a region around them, and less than that to their own.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct RegionCost {
    /// The time.
    pub ns: u64,
    /// The counts, by event name.
    pub counters: BTreeMap<String, u64>,
}
