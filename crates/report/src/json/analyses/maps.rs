//! The maps of rank against time.

use super::Owner;
use crate::analyses::Analysed;
use nonius_plugins::maps::{self, Axis, Group, Strip};
use nonius_plugins::{Actor, Figures, Table};
#[cfg(test)]
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// More ranks share rows, since no screen would tell them apart.
const MOST_RANK_ROWS: usize = 256;

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Maps<'a> {
    /// When the first bin starts. Null if no call was seen.
    start_unix_ns: Option<u64>,
    /// The width of each bin.
    bin_ns: Option<u64>,
    /// How many there are, up to 128.
    bins: usize,
    /// Those that a row has, of `point_to_point`, `waits`, `collectives`, `one_sided`, `mpi_io`,
    /// `other_mpi`, `io` and `polling`.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    groups: BTreeSet<Group>,
    rows: Vec<MapRow<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct MapRow<'a> {
    #[serde(flatten)]
    owner: Owner<'a>,
    /// How many ranks it sums, from `rank` on: more than 1 in a job of over 256.
    ranks: Option<usize>,
    /// Only those in which it made a call.
    #[cfg_attr(test, schemars(with = "BTreeMap<String, Bins>"))]
    groups: BTreeMap<Group, Bins>,
}

/// A call counts where it ends. Its time and bytes are spread over all its bins.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Bins {
    calls: Vec<u64>,
    time_ns: Vec<u64>,
    bytes: Vec<u64>,
}

type Row<'a> = (&'a Actor, &'a Table<Group, Strip>);

impl<'a> Maps<'a> {
    pub fn of(analysed: &Analysed<'a>) -> Self {
        let (all, axis) =
            (Vec::from_iter(analysed.results.maps.iter()), maps::axis(&analysed.results.maps));
        let world = |row: &Row| row.0.rank().map(|(world, _)| world);
        let ranks_in_a_row = all.iter().filter_map(world).count().div_ceil(MOST_RANK_ROWS).max(1);
        let worlds = all.chunk_by(|one, next| world(one).is_some() && world(one) == world(next));
        let rows = worlds.flat_map(|ranks| ranks.chunks(ranks_in_a_row));
        Self {
            start_unix_ns: axis.map(|axis| axis.start_ns()),
            bin_ns: axis.map(|axis| axis.bin_ns()),
            bins: axis.map_or(0, |axis| axis.bins),
            groups: all.iter().flat_map(|(_, row)| row.keys().copied()).collect(),
            rows: rows.filter_map(|rows| Some(MapRow::of(rows, axis?, analysed))).collect(),
        }
    }
}

impl<'a> MapRow<'a> {
    fn of(rows: &[Row], axis: Axis, analysed: &Analysed<'a>) -> Self {
        let mut sums = BTreeMap::new();
        for (&group, strip) in rows.iter().flat_map(|(_, row)| row.iter()) {
            strip.add_to(axis, sums.entry(group).or_insert(vec![Figures::default(); axis.bins]));
        }
        let bins = |sums: Vec<Figures>| {
            let each = |figure: fn(&Figures) -> u64| sums.iter().map(figure).collect();
            Bins {
                calls: each(|it| it.count),
                time_ns: each(|it| it.ns),
                bytes: each(|it| it.bytes),
            }
        };
        let mut owner = Owner::of(rows[0].0, analysed);
        if let (Owner { world: Some(world), rank, .. }, 2..) = (&owner, rows.len()) {
            let label = analysed.ranks(*world, rows.iter().filter_map(|row| Some(row.0.rank()?.1)));
            owner = Owner { label, world: Some(*world), rank: *rank, ..Owner::default() };
        }
        Self {
            ranks: owner.rank.map(|_| rows.len()),
            owner,
            groups: sums.into_iter().map(|(group, sums)| (group, bins(sums))).collect(),
        }
    }
}
