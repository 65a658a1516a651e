//! Derived metrics as text.

use super::fit::clip;
use super::labels::{labelled, room};
use super::style::{Ink, Style};
use super::table::{Row, column, table};
use crate::metrics::{number, reason, status};
use crate::units::real;
use nonius_analysis::derived::Outcome;

pub fn table_of(outcomes: &[Outcome], style: &Style) -> Vec<String> {
    let row = |outcome: &Outcome| Row {
        detail: reason(outcome).map(|why| format!("({why})")).unwrap_or_default(),
        ..Row::new(outcome.name, vec![value(outcome), status(outcome).to_owned()])
    };
    let rows: Vec<_> = outcomes.iter().map(row).collect();
    table("Derived", &[column("Value", 0), column("Status", 1)], &rows, style)
}

/// As many of the user's own as fit on one line.
pub fn line_of(outcomes: &[Outcome], style: &Style) -> Vec<String> {
    let item = |outcome: &Outcome| format!("{} = {}", outcome.name, marked(outcome));
    let items: Vec<_> = outcomes.iter().filter(|outcome| outcome.is_users).map(item).collect();
    let with = |shown: usize| match items.len() - shown {
        0 => items.join(", "),
        more => format!("{}, {more} more", items[..shown].join(", ")),
    };
    let fitting = (1..=items.len()).rev().map(with).find(|line| line.len() <= room(style));
    let line = fitting.or_else(|| Some(clip(items.first()?, room(style))));
    labelled("Metrics", Ink::Bold, Vec::from_iter(line), style)
}

fn value(outcome: &Outcome) -> String {
    number(outcome).map_or("not available".to_owned(), real)
}

/// The value, and its status unless that goes without saying.
pub fn marked(outcome: &Outcome) -> String {
    match status(outcome) {
        "measured" | "unavailable" => value(outcome),
        status => format!("{} ({status})", value(outcome)),
    }
}
