//! An event whose name has been understood.

use crate::components::appio::{Choice, uncounted};
use crate::expression::{Expression, Operator};
use crate::formula::{Formula, Place};
use crate::kernel::room;
use crate::trial::{Method, Trials};
use crate::{Component, Error, Machine, Unavailable, names};
use nonius_perf::Domain;

/// An event that exists, though perhaps it cannot be counted here.
///
/// Two spellings of one event compare equal, provided that the machine has the event.
#[derive(Clone, Debug)]
pub struct Event {
    pub(crate) formula: Result<Formula, Unavailable>,
    pub(crate) unit: String,
    pub(crate) scale: Option<f64>,
    pub(crate) about: About,
}

/// What the definition of a preset or a user's event says of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct About {
    pub description: String,
    pub short_description: String,
    pub note: String,
    pub estimate: Option<String>,
    /// Only where the formula does not show it.
    pub derivation: Option<Derivation>,
}

/// How an event's value is made from its operands, in the terms of PAPI's event files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Derivation {
    /// It is one count.
    Plain,
    /// Their sum.
    Sum,
    /// The first less the others.
    Difference,
    /// The first alone.
    First,
    /// The second for each second's worth of the first, which is cycles.
    PerSecond,
    /// The same for the sum of the second and the third.
    SumPerSecond,
    /// By [`Event::postfix`].
    Formula,
}

impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        (&self.formula, &self.unit, self.scale) == (&other.formula, &other.unit, other.scale)
    }
}

impl Event {
    /// Looks up `name`, in any letter case, on this machine. It opens no counter.
    ///
    /// ```
    /// use nonius_counters::Event;
    ///
    /// assert_eq!(Event::resolve("perf::PAGE-FAULTS:u=1:k=0")?, Event::resolve("faults:u")?);
    /// assert!(Event::resolve("cylces").unwrap_err().to_string().contains("cycles"));
    /// # Ok::<(), nonius_counters::Error>(())
    /// ```
    pub fn resolve(name: &str) -> Result<Self, Error> {
        Self::resolve_on(name, &Machine::local())
    }

    /// Looks up `name` on `machine`.
    pub fn resolve_on(name: &str, machine: &Machine) -> Result<Self, Error> {
        uncounted(|| names::resolve(name, machine))
    }

    /// Finds out whether the event can be counted, by opening it for a moment.
    pub fn check(&self, machine: &Machine) -> Result<(), Unavailable> {
        uncounted(|| self.try_out(machine))
    }

    fn try_out(&self, machine: &Machine) -> Result<(), Unavailable> {
        let mut trials = Trials::new(machine);
        let formula = self.formula.as_ref().map_err(Clone::clone)?;
        let mut parts = Vec::new();
        for term in &formula.terms {
            if let Method::Counters { term, .. } = trials.settle(term, None)? {
                parts.extend(term.parts.into_iter().filter(|part| !part.only_times));
            }
        }
        let fits = |kind| {
            let own = parts.iter().filter(|part| part.place == Place::Core(kind));
            room::opens_as_group(&own.map(|part| part.attr).collect::<Vec<_>>())
        };
        let cores = machine.cores().unwrap_or_default();
        let all_fit = formula.terms.len() == 1 || cores.iter().all(|core| fits(core.kind));
        all_fit.then_some(()).ok_or(Unavailable::TooFewCounters)
    }

    /// The component that measures it, or its first operand.
    pub fn component(&self) -> Component {
        self.formula.as_ref().map_or(Component::CPU, |formula| formula.terms[0].component)
    }

    /// The names of the events that it is calculated from; its own, if it is not derived. None if
    /// this machine has no way to count it.
    pub fn operands(&self) -> impl Iterator<Item = &str> {
        self.formula.iter().flat_map(|formula| &formula.terms).map(|term| term.label.as_str())
    }

    /// How a derived event is calculated, in postfix notation over its operands: `N0|N1|+|`.
    pub fn postfix(&self) -> Option<String> {
        let expression = &self.formula.as_ref().ok()?.expression;
        expression.sole_operand().is_none().then(|| expression.to_string())
    }

    /// The form of its formula.
    pub fn derivation(&self) -> Derivation {
        let Ok(Formula { expression, terms, .. }) = &self.formula else { return Derivation::Plain };
        let chains = |operator| Expression::chain(operator, terms.len()).as_ref() == Ok(expression);
        match self.about.derivation {
            Some(declared) => declared,
            None if expression.sole_operand().is_some() => Derivation::Plain,
            None if chains(Operator::Add) => Derivation::Sum,
            None if chains(Operator::Subtract) => Derivation::Difference,
            None => Derivation::Formula,
        }
    }

    /// What a preset or a user's event counts here, in one line. Empty for other events, whose
    /// descriptions are in the [catalog](crate::catalog).
    pub fn description(&self) -> &str {
        &self.about.description
    }

    /// The same in a few words.
    pub fn short_description(&self) -> &str {
        &self.about.short_description
    }

    /// What to know before trusting it, or why this machine has no way to count it. Often empty.
    pub fn note(&self) -> String {
        let caveat = match (&self.formula, self.estimate()) {
            (Err(reason), _) => format!("Unavailable: {reason}."),
            (_, Some(method)) => format!("An estimate: {method}."),
            _ => String::new(),
        };
        format!("{caveat} {}", self.about.note).trim().to_owned()
    }

    /// The method, if its value is estimated and not counted.
    pub fn estimate(&self) -> Option<&str> {
        self.about.estimate.as_deref()
    }

    /// The unit of a value multiplied by [`Event::scale`]. Empty for a plain count.
    pub fn unit(&self) -> &str {
        &self.unit
    }

    /// The factor from a value to [`Event::unit`].
    pub fn scale(&self) -> f64 {
        self.scale.unwrap_or(1.0)
    }

    /// Whether it is a present state, such as a temperature, and not a count since the start.
    pub fn is_level(&self) -> bool {
        self.formula.as_ref().is_ok_and(|formula| formula.terms.iter().all(|term| term.is_level))
    }

    /// The same event with `:process` on each operand. `None` unless they are all `appio`'s.
    pub fn for_process(&self) -> Option<Self> {
        let mut event = self.clone();
        for term in &mut event.formula.as_mut().ok()?.terms {
            term.key = Choice { is_process_wide: true, ..Choice::of(term)? }.key();
        }
        Some(event)
    }

    /// Gives `name` and `domain` to the terms that have none yet.
    pub(crate) fn labelled(mut self, name: &str, domain: Option<Domain>) -> Self {
        for term in self.formula.iter_mut().flat_map(|formula| &mut formula.terms) {
            if term.label.is_empty() {
                term.label = name.to_owned();
            }
            term.domain = term.domain.or(domain);
        }
        self
    }

    pub(crate) fn new(formula: Result<Formula, Unavailable>) -> Self {
        Self { formula, unit: String::new(), scale: None, about: About::default() }
    }
}
