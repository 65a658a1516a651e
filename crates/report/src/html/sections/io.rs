//! I/O by file, site, place, peer and kind of call.

use super::Job;
use super::files::{self, LEADERS, io_site_row, load_cells, load_columns, load_measures};
use crate::errno;
use crate::escape::{name, printable};
use crate::html::cuts;
use crate::html::table::{Cell, Kind, Row, Table};
use crate::html::view::Block;
use crate::units::counted;
use nonius_analysis::{Activity, Load, Rollup, SiteUse, Tally, busy_directories, mounts, peers};
use std::cmp::Reverse;

const MOST_ROWS: usize = 300;

pub fn blocks(job: &Job) -> Vec<Block> {
    let mut blocks = files::blocks(job);
    if !job.profile.run.totals_only {
        blocks.extend(
            [sites, sockets, directories, file_systems, operations]
                .iter()
                .flat_map(|part| part(job)),
        );
    }
    blocks
}

fn load_table<T>(
    (subject, plural): (&'static str, &str),
    items: &[T],
    load: impl Fn(&T) -> Load,
    row: impl Fn(&T) -> Row,
) -> Table {
    let listed = cuts::leaders(items, MOST_ROWS, |item| load_measures(&load(item)));
    Table::new(subject, load_columns())
        .with_cut(cuts::words(listed.len(), items.len(), plural, LEADERS))
        .with(listed.into_iter().map(row))
}

/// `label` gives a row's name and what follows it.
fn rollups<K>(
    nouns: (&'static str, &str),
    items: &[(K, Rollup)],
    label: impl Fn(&K, usize) -> (String, String),
) -> Table {
    let row = |(key, rollup): &(K, Rollup)| {
        let (name, aside) = label(key, rollup.files);
        Row { aside, ..Row::new(name, load_cells(&rollup.activity.load)) }
    };
    load_table(nouns, items, |item| item.1.activity.load, row)
}

fn sites(job: &Job) -> Vec<Block> {
    let all = job.sites.over(job.files.iter().flat_map(|group| group.members.iter().copied()));
    let row = |used: &SiteUse| {
        let mut row = io_site_row(used);
        let others = match used.files {
            ..=1 => String::new(),
            files => format!(" and {}", counted(files - 1, "other file")),
        };
        row.aside = format!("{} on {}{others}", row.aside, name(&used.busiest.path))
            .trim_start()
            .to_owned();
        row
    };
    let mut note = "Where the program made the calls.".to_owned();
    if job.incidental_files.is_some() {
        note += " Those on the system's and MPI's files are in that row's details.";
    }
    if all.first().is_some_and(|busiest| busiest.site.line.is_none()) {
        note += " Source lines need debug information, as from -g.";
    }
    load_table(("Call site", "call sites"), &all, |it| it.activity.load, row)
        .titled("Call sites", note)
}

fn sockets(job: &Job) -> Vec<Block> {
    let table = rollups(("Peer", "peers"), &peers(job.profile), |&(protocol, peer), sockets| {
        let protocol = printable(protocol.unwrap_or("other").as_bytes());
        let peer = peer.map_or("with no named peer".to_owned(), name);
        (format!("{protocol} {peer}"), counted(sockets, "socket"))
    });
    table.titled("Sockets", "By protocol and peer, whatever the port.")
}

fn directories(job: &Job) -> Vec<Block> {
    let mut busy = busy_directories(job.profile);
    busy.sort_by_key(|&(path, _)| path == b"/");
    let table = rollups(("Directory", "directories"), &busy, |&path, files| {
        let path = if path == b"/" && busy.len() > 1 { b"elsewhere" } else { path };
        (printable(path), if files > 0 { counted(files, "file") } else { String::new() })
    });
    table.titled("Directories", "A directory includes the subdirectories that have no row.")
}

fn file_systems(job: &Job) -> Vec<Block> {
    let table = rollups(("Mount point", "mount points"), &mounts(job.profile), |mount, _| {
        let source =
            (mount.source != mount.filesystem).then(|| format!(" on {}", name(&mount.source)));
        (name(&mount.path), name(&mount.filesystem) + &source.unwrap_or_default())
    });
    table.titled("File systems", "")
}

fn operations(job: &Job) -> Vec<Block> {
    let all = Activity::of(&job.profile.files);
    let errors = all.errors();
    let cells = |Tally { calls, failed, ns, .. }| {
        [
            Cell::count(calls),
            Cell::count(failed).unless_zero(),
            Cell::time(ns.checked_div(calls)),
            Cell::time(ns),
        ]
    };
    let numbers = ["Calls", "Failed", "Mean time"].map(|title| Kind::Number.column(title));
    let mut table =
        Table::new("Operation and error", numbers.into_iter().chain([Kind::Bar.column("Time")]));
    let mut operations: Vec<_> = all.operations().collect();
    operations.sort_by_key(|(operation, tally)| (operation.is_wait(), Reverse(tally.ns)));
    for (operation, tally) in operations {
        let parent = Some(table.push(Row::new(operation.name(), cells(tally))));
        for (&number, &tally) in errors.iter().filter_map(|it| Some((it.0, it.1.get(&operation)?)))
        {
            let row = Row::new(errno::name(number), cells(tally));
            table.push(Row { parent, aside: errno::meaning(number), ..row });
        }
    }
    table.titled("Kinds of call", "")
}
