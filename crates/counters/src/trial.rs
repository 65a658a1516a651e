//! Finds how an event can be counted here by trying to open it, and explains refusals.

use crate::formula::{Formula, Part, Place};
use crate::names::generic::{self, Modes};
use crate::{Event, Machine, Unavailable};
use nonius_perf::{Attr, Counter, Domain, Errno, Target};

/// How an event is to be counted.
pub(crate) enum Method {
    /// By these counters in each thread. `domain` is what the count really covers.
    PerThread { formula: Formula, domain: Domain },
    /// By these counters, once for the machine.
    Node(Formula),
    /// From the kernel's own accounting of context switches.
    ContextSwitches,
}

/// Tries events that are to be counted together.
pub(crate) struct Trials<'a> {
    machine: &'a Machine,
    /// Breakpoints cannot take turns, so earlier ones keep their slots while later ones are tried.
    breakpoints: Vec<(Attr, Counter)>,
}

impl<'a> Trials<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        Self { machine, breakpoints: Vec::new() }
    }

    pub fn find_method(&mut self, event: &Event) -> Result<Method, Unavailable> {
        let formula = event.formula.as_ref().map_err(Clone::clone)?;
        let first = formula.parts().next().expect("a resolved event has a counter");
        let asked = event.domain;
        let modes = match first.place {
            Place::Node(_) => {
                return self.open(formula, asked.unwrap_or(Domain::All)).map(Method::Node);
            }
            Place::Core(_) => Modes::UserByDefault,
            Place::Thread => generic::modes(&first.attr),
        };
        let mut per_thread = |opened, domain| {
            self.open(formula, opened).map(|formula| Method::PerThread { formula, domain })
        };
        match (modes, asked) {
            // User mode needs the least permission, and the clock runs all the same.
            (Modes::Ignored, _) => per_thread(Domain::User, Domain::All),
            (Modes::KernelOnly, Some(Domain::User)) => Err(Unavailable::OnlyInKernel),
            (Modes::KernelOnly, _) => {
                let domain = asked.unwrap_or(Domain::All);
                per_thread(domain, domain).or_else(|reason| {
                    let accounted = first.attr == generic::CONTEXT_SWITCHES;
                    if accounted { Ok(Method::ContextSwitches) } else { Err(reason) }
                })
            }
            (_, Some(domain)) => per_thread(domain, domain),
            (Modes::UserByDefault, None) => per_thread(Domain::User, Domain::User),
            (Modes::AllByDefault, None) => per_thread(Domain::All, Domain::All).or_else(|first| {
                per_thread(Domain::User, Domain::User).map_err(|second| match second {
                    Unavailable::Paranoid { .. } => second,
                    _ => first,
                })
            }),
        }
    }

    fn open(&mut self, formula: &Formula, domain: Domain) -> Result<Formula, Unavailable> {
        self.machine.check_system_call()?;
        let formula = formula.in_domain(domain);
        for part in formula.parts() {
            if self.breakpoints.iter().any(|(attr, _)| *attr == part.attr) {
                continue;
            }
            let counter = open_here(part).map_err(|errno| self.explain(errno, part, domain))?;
            if part.attr.kind() == Attr::BREAKPOINT {
                self.breakpoints.push((part.attr, counter));
            }
        }
        Ok(formula)
    }

    fn explain(&self, Errno(errno): Errno, part: &Part, domain: Domain) -> Unavailable {
        let is_breakpoint = part.attr.kind() == Attr::BREAKPOINT;
        match (errno, part.place) {
            (libc::EACCES | libc::EPERM, _) => self.explain_denial(part, domain),
            (libc::EMFILE | libc::ENFILE, _) => Unavailable::NoDescriptor,
            (libc::ENOSPC, _) if is_breakpoint => Unavailable::NoBreakpointSlot,
            (libc::EINVAL | libc::EOPNOTSUPP, _) if is_breakpoint => Unavailable::BadBreakpoint,
            (libc::EINVAL | libc::EOPNOTSUPP, _) if refuses_filter(part, domain) => {
                Unavailable::NoModeFilter
            }
            (libc::ENOENT | libc::EINVAL | libc::EOPNOTSUPP | libc::ENODEV, Place::Core(kind)) => {
                let mut cores = self.machine.cores().unwrap_or_default().iter();
                let pmu = cores.find(|pmu| pmu.kind == kind).map(|pmu| pmu.name.clone());
                Unavailable::NotOnPmu { pmu: pmu.unwrap_or_default() }
            }
            _ => Unavailable::Refused { errno },
        }
    }

    fn explain_denial(&self, part: &Part, domain: Domain) -> Unavailable {
        let needed = match (part.place, domain) {
            (Place::Node(_), _) => 0,
            (_, Domain::Kernel | Domain::All) => 1,
            (_, Domain::User) => 2,
        };
        match self.machine.paranoid_level() {
            Some(level) if level > needed => Unavailable::Paranoid { level, needed },
            _ => Unavailable::Denied,
        }
    }
}

fn open_here(part: &Part) -> Result<Counter, Errno> {
    let target = match part.place {
        Place::Node(cpu) => Target::Cpu(cpu),
        Place::Core(_) | Place::Thread => Target::ThisThread,
    };
    Counter::open(&part.attr, target)
}

/// Whether the mode filter is what made the open fail. Without the right to try the event
/// unfiltered, that is still the likely cause on any PMU but the processor's own.
fn refuses_filter(part: &Part, domain: Domain) -> bool {
    domain != Domain::All
        && match open_here(&Part { attr: part.attr.domain(Domain::All), ..*part }) {
            Ok(_) => true,
            Err(Errno(errno)) => errno == libc::EACCES && !matches!(part.place, Place::Core(_)),
        }
}
