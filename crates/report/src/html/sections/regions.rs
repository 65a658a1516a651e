//! The regions that the program marked, as a tree and by name.

use super::{Job, count_cell};
use crate::escape::{name, printable};
use crate::html::cuts;
use crate::html::table::{Cell, Kind, Row, Table};
use crate::html::view::Block;
use crate::metrics::number;
use crate::text::{marked_metric, region_legend};
use crate::trees::heaviest;
use nonius_analysis::derived::Outcome;
use nonius_analysis::{JobEvent, RegionRow, Regions};

const MOST_ROWS: usize = 1000;
const OPEN_DEPTHS: usize = 2;

/// The columns that depend on the job.
struct Extras<'a> {
    events: Vec<(usize, &'a JobEvent<'a>)>,
    metrics: Vec<Outcome<'a>>,
}

pub fn blocks(job: &Job) -> Vec<Block> {
    let Regions { by_name, tree } = Regions::of_job(job.profile, job.events);
    let is_counted = |it: &(usize, _)| by_name.iter().any(|region| region.counters[it.0].is_some());
    let mut metrics = job.deriver.job();
    metrics.retain(|it| it.is_users || it.id == "ipc");
    let extras = Extras { events: job.counted().filter(is_counted).collect(), metrics };

    let kept = heaviest(tree.iter().map(|it| (it.parent, it.wall_ns)), MOST_ROWS);
    let paths = kept.iter().map(|&index| Row {
        parent: tree[index].parent.and_then(|parent| kept.binary_search(&parent).ok()),
        open: tree[index].depth < OPEN_DEPTHS,
        ..row(job, &tree[index], &extras)
    });
    let mut blocks = table(&extras)
        .with(paths)
        .with_cut(cuts::words(kept.len(), tree.len(), "paths", "that took longest"))
        .titled("By path", region_legend(job.profile));
    // Otherwise each name has one path, and the table would repeat the tree.
    if by_name.len() < tree.len() || kept.len() < tree.len() {
        let listed = cuts::leaders(&by_name, MOST_ROWS, |it| [it.wall_ns, it.self_ns, it.calls]);
        let which = "with most time, own time and calls";
        let names = table(&extras)
            .with_cut(cuts::words(listed.len(), by_name.len(), "names", which))
            .with(listed.into_iter().map(|region| row(job, region, &extras)));
        blocks.extend(names.titled("By name", "Each name is summed over all its paths."));
    }
    blocks
}

fn table(extras: &Extras) -> Table {
    let fixed = [
        Kind::Number.column("Calls"),
        Kind::Bar.hinted("Time", "With the regions inside"),
        Kind::Number.hinted("Self", "Without the regions inside"),
        Kind::Number.hinted("Min", "The shortest call"),
        Kind::Number.hinted("Max", "The longest call"),
        Kind::Number.column("In MPI"),
        Kind::Number.column("Read"),
        Kind::Number.column("Written"),
    ];
    let events = extras.events.iter().map(|it| &*it.1.event.name);
    let titles = events.chain(extras.metrics.iter().map(|it| it.name));
    let others = titles.map(|title| Kind::Number.column(printable(title.as_bytes())));
    Table::new("Region", fixed.into_iter().chain(others))
}

fn row(job: &Job, region: &RegionRow, extras: &Extras) -> Row {
    let mut cells = vec![
        Cell::count(region.calls),
        Cell::time(region.wall_ns),
        Cell::time(region.self_ns),
        Cell::time(region.min_ns),
        Cell::time(region.max_ns),
        Cell::time(region.mpi.ns).only_if(!region.mpi.is_empty()),
        Cell::size(region.io.read_bytes).unless_zero(),
        Cell::size(region.io.write_bytes).unless_zero(),
    ];
    cells.extend(extras.events.iter().map(|&(index, counted)| {
        let is_rough = region.coverage().is_some() || counted.event.estimate.is_some();
        count_cell(region.counters[index], counted)
            .marked(if is_rough { "~" } else { "" })
            .marked(job.mark(region.open > 0))
    }));
    let own = if extras.metrics.is_empty() { Vec::new() } else { job.deriver.region(region) };
    cells.extend(extras.metrics.iter().map(|metric| {
        let outcome = own.iter().find(|it| it.id == metric.id);
        let cell = outcome.and_then(|it| Some(Cell::Real(marked_metric(it), number(it)?)));
        cell.unwrap_or(Cell::NotMeasured)
    }));
    let is_short = region.is_too_short(job.profile) == Some(true);
    let marks = [(region.open > 0).then_some("open"), is_short.then_some("too short")];
    let aside = marks.into_iter().flatten().collect::<Vec<_>>().join(", ");
    Row { aside, ..Row::new(name(&region.name), cells) }
}
