//! An event whose name has been understood.

use crate::formula::Formula;
use crate::trial::Trials;
use crate::{Error, Machine, Unavailable, names};
use nonius_perf::Domain;

/// An event that exists, though perhaps it cannot be counted here.
///
/// Two spellings of one event compare equal, provided that the machine has the event.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub(crate) formula: Result<Formula, Unavailable>,
    /// The modes that the name asks for, if it has a modifier.
    pub(crate) domain: Option<Domain>,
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
        Trials::new(machine).find_method(self).map(drop)
    }

    pub(crate) fn new(formula: Result<Formula, Unavailable>) -> Self {
        Self { formula, domain: None, unit: String::new(), scale: None }
    }
}
