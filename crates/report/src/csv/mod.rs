//! One rectangular table, whose first column says what each row is.

mod answers;
mod io;
mod ranks;
mod regions;

use crate::escape::{command, name, printable};
use crate::fields::{ending_fields, lower_bounds, status_fields};
use crate::findings::Subject;
use crate::metrics::Deriver;
use crate::wording::{Wording, unprobed_reason};
use nonius_analysis::samples::Samples;
use nonius_analysis::{
    JobEvent, METRICS, Metric, Quantity, Ranks, Regions, Sites, Totals, job_events, notes,
};
use nonius_profile::{Ending, Process, Profile};
use std::fmt::Display;
use std::io::Write;

/// Declares the columns that describe a row; those of metrics, counters and I/O follow them.
macro_rules! described_by {
    ($($column:ident),*) => {
        const DESCRIPTION: &[&str] = &[$(stringify!($column)),*];

        #[derive(Default)]
        struct Row {
            $($column: String,)*
            values: Vec<Option<u64>>,
            details: io::Details,
        }

        impl Row {
            fn describe(&self, line: &mut String) {
                $(line.extend([&self.$column, ","]);)*
            }
        }
    };
}

described_by!(
    record,
    name,
    kind,
    host,
    rank,
    pid,
    ppid,
    tid,
    status,
    exit_code,
    signal,
    coverage,
    reason,
    at_least,
    function,
    file,
    line,
    module,
    offset,
    calls,
    self_ns,
    min_ns,
    max_ns,
    too_short,
    node,
    parent,
    region,
    value,
    world,
    peer,
    elapsed_ns,
    mpi_bytes,
    mpi_ns,
    self_samples,
    total_samples,
    unit,
    scale
);

/// Writes rows for the job, each finding, process, thread, event, metric, region, sampled function,
/// rank, file, site, error and note.
pub fn write_csv(profile: &Profile, mut out: impl Write) -> std::io::Result<()> {
    let events = job_events(profile);
    let metrics = METRICS.iter().map(|metric| metric as &dyn Quantity);
    let quantities: Vec<_> = metrics.chain(events.iter().map(|e| e.event as _)).collect();
    let mut header: Vec<_> = DESCRIPTION.iter().map(|&column| column.to_owned()).collect();
    header.extend(METRICS.iter().map(|metric| metric.key.to_owned()));
    header.extend(events.iter().map(column));
    header.extend(io::columns());
    writeln!(out, "{}", header.join(","))?;

    let ranks = Ranks::of(profile);
    let place = |(index, process): (usize, &Process)| Row {
        kind: if ranks.is_launcher(index) { "launcher" } else { "" }.into(),
        host: text(&process.host),
        rank: number(process.rank.filter(|_| !ranks.is_launcher(index))),
        pid: process.pid.to_string(),
        ..Row::default()
    };
    let all = profile.processes.iter().enumerate();
    let processes = all.clone().map(|(index, process)| Row {
        record: "process".into(),
        name: cell(&command(&process.argv)),
        ppid: process.ppid.to_string(),
        at_least: keys(|metric| metric.is_lower_bound_in_process(process)),
        reason: process.unprobed.map(unprobed_reason).map(text).unwrap_or_default(),
        values: quantities.iter().map(|quantity| quantity.of_process(process)).collect(),
        details: io::Details::of_process(process, &profile.run),
        ..with_ending(process.ending, place((index, process)))
    });
    let threads = all.flat_map(|it| it.1.threads.iter().map(move |thread| (it, thread)));
    let threads = threads.map(|(process, thread)| Row {
        record: "thread".into(),
        name: cell(&name(&thread.name)),
        tid: thread.tid.to_string(),
        at_least: keys(|metric| metric.is_lower_bound_in_thread(thread)),
        values: quantities.iter().map(|quantity| quantity.of_thread(thread)).collect(),
        mpi_ns: number(thread.mpi.as_ref().map(|mpi| mpi.totals.ns)),
        mpi_bytes: number(thread.mpi.as_ref().map(|mpi| mpi.totals.bytes)),
        ..place(process)
    });
    let (sites, samples) = (Sites::of(profile), Samples::of(profile));
    let samples = samples.as_ref();
    let findings =
        Subject { profile, ranks: &ranks, sites: &sites, events: &events, samples, analysed: None }
            .findings();
    let notes = notes(profile, &events, samples).into_iter().map(|note| {
        let wording = Wording::of(&note, profile);
        let (name, reason) = (wording.id.into(), cell(&wording.in_full()));
        Row { record: "note".into(), name, reason, ..Row::default() }
    });
    let rows = [job(profile, &events)].into_iter().chain(findings.iter().map(answers::finding));
    let rows = rows.chain(processes).chain(threads);
    let counters = events.iter().enumerate().map(counter);
    let (deriver, regions) = (Deriver::new(profile, &events), Regions::of_job(profile, &events));
    let derived = deriver.job().into_iter().map(|outcome| regions::derived("derived", outcome));
    let rows = rows.chain(counters).chain(derived).chain(regions::rows(&regions, &deriver));
    let rows = rows.chain(samples.into_iter().flat_map(answers::samples));
    let rows = rows.chain(ranks::rows(&ranks, &sites, &events));
    let mut line = String::new();
    for row in rows.chain(io::rows(profile, &sites)).chain(notes) {
        line.clear();
        row.describe(&mut line);
        let values = (0..quantities.len()).map(|index| *row.values.get(index)?);
        values.chain(row.details.counts()).for_each(|value| push_number(&mut line, value));
        row.details.remainders().into_iter().for_each(|value| push_number(&mut line, value));
        line.pop();
        writeln!(out, "{line}")?;
    }
    Ok(())
}

fn push_number(line: &mut String, value: Option<impl itoa::Integer>) {
    if let Some(value) = value {
        line.push_str(itoa::Buffer::new().format(value));
    }
    line.push(',');
}

fn job(profile: &Profile, events: &[JobEvent]) -> Row {
    let totals = Totals::of(profile);
    let metrics = METRICS.iter().map(|metric| totals.value(metric));
    Row {
        record: "job".into(),
        name: cell(&command(&profile.run.command)),
        status: if totals.is_complete { "complete" } else { "partial" }.into(),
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
        unit: text(&counted.event.unit),
        scale: number(counted.event.scale),
        at_least: if counted.is_lower_bound { column(counted) } else { String::new() },
        values: std::iter::repeat_n(None, METRICS.len() + index).chain([counted.value]).collect(),
        ..Row::default()
    }
}

fn column(counted: &JobEvent) -> String {
    text(&format!("counter:{}", counted.event.name))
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
