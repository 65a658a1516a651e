//! The keys for findings, the timeline, machines and repeats.

use super::values::string;
use nonius_analysis::{self as analysis, comparison};
use nonius_profile::{self as profile, Profile};
#[cfg(test)]
use schemars::JsonSchema;
use serde::Serialize;
use std::borrow::Cow;
use std::collections::BTreeMap;

/// Something that held the job back.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Finding<'a> {
    id: &'static str,
    /// All of the following, as a paragraph.
    text: String,
    /// The most wall time that mending it could save. It is an estimate, and findings overlap.
    stake_ns: u64,
    evidence: &'a str,
    place: &'a str,
    /// One thing to try.
    advice: &'static str,
}

impl<'a> Finding<'a> {
    pub fn of(it: &'a crate::findings::Finding) -> Self {
        let (id, text, stake_ns, advice) = (it.kind.id, it.in_full(), it.stake_ns, it.advice);
        Self { id, text, stake_ns, evidence: &it.evidence, place: &it.place, advice }
    }
}

/// What all processes used in even steps from the start, interpolated between the collectors' looks.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Timeline {
    step_ns: u64,
    cpu_ns: Vec<u64>,
    /// The sum over the processes, so a shared page counts once for each.
    resident_bytes: Vec<u64>,
    /// Null if no process was probed.
    read_bytes: Option<Vec<u64>>,
    /// Null if no process was probed.
    write_bytes: Option<Vec<u64>>,
    /// Summed over threads. Null if no MPI call was measured.
    mpi_ns: Option<Vec<u64>>,
}

impl Timeline {
    pub fn of(profile: &Profile, has_io: bool) -> Option<Self> {
        let analysis::Steps { step_ns, used } = analysis::Steps::of(profile)?;
        let column = |figure: fn(&profile::Moment) -> u64| Vec::from_iter(used.iter().map(figure));
        Some(Self {
            step_ns,
            cpu_ns: column(|it| it.cpu_ns),
            resident_bytes: column(|it| it.resident_bytes),
            read_bytes: has_io.then(|| column(|it| it.read_bytes)),
            write_bytes: has_io.then(|| column(|it| it.write_bytes)),
            mpi_ns: used.iter().any(|it| it.mpi_ns > 0).then(|| column(|it| it.mpi_ns)),
        })
    }
}

/// A kind of host.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Machine<'a> {
    processor: Cow<'a, str>,
    /// How many the command, or one rank's, was allowed as it started.
    cpus: u32,
    memory_bytes: u64,
    kernel: Cow<'a, str>,
}

impl<'a> Machine<'a> {
    pub fn of(
        profile::Machine { processor, cpus, memory_bytes, kernel }: &'a profile::Machine,
    ) -> Self {
        Self {
            processor: string(processor),
            cpus: *cpus,
            memory_bytes: *memory_bytes,
            kernel: string(kernel),
        }
    }
}

/// One figure over several runs.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct OverRuns {
    runs: usize,
    mean: f64,
    min: f64,
    max: f64,
    /// The sample's standard deviation; null for one run.
    deviation: Option<f64>,
}

impl From<comparison::Spread> for OverRuns {
    fn from(comparison::Spread { runs, mean, min, max, deviation }: comparison::Spread) -> Self {
        Self { runs, mean, min, max, deviation }
    }
}

pub fn repeats(profile: &Profile) -> Option<BTreeMap<&'static str, OverRuns>> {
    let spreads = crate::repeats::spreads(&profile.run).into_iter();
    Some(spreads.map(|(metric, it)| (metric.key, it.into())).collect::<BTreeMap<_, _>>())
        .filter(|all| !all.is_empty())
}
