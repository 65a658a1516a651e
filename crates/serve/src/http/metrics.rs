//! `/metrics`, in Prometheus's text format. What was not measured has no sample.

use super::catalog::places;
use crate::Shared;
use nonius_analysis::{METRICS, Metric, Ranks, Regions, Sites, Totals, Unit, job_events, mpi};
use nonius_plugins::Results;
use nonius_profile::Profile;
use nonius_profile::file_name;
use nonius_report::html::JobState;
use nonius_trace::net::Reason;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

pub const KIND: &str = "text/plain; version=0.0.4; charset=utf-8";

const MOST_RUNS: usize = 64;
/// Of one run's MPI functions, of its regions and of its counted events.
const MOST_ROWS: usize = 32;
const MOST_LABEL_CHARACTERS: usize = 100;
/// An ended run stays so long, for its final figures to be scraped.
const AFTERMATH: Duration = Duration::from_secs(300);

/// By family. One whose name ends in `_total` is a counter, and any other a gauge.
#[derive(Default)]
pub struct Samples(BTreeMap<String, Family>);

#[derive(Default)]
struct Family {
    help: String,
    /// By labels. Names that are alike once they are cut have one sum.
    values: BTreeMap<String, f64>,
}

/// The whole answer.
pub fn text(shared: &Shared) -> String {
    let mut places = places(shared);
    let running = shared.jobs.running().len();
    let recent =
        places.iter().rposition(|it| it.modified.elapsed().unwrap_or_default() < AFTERMATH);
    places.truncate(running.max(recent.map_or(0, |last| last + 1)));
    let omitted = places.drain(MOST_RUNS.min(places.len())..).len();

    let mut all = Samples::default();
    shared.catalog.for_each(&places, |summary| all.extend(&summary.samples));
    all.add("streams", "Streams that are connected", "", shared.streams.used() as f64);
    let events = shared.received_events.load(Relaxed) as f64;
    all.add("received_events_total", "Events analysed since the start", "", events);
    all.add("omitted_runs", "Recent runs that are left out here", "", omitted as f64);
    for (reason, name) in Reason::ALL {
        let (labels, count) = (label("reason", name.as_bytes()), shared.log.refusals(reason));
        all.add("refusals_total", "Streams and requests that were refused", &labels, count as f64);
    }

    let mut out = String::new();
    for (name, Family { help, values }) in &all.0 {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        let _ = writeln!(out, "# HELP nonius_{name} {help}.\n# TYPE nonius_{name} {kind}");
        for (labels, value) in values {
            let _ = match labels.is_empty() {
                true => writeln!(out, "nonius_{name} {value}"),
                false => writeln!(out, "nonius_{name}{{{labels}}} {value}"),
            };
        }
    }
    out
}

fn label(name: &str, value: &[u8]) -> String {
    let value: String =
        String::from_utf8_lossy(value).chars().take(MOST_LABEL_CHARACTERS).collect();
    let value = value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    format!("{name}=\"{}\"", value.replace(char::is_control, "\u{fffd}"))
}

fn seconds(ns: u64) -> f64 {
    ns as f64 / 1e9
}

impl Samples {
    fn add(&mut self, name: &str, help: &str, labels: &str, value: f64) {
        let family = self.0.entry(name.to_owned()).or_default();
        help.clone_into(&mut family.help);
        *family.values.entry(labels.to_owned()).or_default() += value;
    }

    fn extend(&mut self, other: &Self) {
        for (name, Family { help, values }) in &other.0 {
            values.iter().for_each(|(labels, &value)| self.add(name, help, labels, value));
        }
    }

    /// Prometheus keeps the label `job` for itself, so they have `run`.
    pub fn of_run(id: &str, state: JobState, profile: &Profile, results: Option<&Results>) -> Self {
        let (mut all, run) = (Self::default(), label("run", id.as_bytes()));
        let mut add = |name: &str, help: &str, detail: Option<(&str, &[u8])>, value: f64| {
            let detail = detail.map(|(name, value)| format!(",{}", label(name, value)));
            all.add(
                &format!("run_{name}"),
                help,
                &(run.clone() + &detail.unwrap_or_default()),
                value,
            );
        };
        let (totals, ranks) = (Totals::of(profile), Ranks::of(profile));
        let is_running = u8::from(state == JobState::Running).into();
        add("running", "1 while the run is under way", None, is_running);
        if let Some(program) = profile.run.command.first() {
            // Arguments may hold secrets, and metrics are widely read.
            let name = file_name(program.as_bytes());
            add("info", "1, with the name of the program", Some(("program", name)), 1.0);
            add("processes", "Processes so far", None, totals.processes.len() as f64);
            add("ranks", "Ranks so far", None, ranks.all().count() as f64);
            for (metric, value) in METRICS.iter().filter_map(|it| Some((it, totals.value(it)?))) {
                let is_time = metric.unit == Unit::Nanoseconds;
                let value = if is_time { seconds(value) } else { value as f64 };
                add(&name_of(metric), metric.label, None, value);
            }
        }
        if let Some(events) = results.map(|it| &it.events) {
            add("events_total", "Events that were analysed", None, events.arrived() as f64);
            add("lost_events_total", "Events that never arrived", None, events.lost() as f64);
        }

        let functions = mpi::functions(ranks.all().map(|(_, rank)| rank), &Sites::of(profile));
        for function in functions.iter().take(MOST_ROWS) {
            let (which, figures) = (Some(("function", function.name.as_bytes())), function.figures);
            add("mpi_calls_total", "MPI calls that returned", which, figures.calls as f64);
            add("mpi_bytes_total", "Bytes that MPI calls moved", which, figures.bytes as f64);
            add("mpi_seconds_total", "Time in MPI calls", which, seconds(figures.ns));
        }
        let main = ranks.main().and_then(|index| ranks.worlds.get(index));
        if let Some(efficiency) = main.and_then(mpi::Efficiency::of) {
            for (name, help, value) in [
                (
                    "load_balance",
                    "Mean time outside MPI over the longest",
                    efficiency.load_balance(),
                ),
                (
                    "communication_efficiency",
                    "Longest time outside MPI over the elapsed",
                    efficiency.communication(),
                ),
            ] {
                value.into_iter().for_each(|it| add(&format!("{name}_ratio"), help, None, it));
            }
        }

        let events = job_events(profile);
        let mut regions = Regions::of_job(profile, &events).by_name;
        regions.sort_by_key(|region| Reverse(region.wall_ns));
        for region in regions.iter().take(MOST_ROWS) {
            let which = Some(("region", region.name.as_bytes()));
            add("region_calls_total", "Calls of a region that ended", which, region.calls as f64);
            add("region_seconds_total", "Time in a region", which, seconds(region.wall_ns));
        }
        let counts = events.iter().filter(|it| it.level.is_none() && !it.event.is_mean);
        let counts: Vec<_> = counts.filter_map(|it| Some((&it.event.name, it.value?))).collect();
        for &(name, value) in counts.iter().take(MOST_ROWS) {
            let which = Some(("event", name.as_bytes()));
            add("counted_total", "The count of an event named with -e", which, value as f64);
        }
        let rows = [functions.len(), regions.len(), counts.len()];
        let omitted: usize = rows.iter().map(|rows| rows.saturating_sub(MOST_ROWS)).sum();
        add("omitted_rows", "Functions, regions and counts left out here", None, omitted as f64);
        all
    }
}

fn name_of(metric: &Metric) -> String {
    let stem = metric.key.strip_suffix("_ns");
    let name = stem.map_or(metric.key.to_owned(), |stem| format!("{stem}_seconds"));
    let is_level = [Metric::WALL.key, Metric::PEAK_MEMORY.key].contains(&metric.key);
    if is_level { name } else { name + "_total" }
}
