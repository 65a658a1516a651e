//! The table of files, each with its call sites and the shape of its reads and writes.

use super::Job;
use crate::escape::{name, printable};
use crate::fields::file_kind;
use crate::html::cuts;
use crate::html::table::{Cell, Column, Kind, Row, Table, ratio};
use crate::html::view::{Block, Body, Fact, Part};
use crate::places::{member_noun, place, slowest_call_at};
use crate::text::bucket_range;
use crate::units::{count, counted, duration, percent, size};
use nonius_analysis::{Activity, Bucket, FileGroup, Load, Pattern, SiteUse, sum};
use nonius_profile::{File, FileKey, FileKind, Operation, Site};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

const MOST_GROUPS: usize = 300;
const MOST_MEMBERS: usize = 700;
const MOST_SITES_OF_A_FILE: usize = 8;
/// Fewer calls have no shape.
const LEAST_CALLS_IN_A_HISTOGRAM: u64 = 4;
pub const LEADERS: &str = "with most time, bytes and calls";

type Member<'a> = (&'a FileKey, &'a File);

pub fn load_columns() -> [Column; 6] {
    [
        Kind::Number.column("Read"),
        Kind::Number.column("Written"),
        Kind::Number.hinted("Calls", "Of every kind, also open, stat and the like"),
        Kind::Number.hinted("Failed", "Calls that returned an error"),
        Kind::Bar.hinted(
            "Time",
            "In the calls. On a pipe or socket it is mostly a wait for the other end",
        ),
        Kind::Number.hinted("Waited", "Further time in connect, accept, select, poll and epoll"),
    ]
}

pub fn load_cells(load: &Load) -> [Cell; 6] {
    [
        Cell::size(load.io.read_bytes).only_if(load.io.read_calls > 0),
        Cell::size(load.io.write_bytes).only_if(load.io.write_calls > 0),
        Cell::count(load.calls()),
        Cell::count(load.io.failed_calls).unless_zero(),
        Cell::time(load.busy_ns()),
        Cell::time(load.io.wait_ns).only_if(load.io.wait_calls > 0),
    ]
}

/// The figures of the columns, for [`cuts::leaders`].
pub fn load_measures(load: &Load) -> [u64; 6] {
    let io = &load.io;
    [load.busy_ns(), io.read_bytes, io.write_bytes, load.calls(), io.failed_calls, io.wait_ns]
}

pub fn site_row(site: &Site, cells: impl IntoIterator<Item = Cell>) -> Row {
    let (name, aside) = place(site);
    Row { key: format!("{name} {aside}"), aside, ..Row::new(name, cells) }
}

pub fn io_site_row(used: &SiteUse) -> Row {
    let mut row = site_row(used.site, load_cells(&used.activity.load));
    row.name = slowest_call_at(used, &row.name);
    row
}

/// What a row stands for, unless that is one regular file.
pub fn members(group: &FileGroup) -> String {
    let noun = member_noun(group);
    match group.members[..] {
        [(key, _)] => aside(key, &group.load),
        _ => counted(group.members.len(), noun),
    }
}

fn aside(key: &FileKey, load: &Load) -> String {
    match key.kind {
        FileKind::Unknown => "failed".to_owned(),
        _ if load.mapped_bytes > 0 => format!("{} mapped", size(load.mapped_bytes)),
        FileKind::Device | FileKind::Directory => file_kind(key.kind).to_owned(),
        _ => String::new(),
    }
}

pub fn blocks(job: &Job) -> Vec<Block> {
    let mut groups = cuts::leaders(&job.files, MOST_GROUPS, |group| load_measures(&group.load));
    groups.extend(&job.incidental_files);
    let many = groups.iter().enumerate().filter(|(_, group)| group.members.len() > 1);
    let inside = many.flat_map(|(at, group)| {
        group.members.iter().map(move |&it| (at, it, Load::of_file(it.0.kind, it.1)))
    });
    let inside: Vec<_> = inside.collect();
    let mut listed = cuts::leaders(&inside, MOST_MEMBERS, |it| load_measures(&it.2));
    listed.sort_by_key(|it| Reverse(it.2.weight()));
    let mut shown = HashMap::<usize, usize>::new();
    listed.iter().for_each(|it| *shown.entry(it.0).or_default() += 1);

    let group_row = |(at, group): (usize, &&FileGroup)| {
        let mut aside = members(group);
        match shown.get(&at).copied().unwrap_or(0) {
            some if group.members.len() > some.max(1) => {
                aside += &format!(", {} listed", count(some as u64))
            }
            _ => {}
        }
        let row = Row::new(printable(&group.path), load_cells(&group.load));
        Row { aside, details: details(job, &group.members), ..row }
    };
    let member_row = |&&(at, member, load): &&(usize, Member, Load)| Row {
        parent: Some(at),
        aside: aside(member.0, &load),
        details: details(job, &[member]),
        ..Row::new(name(&member.0.path), load_cells(&load))
    };
    let alone = groups.iter().filter(|group| group.members.len() == 1).count();
    Table::new("File", load_columns())
        .with(groups.iter().enumerate().map(group_row))
        .with(listed.iter().map(member_row))
        .with_cut(cuts::words(alone + listed.len(), job.profile.files.len(), "files", LEADERS))
        .titled("Files", "The busiest is first, and like files share a row. Open a file for its call sites and histograms.")
}

fn details<'a>(job: &Job<'a>, members: &[Member<'a>]) -> Vec<Block> {
    if job.profile.run.totals_only {
        return Vec::new();
    }
    let activity = Activity::of(members.iter().copied());
    let calls = activity.operations().map(|(operation, tally)| {
        format!("{}: {} in {}", operation.name(), count(tally.calls), duration(tally.ns))
    });
    let mut facts = vec![Fact::new("Calls", calls.collect::<Vec<_>>().join("; "))];
    let mut histograms = Vec::new();
    for (operation, noun) in [(Operation::Read, "Read"), (Operation::Write, "Write")] {
        let patterns = members.iter().filter_map(|&(key, file)| Pattern::of(key, file, operation));
        let (patterns, tally): (Vec<_>, _) = (patterns.collect(), activity.operation(operation));
        let succeeded = tally.calls.saturating_sub(tally.failed);
        let Some(mean) = tally.bytes.checked_div(succeeded) else { continue };
        facts.push(Fact::new(format!("{noun}s"), access(mean, &patterns)));
        if succeeded >= LEAST_CALLS_IN_A_HISTOGRAM {
            let (sizes, times) = (
                patterns.iter().flat_map(Pattern::sizes),
                patterns.iter().flat_map(Pattern::latencies),
            );
            histograms.extend(histogram(&format!("{noun} calls by size"), sizes, size));
            histograms.extend(histogram(&format!("{noun} calls by time"), times, duration));
        }
    }
    let all = job.sites.over(members.iter().copied());
    let listed = cuts::leaders(&all, MOST_SITES_OF_A_FILE, |it| load_measures(&it.activity.load));
    // The hints are in the table around this one, and a thousand copies would swell the page.
    let sites = Table::new("Call site", load_columns().map(Column::without_hint))
        .with_cut(cuts::words(listed.len(), all.len(), "call sites", LEADERS))
        .with(listed.into_iter().map(io_site_row));
    [Body::Facts { facts }.untitled(), sites.titled("", ""), histograms]
        .into_iter()
        .flatten()
        .collect()
}

/// `4.00 KiB on average, 98% sequential, 3 shorter than asked`.
fn access(mean_bytes: u64, patterns: &[Pattern]) -> String {
    let total = |figure: fn(&Pattern) -> Option<u64>| sum(patterns.iter().map(figure)).unwrap_or(0);
    let (sequential, random) = (total(|it| it.sequential), total(|it| it.random));
    let share = ratio(sequential, sequential.saturating_add(random));
    let some = |number: u64, words| (number > 0).then(|| format!("{} {words}", count(number)));
    let parts = [
        Some(format!("{} on average", size(mean_bytes))),
        share.map(|share| format!("{} sequential", percent(share))),
        some(total(|it| Some(it.short)), "shorter than asked"),
        some(total(|it| Some(it.interrupted)), "interrupted by a signal"),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// Buckets of one range are added up.
pub fn histogram(
    title: &str,
    buckets: impl IntoIterator<Item = Bucket>,
    unit: fn(u64) -> String,
) -> Vec<Block> {
    let mut by_range = BTreeMap::<(u64, u64), u64>::new();
    for Bucket { least, most, calls } in buckets {
        let sum = by_range.entry((least, most)).or_default();
        *sum = sum.saturating_add(calls);
    }
    let all = sum(by_range.values().copied().map(Some)).unwrap_or(0);
    let part = |((least, most), calls)| {
        let label = bucket_range(&Bucket { least, most, calls }, unit);
        Some(Part { label, text: count(calls), share: ratio(calls, all)? })
    };
    Body::Histogram { parts: by_range.into_iter().filter_map(part).collect() }.titled(title, "")
}
