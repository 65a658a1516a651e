//! The keys for statistics. The comments on them are the schema's descriptions.

use super::values::{PerEvent, PerMetric, per_event};
use nonius_analysis::{self as analysis, JobEvent, Quantity};
use nonius_profile::Profile;
#[cfg(test)]
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Spreads<'a> {
    processes: Spread<'a>,
    threads: Spread<'a>,
}

impl<'a> Spreads<'a> {
    pub fn of(profile: &Profile, events: &'a [JobEvent]) -> Self {
        Self {
            processes: Spread::of(events, |quantity| quantity.over_processes(profile)),
            threads: Spread::of(events, |quantity| quantity.over_threads(profile)),
        }
    }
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
