//! The tables about I/O.

mod access;
mod balance;
mod calls;
mod files;
mod places;

pub use access::{range, size_range};
pub use files::Files;

use super::style::Style;
use super::table::{Column, Row, column, table};
use crate::units::{count, duration, size};
use nonius_analysis::{Activity, Load, cut};
use nonius_profile::Profile;

const MOST_FILE_ROWS: usize = 20;
const MOST_ROWS: usize = 10;

/// All that the full report says about I/O.
pub fn blocks<'a>(profile: &'a Profile, files: &Files<'a>, style: &Style) -> Vec<Vec<String>> {
    let (ranked, sites) = (files.ranked(), &files.sites);
    let mut blocks = files.in_full(&ranked, MOST_FILE_ROWS, style);
    if profile.run.totals_only {
        return blocks;
    }
    let all = Activity::of(&profile.files);
    blocks.extend([
        places::sites(profile, sites, style),
        places::directories(profile, style),
        places::mounts(profile, style),
        places::peers(profile, style),
        calls::operations(profile, &all, style),
        calls::metadata(profile, style),
        calls::errors(&all, style),
        calls::failed_opens(profile, sites, style),
    ]);
    blocks.extend(access::blocks(&ranked, style));
    blocks.push(balance::processes(profile, style));
    blocks
}

fn load_columns() -> [Column; 5] {
    [("Read", 0), ("Written", 0), ("Calls", 3), ("Time", 1), ("Waited", 2)]
        .map(|(header, rank)| column(header, rank))
}

fn load_row(name: impl Into<String>, load: &Load) -> Row {
    let waited = if load.io.wait_calls > 0 { duration(load.io.wait_ns) } else { String::new() };
    let (read, written) = (size(load.io.read_bytes), size(load.io.write_bytes));
    Row::new(name, vec![read, written, count(load.calls()), duration(load.busy_ns()), waited])
}

/// A table of ranked items, which ends in a row for those that do not fit.
fn load_table<T>(
    title: &str,
    (items, most_rows): (&[T], usize),
    load: impl Fn(&T) -> Load,
    row: impl Fn(&T) -> Row,
    style: &Style,
) -> Vec<String> {
    let (shown, rest) = cut(items, most_rows, &load);
    let rest =
        (!rest.is_empty()).then(|| load_row(more(rest.len()), &rest.into_iter().map(&load).sum()));
    let rows: Vec<_> = shown.into_iter().map(row).chain(rest).collect();
    table(title, &load_columns(), &rows, style)
}

fn more(items: usize) -> String {
    format!("{} more", count(items as u64))
}

/// A count that is left blank if it is 0, so that a column of zeros is not shown.
fn if_any(number: u64) -> String {
    if number == 0 { String::new() } else { count(number) }
}
