//! The rows for regions and for derived metrics.

use super::{Row, cell, number, text};
use crate::escape::name;
use crate::metrics::{self, Deriver};
use nonius_analysis::derived::Outcome;
use nonius_analysis::{METRICS, RegionRow, Regions};

/// Each name with its metrics, then each path.
pub fn rows<'a>(regions: &'a Regions, deriver: &'a Deriver) -> impl Iterator<Item = Row> + 'a {
    let by_name = regions.by_name.iter().flat_map(|region| {
        let of_region = move |outcome| Row {
            region: cell(&name(&region.name)),
            ..derived("region_derived", outcome)
        };
        [row("region", region, deriver)]
            .into_iter()
            .chain(deriver.region(region).into_iter().map(of_region))
    });
    let paths = regions.tree.iter().enumerate().map(|(index, region)| Row {
        node: index.to_string(),
        parent: number(region.parent),
        ..row("region_path", region, deriver)
    });
    by_name.chain(paths)
}

fn row(record: &str, region: &RegionRow, deriver: &Deriver) -> Row {
    let metrics = METRICS.iter().map(|metric| region.value(metric));
    let counts = deriver.events.iter().zip(&region.counters);
    let short = counts.filter(|(_, count)| region.open > 0 && count.is_some());
    let short: Vec<_> =
        short.map(|(counted, _)| format!("counter:{}", counted.event.name)).collect();
    let mpi = (!region.mpi.is_empty()).then_some(region.mpi);
    Row {
        record: record.into(),
        name: cell(&name(&region.name)),
        kind: region.kind.into(),
        status: if region.open > 0 { "open" } else { "closed" }.into(),
        coverage: number(region.coverage()),
        at_least: text(&short.join(" ")),
        calls: region.calls.to_string(),
        self_ns: region.self_ns.to_string(),
        min_ns: number(region.min_ns),
        max_ns: number(region.max_ns),
        too_short: number(region.is_too_short(deriver.profile).map(u8::from)),
        mpi_ns: number(mpi.map(|mpi| mpi.ns)),
        mpi_bytes: number(mpi.map(|mpi| mpi.bytes)),
        values: metrics.chain(region.counters.iter().copied()).collect(),
        ..Row::default()
    }
}

pub fn derived(record: &str, outcome: Outcome) -> Row {
    Row {
        record: record.into(),
        name: text(outcome.id),
        status: metrics::status(&outcome).into(),
        reason: cell(&metrics::reason(&outcome).unwrap_or_default()),
        value: number(metrics::number(&outcome)),
        ..Row::default()
    }
}
