//! The heaviest cells of the communication matrix.

use crate::text::style::Style;
use crate::text::table::{Row, column, table, with_legend};
use crate::units::{count, counted, duration, size};
use nonius_analysis::World;
use nonius_analysis::mpi::Cell;
use std::cmp::Reverse;

/// So many by bytes, and as many again by time.
const LEADERS: usize = 6;

pub fn table_of(world: &World, style: &Style) -> Vec<String> {
    let mut cells = world.matrix();
    cells.sort_by_key(|cell| Reverse(cell.traffic.bytes));
    let by_bytes = LEADERS.min(cells.len());
    cells[by_bytes..].sort_by_key(|cell| Reverse(cell.traffic.ns));
    let (shown, rest) = crate::text::table::fold(&cells, 2 * LEADERS + 1);
    let row = |name: String, &Cell { traffic, destination_ns, .. }: &Cell| {
        let times = [traffic.ns.saturating_sub(destination_ns), destination_ns].map(duration);
        Row::new(name, [[count(traffic.messages), size(traffic.bytes)], times].concat())
    };
    let pair = |cell: &Cell| row(format!("rank {} to {}", cell.source, cell.destination), cell);
    let others = rest.iter().copied().reduce(Cell::plus);
    let others = others.map(|all| row(counted(rest.len(), "more pair"), &all));
    let columns = [("Messages", 2), ("Data", 0), ("Sending", 3), ("Receiving", 1)];
    let columns = columns.map(|(header, rank)| column(header, rank));
    let rows: Vec<_> = shown.iter().map(pair).chain(others).collect();
    let legend = "Receiving is how long the second rank spent on the first's messages, with the \
        waits for them. Collectives are in no pair.";
    with_legend(table("Pair", &columns, &rows, style), legend, style)
}
