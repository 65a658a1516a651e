//! Regions as text: the longest for the summary, and the tree.

use super::derived::marked;
use super::fit::clip;
use super::style::Style;
use super::table::{Row, bounded, cell, column, fold, table, with_legend};
use crate::escape::{name, printable};
use crate::metrics::Deriver;
use crate::trees::heaviest;
use crate::units::{count, duration, of_event, size};
use nonius_analysis::{LEAST_COSTS, RegionRow, Regions};
use nonius_profile::Profile;

const MOST_NAMES: usize = 20;
const MOST_PATHS: usize = 60;
/// Deeper rows say their depth, and leave the room to their names.
const MOST_INDENTS: usize = 8;

/// The regions by name, in at most `rows` rows.
pub fn longest(regions: &Regions, profile: &Profile, rows: usize, style: &Style) -> Vec<String> {
    if rows == 0 {
        return Vec::new();
    }
    let (shown, rest) = fold(&regions.by_name, rows);
    let row = |region| {
        let mut row = timed(region, profile);
        row.cells.extend([region.min_ns, region.max_ns].map(|ns| cell(ns, duration)));
        row
    };
    let rows: Vec<_> = shown.iter().map(row).chain(more(rest.len())).collect();
    let columns = [("Calls", 1), ("Time", 0), ("Self", 2), ("In MPI", 1), ("Min", 4), ("Max", 3)];
    table("Region", &columns.map(|(header, rank)| column(header, rank)), &rows, style)
}

/// The tables of the full report.
pub fn blocks(regions: &Regions, deriver: &Deriver, style: &Style) -> [Vec<String>; 3] {
    let by_name = longest(regions, deriver.profile, MOST_NAMES, style);
    let legend = legend(deriver.profile);
    [
        with_legend(by_name, &legend, style),
        counts(regions, deriver, style),
        tree(regions, deriver.profile, style),
    ]
}

pub fn legend(profile: &Profile) -> String {
    let cost = profile.run.region_cost.as_ref().map_or("is not known".to_owned(), |cost| {
        format!(
            "is {} a call, which stays in the figures. A region is too short to trust if it \
             lasts under {LEAST_COSTS} times the cost of its calls and of those inside it",
            duration(cost.ns)
        )
    });
    format!(
        "Times are summed over threads, and Self leaves out inner regions. The cost of measuring {cost}."
    )
}

fn timed(region: &RegionRow, profile: &Profile) -> Row {
    let is_short = region.is_too_short(profile) == Some(true);
    let marks = [(region.open > 0).then_some("open"), is_short.then_some("too short")];
    let mpi = if region.mpi.is_empty() { String::new() } else { duration(region.mpi.ns) };
    let cells = vec![count(region.calls), duration(region.wall_ns), duration(region.self_ns), mpi];
    let aside = marks.into_iter().flatten().collect::<Vec<_>>().join(", ");
    Row { aside, ..Row::new(name(&region.name), cells) }
}

fn more(left_out: usize) -> Option<Row> {
    (left_out > 0).then(|| Row::new(format!("{} more", count(left_out as u64)), Vec::new()))
}

/// The counts, IPC and user's metrics of each name, if it has any.
fn counts(regions: &Regions, deriver: &Deriver, style: &Style) -> Vec<String> {
    let shown = fold(&regions.by_name, MOST_NAMES).0;
    let events = deriver.events.iter().map(|counted| counted.event).enumerate();
    let events: Vec<_> =
        events.filter(|it| shown.iter().any(|r| r.counters[it.0].is_some())).collect();
    let metrics: Vec<_> =
        deriver.job().into_iter().filter(|it| it.is_users || it.id == "ipc").collect();
    if events.is_empty() && metrics.is_empty() {
        return Vec::new();
    }
    let row = |region: &RegionRow| {
        let counts = events.iter().map(|&(index, event)| {
            let mark =
                if region.coverage().is_some() || event.estimate.is_some() { "~" } else { "" };
            let show = |value| format!("{mark}{}", of_event(value as f64, event));
            bounded(region.counters[index], region.open > 0, show)
        });
        let own = deriver.region(region);
        let derived =
            metrics.iter().map(|metric| cell(own.iter().find(|it| it.id == metric.id), marked));
        Row::new(name(&region.name), counts.chain(derived).collect())
    };
    let headers = events.iter().map(|it| &*it.1.name).chain(metrics.iter().map(|it| it.name));
    let columns: Vec<_> =
        headers.map(|it| column(clip(&printable(it.as_bytes()), 16), 0)).collect();
    table("Counts in region", &columns, &shown.iter().map(row).collect::<Vec<_>>(), style)
}

/// The longest paths. One is shown only under its parent.
fn tree(regions: &Regions, profile: &Profile, style: &Style) -> Vec<String> {
    let tree = &regions.tree;
    let shown = heaviest(tree.iter().map(|it| (it.parent, it.wall_ns)), MOST_PATHS);
    let row = |&index: &usize| {
        let region = &tree[index];
        let mut row = timed(region, profile);
        let depth = if region.depth > MOST_INDENTS {
            format!("[{}] ", region.depth)
        } else {
            String::new()
        };
        row.name = format!("{}{depth}{}", "  ".repeat(region.depth.min(MOST_INDENTS)), row.name);
        let bytes = [region.io.read_bytes, region.io.write_bytes];
        row.cells.extend(bytes.map(|bytes| if bytes > 0 { size(bytes) } else { String::new() }));
        row
    };
    let rows: Vec<_> = shown.iter().map(row).chain(more(tree.len() - shown.len())).collect();
    let columns =
        [("Calls", 1), ("Time", 0), ("Self", 2), ("In MPI", 1), ("Read", 3), ("Written", 3)];
    table("Region tree", &columns.map(|(header, rank)| column(header, rank)), &rows, style)
}
