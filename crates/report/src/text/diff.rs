//! A comparison of runs as text.

use super::fit::wrap;
use super::labels::{labelled, room};
use super::style::{Ink, Style};
use super::summary::paragraphs;
use super::table::{Row, column, table, with_legend};
use crate::diff::{Diff, calls_title, difference, figure, is_main_total, label, ratio, remark};
use crate::units::exact;
use nonius_analysis::comparison::{self, Change, Outcome, Topic, Verdict};
use std::io::{self, Write};

const MOST_ROWS: usize = 10;
const MOST_ROWS_OF_NOISE: usize = 3;
/// Between single runs, nearly every total moves a little.
const LEAST_UNJUDGED_RATIO: f64 = 0.01;

/// Writes what changed, the biggest changes first.
pub fn write_diff(diff: &Diff, style: &Style, mut out: impl Write) -> io::Result<()> {
    let fact = |label, ink, text: &str| labelled(label, ink, wrap(text, room(style)), style);
    let title = wrap(&format!("nonius: {}", diff.headline()), style.columns());
    let mut head: Vec<_> = title.iter().map(|line| style.paint(Ink::Bold, line)).collect();
    head.extend(diff.facts().iter().flat_map(|(label, text)| fact(label, Ink::Bold, text)));
    head.extend(diff.warnings().iter().flat_map(|(_, text)| fact("Warning", Ink::Warning, text)));
    head.extend(diff.verdicts().iter().flat_map(|(outcome, text)| match outcome {
        Outcome::Above => fact("Failed", Ink::Bad, text),
        _ => fact("Passed", Ink::Good, text),
    }));
    let topics = diff.topics().map(|(topic, _, _, subject)| of_topic(diff, topic, subject, style));
    out.write_all(paragraphs([head, totals(diff, style)].into_iter().chain(topics)).as_bytes())
}

fn totals(diff: &Diff, style: &Style) -> Vec<String> {
    let is_slight = |it: &Change| {
        it.verdict() == Verdict::Unjudged
            && it.ratio().is_some_and(|ratio| ratio.abs() < LEAST_UNJUDGED_RATIO)
    };
    let is_shown = |row: &comparison::Row| {
        is_main_total(row) || row.main.stands_out() && !is_slight(&row.main)
    };
    table_of("Total", diff.rows(Topic::Total), is_shown, style)
}

fn of_topic(diff: &Diff, topic: Topic, subject: &str, style: &Style) -> Vec<String> {
    // Each has its own room, so that noise cannot crowd out a small but real change.
    let (mut changed, mut noisy) = (0..MOST_ROWS, 0..MOST_ROWS_OF_NOISE);
    let is_shown = |row: &comparison::Row| match row.changes().any(Change::stands_out) {
        true => changed.next().is_some(),
        false => row.main.verdict() == Verdict::Noise && noisy.next().is_some(),
    };
    table_of(&format!("{subject}, by {}", diff.quantity(topic)), diff.rows(topic), is_shown, style)
}

fn table_of(
    title: &str,
    all: &[comparison::Row],
    mut is_shown: impl FnMut(&comparison::Row) -> bool,
    style: &Style,
) -> Vec<String> {
    let (shown, rest): (Vec<_>, Vec<_>) = all.iter().partition(|row| is_shown(row));
    let columns = [column("Old", 2), column("New", 2), column("Change", 1), column("By", 0)];
    let rows: Vec<_> = shown.into_iter().flat_map(with_details).collect();
    let lines = table(title, &columns, &rows, style);
    if rest.is_empty() {
        return lines;
    }
    let has = |verdict| rest.iter().any(|row| row.changes().any(|it| it.verdict() == verdict));
    let why = match (has(Verdict::Real) || has(Verdict::Unjudged), has(Verdict::Noise)) {
        (true, _) => "smaller changes, or none",
        (false, true) => "the same, or within noise",
        (false, false) => "the same",
    };
    with_legend(lines, &format!("{} more: {why}.", exact(rest.len() as u64)), style)
}

/// A thing's own line, and under it its calls and bytes if those changed.
fn with_details(row: &comparison::Row) -> impl Iterator<Item = Row> {
    let details = [(calls_title(row.topic), row.calls), ("Bytes", row.bytes)];
    let details = details.into_iter().filter_map(|(title, change)| {
        let cells = cells(&change.filter(Change::stands_out)?);
        Some(Row { indented: true, ..Row::new(title.to_lowercase(), cells) })
    });
    [Row::new(label(row), cells(&row.main))].into_iter().chain(details)
}

fn cells(it: &Change) -> Vec<String> {
    let by = match remark(it) {
        "" => ratio(it),
        remark => remark.to_owned(),
    };
    vec![figure(it, it.old.mean), figure(it, it.new.mean), difference(it), by]
}
