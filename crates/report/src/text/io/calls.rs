//! The calls that move no data, and those that failed.

use super::{MOST_ROWS, if_any, more};
use crate::errno;
use crate::escape::name;
use crate::places::place;
use crate::text::style::Style;
use crate::text::table::{Row, column, fold, table};
use crate::units::{count, duration};
use nonius_analysis::{
    Activity, Failure, Sites, Tally, cut, failures, ranked_by_metadata, waits_in_vain,
};
use nonius_profile::{Operation, Profile};
use std::cmp::Reverse;

const ENOENT: u16 = 2;

pub fn operations(profile: &Profile, all: &Activity, style: &Style) -> Vec<String> {
    let row = |name: &str, Tally { calls, failed, ns, .. }| {
        let mean = duration(ns / calls.max(1));
        Row::new(name, vec![count(calls), if_any(failed), duration(ns), mean])
    };
    let (in_vain, mut rows) = (waits_in_vain(profile), Vec::new());
    for (operation, tally) in all.operations() {
        rows.push(row(operation.name(), tally));
        let part = Some(in_vain.operation(operation)).filter(|part| part.calls > 0);
        rows.extend(part.map(|part| Row { indented: true, ..row("with nothing ready", part) }));
    }
    let columns = [column("Calls", 0), column("Failed", 1), column("Time", 0), column("Mean", 2)];
    table("Operation", &columns, &rows, style)
}

pub fn metadata(profile: &Profile, style: &Style) -> Vec<String> {
    const NAMED: [(&str, Operation); 4] = [
        ("Open", Operation::Open),
        ("Stat", Operation::Stat),
        ("Seek", Operation::Seek),
        ("Fsync", Operation::Sync),
    ];
    let row = |name: String, activity: Activity| {
        let (named, io) = (NAMED.map(|named| activity.operation(named.1).calls), activity.load.io);
        let other = named.into_iter().fold(io.metadata_calls, u64::saturating_sub);
        let counts = named.into_iter().chain([other]).map(if_any);
        Row::new(name, counts.chain([duration(io.metadata_ns)]).collect())
    };
    let files = ranked_by_metadata(profile);
    let (shown, rest) = cut(&files, MOST_ROWS, |entry| entry.1);
    let mut rows: Vec<_> =
        shown.iter().map(|&&(file, _)| row(name(&file.0.path), Activity::of([file]))).collect();
    if !rest.is_empty() {
        rows.push(row(more(rest.len()), Activity::of(rest.iter().map(|entry| entry.0))));
    }
    let mut columns = Vec::from(NAMED.map(|named| column(named.0, 1)));
    columns.extend([column("Other", 2), column("Time", 0)]);
    table("Metadata of", &columns, &rows, style)
}

fn tally_row(name: String, word: impl Into<String>, tally: Tally) -> Row {
    Row::new(name, vec![word.into(), count(tally.calls), duration(tally.ns)])
}

pub fn errors(all: &Activity, style: &Style) -> Vec<String> {
    let errors = all.errors().into_iter();
    let mut errors: Vec<(_, Tally, _)> =
        errors.map(|(errno, parts)| (errno, parts.values().copied().sum(), parts)).collect();
    errors.sort_by_key(|(_, tally, _)| Reverse(tally.calls));
    let (shown, rest) = fold(&errors, 2 * MOST_ROWS);
    let mut rows = Vec::new();
    for (number, tally, parts) in shown {
        let commonest = parts.iter().max_by_key(|(_, part)| part.calls);
        let commonest = commonest.map_or("", |(&operation, _)| operation.name());
        let row = tally_row(errno::name(*number).into(), commonest, *tally);
        rows.push(Row { detail: format!("({})", errno::meaning(*number)), ..row });
    }
    if !rest.is_empty() {
        rows.push(tally_row(more(rest.len()), "", rest.iter().map(|error| error.1).sum()));
    }
    table("Error", &[column("Mostly in", 1), column("Calls", 0), column("Time", 2)], &rows, style)
}

pub fn failed_opens(profile: &Profile, sites: &Sites, style: &Style) -> Vec<String> {
    let mut opens: Vec<_> = failures(profile).filter(|f| f.operation == Operation::Open).collect();
    // Programs look for missing files as a matter of course.
    opens.sort_by_cached_key(|open| (open.errno == ENOENT, Reverse(open.load().weight())));
    let (shown, rest) = cut(&opens, MOST_ROWS, Failure::load);
    let mut rows = Vec::new();
    for open in shown {
        rows.push(tally_row(name(&open.key.path), errno::name(open.errno), open.tally()));
        let used = sites.over_calls([(open.key, open.calls)]);
        if let Some(used) = used.first().filter(|used| used.site.line.is_some()) {
            let (name, detail) = place(used.site);
            let row = tally_row(name, "", used.activity.operation(Operation::Open));
            rows.push(Row { indented: true, detail, ..row });
        }
    }
    if !rest.is_empty() {
        rows.push(tally_row(more(rest.len()), "", rest.iter().map(|open| open.tally()).sum()));
    }
    table("Failed open", &[column("Error", 1), column("Calls", 0), column("Time", 2)], &rows, style)
}
