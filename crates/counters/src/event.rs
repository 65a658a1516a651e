//! An event whose name has been understood.

use crate::formula::Formula;
use crate::trial::Trials;
use crate::{Component, Error, Machine, Unavailable, names};
use nonius_perf::Domain;

/// An event that exists, though perhaps it cannot be counted here.
///
/// Two spellings of one event compare equal, provided that the machine has the event.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub(crate) formula: Result<Formula, Unavailable>,
    pub(crate) unit: String,
    pub(crate) scale: Option<f64>,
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
        names::resolve(name, machine)
    }

    /// Finds out whether the event can be counted, by opening it for a moment.
    pub fn check(&self, machine: &Machine) -> Result<(), Unavailable> {
        let mut trials = Trials::new(machine);
        let formula = self.formula.as_ref().map_err(Clone::clone)?;
        formula.terms.iter().try_for_each(|term| trials.settle(term, None).map(drop))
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
        Self { formula, unit: String::new(), scale: None }
    }
}
