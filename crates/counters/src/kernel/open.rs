//! From a set's requests to open groups.

use super::claim::Claim;
use super::group::{Group, MOST_MEMBERS, Wish, is_software};
use super::room;
use super::switches::Switches;
use super::{KernelMeter, Seat, Value};
use crate::components::Request;
use crate::formula::{Part, Place, Term};
use crate::set::Options;
use crate::trial::{Method, Trials};
use crate::{CountError, Error, Machine, Unavailable};
use nonius_perf::{Attr, Domain, Errno, Target};
use std::sync::Arc;

impl KernelMeter {
    pub fn open(
        requests: &[&Request],
        options: &Options,
        machine: &Arc<Machine>,
    ) -> Result<Self, Error> {
        let terms = settle(requests, options, machine)?;
        let mut wishes = Vec::new();
        let values: Vec<_> = (terms.iter().zip(requests).enumerate())
            .map(|(request, (term, Request { period, .. }))| {
                let seat = |&part: &Part| {
                    let period = period.filter(|_| !part.only_times);
                    assign(&mut wishes, Wish { part, request, period }, options.multiplex)
                };
                term.as_ref().map_or(Value::Switches, |term| value(term, options.multiplex, seat))
            })
            .collect();

        let groups = (wishes.iter())
            .map(|wishes| open_group(wishes, requests, options, machine))
            .collect::<Result<Arc<[_]>, _>>()?;
        let claim = Claim::new(&groups, options, machine)?;
        for member in groups.iter().flat_map(|group| &group.members) {
            if member.wish.period.is_some() {
                member.counter().signal_this_thread().map_err(CountError::from)?;
            }
        }
        let switches = terms.iter().any(Option::is_none).then(|| Switches::open(options.target));
        let switches = switches.transpose().map_err(|_| Error::NoTarget)?;
        Ok(Self { groups, values, switches, claim, multiplexes: options.multiplex })
    }
}

/// Each request's term with its modes set, or `None` for accounted context switches.
fn settle(
    requests: &[&Request],
    options: &Options,
    machine: &Machine,
) -> Result<Vec<Option<Term>>, Error> {
    let mut trials = Trials::new(machine);
    let settle = |Request { term, period }: &&Request| {
        let unavailable = |reason| Error::Unavailable { name: term.label.clone(), reason };
        match trials.settle(term, options.domain).map_err(unavailable)? {
            Method::Counters { term, .. } => Ok(Some(on_target(term, options.target))),
            // The accounting knows only single threads, and interrupts nobody.
            _ if options.inherit
                || period.is_some()
                || matches!(options.target, Target::Cpu(_)) =>
            {
                Err(unavailable(trials.why_no_kernel_mode()))
            }
            _ => Ok(None),
        }
    };
    requests.iter().map(settle).collect()
}

/// In a set for one CPU, a machine-wide event counts only in that CPU's part of the machine.
fn on_target(mut term: Term, target: Target) -> Term {
    if let Target::Cpu(cpu) = target {
        for part in term.parts.iter_mut().filter(|part| matches!(part.place, Place::Node(_))) {
            part.place = Place::Node(cpu);
        }
        term.parts.dedup();
    }
    term
}

fn value(term: &Term, multiplex: bool, mut seat: impl FnMut(&Part) -> Seat) -> Value {
    if multiplex {
        let strand = |parts: &[Part]| (parts.iter().map(&mut seat).collect(), Default::default());
        Value::Scaled(term.strands().map(strand).collect())
    } else {
        Value::Exact(term.parts.iter().filter(|part| !part.only_times).map(seat).collect())
    }
}

/// Puts `wish` in a group with others of its PMU, unless each is to take its own turns.
fn assign(groups: &mut Vec<Vec<Wish>>, wish: Wish, multiplex: bool) -> Seat {
    let part = wish.part;
    let suits = |group: &Vec<Wish>| {
        let leader = group[0];
        let same_pmu = match part.place {
            Place::Core(_) => true,
            Place::Node(_) => leader.part.attr.kind() == part.attr.kind(),
            // Those that overflow are switched off in their handler, and the rest never are.
            Place::Thread => {
                is_software(&part)
                    && is_software(&leader.part)
                    && leader.period.is_some() == wish.period.is_some()
            }
        };
        !multiplex && leader.part.place == part.place && same_pmu && group.len() < MOST_MEMBERS
    };
    let index = groups.iter().position(suits).unwrap_or_else(|| {
        groups.push(Vec::new());
        groups.len() - 1
    });
    groups[index].push(wish);
    (index, groups[index].len() - 1)
}

fn open_group(
    wishes: &[Wish],
    requests: &[&Request],
    options: &Options,
    machine: &Machine,
) -> Result<Group, Error> {
    let mut cores = machine.cores().unwrap_or_default().iter();
    let core = cores.find(|core| wishes[0].part.place == Place::Core(core.kind));
    let attrs: Vec<Attr> = wishes.iter().map(|wish| wish.part.attr).collect();
    if core.is_some() && attrs.len() > 1 && !room::opens_as_group(&attrs) {
        return Err(CountError::NoRoom.into());
    }
    let bits = core.map_or([0; 3], |core| core.user_read_bits());
    Group::open(wishes, options, bits).map_err(|(index, errno)| {
        let Wish { mut part, request, period } = wishes[index];
        let name = requests[request].term.label.clone();
        // Each counter has already opened alone, on this thread.
        match (errno, options.target) {
            (Errno(libc::ESRCH), _) => return Error::NoTarget,
            (Errno(libc::EINVAL | libc::ENOSPC), _) if index > 0 => {
                return CountError::NoRoom.into();
            }
            (Errno(libc::EINVAL | libc::EOPNOTSUPP), _) if period.is_some() => {
                return Error::Unsupported { name, problem: "its PMU cannot interrupt; poll it" };
            }
            (Errno(libc::EINVAL | libc::ENODEV), Target::Cpu(_)) => return Error::NoTarget,
            (_, Target::Cpu(cpu)) => part.place = Place::Node(cpu),
            _ => {}
        }
        let reason = match (errno, options.target) {
            (Errno(libc::EACCES | libc::EPERM), Target::Thread(_)) => Unavailable::ForeignThread,
            _ => Trials::new(machine).explain(errno, &part, Domain::User),
        };
        Error::Unavailable { name, reason }
    })
}
