//! What each rank and each world had to do.

use super::{Job, MOST_WORLDS, count_cell};
use crate::escape::{name, printable};
use crate::html::bins::Bins;
use crate::html::cuts;
use crate::html::table::{Cell, Kind, Row, Table};
use crate::html::view::{Block, Body, Color, Series, Tile, Unit};
use crate::ranks::named;
use crate::ranks::work_ns;
use crate::text::rank_places;
use crate::units::{counted, duration, exact, in_unit, percent};
use nonius_analysis::mpi::Efficiency;
use nonius_analysis::{Metric, Rank, World, program_name};
use std::cmp::Reverse;

const MOST_ROWS: usize = 1000;
/// Of more, those with most work come first.
const MOST_RANKS_IN_ORDER: usize = 12;
const MOST_PLACES: usize = 200;
const MOST_BARS: u64 = 128;
const METRICS: [(&Metric, &str); 5] = [
    (Metric::CPU, "CPU time"),
    (Metric::CPU_WAIT, "CPU wait"),
    (Metric::PEAK_MEMORY, "Memory"),
    (Metric::BYTES_READ, "Read"),
    (Metric::BYTES_WRITTEN, "Written"),
];

pub fn blocks(job: &Job) -> Vec<Block> {
    let of_world = |(world, suffix): (_, String)| {
        let suffix = &suffix;
        [
            efficiencies(world, suffix),
            load(world, suffix),
            table(job, world, suffix),
            places(job, world, suffix),
        ]
    };
    worlds(job).into_iter().chain(job.worlds().flat_map(of_world).flatten()).collect()
}

fn worlds(job: &Job) -> Vec<Block> {
    let all: Vec<_> = job.ranks.worlds.iter().enumerate().collect();
    if all.len() < 2 {
        return Vec::new();
    }
    let row = |&(index, world): &(usize, &World)| {
        let whole = Efficiency::of(world).filter(|efficiency| efficiency.is_whole);
        let ratios = [Efficiency::parallel, Efficiency::load_balance, Efficiency::communication];
        let shares = ratios.map(|ratio| Cell::share(whole.as_ref().and_then(ratio)));
        let size =
            [Cell::count(world.ranks.len() as u64), Cell::time(whole.map(|it| it.elapsed_ns))];
        let spawned = if world.is_spawned { ", spawned" } else { "" };
        Row {
            aside: name(&program_name(world.ranks[0].process)) + spawned,
            ..Row::new(format!("world {index}"), size.into_iter().chain(shares))
        }
    };
    let listed = cuts::leaders(&all, MOST_ROWS, |(_, world)| [world.ranks[0].process.wall_ns]);
    let titles = ["Ranks", "Elapsed", "Parallel efficiency", "Load balance", "Communication"];
    let mut note = "A world is the ranks of one launch, or of one MPI_Comm_spawn.".to_owned();
    if all.len() > MOST_WORLDS {
        note +=
            &format!(" The page details {MOST_WORLDS}: the one that ran longest, and the first.");
    }
    Table::new("World", titles.map(|title| Kind::Number.column(title)))
        .with_cut(cuts::words(listed.len(), all.len(), "worlds", "that ran longest"))
        .with(listed.into_iter().map(row))
        .titled("Worlds", note)
}

fn efficiencies(world: &World, suffix: &str) -> Vec<Block> {
    let Some(it) = Efficiency::of(world) else { return Vec::new() };
    let elapsed = duration(it.elapsed_ns);
    let figures = [
        ("Parallel efficiency", it.parallel(), format!("The share of {elapsed} spent outside MPI: the product of the next two")),
        ("Load balance", it.load_balance(), "The mean rank's work over the slowest's. It is low if some ranks have more to do".into()),
        ("Communication efficiency", it.communication(), "The slowest rank's share outside MPI. It is low if transfers are slow, or ranks take turns to be late".into()),
    ];
    let tile = |(label, value, note): (_, Option<f64>, _)| {
        Some(Tile { label, value: percent(value?), note })
    };
    let note = match it.is_whole {
        true => String::new(),
        false => format!("Not the whole job, only {}.", counted(it.ranks, "measured rank")),
    };
    let tiles = figures.into_iter().filter_map(tile).collect();
    Body::Tiles { tiles }.titled(format!("Efficiency{suffix}"), note)
}

/// A bar of several ranks is that of the one with most work, since a mean would hide a straggler.
fn load(world: &World, suffix: &str) -> Vec<Block> {
    if world.ranks.len() < 2 {
        return Vec::new();
    }
    let bins = Bins::of(world, MOST_BARS);
    let mut slowest: Vec<Option<&Rank>> = vec![None; bins.len()];
    for (at, rank) in world.ranks.iter().filter_map(|it| Some((bins.index(it.number)?, it))) {
        if slowest[at].is_none_or(|so_far| work_ns(rank) > work_ns(so_far)) {
            slowest[at] = Some(rank);
        }
    }
    let series = |label, color, value: fn(&Rank) -> Option<u64>| Series {
        label,
        color,
        values: slowest.iter().map(|rank| rank.and_then(value)).collect(),
    };
    let (series, note) = match world.ranks.iter().any(|rank| rank.mpi().is_some()) {
        true => (
            vec![
                series("Work outside MPI", Color::Computing, |it| Some(it.mpi()?.outside_ns())),
                series("In MPI", Color::Mpi, |it| Some(it.mpi()?.inside_ns)),
            ],
            "From MPI_Init to MPI_Finalize. The others wait, in MPI, for the ranks with most work.",
        ),
        false => (vec![series("CPU time", Color::Computing, work_ns)], ""),
    };
    let (mut x, mut note) = (bins.axis("Rank", "Rank"), note.to_owned());
    if bins.width > 1 {
        note += &format!(
            " A bar stands for {} ranks, and shows the one with most work.",
            exact(bins.width)
        );
        for (name, rank) in x.names.iter_mut().zip(&slowest) {
            name.extend(rank.map(|rank| format!(": rank {}", rank.number)));
        }
    }
    Body::Bars { x, unit: Unit::Ns, series, is_small: false }
        .titled(format!("Load per rank{suffix}"), note.trim())
}

fn places(job: &Job, world: &World, suffix: &str) -> Vec<Block> {
    let all = rank_places(world, job.sites, 0);
    let rows = all.iter().take(MOST_PLACES).map(|place| {
        let time = Cell::time(place.longest_ns).only_if(place.longest_ns > Some(0));
        Row::new(
            &place.words,
            [Cell::Text(named(&place.ranks)), Cell::Text(place.peers.clone()), time],
        )
    });
    let columns = [
        Kind::Text.column("Ranks"),
        Kind::Text.hinted("Peer", "The rank that the call names. rank-1 is each one's neighbour"),
        Kind::Number.hinted("For", "The longest time since such a call began"),
    ];
    let title =
        if job.is_running { "Where the ranks are now" } else { "Where the ranks were last seen" };
    Table::new("Place", columns)
        .with(rows)
        .with_cut(cuts::words(MOST_PLACES, all.len(), "places", "with fewest ranks"))
        .titled(
            title.to_owned() + suffix,
            "The rarest place is first: in a hang, the odd rank out is mostly the cause.",
        )
}

fn table(job: &Job, world: &World, suffix: &str) -> Vec<Block> {
    let is_counted = |it: &&nonius_analysis::JobEvent| {
        world.ranks.iter().any(|rank| rank.count(it.event).is_some())
    };
    let events: Vec<_> = job.counted().map(|it| it.1).filter(is_counted).collect();
    let first = world.ranks[0].process;
    let has_hosts = world.ranks.iter().any(|rank| rank.process.host != first.host);
    let has_programs = world.programs().len() > 1;
    let has_mpi = world.ranks.iter().any(|rank| rank.mpi().is_some());
    let row = |rank: &Rank| {
        let mut cells = vec![
            Cell::Text(printable(rank.process.host.as_bytes())).only_if(has_hosts),
            Cell::time(rank.mpi().map(|mpi| mpi.outside_ns())).only_if(has_mpi),
            Cell::time(rank.mpi().map(|mpi| mpi.inside_ns)).only_if(has_mpi),
        ];
        cells.extend(METRICS.map(|(metric, _)| {
            Cell::of(rank.value(metric), |value| in_unit(value as f64, metric.unit))
                .marked(job.mark(rank.is_lower_bound(metric)))
        }));
        cells.extend(events.iter().map(|it| count_cell(rank.count(it.event), it)));
        Row {
            aside: if has_programs { name(&program_name(rank.process)) } else { String::new() },
            ..Row::new(format!("rank {}", rank.number), cells)
        }
    };
    let mut listed = cuts::leaders(&world.ranks, MOST_ROWS, |rank| {
        let [cpu, waiting, memory, read, written] = METRICS.map(|it| rank.value(it.0).unwrap_or(0));
        let work = work_ns(rank).unwrap_or(0);
        [work, u64::MAX - work, cpu, waiting, memory, read, written]
    });
    if world.ranks.len() > MOST_RANKS_IN_ORDER {
        listed.sort_by_cached_key(|rank| Reverse(work_ns(rank)));
    }
    let mut columns = vec![
        Kind::Text.column("Host"),
        Kind::Bar.column("Outside MPI"),
        Kind::Number.column("In MPI"),
    ];
    columns.extend(METRICS.map(|(metric, title)| Kind::Number.hinted(title, metric.label)));
    columns
        .extend(events.iter().map(|it| Kind::Number.column(printable(it.event.name.as_bytes()))));
    let which = "with most and least work, and most CPU time, waiting, memory and I/O";
    Table::new("Rank", columns)
        .with_cut(cuts::words(listed.len(), world.ranks.len(), "ranks", which))
        .with(listed.into_iter().map(row))
        .titled(format!("Each rank{suffix}"), "")
}
