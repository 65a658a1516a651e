//! The rows for worlds, ranks and MPI.

use super::io::located;
use super::{Row, cell, keys, number, text};
use crate::escape::name;
use nonius_analysis::mpi::{Cell, Efficiency, Figures, LastCall, functions};
use nonius_analysis::{JobEvent, METRICS, Rank, Ranks, Sites, World, program_name};

/// World by world: its efficiencies, its ranks with their calls, and its matrix.
pub fn rows<'a>(
    ranks: &'a Ranks<'a>,
    sites: &'a Sites<'a>,
    events: &'a [JobEvent],
) -> impl Iterator<Item = Row> + 'a {
    ranks.worlds.iter().enumerate().flat_map(move |(index, world)| {
        let of_ranks = world.ranks.iter().flat_map(|rank| of_rank(rank, sites, events));
        let rows = efficiencies(world).chain(of_ranks).chain(world.matrix().into_iter().map(pair));
        rows.map(move |row| Row { world: index.to_string(), ..row })
    })
}

fn efficiencies(world: &World) -> impl Iterator<Item = Row> {
    let figures = Efficiency::of(world).into_iter().flat_map(|it| {
        let named = [
            ("load_balance", it.load_balance()),
            ("communication_efficiency", it.communication()),
            ("parallel_efficiency", it.parallel()),
        ];
        named.map(|(name, value)| (name, value.filter(|_| it.is_whole)))
    });
    figures.map(|(name, value)| Row {
        record: "mpi_efficiency".into(),
        name: name.into(),
        value: number(value),
        ..Row::default()
    })
}

fn of_rank(rank: &Rank, sites: &Sites, events: &[JobEvent]) -> Vec<Row> {
    let (metrics, mpi) = (METRICS.iter().map(|metric| rank.value(metric)), rank.mpi());
    let mut rows = vec![Row {
        record: "rank".into(),
        name: cell(&name(&program_name(rank.process))),
        at_least: keys(|metric| rank.is_lower_bound(metric)),
        elapsed_ns: number(mpi.map(|mpi| mpi.elapsed_ns)),
        mpi_ns: number(mpi.map(|mpi| mpi.inside_ns)),
        values: metrics.chain(events.iter().map(|counted| rank.count(counted.event))).collect(),
        ..Row::default()
    }];
    for function in functions([rank], sites) {
        rows.extend(function.sites.iter().map(|used| Row {
            name: text(function.name),
            ..located(used.site, figures("mpi_call", used.figures))
        }));
    }
    rows.extend(rank.last_call().map(|LastCall { call, has_returned }| Row {
        record: "mpi_in_call".into(),
        name: text(&call.function),
        status: if has_returned { "returned" } else { "open" }.into(),
        peer: number(call.peer),
        mpi_ns: call.ns.to_string(),
        ..located(sites.site(call.site), Row::default())
    }));
    for row in &mut rows {
        (row.host, row.pid) = (text(&rank.process.host), rank.process.pid.to_string());
        row.rank = rank.number.to_string();
    }
    rows
}

fn pair(Cell { source, destination, traffic, .. }: Cell) -> Row {
    let all = Figures { calls: traffic.messages, bytes: traffic.bytes, ns: traffic.ns };
    Row { rank: source.to_string(), peer: destination.to_string(), ..figures("mpi_pair", all) }
}

fn figures(record: &str, Figures { calls, bytes, ns }: Figures) -> Row {
    let [calls, mpi_bytes, mpi_ns] = [calls, bytes, ns].map(|value| value.to_string());
    Row { record: record.into(), calls, mpi_bytes, mpi_ns, ..Row::default() }
}
