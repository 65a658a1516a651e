//! Chooses the counter whose overflow takes samples.

use crate::formula::{Place, Term};
use crate::names::generic::{self, Modes};
use crate::plan::domain_name;
use crate::trial::{Method, Trials};
use crate::{Component, Error, Event, Machine, Unavailable};
use nonius_perf::{Attr, Domain};

const DEFAULT_EVENTS: [&str; 2] = ["cycles", "cpu-clock"];
/// Primes, so that samples do not fall in step with a loop. An event that happens in every cycle,
/// or the kernel's fastest stream of page faults, then takes a few thousand samples a second.
const HARDWARE_PERIOD: u64 = 1_000_003;
const SOFTWARE_PERIOD: u64 = 101;
/// For a processor that states no frequency.
const USUAL_HERTZ: f64 = 2.5e9;
/// The kernel's timer fires no sooner, whatever the period.
const SHORTEST_CLOCK_PERIOD: u64 = 10_000;
/// `cycles`, `instructions` and `ref-cycles`.
const STEADY_CONFIGS: [u32; 3] = [0, 1, 9];

/// How often to take a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// About this many times in a second of CPU time if the event keeps step with time, and
    /// otherwise at the period that suits its kind.
    Usual(u32),
    /// Likewise, but an event that does not keep step with time is an error.
    Hertz(u32),
    /// After each so many events.
    Period(u64),
}

/// An event that is to take samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Trigger {
    /// Its name as it was given.
    pub name: String,
    /// What to open: one for each type of core. Or else why it cannot take samples here.
    pub attrs: Result<Vec<Attr>, Unavailable>,
    /// Where it takes them: `user`, `kernel` or `user+kernel`.
    pub domain: &'static str,
    /// How many events a sample stands for.
    pub period: u64,
    /// Those are nanoseconds.
    pub is_clock: bool,
    /// About how many samples a second of CPU time brings, if that can be told.
    pub hertz: Option<f64>,
}

impl Trigger {
    /// The event called `name`, or else cycles, or else the CPU clock. Unless its name says
    /// otherwise it covers the kernel too, where that is permitted.
    pub fn on(machine: &Machine, name: Option<&str>, pace: Pace) -> Result<Self, Error> {
        let [cycles, clock] = DEFAULT_EVENTS;
        let first = Self::named(machine, name.unwrap_or(cycles), pace)?;
        if name.is_none() && first.attrs.is_err() {
            return Self::named(machine, clock, pace);
        }
        Ok(first)
    }

    fn named(machine: &Machine, name: &str, pace: Pace) -> Result<Self, Error> {
        let invalid = |problem: &str| Error::Invalid { name: name.into(), problem: problem.into() };
        let unavailable = |reason| Self {
            name: name.to_owned(),
            attrs: Err(reason),
            domain: "",
            period: 0,
            is_clock: false,
            hertz: None,
        };
        let event = Event::resolve_on(name, machine)?;
        let formula = match event.formula {
            Ok(_) if event.about.estimate.is_some() => return Ok(unavailable(Unavailable::NoPmu)),
            Ok(formula) => formula,
            Err(reason) => return Ok(unavailable(reason)),
        };
        let (Some(_), [term]) = (formula.expression.sole_operand(), &formula.terms[..]) else {
            return Err(invalid("it is derived, so it never overflows; sample by an operand"));
        };
        let mut term = term.clone();
        term.parts.retain(|part| !part.only_times);
        let Some(&first) = term.parts.first().filter(|_| term.component == Component::CPU) else {
            return Err(invalid("only a thread's own counter can take samples; name another"));
        };

        let is_clock = generic::is_clock(&first);
        let is_steady = first.attr.kind() == Attr::HARDWARE
            && STEADY_CONFIGS.contains(&(first.attr.config() as u32));
        let per_second = match (is_clock, is_steady) {
            (true, _) => Some(1e9),
            (_, true) => Some(machine.highest_hertz().unwrap_or(USUAL_HERTZ)),
            _ => None,
        };
        let period = match (pace, per_second, first.place) {
            (Pace::Period(period), ..) => period,
            (Pace::Usual(hertz) | Pace::Hertz(hertz), Some(rate), _) => rate as u64 / hertz as u64,
            (Pace::Hertz(_), None, _) => {
                return Err(invalid("it keeps no step with time, so give a period, not a rate"));
            }
            (_, None, Place::Core(_)) => HARDWARE_PERIOD,
            (_, None, _) => SOFTWARE_PERIOD,
        };
        if is_clock && period < SHORTEST_CLOCK_PERIOD {
            return Err(invalid("a clock's period is in nanoseconds; give 10000 or more"));
        }
        let domains: &[Domain] = match (&term.domain, generic::modes(&first.attr)) {
            (Some(Domain::User), Modes::KernelOnly) => {
                return Ok(unavailable(Unavailable::OnlyInKernel));
            }
            (Some(domain), _) => &[*domain],
            (None, Modes::KernelOnly) => &[Domain::All],
            (None, Modes::UserByDefault) => &[Domain::User],
            (None, _) => &[Domain::All, Domain::User],
        };
        let domains = domains.to_vec();
        // Some PMUs count but cannot interrupt, which only a trial with a period shows.
        term.parts.iter_mut().for_each(|part| part.attr = part.attr.period(period));
        Ok(match first_that_opens(machine, &term, &domains) {
            Err(reason) => unavailable(reason),
            Ok((attrs, domain)) => Self {
                name: name.to_owned(),
                attrs: Ok(attrs),
                domain: domain_name(domain),
                period,
                is_clock,
                hertz: per_second.map(|rate| rate / period as f64),
            },
        })
    }
}

fn first_that_opens(
    machine: &Machine,
    term: &Term,
    domains: &[Domain],
) -> Result<(Vec<Attr>, Domain), Unavailable> {
    let mut reason = Unavailable::Denied;
    for &domain in domains {
        match Trials::new(machine).open(term, domain) {
            Ok(Method::Counters { term, .. }) => {
                return Ok((term.parts.iter().map(|part| part.attr).collect(), domain));
            }
            Ok(_) => {}
            Err(refusal) => reason = refusal,
        }
    }
    Err(reason)
}
