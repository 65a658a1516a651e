//! Counters, derived metrics and the kernel's accounting, with what each means.

use super::Job;
use crate::escape::printable;
use crate::fields::status_fields;
use crate::html::table::{Cell, Kind, Row, Table};
use crate::html::view::{Block, sentence};
use crate::metrics::{number, reason, status};
use crate::text::{counter_status, counter_value};
use crate::units::{in_unit, real};
use nonius_analysis::derived::Outcome;
use nonius_analysis::{JobEvent, METRICS, Metric, Quantity};
use nonius_profile::Scope;

pub fn blocks(job: &Job) -> Vec<Block> {
    [counts(job), derived(job), accounting(job)].into_iter().flatten().collect()
}

fn explained(subject: &'static str) -> Table {
    Table::new(
        subject,
        [Kind::Number.column("Value"), Kind::Text.column("Status"), Kind::Prose.column("Meaning")],
    )
}

/// Those that were not counted are among what was not measured.
fn counts(job: &Job) -> Vec<Block> {
    let row = |counted: &JobEvent| {
        let event = counted.event;
        let value = counted.value.map(|it| it as f64).or(counted.level.map(|it| it.mean as f64))?;
        let remarks = [
            nonius_counters::meaning(&event.name),
            (event.scope == Scope::Node)
                .then(|| "it covers the whole host, with its other programs".into()),
            status_fields(counted.status).2,
        ];
        let remarks: Vec<_> =
            remarks.iter().flatten().map(|it| sentence(&printable(it.as_bytes()))).collect();
        let cells = [
            Cell::Real(counter_value(counted), value),
            Cell::Text(counter_status(counted)),
            Cell::Text(remarks.join(" ")),
        ];
        Some(Row {
            aside: printable(event.domain.as_bytes()),
            ..Row::new(printable(event.name.as_bytes()), cells)
        })
    };
    explained("Event").with(job.events.iter().filter_map(row)).titled("Counted events", "")
}

fn derived(job: &Job) -> Vec<Block> {
    let row = |outcome: &Outcome| {
        let value = number(outcome).map_or(Cell::NotMeasured, |it| Cell::Real(real(it), it));
        let why = reason(outcome).map(|why| format!(" (not available: {why})")).unwrap_or_default();
        let meaning = printable(outcome.description.as_bytes()) + &why;
        Row::new(outcome.name, [value, Cell::Text(status(outcome).into()), Cell::Text(meaning)])
    };
    explained("Metric").with(job.deriver.job().iter().map(row)).titled("Derived metrics", "")
}

fn accounting(job: &Job) -> Vec<Block> {
    let has_spread = job.totals.processes.len() > 1;
    let row = |metric: &Metric| {
        let cell = |value: Option<f64>| {
            value.map_or(Cell::NotMeasured, |it| Cell::Real(in_unit(it, metric.unit), it))
        };
        let total = cell(Some(
            job.totals.value(metric).filter(|_| !job.totals.processes.is_empty())? as f64,
        ));
        let spread = metric.over_processes(job.profile);
        let figures = [
            spread.map(|it| it.min as f64),
            spread.map(|it| it.mean),
            spread.map(|it| it.max as f64),
        ];
        let mut cells = vec![total.marked(job.mark(job.totals.is_lower_bound(metric)))];
        cells.extend(figures.map(|it| cell(it).only_if(has_spread)));
        cells.push(Cell::Text(metric.meaning.into()));
        Some(Row::new(metric.label, cells))
    };
    let columns = [
        Kind::Number.column("Job"),
        Kind::Number.hinted("Least", "In one process"),
        Kind::Number.hinted("Mean", "Over the processes"),
        Kind::Number.hinted("Most", "In one process"),
        Kind::Prose.column("Meaning"),
    ];
    Table::new("Resource", columns).with(METRICS.iter().filter_map(row)).titled("Resources", "")
}
