//! MPI calls by function, site and size.

use super::{Job, files, matrix};
use crate::escape::printable;
use crate::html::cuts;
use crate::html::table::{Cell, Kind, Row, Table, ratio};
use crate::html::view::{Block, Body, Fact};
use crate::units::{duration, size};
use nonius_analysis::mpi::{Figures, FunctionUse, functions, starts_or_ends};
use nonius_analysis::{World, sum};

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
    let mut all = functions(&world.ranks, &job.sites);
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
            details: details(function, world),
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

fn details(function: &FunctionUse, world: &World) -> Vec<Block> {
    let times = world.ranks.iter().filter_map(|rank| {
        let own = rank.mpi()?.record.calls.iter().filter(|it| it.function == function.name);
        Some((sum(own.map(|it| Some(it.ns))).unwrap_or(0), rank.number))
    });
    let times: Vec<_> = times.collect();
    let spread = times.iter().min().zip(times.iter().max()).filter(|_| times.len() > 1);
    let spread = spread.map(|(least, most)| {
        let text = format!(
            "From {} in rank {} to {} in rank {}, and {} on average. In a call that waits, the rank \
             with least is mostly the one waited for.",
            duration(least.0),
            least.1,
            duration(most.0),
            most.1,
            duration(function.figures.ns / times.len() as u64)
        );
        Fact::new("Time of one rank", text)
    });
    let mut blocks = Body::Facts { facts: Vec::from_iter(spread) }.untitled();
    blocks.extend(files::histogram("Message sizes", function.sizes(), size));
    blocks
}
