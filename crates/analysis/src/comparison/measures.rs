//! The figures of one run, under names that another run of the program shares.

use crate::derived::{Derivation, EventNames, Figures};
use crate::likeness::Likeness;
use crate::mpi::{self, is_incidental};
use crate::samples::Samples;
use crate::{
    Load, METRICS, Ranks, Regions, Sites, Status, Totals, Unit, job_events, programs, workers,
};
use nonius_profile::{Ending, File, FileKey, Machine, Profile, Sampling, Text};
use std::collections::{BTreeMap, BTreeSet};

/// A sort of thing that is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Topic {
    Total,
    Region,
    Function,
    File,
    MpiCall,
    Program,
}

/// A thing's main figure, which is mostly a time, and its calls and bytes if it has such.
pub(super) type Values = [Option<f64>; 3];

/// What a comparison needs of one run, so that the run itself need not be kept.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Measures {
    pub command: Vec<Text>,
    pub directory: Option<Text>,
    pub is_complete: bool,
    pub ending: Ending,
    /// It was saved in the first format, which has only the reads and writes of files.
    pub totals_only: bool,
    pub hosts: BTreeSet<String>,
    pub machines: BTreeSet<Machine>,
    /// The events that were counted, each with its mode, and whether it was only estimated.
    pub events: BTreeSet<(String, String, bool)>,
    pub sampling: Option<Sampling>,
    pub ranks: usize,
    /// How many processes ran without the probe.
    pub unprobed: usize,
    /// Some I/O of the others went unseen.
    pub misses_io: bool,
    /// The totals in the order of reports, each with its label and unit.
    pub(super) totals: Vec<(Text, String, Option<Unit>)>,
    /// Only topics that were measured are here. A thing that one lacks was not used.
    pub(super) topics: BTreeMap<Topic, BTreeMap<Text, Values>>,
}

impl Measures {
    /// Those of one run.
    pub fn of(profile: &Profile) -> Self {
        let (run, totals, ranks) = (&profile.run, Totals::of(profile), Ranks::of(profile));
        let (events, samples) = (job_events(profile), Samples::of(profile));
        let counted = events.iter().filter(|it| it.value.is_some());
        let mut it = Self {
            command: run.command.clone(),
            directory: run.directory.clone(),
            is_complete: totals.is_complete,
            ending: totals.ending,
            totals_only: run.totals_only,
            hosts: profile.processes.iter().map(|process| process.host.clone()).collect(),
            machines: run.machines.clone(),
            events: BTreeSet::from_iter(counted.clone().map(|it| {
                let is_estimated = matches!(it.status, Status::Estimated { .. });
                (it.event.name.clone(), it.event.domain.clone(), is_estimated)
            })),
            sampling: samples.as_ref().map(|samples| samples.way.clone()),
            ranks: ranks.all().count(),
            unprobed: totals.processes.iter().filter(|it| it.unprobed.is_some()).count(),
            misses_io: totals.misses_io(),
            ..Self::default()
        };

        let whole = |value: u64| value as f64;
        for metric in &METRICS {
            // Its own label needs the line above, which a comparison may leave out.
            let label = if metric.key == "wait_ns" { "Time waiting for I/O" } else { metric.label };
            it.add_total(metric.key, label, Some(metric.unit), totals.value(metric).map(whole));
        }
        let in_mpi = mpi::totals(workers(profile)).map(|mpi| whole(mpi.ns));
        it.add_total("mpi_ns", "Time in MPI", Some(Unit::Nanoseconds), in_mpi);
        it.add_total(
            "processes",
            "Processes",
            Some(Unit::Count),
            Some(totals.processes.len() as f64),
        );
        for counted in counted {
            let (event, name) = (counted.event, &counted.event.name);
            let unit = [("", Unit::Count), ("ns", Unit::Nanoseconds), ("bytes", Unit::Bytes)];
            let unit = unit.into_iter().find(|known| known.0 == event.unit).map(|known| known.1);
            let value = counted.value.map(|value| whole(value) * event.scale.unwrap_or(1.0));
            it.add_total(name, name, unit, value);
        }
        let (names, derivation) = (EventNames::of(&run.events), Derivation::of(run));
        for outcome in derivation.evaluate(&Figures::of_job(&names, profile, &events)) {
            if outcome.is_users || outcome.id == "ipc" {
                it.add_total(
                    outcome.id,
                    outcome.name,
                    None,
                    outcome.value.ok().map(|it| it.number),
                );
            }
        }

        for region in Regions::of_job(profile, &events).by_name {
            it.add(Topic::Region, region.name, [Some(region.wall_ns), Some(region.calls), None]);
        }
        for function in mpi::functions(ranks.all().map(|(_, rank)| rank), &Sites::of(profile)) {
            let mpi::Figures { calls, bytes, ns } = function.figures;
            it.add(Topic::MpiCall, function.name.into(), [ns, calls, bytes].map(Some));
        }
        for program in programs(profile) {
            let processes = Some(program.processes.len() as u64);
            it.add(Topic::Program, program.name, [program.cpu_ns, processes, None]);
        }
        samples.inspect(|samples| it.add_functions(samples));
        if totals.io.is_some() {
            it.add_files(profile, ranks.with_mpi());
            if !run.totals_only {
                it.topics.entry(Topic::Region).or_default();
                it.topics.entry(Topic::MpiCall).or_default();
            }
        }
        it
    }

    fn add_total(&mut self, key: &str, label: &str, unit: Option<Unit>, value: Option<f64>) {
        let totals = self.topics.entry(Topic::Total).or_default();
        // A formula or a scale may give what is no number, or what overflows when squared.
        let value = value.filter(|value| value.abs() < 1e100);
        if value.is_some() && totals.insert(key.into(), [value, None, None]).is_none() {
            self.totals.push((key.into(), label.to_owned(), unit));
        }
    }

    fn add(&mut self, topic: Topic, name: Text, values: [Option<u64>; 3]) {
        let sums = self.topics.entry(topic).or_default().entry(name).or_default();
        for (sum, value) in sums.iter_mut().zip(values) {
            *sum = value.map(|value| sum.unwrap_or(0.0) + value as f64).or(*sum);
        }
    }

    /// By name alone, since two builds may lie in different directories.
    fn add_functions(&mut self, samples: &Samples) {
        self.topics.entry(Topic::Function).or_default();
        for hotspot in samples.hotspots.iter().filter(|hotspot| hotspot.own > 0) {
            let name = samples.function(hotspot.function).name.clone();
            self.add(Topic::Function, name, [Some(samples.events(hotspot.own)), None, None]);
        }
    }

    /// Formats 1 and 2 lack the working directory, so their paths would match no relative one.
    pub(super) fn assume_directory(&mut self, directory: &Text) {
        if let (None, Some(files)) = (&self.directory, self.topics.get_mut(&Topic::File)) {
            let shorten = |path: &Text| relative(path.as_bytes(), Some(directory)).into();
            *files = files.iter().map(|(path, values)| (shorten(path), *values)).collect();
        }
    }

    fn add_files(&mut self, profile: &Profile, mpi_ranks: usize) {
        self.topics.entry(Topic::File).or_default();
        for member @ (key, file) in &profile.files {
            let name = match mpi_ranks > 0 && is_incidental(member, mpi_ranks) {
                true => "(system and MPI)".into(),
                false => lasting_name(member, profile.run.directory.as_ref()),
            };
            let load = Load::of_file(key.kind, file);
            self.add(Topic::File, name, [load.busy_ns(), load.calls(), load.bytes()].map(Some));
        }
    }
}

/// Without what differs from run to run: the working directory, and the numbers of pipes.
fn lasting_name(member: (&FileKey, &File), directory: Option<&Text>) -> Text {
    let (likeness, path) = (Likeness::of(member, true), member.0.path.as_bytes());
    if likeness.is_anonymous() {
        return likeness.pattern()[..].into();
    }
    relative(path, directory).into()
}

/// `path` as seen from `directory`, if it lies there.
pub(super) fn relative<'p>(path: &'p [u8], directory: Option<&Text>) -> &'p [u8] {
    match directory.and_then(|it| path.strip_prefix(it.as_bytes())) {
        Some([]) => b".",
        Some([b'/', inside @ ..]) => inside,
        _ => path,
    }
}
