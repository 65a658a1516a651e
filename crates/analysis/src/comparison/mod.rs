//! What changed from one run, or one set of repeated runs, to another.

mod caveats;
mod limit;
mod measures;
mod noise;

pub use caveats::Caveat;
pub use limit::{Limit, Outcome};
pub use measures::{Measures, Topic};
pub use noise::Spread;

use crate::Unit;
use nonius_profile::Text;
use std::collections::BTreeSet;

/// Runs that follow each other are more alike than those of another day, so a time that moves by
/// less than this is noise however steady it was.
const LEAST_SHARE_OF_A_TIME: f64 = 0.01;

/// Two sides, each of one or more runs.
#[derive(Debug)]
pub struct Comparison {
    /// The runs to compare with.
    pub old: Vec<Measures>,
    /// The runs that are judged.
    pub new: Vec<Measures>,
    /// By topic. The totals are in the order of reports, and the others have the biggest change first.
    pub rows: Vec<Row>,
    /// Why the sides may not be comparable.
    pub caveats: Vec<Caveat>,
}

/// One thing, on both sides.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// What sort of thing it is.
    pub topic: Topic,
    /// Its name, or a total's key.
    pub name: Text,
    /// A total's name for people.
    pub label: Option<String>,
    /// A total itself; a function's own time or events; a program's CPU time; otherwise time.
    pub main: Change,
    /// Its calls or, for a program, its processes.
    pub calls: Option<Change>,
    /// The bytes that it moved.
    pub bytes: Option<Change>,
}

/// One figure, on both sides.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Change {
    pub old: Spread,
    pub new: Spread,
    /// `None` for a figure with a unit of its own.
    pub unit: Option<Unit>,
    /// The largest difference that is still noise, if that can be told.
    pub margin: Option<f64>,
}

/// What a change amounts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The means are equal.
    Same,
    /// They differ by no more than the noise.
    Noise,
    /// They differ by more.
    Real,
    /// They differ, and nothing tells the noise.
    Unjudged,
}

impl Change {
    /// The new mean less the old.
    pub fn difference(&self) -> f64 {
        self.new.mean - self.old.mean
    }

    /// That as a part of the old mean, unless that is zero.
    pub fn ratio(&self) -> Option<f64> {
        (self.old.mean != 0.0).then(|| self.difference() / self.old.mean.abs())
    }

    /// What it amounts to.
    pub fn verdict(&self) -> Verdict {
        match self.margin {
            _ if self.difference() == 0.0 => Verdict::Same,
            Some(margin) if self.difference().abs() <= margin => Verdict::Noise,
            Some(_) => Verdict::Real,
            None => Verdict::Unjudged,
        }
    }

    /// Whether the means differ, and noise is not known to explain it.
    pub fn stands_out(&self) -> bool {
        matches!(self.verdict(), Verdict::Real | Verdict::Unjudged)
    }
}

impl Row {
    /// Its figures, the main one first.
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        [&self.main].into_iter().chain(&self.calls).chain(&self.bytes)
    }
}

impl Comparison {
    /// Neither side may be empty.
    pub fn of(mut old: Vec<Measures>, mut new: Vec<Measures>) -> Self {
        if let Some(directory) = old.iter().chain(&new).find_map(|run| run.directory.clone()) {
            old.iter_mut().chain(&mut new).for_each(|run| run.assume_directory(&directory));
        }
        let caveats = caveats::between(&old, &new);
        let mut it = Self { old, new, rows: Vec::new(), caveats };
        let totals = it.new[0].totals.iter().filter_map(|(key, label, unit)| {
            Some(Row { label: Some(label.clone()), ..it.row(Topic::Total, key, *unit)? })
        });
        let mut rows: Vec<_> = totals.collect();
        for topic in [Topic::Region, Topic::Function, Topic::File, Topic::MpiCall, Topic::Program] {
            rows.extend(it.rows_of(topic));
        }
        it.rows = rows;
        it
    }

    /// The rows of one topic.
    pub fn about(&self, topic: Topic) -> &[Row] {
        let end = |is_past: fn(Topic, Topic) -> bool| {
            self.rows.partition_point(|row| !is_past(row.topic, topic))
        };
        &self.rows[end(|it, topic| it >= topic)..end(|it, topic| it > topic)]
    }

    fn runs(&self) -> impl Iterator<Item = &Measures> + Clone {
        self.old.iter().chain(&self.new)
    }

    fn rows_of(&self, topic: Topic) -> Vec<Row> {
        let mut unit = Unit::Nanoseconds;
        if topic == Topic::Function {
            let way = |run: &Measures| run.sampling.clone().map(|it| (it.event, it.is_clock));
            let ways = BTreeSet::from_iter(self.runs().map(way));
            match Vec::from_iter(ways)[..] {
                [Some((_, is_clock))] => unit = if is_clock { unit } else { Unit::Count },
                _ => return Vec::new(),
            }
        } else if self.runs().any(|run| !run.topics.contains_key(&topic)) {
            return Vec::new();
        }
        let things = self.runs().filter_map(|run| run.topics.get(&topic));
        let names = BTreeSet::from_iter(things.flat_map(|things| things.keys()));
        let mut rows: Vec<_> =
            names.into_iter().filter_map(|name| self.row(topic, name, Some(unit))).collect();
        rows.sort_by(|a, b| b.main.difference().abs().total_cmp(&a.main.difference().abs()));
        rows
    }

    /// `None` if a run did not measure it.
    fn row(&self, topic: Topic, name: &Text, unit: Option<Unit>) -> Option<Row> {
        let change = |index: usize, unit| {
            let values = |run: &Measures| run.topics.get(&topic)?.get(name).copied();
            let value = |run: &Measures| match values(run) {
                Some(values) => values[index],
                None => (topic != Topic::Total).then_some(0.0),
            };
            let spread = |side: &[Measures]| {
                Spread::of(side.iter().map(value).collect::<Option<Vec<_>>>()?.into_iter())
            };
            let (old, new) = (spread(&self.old)?, spread(&self.new)?);
            Some(Change { old, new, unit, margin: self.margin(topic, &old, &new, unit) })
        };
        let (calls, bytes) = (change(1, Some(Unit::Count)), change(2, Some(Unit::Bytes)));
        Some(Row { topic, name: name.clone(), label: None, main: change(0, unit)?, calls, bytes })
    }

    fn margin(&self, topic: Topic, old: &Spread, new: &Spread, unit: Option<Unit>) -> Option<f64> {
        let least =
            if unit == Some(Unit::Nanoseconds) { LEAST_SHARE_OF_A_TIME * old.mean } else { 0.0 };
        let of_repeats = noise::margin(old, new).map(|margin| margin.max(least));
        if topic != Topic::Function {
            return of_repeats;
        }
        let periods = self.runs().filter_map(|run| Some(run.sampling.as_ref()?.period));
        let of_sampling = noise::sampling_margin(old, new, periods.max()? as f64);
        // Chance in sampling can show that a change is noise, but not that it is none.
        let is_within = (new.mean - old.mean).abs() <= of_sampling;
        of_repeats.map(|it| it.max(of_sampling)).or(is_within.then_some(of_sampling))
    }
}
