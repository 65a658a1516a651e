//! The derived metrics that a thread's or a process's figures allow.

use super::{Layout, Writer, labelled};
use nonius_analysis::derived::{EventNames, Figures, Inputs, TABLE, Trust, Value};
use nonius_profile::{Process, Thread};

pub struct Metric {
    pub name: &'static str,
    pub value: f64,
    description: String,
}

/// Those of `thread`, or else of all the processes.
pub fn of(writer: &Writer, processes: &[&Process], thread: Option<&Thread>) -> Vec<Metric> {
    let settings = writer.settings;
    let events = writer.profile.run.events.iter().filter(|event| event.requested);
    let names = EventNames::of(events);
    let figures = match thread {
        Some(thread) => Figures::of_thread(&names, thread),
        None => Figures::of_processes(&names, processes.iter().copied()),
    };
    let all = || processes.iter().flat_map(|process| &process.threads).collect();
    let threads: Vec<_> = thread.map_or_else(all, |thread| vec![thread]);
    let sync_ns: Option<f64> = threads.iter().map(|it| it.sync_ns.map(|ns| ns as f64)).sum();
    let inputs = |name: &str| match name {
        "clock_hz" => settings.megahertz.map(|rate| Value::measured(rate * 1e6)),
        "wall_ns" => {
            processes.iter().map(|it| it.wall_ns).max().map(|ns| Value::measured(ns as f64))
        }
        "thread_sync_ns" => sync_ns.map(Value::measured),
        "mpi_ns" | "mpi_sync_ns" if !settings.shows.mpi => None,
        "read_ns" if !settings.shows.io => None,
        _ => {
            match settings.constants.iter().rfind(|constant| constant.0.eq_ignore_ascii_case(name))
            {
                Some(constant) => Some(Value::measured(constant.1)),
                None => figures.get(name),
            }
        }
    };
    let is_classic = settings.layout == Layout::Classic;
    let rows = TABLE.iter().filter(|row| is_classic || !row.is_classic_only());
    let metrics = rows.filter(|_| settings.shows.derived).filter_map(|row| {
        let Value { number, trust } = row.evaluate(&inputs)?;
        let caveat = match trust {
            Trust::Measured => "",
            Trust::Scaled => " [from scaled counts]",
            Trust::Estimated => " [approx]",
            Trust::Partial => " [from incomplete figures]",
        };
        let description = format!("{}{caveat}", row.description);
        Some(Metric { name: row.name, value: number, description })
    });
    metrics.collect()
}

pub fn descriptions(metrics: &[Metric]) -> String {
    let lines = labelled(metrics.iter().map(|metric| (metric.name, &metric.description)));
    if lines.is_empty() { lines } else { format!("\nDerived Metric Descriptions:\n{lines}") }
}
