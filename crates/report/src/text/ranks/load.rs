//! What each rank, program and world had to do.

use crate::escape::{name, printable};
use crate::ranks::named;
use crate::ranks::work_ns;
use crate::text::fit::clip;
use crate::text::style::Style;
use crate::text::table::{Row, bar, bar_column, bounded, cell, column, fold, table};
use crate::units::{count, counted, duration, in_unit, of_event, percent};
use nonius_analysis::mpi::Efficiency;
use nonius_analysis::{JobEvent, Metric, Ranges, Rank, Ranks, Statistics, World, program_name};
use std::cmp::Reverse;
use std::collections::HashSet;

/// Each with its header, and with how readily its column is given up.
const METRICS: [(&Metric, &str, u8); 5] = [
    (Metric::WALL, "Wall", 7),
    (Metric::CPU, "CPU", 1),
    (Metric::PEAK_MEMORY, "Memory", 2),
    (Metric::BYTES_READ, "Read", 5),
    (Metric::BYTES_WRITTEN, "Written", 4),
];

/// Every rank in order or, if they are too many, those with most and least work.
pub fn table_of(
    world: &World,
    events: &[JobEvent],
    most_rows: usize,
    style: &Style,
) -> Vec<String> {
    if world.ranks.len() < 2 {
        return Vec::new();
    }
    let has_mpi = world.ranks.iter().any(|rank| rank.mpi().is_some());
    let hosts: HashSet<_> = world.ranks.iter().map(|rank| &rank.process.host).collect();
    let has_programs = world.programs().len() > 1;
    let is_counted = |it: &&JobEvent| world.ranks.iter().any(|rank| rank.count(it.event).is_some());
    let events: Vec<_> = events.iter().filter(is_counted).map(|counted| counted.event).collect();
    let most = world.ranks.iter().filter_map(work_ns).max().unwrap_or(0).max(1);
    // The cells of several ranks are their means.
    let cells = |ranks: &[&Rank]| {
        let mean = |value: &dyn Fn(&Rank) -> Option<u64>| {
            Some(Statistics::of(ranks.iter().filter_map(|rank| value(rank)))?.mean)
        };
        let time =
            |ns| if has_mpi { cell(ns, |ns: f64| duration(ns as u64)) } else { String::new() };
        let mut cells = vec![
            time(mean(&|rank| Some(rank.mpi()?.outside_ns()))),
            mean(&work_ns)
                .filter(|_| style.color)
                .map(|ns| bar(ns / most as f64))
                .unwrap_or_default(),
            time(mean(&|rank| Some(rank.mpi()?.inside_ns))),
        ];
        cells.extend(METRICS.map(|(metric, ..)| {
            let is_bound = ranks.iter().any(|rank| rank.is_lower_bound(metric));
            bounded(mean(&|rank| rank.value(metric)), is_bound, |it| in_unit(it, metric.unit))
        }));
        cells.extend(events.iter().map(|&e| cell(mean(&|rank| rank.count(e)), |n| of_event(n, e))));
        cells
    };
    let row = |rank: &&Rank| {
        let program = has_programs.then(|| name(&program_name(rank.process)));
        let host =
            (hosts.len() > 1).then(|| format!("on {}", printable(rank.process.host.as_bytes())));
        let words = [rank.number.to_string()].into_iter().chain(program).chain(host);
        Row::new(words.collect::<Vec<_>>().join(" "), cells(&[rank]))
    };
    let mut ranks: Vec<_> = world.ranks.iter().collect();
    let rows: Vec<_> = if ranks.len() <= most_rows {
        ranks.iter().map(row).collect()
    } else {
        ranks.sort_by_cached_key(|rank| Reverse(work_ns(rank)));
        let least = (most_rows / 4).max(1);
        let (first, rest) = ranks.split_at(most_rows - least - 1);
        let (between, last) = rest.split_at(rest.len() - least);
        let between =
            Row::new(format!("mean of {} more", count(between.len() as u64)), cells(between));
        first.iter().map(row).chain([between]).chain(last.iter().map(row)).collect()
    };
    let mut columns = vec![column("Outside MPI", 0), bar_column(6), column("In MPI", 0)];
    columns.extend(METRICS.map(|(_, header, rank)| column(header, rank)));
    columns.extend(events.iter().map(|it| column(clip(&printable(it.name.as_bytes()), 16), 3)));
    table("Rank", &columns, &rows, style)
}

/// The programs of a world that has several, each with its ranks' means.
pub fn programs(world: &World, most_rows: usize, style: &Style) -> Vec<String> {
    let programs = world.programs();
    let row = |(program, numbers): &(_, Ranges)| {
        let ranks = numbers.runs().iter().cloned().flatten();
        let times: Vec<_> = ranks.filter_map(|number| world.rank(number)?.mpi()).collect();
        let outside = Statistics::of(times.iter().map(|mpi| mpi.outside_ns()))?;
        let inside = Statistics::of(times.iter().map(|mpi| mpi.inside_ns))?;
        let cells = [outside.mean as u64, outside.max, inside.mean as u64].map(duration);
        Some(Row { detail: named(numbers), ..Row::new(name(program), cells.into()) })
    };
    let shown = programs.iter().filter(|_| programs.len() > 1).filter_map(row);
    let columns = [column("Mean outside MPI", 0), column("Most", 2), column("Mean in MPI", 1)];
    table("Program", &columns, &with_rest(shown.collect(), most_rows), style)
}

/// The worlds of a job that has several.
pub fn worlds(ranks: &Ranks, most_rows: usize, style: &Style) -> Vec<String> {
    let row = |(index, world): (usize, &World)| {
        let whole = Efficiency::of(world).filter(|efficiency| efficiency.is_whole);
        let ratios = [Efficiency::parallel, Efficiency::load_balance, Efficiency::communication];
        let mut cells = vec![cell(whole, |it| duration(it.elapsed_ns))];
        cells.extend(ratios.map(|ratio| cell(whole.as_ref().and_then(ratio), percent)));
        let spawned = if world.is_spawned { "spawned rank" } else { "rank" };
        let program = name(&program_name(world.ranks[0].process));
        Row {
            aside: counted(world.ranks.len(), spawned),
            ..Row::new(format!("{index} {program}"), cells)
        }
    };
    let rows = ranks.worlds.iter().enumerate().filter(|_| ranks.worlds.len() > 1).map(row);
    let columns = [("Elapsed", 1), ("Parallel", 0), ("Load balance", 2), ("Communication", 3)];
    let columns = columns.map(|(header, rank)| column(header, rank));
    table("World", &columns, &with_rest(rows.collect(), most_rows), style)
}

fn with_rest(mut rows: Vec<Row>, most_rows: usize) -> Vec<Row> {
    let rest = fold(&rows, most_rows).1.len();
    rows.truncate(rows.len() - rest);
    rows.extend((rest > 0).then(|| Row::new(format!("{} more", count(rest as u64)), Vec::new())));
    rows
}
