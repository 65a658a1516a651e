//! Decides how each event of a job is to be counted.

use crate::components::appio::Choice;
use crate::formula::{Formula, Part, Term};
use crate::trial::{Method, Trials};
use crate::{Component, Error, Event, Machine, Totals, Unavailable, totals};
use nonius_appio::{Needs, Sums, Value};
use nonius_perf::{Attr, Counter, Domain, Reading, Target};
use std::sync::Arc;

const DEFAULT_EVENTS: [&str; 2] = ["cycles", "instructions"];
const MOST_THREAD_COUNTERS: usize = 64;

/// The events of a job, and the counters that they need.
#[derive(Debug)]
pub struct Plan {
    /// The events, in the order in which they were named.
    pub events: Vec<Planned>,
    /// One for each event that has counters.
    formulas: Vec<Option<Formula>>,
    /// What each thread opens. Events that need the same counter share it.
    thread_parts: Vec<Part>,
    machine: Arc<Machine>,
}

/// One event of a [`Plan`].
#[derive(Clone, Debug, PartialEq)]
pub struct Planned {
    /// The name as it was given.
    pub name: String,
    /// The user named it; otherwise it is a default.
    pub requested: bool,
    /// What the count really covers: `user`, `kernel` or `user+kernel`. Empty for an event that
    /// uses no counter of a thread, or one that is unavailable.
    pub domain: &'static str,
    /// The unit of a value multiplied by `scale`. Empty for a plain count.
    pub unit: String,
    /// The factor from a value to `unit`, if it is not 1.
    pub scale: Option<f64>,
    /// The method, if the values are estimated and not counted.
    pub estimate: Option<String>,
    /// A value can be negative, and is then not given. The sum of the others bounds nothing.
    pub may_be_negative: bool,
    /// Where the values come from.
    pub source: Source,
}

/// Where the values of a planned event come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// From each thread's counters, through [`Plan::thread_counts`].
    PerThread,
    /// From [`Totals`] alone. It covers the whole machine, other programs included.
    Node,
    /// From [`Totals`] alone. It covers the job's processes together.
    Job,
    /// From [`Totals`] alone. Some operands cover the job, and others the whole machine.
    Mixed,
    /// From the kernel's accounting of context switches, as in `getrusage`.
    ContextSwitches,
    /// From nowhere. The text gives the reason and the remedy in one line.
    Unavailable(String),
}

/// Plans to count `names` on this machine, or cycles and instructions if there are none.
///
/// A name that is wrong is an error; an event that cannot be counted here stays in the plan as
/// [`Source::Unavailable`]. Hardware events on a machine without a PMU cost no `perf_event_open`.
pub fn plan(names: &[String]) -> Result<Plan, Error> {
    Plan::on(Machine::local(), names)
}

impl Plan {
    /// Like [`plan`], on `machine`.
    pub fn on(machine: Machine, names: &[String]) -> Result<Self, Error> {
        crate::check_list(names)?;
        let requested = !names.is_empty();
        let defaults = DEFAULT_EVENTS.map(String::from);
        let mut resolved: Vec<(&String, Event)> = Vec::new();
        for name in if requested { names } else { &defaults } {
            if resolved.iter().all(|(earlier, _)| *earlier != name) {
                resolved.push((name, Event::resolve_on(name, &machine)?));
            }
        }

        let mut trials = Trials::new(&machine);
        let (mut events, mut formulas, mut thread_parts) = (Vec::new(), Vec::new(), Vec::new());
        for (name, event) in resolved {
            let (source, domain, formula) = decide(&event, &mut trials)
                .unwrap_or_else(|reason| (Source::Unavailable(reason.to_string()), None, None));
            if let (Source::PerThread, Some(formula)) = (&source, &formula) {
                add_new_parts(&mut thread_parts, formula);
            }
            let Event { unit, scale, about, .. } = event;
            let (name, estimate) = (name.clone(), about.estimate);
            let domain = domain.map_or("", domain_name);
            let may_be_negative =
                formula.as_ref().is_some_and(|it| !it.is_count && it.expression.subtracts());
            events.push(Planned {
                name,
                requested,
                domain,
                unit,
                scale,
                estimate,
                may_be_negative,
                source,
            });
            formulas.push(formula);
        }
        if thread_parts.len() > MOST_THREAD_COUNTERS {
            return Err(Error::TooMany { needed: thread_parts.len(), limit: MOST_THREAD_COUNTERS });
        }
        Ok(Self { events, formulas, thread_parts, machine: machine.into() })
    }

    /// Whether the totals need a [`ReapedIo`](crate::ReapedIo) to be final.
    pub fn counts_io(&self) -> bool {
        (0..self.events.len()).any(|index| self.uses_io(index))
    }

    /// Whether the event at `index` has an operand from the component `io`.
    pub fn uses_io(&self, index: usize) -> bool {
        let mut terms = self.formulas.get(index).into_iter().flatten().flat_map(|it| &it.terms);
        terms.any(|term| term.component == Component::IO)
    }

    /// Whether the event at `index` has an operand from the component `appio`.
    pub fn uses_calls(&self, index: usize) -> bool {
        self.calls_of(index).next().is_some()
    }

    /// What the wrappers in each thread must do for those events.
    pub fn call_needs(&self) -> Needs {
        let choices = (0..self.events.len()).flat_map(|index| self.calls_of(index));
        choices.fold(Needs::default(), |needs, choice| needs | choice.event.needs)
    }

    /// If the event at `index` is a mean, over how many of `calls`. Its count is then their sum.
    pub fn calls_in_mean(&self, index: usize, calls: &Sums) -> Option<u64> {
        match self.calls_of(index).next()?.event.value {
            Value::Mean(_, count) => Some(calls.total(Value::Sum(count))),
            _ => None,
        }
    }

    fn calls_of(&self, index: usize) -> impl Iterator<Item = Choice> {
        let terms = self.formulas.get(index).into_iter().flatten().flat_map(|it| &it.terms);
        terms.filter_map(Choice::of)
    }

    /// The counters that each thread is to open: at most 64.
    pub fn thread_attrs(&self) -> Vec<Attr> {
        self.thread_parts.iter().map(|part| part.attr).collect()
    }

    /// Turns one thread's `readings`, in the order of [`Plan::thread_attrs`], into a scaled count
    /// for each of `events`. It is `None` unless the event is [`Source::PerThread`] and all its
    /// readings are there.
    pub fn thread_counts(&self, readings: &[Reading]) -> Vec<Option<Reading>> {
        self.thread_counts_with(readings, None)
    }

    /// Likewise, with the thread's `calls` for the events of `appio`.
    pub fn thread_counts_with(
        &self,
        readings: &[Reading],
        calls: Option<&Sums>,
    ) -> Vec<Option<Reading>> {
        let read = |part: &Part| {
            let index = self.thread_parts.iter().position(|own| own.shares_counter_with(part))?;
            readings.get(index).copied()
        };
        let of_term = |term: &Term| match Choice::of(term) {
            Some(choice) => {
                Some(Reading { value: calls?.total(choice.event.value), ..Reading::default() })
            }
            None => term.evaluate(read),
        };
        self.formulas.iter().map(|formula| formula.as_ref()?.evaluate_terms(of_term)).collect()
    }

    /// Opens [`Plan::thread_attrs`] from outside, for a main thread that cannot open them itself.
    /// They start when `pid` calls `exec`. `None` if they would crowd out the job's totals.
    pub fn open_main_thread(&self, pid: u32) -> Option<Vec<Counter>> {
        let open = |part: &Part| Counter::open(&part.attr.enable_on_exec(), Target::Thread(pid));
        totals::fit_twice(&self.thread_parts, &self.machine)
            .then(|| self.thread_parts.iter().map(|part| open(part).ok()).collect())?
    }

    /// Opens counters for a whole job. `pid` is its first process, which has not yet called
    /// `exec`; they start when it does, and follow everything that it starts.
    ///
    /// These counters compete with the threads' own, so those that would cause multiplexing or
    /// take a thread's breakpoint slots are left out. Pass `only_totals` when the threads will
    /// open none.
    ///
    /// The kernel detaches counters from a process when it runs a set-user-ID program, or one
    /// that its user may not read. The totals then leave out the rest of that process.
    pub fn open_totals(&self, pid: u32, only_totals: bool) -> Totals {
        let rivals = if only_totals { &[] } else { self.thread_parts.as_slice() };
        // Calls cannot be seen from outside.
        let formulas = self.formulas.iter().enumerate();
        let formulas = formulas.map(|(index, it)| it.clone().filter(|_| !self.uses_calls(index)));
        Totals::open(&formulas.collect::<Vec<_>>(), pid, rivals, &self.machine)
    }
}

/// Where the values of `event` come from, the modes that they cover, and the counters to open.
fn decide(
    event: &Event,
    trials: &mut Trials,
) -> Result<(Source, Option<Domain>, Option<Formula>), Unavailable> {
    let mut formula = event.formula.clone()?;
    let is_plain = formula.expression.sole_operand().is_some();
    let is_mean =
        |term| Choice::of(term).is_some_and(|it| matches!(it.event.value, Value::Mean(..)));
    if !formula.expression.is_additive() || !is_plain && formula.terms.iter().any(is_mean) {
        return Err(Unavailable::NotAdditive);
    }
    let mut covered = None;
    for term in &mut formula.terms {
        match trials.settle(term, None)? {
            Method::Counters { term: settled, domain } => {
                *term = settled;
                if term.component == Component::CPU {
                    let is_same = covered.is_none_or(|earlier| earlier == domain);
                    covered = Some(if is_same { domain } else { Domain::All });
                }
            }
            Method::ContextSwitches if is_plain => {
                return Ok((Source::ContextSwitches, Some(Domain::All), None));
            }
            Method::ContextSwitches => return Err(Unavailable::MixedSources),
            Method::Component => {}
        }
    }
    let components = || formula.terms.iter().map(|term| term.component);
    let source = match components().filter(|component| component.is_machine_wide()).count() {
        0 if components().all(|it| [Component::CPU, Component::APPIO].contains(&it)) => {
            Source::PerThread
        }
        _ if components().any(|component| component == Component::APPIO) => {
            let reason =
                "it mixes a thread's calls with figures of the whole job; name each operand";
            return Err(Unavailable::Component(reason.into()));
        }
        0 => Source::Job,
        wide if wide == formula.terms.len() => Source::Node,
        _ => Source::Mixed,
    };
    Ok((source, covered, Some(formula)))
}

fn add_new_parts(parts: &mut Vec<Part>, formula: &Formula) {
    for part in formula.parts() {
        if !parts.iter().any(|known| known.shares_counter_with(part)) {
            parts.push(*part);
        }
    }
}

pub(crate) fn domain_name(domain: Domain) -> &'static str {
    match domain {
        Domain::User => "user",
        Domain::Kernel => "kernel",
        Domain::All => "user+kernel",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ReapedIo;
    use crate::expression::{Operator, Token};

    #[test]
    fn a_derived_event_takes_operands_from_any_components() {
        let machine = Arc::new(Machine::local());
        let sum = |names: [&str; 2]| {
            let operands = names.map(|name| Event::resolve(name).unwrap().formula.unwrap());
            let tokens = [Token::Operand(0), Token::Operand(1), Token::Apply(Operator::Add)];
            let event = Event::new(Ok(Formula::combine(&tokens, &operands, true).unwrap()));
            decide(&event, &mut Trials::new(&machine)).unwrap()
        };
        assert_eq!(sum(["TOTAL", "lo:rx:bytes"]).0, Source::Node);
        assert_eq!(sum(["rchar", "TOTAL"]).0, Source::Mixed);
        let (source, _, formula) = sum(["rchar", "syscw"]);
        let mut totals = Totals::open(&[formula], std::process::id(), &[], &machine);
        totals.settle(&ReapedIo([100, 1, 2, 30, 4, 5, 6]));
        assert_eq!((source, totals.read()[0].unwrap().value), (Source::Job, 130));
    }
}
