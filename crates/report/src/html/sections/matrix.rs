//! Who sent how much to whom.

use crate::html::bins::Bins;
use crate::html::cuts;
use crate::html::table::{Cell, Kind, Row, Table};
use crate::html::view::{Block, Body, Layer, Unit};
use crate::units::exact;
use nonius_analysis::World;
use nonius_analysis::mpi::Cell as Pair;
use std::cmp::Reverse;

const MOST_SIDE: u64 = 128;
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

fn map(world: &World, pairs: &[Pair], suffix: &str) -> Vec<Block> {
    let bins = Bins::of(world, MOST_SIDE);
    let (side, mut is_seen) = (bins.len(), vec![false; bins.len()]);
    world.ranks.iter().filter_map(|it| bins.index(it.number)).for_each(|at| is_seen[at] = true);
    let layer = |(label, unit, measure): (&str, Unit, Measure)| {
        // Either side knows of a message, so only a pair of unseen ranks is unknown.
        let known = |at: usize| (is_seen[at / side] || is_seen[at % side]).then_some(0u64);
        let mut values: Vec<_> = (0..side * side).map(known).collect();
        for pair in pairs {
            if let Some((row, column)) = bins.index(pair.source).zip(bins.index(pair.destination)) {
                let value = values[row * side + column].get_or_insert(0);
                *value = value.saturating_add(measure(pair));
            }
        }
        Layer::counts(label, unit, values.into_iter())
    };
    let mut note =
        "Point-to-point and one-sided messages; collectives are in no pair. Sending and \
        Receiving are each side's time in the calls, with the waits for them."
            .to_owned();
    if bins.width > 1 {
        note += &format!(" A square is the sum over {0} by {0} ranks.", exact(bins.width));
    }
    let (x, y) = (bins.axis("To rank", "to rank"), bins.axis("From rank", "From rank"));
    Body::Map { x, y, square: true, layers: MEASURES.map(layer).into() }
        .titled(format!("Communication matrix{suffix}"), note)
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
        .titled(format!("Pairs of ranks{suffix}"), "")
}
