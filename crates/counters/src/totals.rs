//! Counters that cover a whole job.

use crate::formula::{Formula, Part, Place};
use crate::kernel::room;
use crate::{Machine, Unavailable};
use nonius_perf::{Attr, Counter, Errno, Reading, Target};

/// A job's counts, taken from outside. They include programs that cannot be probed.
#[derive(Debug)]
pub struct Totals {
    formulas: Vec<Option<Formula>>,
    counters: Vec<(Part, Result<Counter, Errno>)>,
}

impl Totals {
    /// Opens what fits beside `rivals`, the counters that each thread will open itself.
    pub(crate) fn open(
        formulas: &[Option<Formula>],
        pid: u32,
        rivals: &[Part],
        machine: &Machine,
    ) -> Self {
        let cores_fit = core_counters_fit_twice(rivals, machine);
        let breakpoints_fit = breakpoints_fit_twice(rivals);
        let mut totals = Self { formulas: formulas.to_vec(), counters: Vec::new() };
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
        totals
    }

    /// The scaled count so far for each event of the plan. It is `None` where no total is kept,
    /// and until the job has called `exec`.
    pub fn read(&self) -> Vec<Option<Reading>> {
        let readings: Vec<_> =
            self.counters.iter().map(|(_, counter)| counter.as_ref().ok()?.read().ok()).collect();
        let read = |part: &Part| readings[self.position(part)?].filter(|it| it.enabled_ns > 0);
        self.formulas.iter().map(|formula| formula.as_ref()?.evaluate(read)).collect()
    }

    /// Why the plan's event at `index` has no total, if the kernel refused one of its counters.
    pub fn refusal(&self, index: usize) -> Option<Unavailable> {
        let failure = |part| match &self.counters[self.position(part)?].1 {
            Ok(counter) => counter.read().err(),
            Err(errno) => Some(*errno),
        };
        Some(match self.formulas.get(index)?.as_ref()?.parts().find_map(failure)? {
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
        let totals = Totals::open(&formulas, std::process::id(), &[], &Machine::local());
        assert_eq!(totals.read(), [None, None]);
        assert_eq!(totals.refusal(0), None);
        assert!(matches!(totals.refusal(1), Some(Unavailable::Refused { .. })));
    }
}
