//! MPI calls by function, site and size.

use super::{Job, files, matrix};
use crate::escape::printable;
use crate::html::bins::Bins;
use crate::html::cuts;
use crate::html::table::{Cell, Kind, Row, Table, ratio};
use crate::html::view::{Block, Body, Color, Series, Unit};
use crate::units::{duration, exact, size};
use nonius_analysis::mpi::{Figures, FunctionUse, functions, starts_or_ends};
use nonius_analysis::{Statistics, World, sum};

const MOST_BARS: u64 = 64;
const MOST_SITES_OF_A_FUNCTION: usize = 50;

pub fn blocks(job: &Job) -> Vec<Block> {
    let of_world =
        |(world, suffix): (_, String)| [calls(job, world, &suffix), matrix::blocks(world, &suffix)];
    job.worlds().flat_map(of_world).flatten().collect()
}

fn calls(job: &Job, world: &World, suffix: &str) -> Vec<Block> {
    let elapsed_ns = sum(world.ranks.iter().map(|rank| Some(rank.mpi()?.elapsed_ns))).unwrap_or(0);
    let mut table = Table::new(
        "Function and call site",
        [
            Kind::Number.column("Calls"),
            Kind::Number.column("Data"),
            Kind::Number.column("Mean time"),
            Kind::Number.column("Time"),
            Kind::Bar.hinted("Share", "Of the ranks' time from MPI_Init to MPI_Finalize"),
        ],
    );
    let mut all = functions(&world.ranks, job.sites);
    all.sort_by_key(|function| starts_or_ends(function.name));
    let (mut listed, mut sites) = (0, 0);
    for (place, function) in all.iter().enumerate() {
        let cells = |Figures { calls, bytes, ns }| {
            let share = Cell::share(ratio(ns, elapsed_ns)).only_if(!starts_or_ends(function.name));
            let data = Cell::size(bytes).unless_zero();
            [Cell::count(calls), data, Cell::time(ns.checked_div(calls)), Cell::time(ns), share]
        };
        let parent = Some(table.push(Row {
            open: place == 0,
            details: details(job, function, world),
            ..Row::new(printable(function.name.as_bytes()), cells(function.figures))
        }));
        for used in function.sites.iter().take(MOST_SITES_OF_A_FUNCTION) {
            table.push(Row { parent, ..files::site_row(used.site, cells(used.figures)) });
            listed += 1;
        }
        sites += function.sites.len();
    }
    table
        .with_cut(cuts::words(listed, sites, "call sites", "that took longest in each function"))
        .titled(format!("Calls{suffix}"), "Calls and times are summed over ranks.")
}

fn details(job: &Job, function: &FunctionUse, world: &World) -> Vec<Block> {
    let sizes = files::histogram("Message sizes", function.sizes(), size);
    [by_rank(function, world), matrix::of_function(job, function.name), sizes]
        .into_iter()
        .flatten()
        .collect()
}

fn by_rank(function: &FunctionUse, world: &World) -> Vec<Block> {
    let times = world.times_in(function.name);
    let most = times.iter().rev().max_by_key(|it| it.0);
    let (Some(least), Some(most), 2..) = (times.iter().min(), most, times.len()) else {
        return Vec::new();
    };
    let bins = Bins::of(world, MOST_BARS);
    let mut in_bins = vec![Vec::new(); bins.len()];
    times
        .iter()
        .filter_map(|&(ns, rank)| Some((bins.index(rank)?, ns)))
        .for_each(|(at, ns)| in_bins[at].push(ns));
    let values =
        in_bins.into_iter().map(|times| Some(Statistics::of(times)?.mean as u64)).collect();
    let mut note = format!(
        "From {} in rank {} to {} in rank {}. In a call that waits, the rank with least is mostly \
         the one waited for.",
        duration(least.0),
        least.1,
        duration(most.0),
        most.1,
    );
    if bins.width > 1 {
        note += &format!(" A bar is the mean of {} ranks.", exact(bins.width));
    }
    let series = vec![Series { label: "In this function", color: Color::Mpi, values }];
    Body::Bars { x: bins.axis("Rank", "Rank"), unit: Unit::Ns, series, is_small: false }
        .titled("Time per rank", note)
}
