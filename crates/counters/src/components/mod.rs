//! The sources of events. Each is one module behind [`Backend`], and one row of [`ALL`].

pub(crate) mod appio;
mod coretemp;
mod cpu;
mod files;
pub(crate) mod io;
mod net;
mod powercap;
mod stealtime;
mod uncore;

pub(crate) use files::own_reads;

use crate::formula::Term;
use crate::names::Lookup;
use crate::set::Options;
use crate::{CountError, Entry, Error, Machine, Unavailable};
use nonius_perf::Page;
use std::fmt;
use std::os::fd::RawFd;
use std::sync::Arc;

/// PAPI numbers the components in this order, and programs take 0 for the processor's.
const ALL: &[Component] = &[
    Component::CPU,
    Component::UNCORE,
    Component::IO,
    Component::NET,
    Component::POWERCAP,
    Component::CORETEMP,
    Component::STEAL_TIME,
    Component::APPIO,
];

/// What a source of events provides.
pub(crate) trait Backend: Sync {
    /// The prefix of its events, before `:::`.
    fn name(&self) -> &'static str;

    fn description(&self) -> &'static str;

    /// Whether its events cover the whole machine, and not one thread.
    fn is_machine_wide(&self) -> bool;

    /// Whether it can measure anything here.
    fn check(&self, machine: &Machine) -> Result<(), Unavailable>;

    /// Whether the event with this key can be read, for one that uses no counter of the kernel.
    fn check_event(&self, _key: &str, machine: &Machine) -> Result<(), Unavailable> {
        self.check(machine)
    }

    fn events(&self, machine: &Machine) -> Vec<Entry>;

    /// Looks up one of its events by what follows the prefix.
    fn find(&self, name: &str, machine: &Machine) -> Lookup;

    /// Prepares to measure `requests`, whose terms came from [`Backend::find`].
    fn open(
        &self,
        requests: &[&Request],
        options: &Options,
        machine: &Arc<Machine>,
    ) -> Result<Box<dyn Meter>, Error>;
}

/// A term that a set needs.
pub(crate) struct Request {
    pub term: Term,
    /// After how many events the kernel is to interrupt the thread.
    pub period: Option<u64>,
}

/// A set's two steps on either side of its first and last readings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    /// Before the first reading and after the last, so that switching is not counted.
    Outer,
    /// Inside both, so that every overflow lies within what is counted.
    Inner,
}

/// One component's share of an open set. Requests go by their index.
///
/// A signal handler may call any method while another is under way, and so may another thread:
/// none may allocate or wait for a lock.
pub(crate) trait Meter: Send + Sync {
    fn enable(&self, _phase: Phase) -> Result<(), CountError> {
        Ok(())
    }

    /// May come without an `enable`.
    fn disable(&self, _phase: Phase) {}

    /// Takes a new reading of every request.
    fn refresh(&self) -> Result<(), CountError>;

    /// The last reading is the new zero. Only a level that depends on its start need know.
    fn rebase(&self) {}

    /// As of the last reading. A count may start anywhere, but never falls.
    fn value(&self, request: usize) -> i64;

    /// For how long it has been enabled, and for how long really counted, if it takes turns.
    fn times(&self, _request: usize) -> Option<[u64; 2]> {
        None
    }

    /// A page that gives the same as a refresh and [`Meter::value`].
    fn page(&self, _request: usize) -> Option<Arc<Page>> {
        None
    }

    /// The request that overflowed, if this descriptor is one of the meter's.
    fn overflowed(&self, _descriptor: RawFd) -> Option<usize> {
        None
    }

    /// Stops or resumes the counters that overflow, around a handler.
    fn pause(&self, _paused: bool) {}
}

/// A source of events, such as the processor or the network interfaces.
#[derive(Clone, Copy)]
pub struct Component(pub(crate) &'static dyn Backend);

impl Component {
    /// `perf_event`: the processor's and the kernel's counters for a thread.
    pub const CPU: Self = Self(&cpu::Cpu);
    /// `appio`: the I/O calls that a thread makes.
    pub const APPIO: Self = Self(&appio::AppIo);
    pub(crate) const UNCORE: Self = Self(&uncore::Uncore);
    pub(crate) const IO: Self = Self(&io::Io);
    const NET: Self = Self(&net::Net);
    const POWERCAP: Self = Self(&powercap::Powercap);
    const CORETEMP: Self = Self(&coretemp::CoreTemp);
    const STEAL_TIME: Self = Self(&stealtime::StealTime);

    /// Every component, whether or not it works here. [`Component::CPU`] is the first.
    pub fn all() -> &'static [Self] {
        ALL
    }

    /// The prefix of its events, before `:::`.
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// What it measures, in one line.
    pub fn description(self) -> &'static str {
        self.0.description()
    }

    /// Whether its events cover the whole machine, other programs included.
    pub fn is_machine_wide(self) -> bool {
        self.0.is_machine_wide()
    }

    /// Whether it can measure anything on `machine`.
    pub fn check(self, machine: &Machine) -> Result<(), Unavailable> {
        appio::uncounted(|| self.0.check(machine))
    }

    /// Its named events. [`Event::check`](crate::Event::check) says which of them count.
    pub fn events(self, machine: &Machine) -> Vec<Entry> {
        appio::uncounted(|| self.0.events(machine))
    }
}

impl PartialEq for Component {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Component {}

impl fmt::Debug for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Looks `name` up in the component that its prefix names. With no prefix, the first that has it
/// answers.
pub(crate) fn find(name: &str, machine: &Machine) -> Lookup {
    let Some((prefix, rest)) = name.split_once(":::") else {
        let asked = if appio::claims(name) { &[Component::APPIO] } else { ALL };
        let mut answers = asked.iter().map(|component| component.0.find(name, machine));
        return answers.find(|answer| !matches!(answer, Ok(None))).unwrap_or(Ok(None));
    };
    match ALL.iter().find(|component| component.name().eq_ignore_ascii_case(prefix)) {
        Some(component) => component.0.find(rest, machine),
        None => {
            let known: Vec<_> = ALL.iter().map(|component| component.name()).collect();
            Err(format!("there is no component `{prefix}`; there are {}", known.join(", ")))
        }
    }
}
