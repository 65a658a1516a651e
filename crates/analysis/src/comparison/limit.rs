//! A limit on how much a figure may grow, which makes a comparison a check.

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
const OTHER_NAMES: [(&str, &str); 3] =
    [("time", "wall_ns"), ("memory", "max_rss_bytes"), ("rss", "max_rss_bytes")];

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
        let metric = Some(metric.trim()).filter(|it| !it.is_empty());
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

    fn find<'c>(&self, comparison: &'c Comparison) -> Option<&'c Row> {
        let lower = self.metric.to_ascii_lowercase();
        if let Some((prefix, topic)) = TOPICS.into_iter().find(|it| lower.starts_with(it.0)) {
            let name = self.metric[prefix.len()..].trim().as_bytes();
            return comparison.about(topic).iter().find(|row| row.name.as_bytes() == name);
        }
        let key = OTHER_NAMES.iter().find(|it| it.0 == lower).map_or(&*lower, |it| it.1);
        let plain = key.replace('-', "_");
        let stem = plain.trim_end_matches("_time");
        let keys = [key.to_owned(), plain.clone(), format!("{stem}_ns"), format!("{stem}_bytes")];
        let totals = comparison.about(Topic::Total);
        keys.iter().find_map(|key| {
            totals.iter().find(|row| row.name.as_bytes().eq_ignore_ascii_case(key.as_bytes()))
        })
    }
}
