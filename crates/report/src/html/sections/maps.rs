//! When the calls were made, and by whom.

use super::Job;
use crate::analyses::Analysed;
use crate::html::bins;
use crate::html::view::{Axis, Block, Body, Color, Layer, Series, Unit, capitalised};
use crate::text::shorten;
use crate::units::exact;
use nonius_plugins::maps::{self, Group, Strip};
use nonius_plugins::{Actor, Figures, Table};
use std::collections::HashSet;

const MOST_ROWS_OF_RANKS: u64 = 128;
const MOST_ROWS: usize = 256;
const LONGEST_LABEL: usize = 20;

/// Polls are in none, since a program is idle in them.
const GROUPS: [(Group, &str, Color); 7] = [
    (Group::PointToPoint, "Sends and receives", Color::Mpi),
    (Group::Waits, "Waits for requests", Color::Requests),
    (Group::Collectives, "Collectives", Color::Collectives),
    (Group::OneSided, "One-sided", Color::Waiting),
    (Group::MpiIo, "MPI-IO", Color::Computing),
    (Group::OtherMpi, "Other MPI, with start and end", Color::Other),
    (Group::Io, "I/O", Color::Io),
];

type Strips<'a> = (&'a Actor, &'a Table<Group, Strip>);

pub fn blocks(job: &Job) -> Vec<Block> {
    let Some(analysed) = &job.analysed else { return Vec::new() };
    let Some(steps) = maps::axis(&analysed.results.maps) else { return Vec::new() };
    // A rank has a row as a process too, for what its launcher did between `fork` and `exec`.
    let processes = job.profile.processes.iter().enumerate();
    let launchers = processes.filter(|(at, it)| it.rank.is_some() || job.ranks.is_launcher(*at));
    let launchers: HashSet<_> = launchers.map(|(_, it)| (Some(&it.host), Some(it.pid))).collect();
    let is_worker = |(actor, _): &Strips| {
        let identity = analysed.results.events.actors.get(actor).filter(|_| actor.rank().is_none());
        identity.is_none_or(|it| !launchers.contains(&(it.host.as_ref(), it.pid)))
    };
    let all: Vec<_> = analysed.results.maps.iter().filter(is_worker).collect();
    let first_ns = steps.start_ns() as i128 - job.profile.run.start_unix_ns as i128;
    let x = || bins::time_axis(first_ns, steps.bin_ns(), steps.bins);
    [map(&all, steps, x(), analysed), by_group(&all, steps, x())].into_iter().flatten().collect()
}

/// The figures of each step, summed over these rows and the wanted groups.
fn sums(rows: &[Strips], steps: maps::Axis, is_wanted: impl Fn(Group) -> bool) -> Vec<Figures> {
    let mut sums = vec![Figures::default(); steps.bins];
    let strips = rows.iter().flat_map(|(_, row)| row.iter()).filter(|it| is_wanted(*it.0));
    strips.for_each(|(_, strip)| strip.add_to(steps, &mut sums));
    sums
}

fn map(all: &[Strips], steps: maps::Axis, x: Axis, analysed: &Analysed) -> Vec<Block> {
    let world = |row: &Strips| row.0.rank().map(|(world, _)| world);
    let ranks = all.iter().filter_map(world).count();
    let width = bins::width(ranks as u64, MOST_ROWS_OF_RANKS) as usize;
    let worlds = all.chunk_by(|one, next| world(one).is_some() && world(one) == world(next));
    let mut rows: Vec<_> = worlds.flat_map(|ranks| ranks.chunks(width)).collect();
    let left_out = rows.split_off(rows.len().min(MOST_ROWS)).len();

    let mut layers = Vec::new();
    for (sort, is_io) in [("MPI", false), ("I/O", true)] {
        let is_wanted = |it| it != Group::Polling && (it == Group::Io) == is_io;
        let of_row = |row: &&[Strips]| {
            sums(row, steps, is_wanted).into_iter().zip(std::iter::repeat(row.len() as u64))
        };
        let cells: Vec<_> = rows.iter().flat_map(of_row).collect();
        if cells.iter().all(|(figures, _)| figures.is_empty()) {
            continue;
        }
        let shares =
            cells.iter().map(|&(it, ranks)| it.ns as f64 / ranks as f64 / steps.bin_ns() as f64);
        let means = |figure: fn(&Figures) -> u64| {
            cells.iter().map(move |(it, ranks)| Some(figure(it).div_ceil(*ranks)))
        };
        layers.extend([
            Layer::shares(&format!("Time in {sort}"), shares),
            Layer::counts(&format!("{sort} calls"), Unit::Count, means(|it| it.count)),
            Layer::counts(&format!("{sort} data"), Unit::Bytes, means(|it| it.bytes)),
        ]);
    }
    let place = |row: &&[Strips]| match row[0].0.rank() {
        Some((world, first)) => {
            let numbers = row.iter().filter_map(|it| Some(it.0.rank()?.1));
            (first.to_string(), capitalised(&analysed.ranks(world, numbers)))
        }
        None => (shorten(&analysed.label(row[0].0), LONGEST_LABEL), analysed.label(row[0].0)),
    };
    let (who, mut note) = match ranks {
        0 => (
            "Process",
            "Time is the share of a step spent in calls, summed over threads.".to_owned(),
        ),
        _ => (
            "Rank",
            "A rank that is seldom in MPI while the others are is the one that they wait for."
                .to_owned(),
        ),
    };
    if width > 1 {
        note += &format!(" A row is the mean of {} ranks.", exact(width as u64));
    }
    if left_out > 0 {
        note += &format!(
            " The last {} rows are left out; the JSON report has them.",
            exact(left_out as u64)
        );
    }
    let y = Axis::new(who, rows.iter().map(place));
    Body::Map { x, y, square: false, layers }.titled(format!("{who} against time"), note)
}

fn by_group(all: &[Strips], steps: maps::Axis, mut x: Axis) -> Vec<Block> {
    let series = |&(group, label, color): &(Group, _, _)| {
        let sums = sums(all, steps, |it| it == group);
        let values = sums.iter().map(|it| Some(it.ns)).collect();
        sums.iter().any(|it| it.ns > 0).then_some(Series { label, color, values })
    };
    x.names.iter_mut().for_each(|name| *name = capitalised(name));
    Body::Bars {
        x,
        unit: Unit::Ns,
        series: GROUPS.iter().filter_map(series).collect(),
        is_small: false,
    }
    .titled(
        "By kind of call",
        "The time in calls in each step, summed over threads. I/O that MPI makes is in both.",
    )
}
