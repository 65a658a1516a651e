//! A run's derived metrics, and the words for them that all formats share.

use crate::escape::printable;
use nonius_analysis::derived::{Derivation, EventNames, Figures, Lack, Outcome, Trust};
use nonius_analysis::{JobEvent, RegionRow};
use nonius_profile::{Process, Profile, Thread};

/// Evaluates the metrics for each part of one job.
pub struct Deriver<'a> {
    pub profile: &'a Profile,
    pub events: &'a [JobEvent<'a>],
    names: EventNames<'a>,
    derivation: Derivation,
}

impl<'a> Deriver<'a> {
    pub fn new(profile: &'a Profile, events: &'a [JobEvent<'a>]) -> Self {
        let (names, derivation) =
            (EventNames::of(&profile.run.events), Derivation::of(&profile.run));
        Self { profile, events, names, derivation }
    }

    pub fn job(&self) -> Vec<Outcome<'_>> {
        self.derivation.evaluate(&Figures::of_job(&self.names, self.profile, self.events))
    }

    pub fn process(&self, process: &Process) -> Vec<Outcome<'_>> {
        self.derivation.evaluate(&Figures::of_processes(&self.names, [process].into_iter()))
    }

    pub fn thread(&self, thread: &Thread) -> Vec<Outcome<'_>> {
        self.derivation.evaluate(&Figures::of_thread(&self.names, thread))
    }

    pub fn region(&self, region: &RegionRow) -> Vec<Outcome<'_>> {
        self.derivation.evaluate(&Figures::of_region(&self.names, region, self.events))
    }
}

pub fn number(outcome: &Outcome) -> Option<f64> {
    outcome.value.ok().map(|value| value.number)
}

pub fn status(outcome: &Outcome) -> &'static str {
    match outcome.value.map(|value| value.trust) {
        Ok(Trust::Measured) => "measured",
        Ok(Trust::Scaled) => "scaled",
        Ok(Trust::Estimated) => "estimated",
        Ok(Trust::Partial) => "partial",
        Err(_) => "unavailable",
    }
}

/// Why it is not available.
pub fn reason(outcome: &Outcome) -> Option<String> {
    outcome.value.err().map(|lack| match lack {
        Lack::Input(name) => format!("{} has no value", printable(name.as_bytes())),
        Lack::ZeroDivisor => "it divides by zero".to_owned(),
        Lack::Overflow => "it is too large".to_owned(),
    })
}
