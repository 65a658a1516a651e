//! Who sent how much to whom.

use super::Job;
use crate::html::bins::Bins;
use crate::html::cuts;
use crate::html::table::{Cell, Kind, Row, Table};
use crate::html::view::{Block, Body, Layer, Unit};
use crate::units::exact;
use nonius_analysis::World;
use nonius_analysis::mpi::Cell as Pair;
use nonius_plugins::topology::Direction;
use std::cmp::Reverse;

const MOST_SIDE: u64 = 128;
const MOST_SIDE_FOR_A_FUNCTION: u64 = 32;
const MOST_PAIRS: usize = 500;

type Measure = fn(&Pair) -> u64;

const MEASURES: [(&str, Unit, Measure); 4] = [
    ("Data", Unit::Bytes, |pair| pair.traffic.bytes),
    ("Messages", Unit::Count, |pair| pair.traffic.messages),
    ("Sending", Unit::Ns, |pair| pair.traffic.ns.saturating_sub(pair.destination_ns)),
    ("Receiving", Unit::Ns, |pair| pair.destination_ns),
];

pub fn blocks(world: &World, suffix: &str) -> Vec<Block> {
    let pairs = world.matrix();
    if pairs.is_empty() {
        return Vec::new();
    }
    [map(world, &pairs, suffix), table(&pairs, suffix)].into_iter().flatten().collect()
}

/// `cells` gives each layer's value for some pairs of source and destination.
fn grid<const N: usize>(
    world: &World,
    bins: Bins,
    layers: [(&str, Unit); N],
    cells: impl Iterator<Item = (u32, u32, [u64; N])>,
) -> Body {
    let (side, mut is_seen) = (bins.len(), vec![false; bins.len()]);
    world.ranks.iter().filter_map(|it| bins.index(it.number)).for_each(|at| is_seen[at] = true);
    // Either side knows of a message, so only a pair of unseen ranks is unknown.
    let known = |at: usize| (is_seen[at / side] || is_seen[at % side]).then_some([0u64; N]);
    let mut sums: Vec<_> = (0..side * side).map(known).collect();
    for (source, destination, values) in cells {
        if let Some((row, column)) = bins.index(source).zip(bins.index(destination)) {
            let sums = sums[row * side + column].get_or_insert([0; N]);
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum = sum.saturating_add(value));
        }
    }
    let layer = |(at, (label, unit)): (usize, (&str, Unit))| {
        Layer::counts(label, unit, sums.iter().map(|it| Some((*it)?[at])))
    };
    let (x, y) = (bins.axis("To rank", "to rank"), bins.axis("From rank", "From rank"));
    Body::Map { x, y, square: true, layers: layers.into_iter().enumerate().map(layer).collect() }
}

fn binning(bins: Bins) -> String {
    match bins.width {
        1 => String::new(),
        width => format!("A square is the sum over {0} by {0} ranks.", exact(width)),
    }
}

/// The messages of one function, which only events tell apart. They number worlds in a way of their
/// own, so the job must have just one.
pub fn of_function(job: &Job, function: &str) -> Vec<Block> {
    let (Some(analysed), [world]) = (&job.analysed, &job.ranks.worlds[..]) else {
        return Vec::new();
    };
    let bins = Bins::of(world, MOST_SIDE_FOR_A_FUNCTION);
    let own = analysed.results.topology.functions.iter().filter(|it| it.0.0 == function);
    own.flat_map(|((_, direction), pairs)| {
        let cells = pairs
            .iter()
            .map(|(pair, it)| (pair.source, pair.destination, [it.bytes, it.count, it.ns]));
        let layers = [("Data", Unit::Bytes), ("Messages", Unit::Count), ("Time", Unit::Ns)];
        let title = match direction {
            Direction::Sent => "Messages sent",
            Direction::Received => "Messages received",
            Direction::Fetched => "Messages fetched",
        };
        grid(world, bins, layers, cells).titled(title, binning(bins))
    })
    .collect()
}

fn map(world: &World, pairs: &[Pair], suffix: &str) -> Vec<Block> {
    let bins = Bins::of(world, MOST_SIDE);
    let note = format!(
        "Point-to-point and one-sided messages; collectives are in no pair. {}",
        binning(bins)
    );
    let cells =
        pairs.iter().map(|pair| (pair.source, pair.destination, MEASURES.map(|it| it.2(pair))));
    grid(world, bins, MEASURES.map(|(label, unit, _)| (label, unit)), cells)
        .titled(format!("Communication matrix{suffix}"), note.trim_end())
}

fn table(pairs: &[Pair], suffix: &str) -> Vec<Block> {
    let mut listed = cuts::leaders(pairs, MOST_PAIRS, |pair| MEASURES.map(|it| it.2(pair)));
    listed.sort_by_key(|pair| Reverse(pair.traffic.bytes));
    let row = |pair: &Pair| {
        let [bytes, messages, sending, receiving] = MEASURES.map(|it| it.2(pair));
        let cells =
            [Cell::size(bytes), Cell::count(messages), Cell::time(sending), Cell::time(receiving)];
        Row::new(format!("rank {} to {}", pair.source, pair.destination), cells)
    };
    let column = |(title, unit, _)| {
        if let Unit::Bytes = unit { Kind::Bar } else { Kind::Number }.column(title)
    };
    Table::new("Pair", MEASURES.map(column))
        .with_cut(cuts::words(listed.len(), pairs.len(), "pairs", "that lead in each column"))
        .with(listed.into_iter().map(row))
        .titled(
            format!("Pairs of ranks{suffix}"),
            "Sending and Receiving are each side's time in the calls, with the waits for them.",
        )
}
