//! One rectangular table, whose first column says what each row is.

use crate::escape::{command, name, printable};
use crate::wording::{
    Wording, ending_fields, file_kind, lower_bounds, status_fields, unprobed_reason,
};
use nonius_analysis::{JobEvent, METRICS, Metric, Quantity, Totals, job_events, notes, threads};
use nonius_profile::{Ending, Process, Profile};
use std::fmt::Display;
use std::io::{self, Write};

/// Declares the columns that describe a row; those of metrics and counters follow them.
macro_rules! described_by {
    ($($column:ident),*) => {
        const DESCRIPTION: &[&str] = &[$(stringify!($column)),*];

        #[derive(Default)]
        struct Row {
            $($column: String,)*
            values: Vec<Option<u64>>,
        }

        impl Row {
            fn description(&self) -> String {
                [$(self.$column.as_str()),*].join(",")
            }
        }
    };
}

described_by!(
    record, name, kind, host, rank, pid, ppid, tid, status, exit_code, signal, coverage, reason,
    at_least
);

/// Writes rows for the job, each process, thread, event and file, and each note.
pub fn write_csv(profile: &Profile, mut out: impl Write) -> io::Result<()> {
    let events = job_events(profile);
    let metrics = METRICS.iter().map(|metric| metric as &dyn Quantity);
    let quantities: Vec<_> = metrics.chain(events.iter().map(|e| e.event as _)).collect();
    let mut header: Vec<_> = DESCRIPTION.iter().map(|&column| column.to_owned()).collect();
    header.extend(METRICS.iter().map(|metric| metric.key.to_owned()));
    header.extend(events.iter().map(column));
    writeln!(out, "{}", header.join(","))?;

    let processes = profile.processes.iter().map(|process| Row {
        record: "process".into(),
        name: cell(&command(&process.argv)),
        ppid: process.ppid.to_string(),
        at_least: keys(|metric| metric.is_lower_bound_in_process(process)),
        reason: process.unprobed.map(unprobed_reason).map(text).unwrap_or_default(),
        values: quantities.iter().map(|quantity| quantity.of_process(process)).collect(),
        ..with_ending(process.ending, place(process))
    });
    let threads = threads(profile).map(|(process, thread)| Row {
        record: "thread".into(),
        name: cell(&name(&thread.name)),
        tid: thread.tid.to_string(),
        at_least: keys(|metric| metric.is_lower_bound_in_thread(thread)),
        values: quantities.iter().map(|quantity| quantity.of_thread(thread)).collect(),
        ..place(process)
    });
    let files = profile.files.iter().map(|(key, file)| Row {
        record: "file".into(),
        name: cell(&name(&key.path)),
        kind: file_kind(key.kind).into(),
        values: METRICS
            .iter()
            .map(|metric| metric.of_io(&file.io(), profile.run.totals_only))
            .collect(),
        ..Row::default()
    });
    let notes = notes(profile, &events).into_iter().map(|note| {
        let wording = Wording::of(&note, profile);
        let (name, reason) = (wording.id.into(), cell(&wording.in_full()));
        Row { record: "note".into(), name, reason, ..Row::default() }
    });
    let rows = [job(profile, &events)].into_iter().chain(processes).chain(threads);
    for row in rows.chain(events.iter().enumerate().map(counter)).chain(files).chain(notes) {
        out.write_all(row.description().as_bytes())?;
        for index in 0..quantities.len() {
            write!(out, ",{}", number(row.values.get(index).copied().flatten()))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn job(profile: &Profile, events: &[JobEvent]) -> Row {
    let totals = Totals::of(profile);
    let metrics = METRICS.iter().map(|metric| totals.value(metric));
    Row {
        record: "job".into(),
        name: cell(&command(&profile.run.command)),
        status: if profile.run.complete { "complete" } else { "partial" }.into(),
        at_least: keys(|metric| totals.is_lower_bound(metric)),
        values: metrics.chain(events.iter().map(|counted| counted.value)).collect(),
        ..with_ending(totals.ending, Row::default())
    }
}

fn counter((index, counted): (usize, &JobEvent)) -> Row {
    let (status, coverage, reason) = status_fields(counted.status);
    Row {
        record: "counter".into(),
        name: text(&counted.event.name),
        kind: if counted.level.is_some() { "level".into() } else { text(&counted.event.domain) },
        status: status.into(),
        coverage: number(coverage),
        reason: text(&reason.unwrap_or_default()),
        at_least: if counted.is_lower_bound { column(counted) } else { String::new() },
        values: std::iter::repeat_n(None, METRICS.len() + index).chain([counted.value]).collect(),
        ..Row::default()
    }
}

fn column(counted: &JobEvent) -> String {
    text(&format!("counter:{}", counted.event.name))
}

fn place(process: &Process) -> Row {
    let (host, rank, pid) = (text(&process.host), number(process.rank), process.pid.to_string());
    Row { host, rank, pid, ..Row::default() }
}

fn with_ending(ending: Ending, row: Row) -> Row {
    let (status, exit_code, signal) = ending_fields(ending);
    Row { status: status.into(), exit_code: number(exit_code), signal: number(signal), ..row }
}

fn keys(is_lower_bound: impl Fn(&Metric) -> bool) -> String {
    cell(&lower_bounds(is_lower_bound).join(" "))
}

fn number(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn text(raw: &str) -> String {
    cell(&printable(raw.as_bytes()))
}

/// A spreadsheet takes what follows an apostrophe as text, never as a formula. Text that starts
/// with an apostrophe gets one too, so that removing the first always gives the original.
fn cell(printable: &str) -> String {
    let guard =
        if printable.trim_start().starts_with(['=', '+', '-', '@', '\'']) { "'" } else { "" };
    // Some spreadsheets also split at semicolons or spaces.
    if printable.contains([',', '"', ';', ' ']) {
        format!("\"{guard}{}\"", printable.replace('"', "\"\""))
    } else {
        format!("{guard}{printable}")
    }
}
