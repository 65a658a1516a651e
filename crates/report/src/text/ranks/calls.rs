//! MPI calls by function, site and size.

use super::{MOST_ROWS, call_at};
use crate::escape::printable;
use crate::places::place;
use crate::text::io::size_range;
use crate::text::style::Style;
use crate::text::table::{Row, cell, column, fold, table, with_legend};
use crate::units::{count, duration, percent, size};
use nonius_analysis::mpi::{Figures, FunctionUse, functions, starts_or_ends};
use nonius_analysis::{Sites, World, sum};
use std::cmp::Reverse;

const MOST_SITES_OF_A_FUNCTION: usize = 3;
/// A function with a smaller part of the time in MPI is not worth rows for several sites.
const PARTS_OF_THE_TIME: u64 = 50;
const MOST_SPREADS: usize = 8;
const MOST_HISTOGRAMS: usize = 5;
const MOST_BUCKETS: usize = 6;

/// A world's calls, apart from those that start and end MPI.
struct Calls<'a> {
    functions: Vec<FunctionUse<'a>>,
    /// The ranks' elapsed times, summed.
    elapsed_ns: u64,
}

impl<'a> Calls<'a> {
    fn of(world: &World<'a>, sites: &Sites<'a>) -> (Self, Vec<FunctionUse<'a>>) {
        let all = functions(&world.ranks, sites).into_iter();
        let (life, functions) = all.partition(|function| starts_or_ends(function.name));
        let elapsed = world.ranks.iter().map(|rank| Some(rank.mpi()?.elapsed_ns));
        (Self { functions, elapsed_ns: sum(elapsed).unwrap_or(0) }, life)
    }

    fn row(&self, name: String, Figures { calls, bytes, ns }: Figures) -> Row {
        let data = if bytes > 0 { size(bytes) } else { String::new() };
        let share =
            cell((self.elapsed_ns > 0).then(|| ns as f64 / self.elapsed_ns as f64), percent);
        Row::new(name, vec![count(calls), data, duration(ns), share])
    }

    fn more(&self, rest: impl ExactSizeIterator<Item = Figures>) -> Option<Row> {
        let (rows, mut all) = (rest.len(), Figures::default());
        rest.for_each(|part| all += part);
        (rows > 0).then(|| self.row(format!("{} more", count(rows as u64)), all))
    }
}

fn calls_table(rows: &[Row], style: &Style) -> Vec<String> {
    let columns = [column("Calls", 2), column("Data", 3), column("Time", 0), column("Share", 1)];
    table("MPI call", &columns, rows, style)
}

/// The lines of the program at which the ranks spent longest in MPI.
pub fn by_site(world: &World, sites: &Sites, most_rows: usize, style: &Style) -> Vec<String> {
    let (calls, _) = Calls::of(world, sites);
    let all = calls.functions.iter().flat_map(|it| it.sites.iter().map(|used| (it.name, used)));
    let mut all: Vec<_> = all.collect();
    all.sort_by_key(|(_, used)| Reverse(used.figures.ns));
    let (shown, rest) = fold(&all, most_rows);
    let rows = shown.iter().map(|(name, used)| calls.row(call_at(name, used.site), used.figures));
    calls_table(&Vec::from_iter(rows.chain(calls.more(rest.iter().map(|it| it.1.figures)))), style)
}

/// The tables of the full report.
pub fn blocks(world: &World, sites: &Sites, style: &Style) -> [Vec<String>; 3] {
    let (calls, life) = Calls::of(world, sites);
    let legend = "Calls and times are summed over ranks. Share is of the ranks' time from the end \
        of MPI_Init to the start of MPI_Finalize.";
    [
        with_legend(by_function(&calls, &life, style), legend, style),
        spreads(&calls, world, style),
        sizes(&calls, style),
    ]
}

fn by_function(calls: &Calls, life: &[FunctionUse], style: &Style) -> Vec<String> {
    let all_ns = sum(calls.functions.iter().map(|it| Some(it.figures.ns))).unwrap_or(0);
    let (shown, rest) = fold(&calls.functions, MOST_ROWS);
    let mut rows = Vec::new();
    for FunctionUse { name, figures, sites, .. } in shown {
        if let [only] = sites[..] {
            rows.push(calls.row(call_at(name, only.site), *figures));
            continue;
        }
        rows.push(calls.row(printable(name.as_bytes()), *figures));
        if figures.ns >= all_ns / PARTS_OF_THE_TIME {
            let (shown, rest) = fold(sites, MOST_SITES_OF_A_FUNCTION + 1);
            let shown = shown.iter().map(|used| {
                let (name, detail) = place(used.site);
                Row { detail, ..calls.row(name, used.figures) }
            });
            let inner = shown.chain(calls.more(rest.iter().map(|used| used.figures)));
            rows.extend(inner.map(|row| Row { indented: true, ..row }));
        }
    }
    rows.extend(calls.more(rest.iter().map(|function| function.figures)));
    rows.extend(life.iter().map(|function| {
        let mut row = calls.row(printable(function.name.as_bytes()), function.figures);
        row.cells.pop();
        row
    }));
    calls_table(&rows, style)
}

/// The rank that spent least in a call that waits is mostly the one that was waited for.
fn spreads(calls: &Calls, world: &World, style: &Style) -> Vec<String> {
    let row = |function: &FunctionUse| {
        let times = world.times_in(function.name);
        let (least, most) = (times.iter().min()?, times.iter().rev().max_by_key(|it| it.0)?);
        let cells = vec![
            duration(least.0),
            least.1.to_string(),
            duration(function.figures.ns / times.len() as u64),
            duration(most.0),
            most.1.to_string(),
        ];
        (times.len() > 1).then(|| Row::new(printable(function.name.as_bytes()), cells))
    };
    let rows: Vec<_> = calls.functions.iter().take(MOST_SPREADS).filter_map(row).collect();
    let columns = [("Least", 1), ("in rank", 4), ("Mean", 2), ("Most", 0), ("in rank", 3)];
    table("Time of one rank", &columns.map(|(header, rank)| column(header, rank)), &rows, style)
}

/// The commonest sizes of the functions that moved most.
fn sizes(calls: &Calls, style: &Style) -> Vec<String> {
    let mut movers: Vec<_> = calls.functions.iter().filter(|it| it.figures.bytes > 0).collect();
    movers.sort_by_key(|function| Reverse(function.figures.bytes));
    let mut rows = Vec::new();
    for function in movers.into_iter().take(MOST_HISTOGRAMS) {
        let mut buckets = function.sizes();
        let all = sum(buckets.iter().map(|bucket| Some(bucket.calls))).unwrap_or(0);
        let row = |name: String, transfers: u64| {
            let cells = vec![count(transfers), percent(transfers as f64 / all.max(1) as f64)];
            Row { indented: true, ..Row::new(name, cells) }
        };
        buckets.sort_by_key(|bucket| Reverse(bucket.calls));
        let shown = fold(&buckets, MOST_BUCKETS).0.len();
        let (shown, rest) = buckets.split_at_mut(shown);
        shown.sort_by_key(|bucket| bucket.least);
        rows.push(Row::new(printable(function.name.as_bytes()), vec![count(all)]));
        rows.extend(shown.iter().map(|bucket| row(size_range(bucket), bucket.calls)));
        let rest = sum(rest.iter().map(|bucket| Some(bucket.calls)));
        rows.extend(rest.map(|transfers| row("other sizes".to_owned(), transfers)));
    }
    table("Message sizes", &[column("Transfers", 0), column("Share", 1)], &rows, style)
}
