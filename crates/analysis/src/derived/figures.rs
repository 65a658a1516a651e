//! The inputs that a job, a process, a thread or a region gives to formulas.

use super::{Inputs, Trust, Value};
use crate::events::without_prefix;
use crate::{
    JobEvent, METRICS, Metric, Quantity, RegionRow, Status, Totals, coverage, mpi, sum, threads,
};
use nonius_profile::{Event, Gap, MpiTotals, Process, Profile, Thread};

/// The wall time summed over threads, which papiex calls real time.
const THREAD_TIME: &str = "thread_ns";

/// The time in MPI calls, and the part of it in barriers and waits, summed over threads.
const MPI_TIMES: [&str; 2] = ["mpi_ns", "mpi_sync_ns"];

/// The kernel's names for events that are presets.
const SAME_EVENTS: [(&str, &[&str]); 11] = [
    ("PAPI_TOT_CYC", &["cycles", "cpu-cycles"]),
    ("PAPI_TOT_INS", &["instructions"]),
    ("PAPI_REF_CYC", &["ref-cycles"]),
    ("PAPI_BR_INS", &["branches", "branch-instructions"]),
    ("PAPI_BR_MSP", &["branch-misses"]),
    ("PAPI_STL_ICY", &["stalled-cycles-frontend"]),
    ("PAPI_RES_STL", &["stalled-cycles-backend"]),
    ("PAPI_L1_DCM", &["L1-dcache-load-misses"]),
    ("PAPI_L1_ICA", &["L1-icache-loads"]),
    ("PAPI_L1_ICM", &["L1-icache-load-misses"]),
    ("PAPI_TLB_IM", &["iTLB-load-misses"]),
];

/// The names by which formulas may refer to a run's events.
#[derive(Clone, Debug)]
pub struct EventNames<'a>(Vec<(&'a str, &'a Event)>);

impl<'a> EventNames<'a> {
    /// Other names are given only to events of one mode, so that no ratio mixes two unasked.
    pub fn of(events: impl IntoIterator<Item = &'a Event>) -> Self {
        let mut names: Vec<_> = events.into_iter().map(|it| (it.name.as_str(), it)).collect();
        let mut presets: Vec<_> =
            names.iter().filter_map(|it| Some((preset(it.0)?, it.1))).collect();
        presets.sort_by_key(|(preset, event)| {
            (event.domain.is_empty(), !preset.eq_ignore_ascii_case(&event.name))
        });
        for &(preset, event) in
            presets.iter().filter(|it| [&*presets[0].1.domain, ""].contains(&&*it.1.domain))
        {
            let others = SAME_EVENTS.iter().filter(|same| same.0.eq_ignore_ascii_case(preset));
            let others = others.flat_map(|same| same.1);
            names.extend([preset].iter().chain(others).map(|&name| (name, event)));
        }
        Self(names)
    }

    /// Whether `name` is one of the events, or a figure of every run.
    pub(super) fn knows(&self, name: &str) -> bool {
        name == THREAD_TIME
            || MPI_TIMES.contains(&name)
            || metric(name).is_some()
            || self.event(name).is_some()
    }

    pub(crate) fn event(&self, name: &str) -> Option<&'a Event> {
        self.0.iter().find(|known| known.0.eq_ignore_ascii_case(name)).map(|known| known.1)
    }
}

fn preset(name: &str) -> Option<&str> {
    let bare = without_prefix(name, "perf::").unwrap_or(name);
    let is_mode = |text: &str| ["u", "k", "uk"].iter().any(|it| it.eq_ignore_ascii_case(text));
    let bare = bare.rsplit_once(':').filter(|it| is_mode(it.1)).map_or(bare, |it| it.0);
    let same = SAME_EVENTS.iter().find(|same| same.1.iter().any(|n| n.eq_ignore_ascii_case(bare)));
    same.map(|same| same.0).or(without_prefix(bare, "PAPI_").and(Some(bare)))
}

fn metric(key: &str) -> Option<&'static Metric> {
    METRICS.iter().find(|metric| metric.key == key)
}

/// A figure, and whether it is only a lower bound.
type Bounded = Option<(u64, bool)>;
type OfEvent<'a> = dyn Fn(&Event) -> Option<(f64, Trust)> + 'a;

/// The share of the time and of the waits that an MPI library's idle threads have. It would swamp
/// the program's.
#[derive(Default)]
struct Idle {
    wall_ns: u64,
    wait_ns: u64,
}

impl Idle {
    fn of<'a>(processes: impl Iterator<Item = &'a Process>) -> Self {
        mpi::idle_helpers(processes).fold(Self::default(), |sum, thread| Self {
            wall_ns: sum.wall_ns.saturating_add(thread.wall_ns),
            wait_ns: sum.wait_ns.saturating_add(thread.io.map_or(0, |io| io.wait_ns)),
        })
    }
}

/// The measurements of one part of a job, by name.
pub struct Figures<'a> {
    names: &'a EventNames<'a>,
    thread_ns: Option<u64>,
    idle: Idle,
    /// With whether they are only lower bounds.
    mpi: Option<(MpiTotals, bool)>,
    of_metric: Box<dyn Fn(&Metric) -> Bounded + 'a>,
    of_event: Box<OfEvent<'a>>,
}

impl<'a> Figures<'a> {
    /// Those of a whole job.
    pub fn of_job(names: &'a EventNames, profile: &'a Profile, events: &'a [JobEvent]) -> Self {
        let totals = Totals::of(profile);
        let mpi = mpi::totals(totals.processes.iter().copied());
        let is_short = !totals.is_complete || profile.run.gaps.contains_key(&Gap::MpiLost);
        let is_short = is_short || threads(profile).any(|(_, thread)| is_in_mpi(thread));
        Self {
            names,
            mpi: mpi.map(|mpi| (mpi, is_short)),
            idle: Idle::of(totals.processes.iter().copied()),
            thread_ns: sum(threads(profile).map(|(_, thread)| Some(thread.wall_ns))),
            of_metric: Box::new(move |it| Some((totals.value(it)?, totals.is_lower_bound(it)))),
            of_event: Box::new(|event| {
                let counted = events.iter().find(|it| it.event.name == event.name)?;
                let level = counted.level.map(|level| level.mean as f64);
                let is_scaled = matches!(counted.status, Status::Scaled { .. });
                let number = level.or(counted.value.map(|value| value as f64))?;
                Some((number, trust(is_scaled, counted.is_lower_bound)))
            }),
        }
    }

    /// Those of one process, or of several together.
    pub fn of_processes(
        names: &'a EventNames,
        processes: impl Iterator<Item = &'a Process> + Clone + 'a,
    ) -> Self {
        let threads = processes.clone().flat_map(|process| &process.threads);
        Self {
            names,
            mpi: mpi::totals(processes.clone()).map(|mpi| (mpi, threads.clone().any(is_in_mpi))),
            idle: Idle::of(processes.clone()),
            thread_ns: sum(threads.clone().map(|thread| Some(thread.wall_ns))),
            of_metric: Box::new(move |m| {
                Some((m.over(processes.clone())?, m.is_lower_bound_over(processes.clone())))
            }),
            of_event: Box::new(move |event| {
                let is_scaled = threads.clone().any(|thread| is_scaled(event, thread));
                Some((crate::events::over(event, threads.clone())? as f64, trust(is_scaled, false)))
            }),
        }
    }

    /// Those of a thread.
    pub fn of_thread(names: &'a EventNames, thread: &'a Thread) -> Self {
        Self {
            names,
            mpi: thread.mpi.as_ref().map(|mpi| (mpi.totals, is_in_mpi(thread))),
            idle: Idle::default(),
            thread_ns: Some(thread.wall_ns),
            of_metric: Box::new(|m| {
                Some((m.of_thread(thread)?, m.is_lower_bound_in_thread(thread)))
            }),
            of_event: Box::new(|event| {
                Some((event.of_thread(thread)? as f64, trust(is_scaled(event, thread), false)))
            }),
        }
    }

    /// Those of a region, whose counts are in the order of `events`.
    pub fn of_region(names: &'a EventNames, region: &'a RegionRow, events: &'a [JobEvent]) -> Self {
        Self {
            names,
            mpi: (!region.mpi.is_empty()).then_some((region.mpi, region.open > 0)),
            idle: Idle::default(),
            thread_ns: Some(region.wall_ns),
            of_metric: Box::new(|metric| Some((region.value(metric)?, false))),
            of_event: Box::new(|event| {
                let index = events.iter().position(|it| it.event.name == event.name)?;
                let count = (*region.counters.get(index)?)?;
                Some((count as f64, trust(region.coverage().is_some(), region.open > 0)))
            }),
        }
    }
}

/// A call that never returned is in no total.
fn is_in_mpi(thread: &Thread) -> bool {
    thread.mpi.as_ref().is_some_and(|mpi| mpi.open.is_some())
}

fn is_scaled(event: &Event, thread: &Thread) -> bool {
    thread.counters.get(&event.name).and_then(coverage).is_some()
}

fn trust(is_scaled: bool, is_partial: bool) -> Trust {
    match (is_partial, is_scaled) {
        (true, _) => Trust::Partial,
        (false, true) => Trust::Scaled,
        (false, false) => Trust::Measured,
    }
}

impl Inputs for Figures<'_> {
    fn get(&self, name: &str) -> Option<Value> {
        if name == THREAD_TIME {
            return self
                .thread_ns
                .map(|ns| Value::measured(ns.saturating_sub(self.idle.wall_ns) as f64));
        } else if let Some(index) = MPI_TIMES.iter().position(|&known| known == name) {
            let (mpi, is_partial) = self.mpi?;
            let number = [mpi.ns, mpi.sync_ns][index] as f64;
            return Some(Value { number, trust: trust(false, is_partial) });
        } else if let Some(metric) = metric(name) {
            let (value, is_partial) = (self.of_metric)(metric)?;
            let value = value.saturating_sub(if name == "wait_ns" { self.idle.wait_ns } else { 0 });
            return Some(Value { number: value as f64, trust: trust(false, is_partial) });
        }
        let event = self.names.event(name)?;
        let (count, trust) = (self.of_event)(event)?;
        let least = if event.estimate.is_some() { Trust::Estimated } else { Trust::Measured };
        Some(Value { number: count * event.scale.unwrap_or(1.0), trust: trust.max(least) })
    }
}
