//! The keys for regions.

use super::derived::{ById, by_id};
use super::mpi::MpiTotals;
use super::values::{Rows, hex_if_invalid, string};
use crate::metrics::Deriver;
use nonius_analysis::{self as analysis, RegionRow};
use nonius_profile::Io;
#[cfg(test)]
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Regions<'a> {
    /// One row for each name and kind, the longest first. Recursion is not counted twice.
    regions: Rows<'a, Region<'a>>,
    /// One row for each path. A row is followed by those inside it, the longest first.
    region_tree: Rows<'a, RegionNode<'a>>,
}

impl<'a> Regions<'a> {
    pub fn of(regions: analysis::Regions, deriver: &'a Deriver) -> Self {
        let (by_name, tree) = (Rc::new(regions.by_name), Rc::new(regions.tree));
        let (names, paths) = (by_name.len(), tree.len());
        let named = move |index: usize| Region::of(&by_name[index], deriver);
        let node = move |index: usize| {
            let row: &RegionRow = &tree[index];
            RegionNode { parent: row.parent, depth: row.depth, region: Region::of(row, deriver) }
        };
        Self {
            regions: Rows::new((0..names).map(named)),
            region_tree: Rows::new((0..paths).map(node)),
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct RegionNode<'a> {
    /// The index of the row that it lies in.
    parent: Option<usize>,
    depth: usize,
    #[serde(flatten)]
    region: Region<'a>,
}

/// A region, caliper or function. All but the `self_` values include the regions inside it.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Region<'a> {
    name: String,
    /// The bytes of the name in hexadecimal. Present only if it is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    name_hex: Option<String>,
    #[cfg_attr(test, schemars(extend("enum" = ["named", "caliper", "function"])))]
    kind: &'static str,
    /// The calls that ended.
    calls: u64,
    /// Summed over threads, with the time of open calls.
    wall_ns: u64,
    self_ns: u64,
    /// Of the calls that ended, as is `max_ns`.
    min_ns: Option<u64>,
    max_ns: Option<u64>,
    /// A call had not ended when its thread did, or was last seen.
    open: bool,
    /// The part of `wall_ns` that is of such calls.
    open_ns: u64,
    /// Measuring may be more than a tenth of `wall_ns`. Null if its cost is not known.
    too_short: Option<bool>,
    /// Of the calls that ended. Null if none did, or if one was not counted.
    counters: BTreeMap<&'a str, Option<u64>>,
    /// Null also if a call is open.
    self_counters: BTreeMap<&'a str, Option<u64>>,
    /// If counts were scaled, the least part of the time for which one was taken.
    coverage: Option<f64>,
    #[cfg_attr(test, schemars(with = "BTreeMap<String, u64>"))]
    io: Io,
    /// Absent if it made no MPI call that was measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    mpi: Option<MpiTotals>,
    derived: ById<'a>,
}

impl<'a> Region<'a> {
    fn of(row: &RegionRow, deriver: &'a Deriver) -> Self {
        let names = || deriver.events.iter().map(|counted| counted.event.name.as_str());
        let per_event = |counts: &[Option<u64>]| names().zip(counts.iter().copied()).collect();
        Self {
            name: string(&row.name).into_owned(),
            name_hex: hex_if_invalid(&row.name),
            kind: row.kind,
            calls: row.calls,
            wall_ns: row.wall_ns,
            self_ns: row.self_ns,
            min_ns: row.min_ns,
            max_ns: row.max_ns,
            open: row.open > 0,
            open_ns: row.open_ns,
            too_short: row.is_too_short(deriver.profile),
            counters: per_event(&row.counters),
            self_counters: per_event(&row.self_counters),
            coverage: row.coverage(),
            io: row.io,
            mpi: (!row.mpi.is_empty()).then(|| row.mpi.into()),
            derived: by_id(deriver.region(row)),
        }
    }
}

/// What one begin and one end take, as measured in the run. No figure has it taken off.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct RegionCost<'a> {
    pub ns: u64,
    pub counters: &'a BTreeMap<String, u64>,
}
