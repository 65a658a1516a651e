//! A comparison of runs, and the words for it that all formats share.

use crate::caveats::warning;
use crate::escape::{command, name, printable};
use crate::findings::Subject;
use crate::hotspots::amount_title;
use crate::units::{counted, in_unit, percent, real};
use nonius_analysis::comparison::{
    Change, Comparison, Limit, Measures, Outcome, Row, Topic, Verdict,
};
use nonius_analysis::{Metric, Ranks, Sites, Unit, job_events};
use nonius_profile::{Profile, Text};

/// What `nonius diff` presents.
#[allow(missing_docs)]
pub struct Diff<'a> {
    pub comparison: &'a Comparison,
    pub old: Side,
    pub new: Side,
    /// Each limit, the figure that it is on, and how that stands to it.
    pub checks: Vec<(&'a Limit, &'a Row, Outcome)>,
}

/// What a comparison's measures do not say of one side.
pub struct Side {
    pub(crate) path: Text,
    pub(crate) findings: Vec<&'static str>,
}

impl Side {
    /// That of the runs at `path`, of which this is the first.
    pub fn of(path: &[u8], profile: &Profile) -> Self {
        let (ranks, sites, events) =
            (&Ranks::of(profile), &Sites::of(profile), &job_events(profile));
        let findings =
            Subject { profile, ranks, sites, events, samples: None, analysed: None }.findings();
        Self { path: path.into(), findings: findings.iter().map(|it| it.kind.id).collect() }
    }
}

/// A topic, its section's id and title, and the header over its names.
type Heading = (Topic, &'static str, &'static str, &'static str);

const TOPICS: [Heading; 5] = [
    (Topic::Region, "regions", "Regions", "Region"),
    (Topic::Function, "functions", "Functions", "Function"),
    (Topic::File, "files", "Files", "File"),
    (Topic::MpiCall, "mpi_calls", "MPI calls", "MPI call"),
    (Topic::Program, "programs", "Programs", "Program"),
];

pub fn label(row: &Row) -> String {
    row.label.as_ref().map_or_else(|| name(&row.name), |label| printable(label.as_bytes()))
}

pub fn figure(change: &Change, value: f64) -> String {
    change.unit.map_or_else(|| real(value), |unit| in_unit(value, unit))
}

fn sign(change: &Change) -> &'static str {
    if change.difference() < 0.0 { "-" } else { "+" }
}

/// `-1.20 s`.
pub fn difference(change: &Change) -> String {
    match change.verdict() {
        Verdict::Same => "0".to_owned(),
        _ => sign(change).to_owned() + &figure(change, change.difference().abs()),
    }
}

/// `-62%`, or a word if one side has none.
pub fn ratio(change: &Change) -> String {
    match change.ratio().map(f64::abs) {
        _ if change.verdict() == Verdict::Same => String::new(),
        None => "new".to_owned(),
        Some(_) if change.new.mean == 0.0 => "gone".to_owned(),
        Some(ratio @ 10.0..) => format!("{}x", real((ratio + 1.0).round())),
        Some(..0.0005) => format!("{}<0.1%", sign(change)),
        Some(ratio @ ..0.0995) => format!("{}{:.1}%", sign(change), 100.0 * ratio),
        // Only what is gone fell by 100%.
        Some(ratio @ 0.995..1.0) => format!("{}{:.1}%", sign(change), (100.0 * ratio).min(99.9)),
        Some(ratio) => sign(change).to_owned() + &percent(ratio),
    }
}

/// `400 to 7`, unless they are the same or differ by noise.
pub fn from_to(change: Option<&Change>) -> String {
    let change = change.filter(|it| it.stands_out());
    change
        .map(|it| format!("{} to {}", figure(it, it.old.mean), figure(it, it.new.mean)))
        .unwrap_or_default()
}

pub fn remark(change: &Change) -> &'static str {
    if change.verdict() == Verdict::Noise { "within noise" } else { "" }
}

/// The totals that come first, whatever happened to them.
pub fn is_main_total(row: &Row) -> bool {
    let main = [Metric::WALL, Metric::CPU, Metric::PEAK_MEMORY];
    main.iter().any(|metric| metric.key.as_bytes() == row.name.as_bytes())
}

/// What a row's `calls` are.
pub fn calls_title(topic: Topic) -> &'static str {
    if topic == Topic::Program { "Processes" } else { "Calls" }
}

impl Diff<'_> {
    /// The topics after the totals, that with the biggest change of a time first.
    pub(crate) fn topics(&self) -> [Heading; 5] {
        let biggest = |topic| {
            let mut changes = self.rows(topic).iter().map(|row| &row.main);
            // A program's change only sums up those in the other topics.
            let first = changes.find(|it| topic != Topic::Program && it.stands_out());
            let time = first.filter(|it| it.unit == Some(Unit::Nanoseconds));
            time.map_or(0.0, |it| it.difference().abs())
        };
        let mut topics = TOPICS;
        topics.sort_by(|a, b| biggest(b.0).total_cmp(&biggest(a.0)));
        topics
    }

    /// The rows of a topic that are worth a table. One program's would repeat the totals.
    pub(crate) fn rows(&self, topic: Topic) -> &[Row] {
        match self.comparison.about(topic) {
            [_] if topic == Topic::Program => &[],
            rows => rows,
        }
    }

    pub(crate) fn wall_time(&self) -> Option<&Change> {
        let totals = self.comparison.about(Topic::Total);
        Some(&totals.iter().find(|row| row.name.as_bytes() == Metric::WALL.key.as_bytes())?.main)
    }

    /// `the wall time fell by 62%, from 1.20 s to 456 ms`.
    pub(crate) fn headline(&self) -> String {
        let Some(wall) = self.wall_time() else { return String::new() };
        let (old, new) = (figure(wall, wall.old.mean), figure(wall, wall.new.mean));
        let verb = if wall.difference() < 0.0 { "fell" } else { "rose" };
        let by = ratio(wall).trim_start_matches(['+', '-']).to_owned();
        match wall.verdict() {
            Verdict::Same => format!("the wall time is the same, {old}"),
            Verdict::Noise => format!("the wall time moved within noise, from {old} to {new}"),
            _ if by.ends_with('%') => format!("the wall time {verb} by {by}, from {old} to {new}"),
            _ => format!("the wall time {verb} from {old} to {new}"),
        }
    }

    /// Labelled sentences on the sides, their findings and the noise.
    pub(crate) fn facts(&self) -> Vec<(&'static str, String)> {
        let Comparison { old, new, .. } = self.comparison;
        let side = |side: &Side, runs: &[Measures]| {
            format!(
                "{}: {} of {}",
                name(&side.path),
                counted(runs.len(), "run"),
                command(&runs[0].command)
            )
        };
        let findings = |of: &Side, other: &Side, is_in_other| {
            let ids = of.findings.iter().filter(|id| other.findings.contains(id) == is_in_other);
            ids.copied().collect::<Vec<_>>().join(", ")
        };
        let groups = [
            ("gone", findings(&self.old, &self.new, false)),
            ("new", findings(&self.new, &self.old, false)),
            ("still", findings(&self.new, &self.old, true)),
        ];
        let groups =
            groups.iter().filter(|it| !it.1.is_empty()).map(|(word, ids)| format!("{word}: {ids}"));
        let noise = match self.wall_time().and_then(|wall| Some(figure(wall, wall.margin?))) {
            Some(margin) => {
                format!("chance alone can move the mean wall time by {margin}")
            }
            None => "not known from single runs; make them with `nonius run --repeat 5`".to_owned(),
        };
        let facts = [
            ("Old", side(&self.old, old)),
            ("New", side(&self.new, new)),
            ("Findings", groups.collect::<Vec<_>>().join("; ")),
            ("Noise", noise),
        ];
        facts.into_iter().filter(|fact| !fact.1.is_empty()).collect()
    }

    /// What the main figure of a topic's rows is.
    pub(crate) fn quantity(&self, topic: Topic) -> String {
        match (topic, &self.comparison.new[0].sampling) {
            (Topic::Function, Some(way)) => format!("own {}", amount_title(way)),
            (Topic::Program, _) => "CPU time".to_owned(),
            _ => "time".to_owned(),
        }
    }

    /// Each with a stable name for scripts.
    pub fn warnings(&self) -> Vec<(&'static str, String)> {
        self.comparison.caveats.iter().map(|&caveat| warning(caveat, self.comparison)).collect()
    }

    /// A sentence for each limit.
    pub fn verdicts(&self) -> Vec<(Outcome, String)> {
        let words = |&(limit, row, outcome): &(&Limit, &Row, Outcome)| {
            let change = &row.main;
            let (metric, allowed) = (printable(limit.metric.as_bytes()), real(limit.percent));
            let (old, new) = (figure(change, change.old.mean), figure(change, change.new.mean));
            let by = Some(ratio(change)).filter(|it| !it.is_empty()).unwrap_or("0%".to_owned());
            let standing = match outcome {
                Outcome::Within => format!("within the limit of {allowed}%"),
                Outcome::Noise => {
                    format!("above {allowed}% but within noise; more repeats would tell")
                }
                Outcome::Above => format!("above the limit of {allowed}%"),
            };
            (outcome, format!("{metric} went from {old} to {new} ({by}), {standing}"))
        };
        self.checks.iter().map(words).collect()
    }
}
