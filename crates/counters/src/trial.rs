//! Finds how an event can be counted here by trying to open it, and explains refusals.

use crate::formula::{Part, Place, Term};
use crate::names::generic::{self, Modes};
use crate::{Machine, Unavailable};
use nonius_perf::{Attr, Counter, Domain, Errno, Target};

/// How a term is to be counted.
pub(crate) enum Method {
    /// By its parts, which now have their modes set. `domain` is what the count really covers.
    Counters { term: Term, domain: Domain },
    /// From the kernel's own accounting of context switches.
    ContextSwitches,
    /// By its component, without the kernel's counters.
    Component,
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

    /// `preferred` is the domain for a term that has no modifier. It is passed over where it would
    /// make the count false or impossible.
    pub fn settle(
        &mut self,
        term: &Term,
        preferred: Option<Domain>,
    ) -> Result<Method, Unavailable> {
        let Some(first) = term.parts.first() else {
            return term
                .component
                .0
                .check_event(&term.key, self.machine)
                .map(|()| Method::Component);
        };
        let modes = match first.place {
            Place::Node(_) => return self.open(term, term.domain.unwrap_or(Domain::All)),
            Place::Core(_) => Modes::UserByDefault,
            Place::Thread => generic::modes(&first.attr),
        };
        match (modes, term.domain, preferred) {
            // User mode needs the least permission, and the clock runs all the same.
            (Modes::Ignored, ..) => self.open(term, Domain::User).map(|_| Method::Counters {
                term: term.in_domain(Domain::User),
                domain: Domain::All,
            }),
            (Modes::KernelOnly, Some(Domain::User), _) => Err(Unavailable::OnlyInKernel),
            (Modes::KernelOnly, asked, _) => {
                self.open(term, asked.unwrap_or(Domain::All)).or_else(|reason| {
                    let accounted = first.attr == generic::CONTEXT_SWITCHES;
                    if accounted { Ok(Method::ContextSwitches) } else { Err(reason) }
                })
            }
            (_, Some(domain), _) => self.open(term, domain),
            (_, None, Some(domain)) => match self.open(term, domain) {
                Err(Unavailable::NoModeFilter) => self.open(term, Domain::All),
                outcome => outcome,
            },
            (Modes::UserByDefault, None, None) => self.open(term, Domain::User),
            (Modes::AllByDefault, None, None) => self.open(term, Domain::All).or_else(|first| {
                self.open(term, Domain::User).map_err(|second| match second {
                    Unavailable::Paranoid { .. } => second,
                    _ => first,
                })
            }),
        }
    }

    pub fn open(&mut self, term: &Term, domain: Domain) -> Result<Method, Unavailable> {
        self.machine.check_system_call()?;
        let term = term.in_domain(domain);
        for part in &term.parts {
            if self.breakpoints.iter().any(|(attr, _)| *attr == part.attr) {
                continue;
            }
            let counter = open_here(part).map_err(|errno| self.explain(errno, part, domain))?;
            if part.attr.kind() == Attr::BREAKPOINT {
                self.breakpoints.push((part.attr, counter));
            }
        }
        Ok(Method::Counters { term, domain })
    }

    pub fn explain(&self, Errno(errno): Errno, part: &Part, domain: Domain) -> Unavailable {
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

    /// Why context switches had to come from the accounting.
    pub fn why_no_kernel_mode(&self) -> Unavailable {
        let switches = Part::new(generic::CONTEXT_SWITCHES, Place::Thread);
        let denial = || self.explain_denial(&switches, Domain::All);
        self.machine.check_system_call().err().unwrap_or_else(denial)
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
