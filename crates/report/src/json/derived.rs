//! The keys for derived metrics.

use crate::metrics::{number, reason, status};
use nonius_analysis::derived::Outcome;
#[cfg(test)]
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::BTreeMap;

/// A metric that is calculated from the job's figures.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Derived<'a> {
    id: &'a str,
    name: &'a str,
    /// What it means, or the user's formula.
    description: &'a str,
    /// It was given with `--metric`.
    user_defined: bool,
    #[serde(flatten)]
    value: DerivedValue,
    /// Why the value is null.
    reason: Option<String>,
}

impl<'a> Derived<'a> {
    pub fn of(outcome: &Outcome<'a>) -> Self {
        let Outcome { id, name, description, is_users: user_defined, .. } = *outcome;
        let (value, reason) = (DerivedValue::of(outcome), reason(outcome));
        Self { id, name, description, user_defined, value, reason }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct DerivedValue {
    value: Option<f64>,
    /// That of its weakest input. A `partial` one leaves out some threads, processes or time.
    #[cfg_attr(test, schemars(extend("enum" = ["measured", "scaled", "estimated", "partial", "unavailable"])))]
    status: &'static str,
}

impl DerivedValue {
    fn of(outcome: &Outcome) -> Self {
        Self { value: number(outcome), status: status(outcome) }
    }
}

pub type ById<'a> = BTreeMap<&'a str, DerivedValue>;

pub fn by_id(outcomes: Vec<Outcome<'_>>) -> ById<'_> {
    outcomes.iter().map(|outcome| (outcome.id, DerivedValue::of(outcome))).collect()
}
