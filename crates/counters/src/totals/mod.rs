//! Counters that cover a whole job.

mod followed;
mod level;
mod reaped;

pub use level::Level;
pub use reaped::ReapedIo;

use crate::formula::{Formula, Part, Place, Term};
use crate::kernel::room;
use crate::{Machine, Unavailable};
use followed::Followed;
use level::History;
use nonius_perf::{Attr, Counter, Errno, Reading, Target};
use std::sync::Arc;
use std::time::Instant;

/// A job's counts, taken from outside. They include programs that cannot be probed.
#[derive(Debug)]
pub struct Totals {
    formulas: Vec<Option<Formula>>,
    counters: Vec<(Part, Result<Counter, Errno>)>,
    followed: Vec<Followed>,
    /// One for each event that is a level.
    histories: Vec<Option<History>>,
}

impl Totals {
    /// Opens what fits beside `rivals`, the counters that each thread will open itself.
    pub(crate) fn open(
        formulas: &[Option<Formula>],
        pid: u32,
        rivals: &[Part],
        machine: &Arc<Machine>,
    ) -> Self {
        let cores_fit = core_counters_fit_twice(rivals, machine);
        let breakpoints_fit = breakpoints_fit_twice(rivals);
        let mut totals = Self {
            formulas: formulas.to_vec(),
            counters: Vec::new(),
            followed: Vec::new(),
            histories: vec![None; formulas.len()],
        };
        for part in formulas.iter().flatten().flat_map(Formula::parts) {
            let (attr, target) = match part.place {
                _ if totals.position(part).is_some() => continue,
                Place::Core(_) if !cores_fit => continue,
                Place::Thread if is_breakpoint(part) && !breakpoints_fit => continue,
                Place::Node(cpu) => (part.attr, Target::Cpu(cpu)),
                _ => (part.attr.inherit().enable_on_exec(), Target::Thread(pid)),
            };
            totals.counters.push((*part, Counter::open(&attr, target)));
        }
        for term in formulas.iter().flatten().flat_map(|formula| &formula.terms) {
            if term.parts.is_empty() && totals.value_of(term).is_none() {
                totals.followed.push(Followed::open(term, pid, machine));
            }
        }
        totals.record_levels();
        totals
    }

    /// Takes a new reading of the events that come from files. Call it every few seconds at the
    /// least: an energy meter can wrap within minutes, and a level has no other record.
    pub fn follow(&mut self) {
        self.followed.iter_mut().for_each(Followed::refresh);
        self.record_levels();
    }

    /// Gives the events of `io` their final values. Until then they leave out what is still running
    /// below the first process.
    pub fn settle(&mut self, io: &ReapedIo) {
        self.followed.iter_mut().for_each(|followed| followed.settle(io));
    }

    /// What the plan's event at `index` has done so far, if it is a level.
    pub fn level(&self, index: usize) -> Option<Level> {
        Some(self.histories.get(index)?.as_ref()?.level)
    }

    fn record_levels(&mut self) {
        let now = Instant::now();
        for (index, formula) in self.formulas.iter().enumerate() {
            let Some(formula) = formula else { continue };
            let level =
                |term| self.value_of(term)?.as_ref().ok().copied().filter(|_| term.is_level);
            if let Some(levels) = formula.terms.iter().map(level).collect::<Option<Vec<_>>>() {
                let value = formula.expression.evaluate(|operand| levels[operand]);
                self.histories[index].get_or_insert(History::new(now, value)).add(now, value);
            }
        }
    }

    /// `None` unless `term` is followed.
    fn value_of(&self, term: &Term) -> Option<&Result<i64, Unavailable>> {
        Some(&self.followed.iter().find(|followed| followed.term == *term)?.value)
    }

    /// The scaled count so far for each event of the plan. It is `None` where no total is kept,
    /// and for a thread's counter until the job has called `exec`. Events from files are as of the
    /// last [`Totals::follow`].
    pub fn read(&self) -> Vec<Option<Reading>> {
        let readings: Vec<_> =
            self.counters.iter().map(|(_, counter)| counter.as_ref().ok()?.read().ok()).collect();
        let read = |part: &Part| readings[self.position(part)?].filter(|it| it.enabled_ns > 0);
        let read_term = |term: &Term| match self.value_of(term) {
            Some(value) => {
                Some(Reading { value: *value.as_ref().ok()? as u64, ..Reading::default() })
            }
            None => term.evaluate(read),
        };
        self.formulas.iter().map(|formula| formula.as_ref()?.evaluate_terms(read_term)).collect()
    }

    /// Why the plan's event at `index` has no total, if one of its counters or files failed.
    pub fn refusal(&self, index: usize) -> Option<Unavailable> {
        let failure = |part| match &self.counters[self.position(part)?].1 {
            Ok(counter) => counter.read().err(),
            Err(errno) => Some(*errno),
        };
        let formula = self.formulas.get(index)?.as_ref()?;
        if let Some(reason) = formula.terms.iter().find_map(|it| self.value_of(it)?.as_ref().err())
        {
            return Some(reason.clone());
        }
        Some(match formula.parts().find_map(failure)? {
            Errno(libc::EMFILE | libc::ENFILE) => Unavailable::NoDescriptor,
            Errno(errno) => Unavailable::Refused { errno },
        })
    }

    fn position(&self, part: &Part) -> Option<usize> {
        self.counters.iter().position(|(own, _)| own.shares_counter_with(part))
    }
}

/// Whether a thread can have `parts` of its own and the totals' copies too.
pub(crate) fn fit_twice(parts: &[Part], machine: &Machine) -> bool {
    core_counters_fit_twice(parts, machine) && breakpoints_fit_twice(parts)
}

fn is_breakpoint(part: &Part) -> bool {
    part.attr.kind() == Attr::BREAKPOINT
}

/// The kernel reserves a slot when a breakpoint is opened, so trying is the test.
fn breakpoints_fit_twice(parts: &[Part]) -> bool {
    let breakpoints = parts.iter().chain(parts).filter(|part| is_breakpoint(part));
    let opened = breakpoints.map(|part| Counter::open(&part.attr, Target::ThisThread));
    opened.collect::<Result<Vec<_>, _>>().is_ok()
}

fn core_counters_fit_twice(parts: &[Part], machine: &Machine) -> bool {
    room::fits_beside_watchdog(&[parts, parts].concat(), machine)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_total_that_the_kernel_refuses_has_a_reason() {
        let on_no_such_cpu = Part::new(Attr::new(1, 0), Place::Node(1 << 20));
        let formulas = [None, Some(Formula::sum([on_no_such_cpu]))];
        let totals = Totals::open(&formulas, std::process::id(), &[], &Machine::local().into());
        assert_eq!(totals.read(), [None, None]);
        assert_eq!(totals.refusal(0), None);
        assert!(matches!(totals.refusal(1), Some(Unavailable::Refused { .. })));
    }
}
