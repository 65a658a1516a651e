//! A comparison of runs for scripts. `docs/diff.schema.json` is generated from [`Document`].

use super::answers::{Machine, OverRuns};
use super::values::{Rows, hex_if_invalid, string};
use crate::diff::{self, Diff};
use nonius_analysis::Unit;
use nonius_analysis::comparison::{self, Measures, Outcome, Topic, Verdict};
#[cfg(test)]
use schemars::JsonSchema;
use serde::Serialize;
use std::borrow::Cow;

/// What `nonius diff --format json` prints. Later versions may add keys.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Document<'a> {
    /// The version of this format.
    format: u32,
    old: Side<'a>,
    new: Side<'a>,
    /// The ways in which the sides are not alike.
    warnings: Vec<Warning>,
    /// One for each `--fail-above`.
    checks: Vec<Check<'a>>,
    /// The metrics and events that all runs have, under their keys in the report.
    totals: Rows<'a, Row<'a>>,
    /// By name, with the time inside them. This list and those below have the biggest change first.
    regions: Rows<'a, Row<'a>>,
    /// By name, with their own samples times the period. Empty unless all runs were sampled by one event.
    functions: Rows<'a, Row<'a>>,
    /// With the time in their calls. A path in the run's working directory is relative.
    files: Rows<'a, Row<'a>>,
    /// With their time over all ranks.
    mpi_calls: Rows<'a, Row<'a>>,
    /// With their CPU time, and their processes under `calls`.
    programs: Rows<'a, Row<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Side<'a> {
    path: Cow<'a, str>,
    command: Vec<Cow<'a, str>>,
    runs: usize,
    machines: Vec<Machine<'a>>,
    /// The ids of its first run's findings.
    findings: &'a [&'static str],
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Warning {
    id: &'static str,
    text: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Check<'a> {
    metric: &'a str,
    limit_percent: f64,
    passed: bool,
    text: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Row<'a> {
    name: Cow<'a, str>,
    /// The bytes of the name in hexadecimal. Present only if it is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    name_hex: Option<String>,
    #[serde(flatten)]
    main: Change,
    /// Absent if it has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    calls: Option<Change>,
    /// Absent if it has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<Change>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Change {
    /// `ns`, `bytes`, `count`, or null for a figure with a unit of its own.
    unit: Option<&'static str>,
    old: OverRuns,
    new: OverRuns,
    /// The new mean less the old.
    change: f64,
    /// Null if the old mean is 0.
    percent: Option<f64>,
    /// The largest change that is still noise. Null if that is not known.
    noise: Option<f64>,
    #[cfg_attr(test, schemars(extend("enum" = ["same", "within noise", "changed", "noise unknown"])))]
    verdict: &'static str,
}

impl From<comparison::Change> for Change {
    fn from(it: comparison::Change) -> Self {
        Self {
            unit: it.unit.map(|unit| match unit {
                Unit::Nanoseconds => "ns",
                Unit::Bytes => "bytes",
                Unit::Count => "count",
            }),
            old: it.old.into(),
            new: it.new.into(),
            change: it.difference(),
            percent: it.ratio().map(|ratio| 100.0 * ratio),
            noise: it.margin,
            verdict: match it.verdict() {
                Verdict::Same => "same",
                Verdict::Noise => "within noise",
                Verdict::Real => "changed",
                Verdict::Unjudged => "noise unknown",
            },
        }
    }
}

impl<'a> Document<'a> {
    pub fn of(diff: &'a Diff) -> Self {
        let side = |side: &'a diff::Side, runs: &'a [Measures]| Side {
            path: string(&side.path),
            command: runs[0].command.iter().map(string).collect(),
            runs: runs.len(),
            machines: runs[0].machines.iter().map(Machine::of).collect(),
            findings: &side.findings,
        };
        let rows = |topic| {
            Rows::new(diff.comparison.about(topic).iter().map(|row| Row {
                name: string(&row.name),
                name_hex: hex_if_invalid(&row.name),
                main: row.main.into(),
                calls: row.calls.map(Change::from),
                bytes: row.bytes.map(Change::from),
            }))
        };
        let checks =
            diff.checks.iter().zip(diff.verdicts()).map(|((limit, ..), (outcome, text))| Check {
                metric: &limit.metric,
                limit_percent: limit.percent,
                passed: outcome != Outcome::Above,
                text,
            });
        Self {
            format: 1,
            old: side(&diff.old, &diff.comparison.old),
            new: side(&diff.new, &diff.comparison.new),
            warnings: diff.warnings().into_iter().map(|(id, text)| Warning { id, text }).collect(),
            checks: checks.collect(),
            totals: rows(Topic::Total),
            regions: rows(Topic::Region),
            functions: rows(Topic::Function),
            files: rows(Topic::File),
            mpi_calls: rows(Topic::MpiCall),
            programs: rows(Topic::Program),
        }
    }
}
