//! The keys for counted events. The comments on them are the schema's descriptions.

use crate::fields::status_fields;
use nonius_analysis::JobEvent;
use nonius_profile as profile;
#[cfg(test)]
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Event<'a> {
    name: &'a str,
    #[cfg_attr(test, schemars(extend("enum" = ["measured", "scaled", "estimated", "unavailable"])))]
    status: &'static str,
    /// Why the status is not `measured`.
    reason: Option<String>,
    /// The job's count. For a level, its mean unless that is negative.
    value: Option<u64>,
    /// `value` leaves out some threads, processes, hosts or time.
    at_least: bool,
    /// Null unless the event is a state, such as a temperature, which must not be added up.
    level: Option<Level>,
    /// The part of the time for which it was counted, from 0 to 1.
    coverage: Option<f64>,
    /// How many threads `value` leaves out.
    threads_missed: usize,
    /// False for a default event.
    requested: bool,
    /// What one value covers: a `thread`, the `job`, the whole `node` with its other programs, or
    /// for a derived event both job and node (`mixed`).
    #[cfg_attr(test, schemars(with = "String"))]
    scope: profile::Scope,
    /// `user`, `kernel`, `user+kernel`, or empty if that does not apply.
    domain: &'a str,
    /// The unit of a value times `scale`. Empty for a count.
    unit: &'a str,
    scale: f64,
}

/// The readings of a state on every host. The mean is over time.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Level {
    min: i64,
    mean: i64,
    max: i64,
}

impl<'a> Event<'a> {
    pub fn of(counted: &'a JobEvent) -> Self {
        let (event, (status, coverage, reason)) = (counted.event, status_fields(counted.status));
        Self {
            name: &event.name,
            status,
            reason,
            value: counted.value,
            at_least: counted.is_lower_bound,
            level: counted.level.map(|profile::Level { min, mean, max }| Level { min, mean, max }),
            coverage,
            threads_missed: counted.threads_missed,
            requested: event.requested,
            scope: event.scope,
            domain: &event.domain,
            unit: &event.unit,
            scale: event.scale.unwrap_or(1.0),
        }
    }
}
