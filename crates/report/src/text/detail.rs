//! The full text report: the summary, then tables of bounded length.

use super::fit::{clip, wrap};
use super::io::{self, Files};
use super::labels::{labelled, room};
use super::programs::Programs;
use super::style::{Ink, Style};
use super::summary::{Screen, paragraphs};
use super::table::{Row, bounded, cell, column, fold, table};
use super::{derived, findings, hotspots, ranks, regions};
use crate::analyses::Analysed;
use crate::endings::signal;
use crate::escape::{command, name, printable};
use crate::findings::Subject;
use crate::metrics::Deriver;
use crate::units::{count, counted, duration, exact, in_unit, of_event, of_level, percent, size};
use crate::wording::Wording;
use nonius_analysis::samples::Samples;
use nonius_analysis::{
    JobEvent, METRICS, Metric, Quantity, Ranks, Regions, Statistics, Status, Totals, job_events,
    notes, program_name, sum, threads,
};
use nonius_plugins::Results;
use nonius_profile::file_name;
use nonius_profile::{Ending, Process, Profile, Thread, Usage};
use std::cmp::Reverse;
use std::io::Write;

const MOST_ROWS: usize = 20;

/// Writes the summary, followed by statistics, longer tables and the notes in full.
pub fn write_text(
    profile: &Profile,
    analyses: Option<&Results>,
    style: &Style,
    mut out: impl Write,
) -> std::io::Result<()> {
    let events = job_events(profile);
    let (deriver, regions) = (Deriver::new(profile, &events), Regions::of_job(profile, &events));
    let (ranks, totals) = (Ranks::of(profile), Totals::of(profile));
    let files = Files::of(profile, &ranks);
    let analysed = analyses.map(|results| Analysed::new(results, &files.sites));
    let samples = Samples::of(profile);
    let (samples, analysed) = (samples.as_ref(), analysed.as_ref());
    let subject =
        Subject { profile, ranks: &ranks, sites: &files.sites, events: &events, samples, analysed };
    let findings = subject.findings();
    let (summary, told) = Screen::new(&subject, &findings, &files, style).fitted(&regions);
    let mut blocks = Vec::from_iter(findings[told..].iter().map(|it| findings::whole(it, style)));
    blocks.extend(samples.into_iter().flat_map(|it| hotspots::blocks(it, style)));
    blocks.extend(analysed.into_iter().flat_map(|it| super::analyses::blocks(it, style)));
    blocks.extend(ranks::blocks(&ranks, &files.sites, &events, style));
    blocks.extend([counters(&events, style), derived::table_of(&deriver.job(), style)]);
    blocks.extend(regions::blocks(&regions, &deriver, style));
    let programs = Programs::of(profile);
    // A short list would only repeat the summary's.
    if programs.rows_wanted() > MOST_ROWS / 4 || !ranks.worlds.is_empty() {
        blocks.push(programs.lines(MOST_ROWS, style));
    }
    blocks.push(processes(profile, &ranks, style));
    let threads = totals.threads;
    let more_threads = threads > totals.processes.len();
    if more_threads {
        blocks.push(busiest_threads(profile, &events, style));
    }
    blocks.extend(io::blocks(profile, &files, style));
    let title = format!("Over {}", counted(totals.processes.len(), "process"));
    let is_bound = |m: &Metric| totals.processes.iter().any(|p| m.is_lower_bound_in_process(p));
    blocks.push(statistics(&title, &events, |q| q.over_processes(profile), is_bound, style));
    if more_threads {
        let title = format!("Over {}", counted(threads, "thread"));
        let all = || totals.processes.iter().flat_map(|process| &process.threads);
        let is_bound = |metric: &Metric| all().any(|t| metric.is_lower_bound_in_thread(t));
        blocks.push(statistics(&title, &events, |q| q.over_threads(profile), is_bound, style));
    }
    if threads > 1 {
        let legend =
            wrap("CV is the standard deviation over the mean: 0 is even.", style.columns());
        blocks.push(legend.iter().map(|line| style.paint(Ink::Dim, line)).collect());
    }
    let notes = notes(profile, &events, samples);
    let in_full = |note| wrap(&Wording::of(note, profile).in_full(), room(style));
    blocks.push(
        notes.iter().flat_map(|n| labelled("Note", Ink::Warning, in_full(n), style)).collect(),
    );

    let rule = if style.color { "─" } else { "-" }.repeat(style.columns().min(80));
    let rule = style.paint(Ink::Dim, &rule);
    write!(out, "{summary}\n{rule}\n\n{}", paragraphs(blocks))
}

pub fn counter_value(counted: &JobEvent) -> String {
    let event = counted.event;
    let value = cell(counted.value, |value| match event.unit.is_empty() && event.scale.is_none() {
        true => exact(value),
        false => of_event(value as f64, event),
    });
    counted.level.map_or(value, |level| of_level(level, event))
}

pub fn counter_status(counted: &JobEvent) -> String {
    match counted.status {
        Status::Unavailable { .. } => "unavailable".to_owned(),
        Status::Scaled { coverage } => format!("scaled from {}", percent(coverage)),
        Status::Estimated { .. } => "estimated".to_owned(),
        Status::Measured if counted.threads_missed > 0 => "some threads".to_owned(),
        Status::Measured if counted.is_lower_bound => "at least".to_owned(),
        Status::Measured if counted.level.is_some() => "level".to_owned(),
        Status::Measured => "measured".to_owned(),
    }
}

fn counters(events: &[JobEvent], style: &Style) -> Vec<String> {
    if events.iter().all(|counted| counted.value.is_none() && counted.level.is_none()) {
        return Vec::new();
    }
    let row = |counted: &JobEvent| {
        let (event, value, status) =
            (counted.event, counter_value(counted), counter_status(counted));
        let cells = vec![value, status, printable(event.domain.as_bytes())];
        Row::new(printable(event.name.as_bytes()), cells)
    };
    let columns = [column("Count", 0), column("Status", 1), column("Mode", 2)];
    table("Counter", &columns, &events.iter().map(row).collect::<Vec<_>>(), style)
}

/// The rows of the items that used most CPU, and one that counts the rest.
fn busiest<T>(mut items: Vec<T>, usage: fn(&T) -> &Usage, row: impl Fn(&T) -> Row) -> Vec<Row> {
    let cpu_ns = |item: &T| usage(item).cpu_ns;
    items.sort_by_cached_key(|item| Reverse(cpu_ns(item)));
    let (shown, rest) = fold(&items, MOST_ROWS);
    let rest = (!rest.is_empty()).then(|| {
        let is_bound = rest.iter().any(|item| usage(item).sampled || cpu_ns(item).is_none());
        let cpu = bounded(sum(rest.iter().map(cpu_ns)), is_bound, duration);
        Row::new(format!("{} more", count(rest.len() as u64)), vec![String::new(), cpu])
    });
    shown.iter().map(row).chain(rest).collect()
}

fn processes(profile: &Profile, ranks: &Ranks, style: &Style) -> Vec<String> {
    let row = |&(index, process): &(usize, &Process)| {
        let ending = match process.ending {
            Ending::Exited(code) => code.to_string(),
            Ending::Signalled(number) => signal(number),
            Ending::Running => "running".to_owned(),
            Ending::Unknown => "unknown".to_owned(),
        };
        let figure = |metric: &Metric, show: fn(u64) -> String| {
            bounded(metric.of_process(process), metric.is_lower_bound_in_process(process), show)
        };
        let cells = vec![
            process.pid.to_string(),
            figure(Metric::CPU, duration),
            figure(Metric::WALL, duration),
            figure(Metric::PEAK_MEMORY, size),
            ending,
        ];
        let aside = match process.rank {
            _ if ranks.is_launcher(index) => "launcher".to_owned(),
            Some(rank) => format!("rank {rank}"),
            None => String::new(),
        };
        Row { aside, ..Row::new(short_command(process), cells) }
    };
    let columns = [
        column("PID", 3),
        column("CPU", 0),
        column("Wall", 4),
        column("Memory", 1),
        column("Exit", 2),
    ];
    let rows = busiest(profile.processes.iter().enumerate().collect(), |it| &it.1.usage, row);
    table("Process", &columns, &rows, style)
}

/// The command without its program's directory, which would take the place of its name.
fn short_command(process: &Process) -> String {
    let mut argv = process.argv.clone();
    let Some(program) = argv.first_mut() else { return name(&program_name(process)) };
    *program = file_name(program.as_bytes()).into();
    command(&argv)
}

fn busiest_threads(profile: &Profile, events: &[JobEvent], style: &Style) -> Vec<String> {
    let events: Vec<_> = events.iter().filter(|e| e.value.is_some()).map(|e| e.event).collect();
    let row = |(_, thread): &(&Process, &Thread)| {
        let mut cells = vec![
            thread.tid.to_string(),
            bounded(thread.usage.cpu_ns, thread.usage.sampled, duration),
            duration(thread.wall_ns),
            bounded(thread.usage.cpu_wait_ns, thread.usage.sampled, duration),
        ];
        cells.extend(events.iter().map(|&e| cell(e.of_thread(thread), |n| of_event(n as f64, e))));
        Row::new(name(&thread.name), cells)
    };
    let mut columns =
        vec![column("TID", 1), column("CPU", 0), column("Wall", 2), column("Waiting", 2)];
    columns.extend(events.iter().map(|e| column(clip(&printable(e.name.as_bytes()), 16), 3)));
    let rows = busiest(threads(profile).collect(), |(_, thread)| &thread.usage, row);
    table("Thread", &columns, &rows, style)
}

fn statistics(
    title: &str,
    events: &[JobEvent],
    spread: impl Fn(&dyn Quantity) -> Option<Statistics>,
    is_lower_bound: impl Fn(&Metric) -> bool,
    style: &Style,
) -> Vec<String> {
    let row = |name: String, spread: Statistics, show: &dyn Fn(f64) -> String| {
        let mut cells = vec![show(spread.sum as f64)];
        if spread.count > 1 {
            cells.extend([spread.min as f64, spread.mean, spread.max as f64].map(show));
            cells.push(cell(spread.cv, |cv| format!("{cv:.2}")));
        }
        Row::new(name, cells)
    };
    let metrics = METRICS.iter().filter_map(|metric| {
        let is_bound = is_lower_bound(metric);
        let show = |value| bounded(Some(value), is_bound, |value| in_unit(value, metric.unit));
        Some(row(metric.label.to_owned(), spread(metric)?, &show))
    });
    let counters = events.iter().filter_map(|JobEvent { event, .. }| {
        Some(row(printable(event.name.as_bytes()), spread(*event)?, &|value| {
            of_event(value, event)
        }))
    });
    let columns =
        [column("Sum", 0), column("Min", 3), column("Mean", 2), column("Max", 1), column("CV", 4)];
    table(title, &columns, &metrics.chain(counters).collect::<Vec<_>>(), style)
}
