//! The top of the JSON report. The comments on its keys are the schema's descriptions.

use super::analyses::Analyses;
use super::answers::{self, Finding, Machine, OverRuns, Timeline};
use super::derived::Derived;
use super::events::Event;
use super::io::JobIo;
use super::mpi::Mpi;
use super::processes::{Ending, Process};
use super::ranks::Ranks;
use super::regions::{RegionCost, Regions};
use super::samples::Samples;
use super::statistics::Spreads;
use super::values::{PerEvent, PerMetric, Rows, hex_if_any_invalid, per_event, string};
use crate::fields::lower_bounds;
use crate::findings::Subject;
use crate::metrics::Deriver;
use crate::wording::Wording;
use nonius_analysis as analysis;
use nonius_profile as profile;
#[cfg(test)]
use schemars::JsonSchema;
use serde::Serialize;
use std::borrow::Cow;
use std::collections::BTreeMap;

/// What `nonius report --format json` prints. Times are nanoseconds, sizes are bytes, and what
/// was not measured is null. Later versions may add keys.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Report<'a> {
    /// The version of this format.
    format: u32,
    command: Vec<Cow<'a, str>>,
    /// The bytes of each argument in hexadecimal. Present only if one is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    command_hex: Option<Vec<String>>,
    /// False if a part of the run is missing or was cut short.
    complete: bool,
    start_unix_ns: u64,
    wall_ns: u64,
    #[serde(flatten)]
    ending: Ending,
    /// The one with most at stake first.
    findings: Vec<Finding<'a>>,
    totals: Totals<'a>,
    /// The kinds of host that the job ran on.
    machines: Vec<Machine<'a>>,
    /// The spread of `wall_ns`, `cpu_ns` and `max_rss_bytes`. Null unless the command was repeated;
    /// all other keys are then about its first run.
    repeats: Option<BTreeMap<&'static str, OverRuns>>,
    /// Null if the job was too short for one.
    timeline: Option<Timeline>,
    events: Vec<Event<'a>>,
    processes: Rows<'a, Process<'a>>,
    #[serde(flatten)]
    io: JobIo<'a>,
    statistics: Spreads<'a>,
    /// The user's metrics, then those of the table whose inputs were measured.
    derived: Vec<Derived<'a>>,
    #[serde(flatten)]
    regions: Regions<'a>,
    region_cost: Option<RegionCost<'a>>,
    #[serde(flatten)]
    samples: Samples<'a>,
    #[serde(flatten)]
    ranks: Ranks<'a>,
    /// Null unless a process initialised an MPI that was measured.
    mpi: Option<Mpi<'a>>,
    /// Null unless the run has a trace, or was saved by an analyzer.
    analyses: Option<Analyses<'a>>,
    /// How often each cap, drop or blind spot was met.
    #[cfg_attr(test, schemars(with = "BTreeMap<String, u64>"))]
    gaps: &'a BTreeMap<profile::Gap, u64>,
    notes: Vec<Note>,
}

impl<'a> Report<'a> {
    pub fn of(
        deriver: &'a Deriver,
        subject: &Subject<'a, 'a>,
        findings: &'a [crate::findings::Finding],
    ) -> Self {
        let Subject { profile, ranks, sites, events, samples, analysed } = *subject;
        let (run, totals) = (&profile.run, analysis::Totals::of(profile));
        let notes = analysis::notes(profile, events, samples);
        let notes = notes.iter().map(|note| Wording::of(note, profile));
        Self {
            format: 1,
            command: run.command.iter().map(string).collect(),
            command_hex: hex_if_any_invalid(&run.command),
            complete: totals.is_complete,
            start_unix_ns: run.start_unix_ns,
            wall_ns: run.wall_ns,
            ending: totals.ending.into(),
            findings: findings.iter().map(Finding::of).collect(),
            machines: run.machines.iter().map(Machine::of).collect(),
            repeats: answers::repeats(profile),
            timeline: Timeline::of(profile, totals.io.is_some()),
            totals: Totals {
                processes: totals.processes.len(),
                threads: totals.threads,
                metrics: PerMetric::new(|metric| totals.value(metric)),
                at_least: lower_bounds(|metric| totals.is_lower_bound(metric)),
                counters: per_event(events, |counted| counted.value),
                busy_cores: totals.busy_cores(),
                instructions_per_cycle: analysis::instructions_per_cycle(events),
            },
            events: events.iter().map(Event::of).collect(),
            processes: Rows::new(
                profile
                    .processes
                    .iter()
                    .enumerate()
                    .map(|(at, it)| Process::of(it, ranks.is_launcher(at), deriver)),
            ),
            io: JobIo::of(profile, sites),
            statistics: Spreads::of(profile, events),
            derived: deriver.job().iter().map(Derived::of).collect(),
            regions: Regions::of(analysis::Regions::of_job(profile, events), deriver),
            region_cost: run
                .region_cost
                .as_ref()
                .map(|it| RegionCost { ns: it.ns, counters: &it.counters }),
            samples: Samples::of(samples),
            ranks: Ranks::of(ranks, events),
            mpi: Mpi::of(ranks, sites),
            analyses: analysed.map(Analyses::of),
            gaps: &run.gaps,
            notes: notes.map(|note| Note { id: note.id, text: note.in_full() }).collect(),
        }
    }
}

/// Sums over the job but its launchers, except that `wall_ns` is the command's and `max_rss_bytes` the largest
/// process's. I/O is null if no process was probed.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Totals<'a> {
    processes: usize,
    threads: usize,
    #[serde(flatten)]
    metrics: PerMetric<u64>,
    /// The keys whose values are only lower bounds.
    at_least: Vec<&'static str>,
    counters: PerEvent<'a, u64>,
    /// CPU time over wall time.
    busy_cores: Option<f64>,
    instructions_per_cycle: Option<f64>,
}

/// Something that was not measured.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Note {
    id: &'static str,
    text: String,
}
