//! The keys of the JSON report. The comments on them are the schema's descriptions.

use super::analyses::Analyses;
use super::answers::{self, Finding, Machine, OverRuns, Timeline};
use super::derived::{ById, Derived, by_id};
use super::io::JobIo;
use super::mpi::{Mpi, MpiTotals};
use super::ranks::Ranks;
use super::regions::{RegionCost, Regions};
use super::samples::Samples;
use super::values::{
    PerEvent, PerMetric, Rows, hex_if_any_invalid, hex_if_invalid, per_event, string,
};
use crate::findings::Subject;
use crate::metrics::Deriver;
use crate::wording::{
    Wording, ending_fields, lower_bounds, status_fields, unprobed_reason, unseen_io,
};
use nonius_analysis::{self as analysis, JobEvent, Quantity, Unattributed};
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
            statistics: Spreads {
                processes: Spread::of(events, |quantity| quantity.over_processes(profile)),
                threads: Spread::of(events, |quantity| quantity.over_threads(profile)),
            },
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

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Ending {
    #[cfg_attr(test, schemars(extend("enum" = ["exited", "signalled", "running", "unknown"])))]
    ending: &'static str,
    exit_code: Option<i32>,
    signal: Option<i32>,
}

impl From<profile::Ending> for Ending {
    fn from(ending: profile::Ending) -> Self {
        let (ending, exit_code, signal) = ending_fields(ending);
        Self { ending, exit_code, signal }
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

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Event<'a> {
    name: &'a str,
    #[cfg_attr(test, schemars(extend("enum" = ["measured", "scaled", "estimated", "unavailable"])))]
    status: &'static str,
    /// Why the status is not `measured`.
    reason: Option<String>,
    /// The job's count. For a level, its mean unless that is negative.
    value: Option<u64>,
    /// `value` leaves out some threads, processes, hosts or time.
    at_least: bool,
    /// Null unless the event is a state, such as a temperature, which must not be added up.
    level: Option<Level>,
    /// The part of the time for which it was counted, from 0 to 1.
    coverage: Option<f64>,
    /// How many threads `value` leaves out.
    threads_missed: usize,
    /// False for a default event.
    requested: bool,
    /// What one value covers: a `thread`, the `job`, the whole `node` with its other programs, or
    /// for a derived event both job and node (`mixed`).
    #[cfg_attr(test, schemars(with = "String"))]
    scope: profile::Scope,
    /// `user`, `kernel`, `user+kernel`, or empty if that does not apply.
    domain: &'a str,
    /// The unit of a value times `scale`. Empty for a count.
    unit: &'a str,
    scale: f64,
}

/// The readings of a state on every host. The mean is over time.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Level {
    min: i64,
    mean: i64,
    max: i64,
}

impl<'a> Event<'a> {
    fn of(counted: &'a JobEvent) -> Self {
        let (event, (status, coverage, reason)) = (counted.event, status_fields(counted.status));
        Self {
            name: &event.name,
            status,
            reason,
            value: counted.value,
            at_least: counted.is_lower_bound,
            level: counted.level.map(|profile::Level { min, mean, max }| Level { min, mean, max }),
            coverage,
            threads_missed: counted.threads_missed,
            requested: event.requested,
            scope: event.scope,
            domain: &event.domain,
            unit: &event.unit,
            scale: event.scale.unwrap_or(1.0),
        }
    }
}

/// One process, through every `exec`, under its last arguments.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Process<'a> {
    pid: u32,
    ppid: u32,
    host: &'a str,
    /// The rank that it is or belongs to. Null for a launcher.
    rank: Option<u32>,
    /// It only starts ranks, so it is in none of the job's totals and statistics.
    launcher: bool,
    /// It is the command that the user gave.
    root: bool,
    argv: Vec<Cow<'a, str>>,
    /// The bytes of each argument in hexadecimal. Present only if one is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    argv_hex: Option<Vec<String>>,
    /// Whether its files were measured.
    probed: bool,
    /// Why not, in words.
    unprobed_reason: Option<&'static str>,
    #[serde(flatten)]
    ending: Ending,
    start_unix_ns: u64,
    /// Its usage is from the last look before its end, and so a lower bound.
    sampled: bool,
    #[serde(flatten)]
    metrics: PerMetric<u64>,
    /// The keys whose values are only lower bounds.
    at_least: Vec<&'static str>,
    /// The sum over its threads; null if one of them was not counted.
    counters: PerEvent<'a, u64>,
    /// The kernel's calls and bytes for the time in which it ran without the probe. They include
    /// the loader's reads and the children that it waited for, and leave out `send` and `recv`.
    #[cfg_attr(test, schemars(with = "Option<BTreeMap<String, u64>>"))]
    kernel_io: Option<profile::KernelIo>,
    /// Null if the kernel's totals were not read at its end, as after a kill.
    balance: Option<Balance>,
    /// The bytes of files that it mapped. How many of them it touched is not known.
    mapped_bytes: Option<u64>,
    /// It used POSIX AIO, Linux AIO or io_uring, whose transfers are not measured.
    asynchronous_io: Option<bool>,
    derived: ById<'a>,
    threads: Rows<'a, Thread<'a>>,
}

/// A process's bytes as the kernel counted them, beside those that are in `files`. Both leave out
/// `send`, `recv`, `splice` and their kin, its children, and the loading of the program.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Balance {
    kernel_read_bytes: u64,
    kernel_write_bytes: u64,
    attributed_read_bytes: u64,
    attributed_write_bytes: u64,
    /// The kernel's less the attributed.
    unattributed_read_bytes: i64,
    /// The kernel's less the attributed.
    unattributed_write_bytes: i64,
}

impl From<profile::Balance> for Balance {
    fn from(balance: profile::Balance) -> Self {
        let unattributed = Unattributed::of(&balance);
        Self {
            kernel_read_bytes: balance.kernel_read_bytes,
            kernel_write_bytes: balance.kernel_write_bytes,
            attributed_read_bytes: balance.attributed_read_bytes,
            attributed_write_bytes: balance.attributed_write_bytes,
            unattributed_read_bytes: unattributed.read_bytes,
            unattributed_write_bytes: unattributed.write_bytes,
        }
    }
}

impl<'a> Process<'a> {
    fn of(process: &'a profile::Process, launcher: bool, deriver: &'a Deriver) -> Self {
        let (run, events) = (&deriver.profile.run, deriver.events);
        let (mapped_bytes, asynchronous_io) = unseen_io(process, run);
        let mut at_least = lower_bounds(|metric| metric.is_lower_bound_in_process(process));
        at_least.extend(process.kernel_io_sampled.then_some("kernel_io"));
        Self {
            pid: process.pid,
            ppid: process.ppid,
            host: &process.host,
            rank: process.rank.filter(|_| !launcher),
            launcher,
            root: process.root,
            argv: process.argv.iter().map(string).collect(),
            argv_hex: hex_if_any_invalid(&process.argv),
            probed: process.unprobed.is_none(),
            unprobed_reason: process.unprobed.map(unprobed_reason),
            ending: process.ending.into(),
            start_unix_ns: process.start_unix_ns,
            sampled: process.usage.sampled,
            metrics: PerMetric::new(|metric| metric.of_process(process)),
            at_least,
            counters: per_event(events, |counted| counted.event.of_process(process)),
            kernel_io: process.kernel_io,
            balance: process.balance.map(Balance::from),
            mapped_bytes,
            asynchronous_io,
            derived: by_id(deriver.process(process)),
            threads: Rows::new(process.threads.iter().map(|thread| Thread::of(thread, deriver))),
        }
    }
}

/// One thread. Its `max_rss_bytes` is always null, since memory belongs to the process.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Thread<'a> {
    tid: u32,
    name: Cow<'a, str>,
    /// The bytes of the name in hexadecimal. Present only if it is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    name_hex: Option<String>,
    start_unix_ns: u64,
    /// Its usage is from the last look before its end, and so a lower bound.
    sampled: bool,
    #[serde(flatten)]
    metrics: PerMetric<u64>,
    /// The keys whose values are only lower bounds.
    at_least: Vec<&'static str>,
    /// Every event of the run; null if it was not counted in this thread.
    counters: PerEvent<'a, u64>,
    /// For each count that is not exact, the part of the time for which it was counted.
    coverage: BTreeMap<&'a str, f64>,
    /// The kernel's calls and bytes. Present only under `nonius attach`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<BTreeMap<String, u64>>"))]
    kernel_io: Option<profile::KernelIo>,
    /// Absent if it made no MPI call that was measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    mpi: Option<MpiTotals>,
    derived: ById<'a>,
    #[serde(flatten)]
    regions: Regions<'a>,
}

impl<'a> Thread<'a> {
    fn of(thread: &'a profile::Thread, deriver: &'a Deriver) -> Self {
        let (profile, events) = (deriver.profile, deriver.events);
        let counts = thread.counters.iter();
        Self {
            tid: thread.tid,
            name: string(&thread.name),
            name_hex: hex_if_invalid(&thread.name),
            start_unix_ns: thread.start_unix_ns,
            sampled: thread.usage.sampled,
            metrics: PerMetric::new(|metric| metric.of_thread(thread)),
            at_least: lower_bounds(|metric| metric.is_lower_bound_in_thread(thread)),
            counters: per_event(events, |counted| counted.event.of_thread(thread)),
            coverage: counts
                .filter_map(|(name, c)| Some((&**name, analysis::coverage(c)?)))
                .collect(),
            kernel_io: thread.kernel_io,
            mpi: thread.mpi.as_ref().map(|mpi| mpi.totals.into()),
            derived: by_id(deriver.thread(thread)),
            regions: Regions::of(analysis::Regions::of([thread], profile, events), deriver),
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Spreads<'a> {
    processes: Spread<'a>,
    threads: Spread<'a>,
}

/// The statistics of each metric and counter.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Spread<'a> {
    #[serde(flatten)]
    metrics: PerMetric<Statistics>,
    counters: PerEvent<'a, Statistics>,
}

impl<'a> Spread<'a> {
    fn of(
        events: &'a [JobEvent],
        spread: impl Fn(&dyn Quantity) -> Option<analysis::Statistics>,
    ) -> Self {
        let of = |quantity: &dyn Quantity| {
            let analysis::Statistics { count, sum, min, max, mean, cv } = spread(quantity)?;
            Some(Statistics { count, sum, min, max, mean, cv })
        };
        Self { metrics: PerMetric::new(|m| of(m)), counters: per_event(events, |e| of(e.event)) }
    }
}

/// Statistics over the processes or threads in which a value was measured.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Statistics {
    count: usize,
    sum: u64,
    min: u64,
    max: u64,
    mean: f64,
    /// The population's standard deviation over its mean; null if the mean is 0.
    cv: Option<f64>,
}

/// Something that was not measured.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Note {
    id: &'static str,
    text: String,
}
