//! A limit on how much a figure may grow, which makes a comparison a check.

use super::measures::relative;
use super::{Comparison, Row, Topic, Verdict};
use std::str::FromStr;

const TOPICS: [(&str, Topic); 5] = [
    ("region:", Topic::Region),
    ("function:", Topic::Function),
    ("file:", Topic::File),
    ("mpi:", Topic::MpiCall),
    ("program:", Topic::Program),
];
/// What people call the totals whose keys are hard to guess.
const OTHER_NAMES: [(&str, &str); 5] = [
    ("time", "wall_ns"),
    ("elapsed", "wall_ns"),
    ("memory", "max_rss_bytes"),
    ("mem", "max_rss_bytes"),
    ("rss", "max_rss_bytes"),
];

/// `METRIC=PERCENT`.
#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    /// As it was typed.
    pub metric: String,
    /// The growth that is still allowed.
    pub percent: f64,
}

/// How a figure stands to its limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It grew by no more.
    Within,
    /// It grew by more, but noise explains that.
    Noise,
    /// It grew by more.
    Above,
}

impl FromStr for Limit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (metric, percent) =
            text.rsplit_once('=').ok_or("write METRIC=PERCENT, as in wall=5")?;
        let percent = percent.trim().trim_end_matches('%').trim_end().parse().ok();
        let percent = percent.filter(|it: &f64| it.is_finite() && *it >= 0.0);
        let percent = percent.ok_or("give a percentage of 0 or more after the =, as in wall=5")?;
        let metric = Some(
            metric.trim_start_matches(|it: char| it.is_whitespace() || it == '\u{feff}').trim_end(),
        )
        .filter(|it| !it.is_empty());
        Ok(Self {
            metric: metric.ok_or("name a metric before the =, as in wall=5")?.into(),
            percent,
        })
    }
}

impl Limit {
    /// `None` if the comparison has no such figure.
    pub fn check<'c>(&self, comparison: &'c Comparison) -> Option<(&'c Row, Outcome)> {
        let row = self.find(comparison)?;
        let allowed = row.main.old.mean.abs() * self.percent / 100.0;
        let outcome = match row.main.verdict() {
            _ if row.main.difference() <= allowed => Outcome::Within,
            Verdict::Noise => Outcome::Noise,
            _ => Outcome::Above,
        };
        Some((row, outcome))
    }

    /// What sort of thing the metric names, and the name without its prefix.
    pub fn subject(&self) -> (Topic, &str) {
        let lower = self.metric.to_ascii_lowercase();
        match TOPICS.into_iter().find(|it| lower.starts_with(it.0)) {
            Some((prefix, topic)) => (topic, self.metric[prefix.len()..].trim()),
            None => (Topic::Total, &self.metric),
        }
    }

    fn find<'c>(&self, comparison: &'c Comparison) -> Option<&'c Row> {
        let (topic, name) = self.subject();
        let rows = comparison.about(topic);
        let named = |name: &[u8]| rows.iter().find(|row| row.name.as_bytes() == name);
        named(name.as_bytes()).or_else(|| match topic {
            Topic::Total => total(rows, name),
            Topic::File => comparison.runs().find_map(|run| {
                named(relative(name.trim_start_matches("./").as_bytes(), run.directory.as_ref()))
            }),
            Topic::MpiCall => in_any_case(rows, name),
            _ => None,
        })
    }
}

/// By its key, with or without the unit, or by its label.
fn total<'c>(rows: &'c [Row], name: &str) -> Option<&'c Row> {
    let plain = |words: &str| words.to_ascii_lowercase().replace(['-', ' '], "_");
    let wanted = plain(name);
    let key = OTHER_NAMES.iter().find(|it| it.0 == wanted).map_or(&*wanted, |it| it.1);
    let stem = key.trim_end_matches("_time");
    let keys = [name, key, &format!("{stem}_ns"), &format!("{key}_bytes")];
    let labelled = |row: &&Row| row.label.as_deref().is_some_and(|label| plain(label) == wanted);
    keys.iter().find_map(|key| in_any_case(rows, key)).or_else(|| rows.iter().find(labelled))
}

fn in_any_case<'c>(rows: &'c [Row], name: &str) -> Option<&'c Row> {
    rows.iter().find(|row| row.name.as_bytes().eq_ignore_ascii_case(name.as_bytes()))
}
