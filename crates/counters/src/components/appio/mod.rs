//! The I/O calls that the program makes, as its wrappers see them.

#[allow(unsafe_code)]
pub mod hooks;
mod host;
mod meter;
#[allow(unsafe_code)]
mod per_thread;

pub use per_thread::uncounted;

use super::{Backend, Component, Meter, Request};
use crate::formula::{Formula, Term};
use crate::names::Lookup;
use crate::set::Options;
use crate::{Entry, Error, Event, Kind, Machine, Unavailable};
use meter::CallMeter;
use nonius_appio::{EVENTS, Value};
use nonius_perf::Target;
use std::sync::Arc;

/// Follows a name, to count every thread.
const WHOLE_PROCESS: &str = "process";

pub(super) struct AppIo;

/// What a name, or a term's key, stands for.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub event: &'static nonius_appio::Event,
    pub is_process_wide: bool,
}

impl Choice {
    pub fn parse(name: &str) -> Result<Option<Self>, String> {
        let (name, qualifier) = name.split_once(':').map_or((name, None), |(a, b)| (a, Some(b)));
        let Some(event) = nonius_appio::Event::named(name) else { return Ok(None) };
        match qualifier {
            Some(other) if !other.eq_ignore_ascii_case(WHOLE_PROCESS) => {
                Err(format!("an appio event takes no `:{other}`, only `:{WHOLE_PROCESS}`"))
            }
            _ => Ok(Some(Self { event, is_process_wide: qualifier.is_some() })),
        }
    }

    /// `None` for another component's term.
    pub fn of(term: &Term) -> Option<Self> {
        Self::parse(&term.key).ok()?.filter(|_| term.component == Component::APPIO)
    }

    pub fn key(self) -> String {
        let name = self.event.name;
        if self.is_process_wide { format!("{name}:{WHOLE_PROCESS}") } else { name.to_owned() }
    }
}

/// Whether `name` is spelled as one of ours. The component `io` has two of them in lower case.
pub(super) fn claims(name: &str) -> bool {
    EVENTS.iter().any(|event| name == event.name)
}

impl Backend for AppIo {
    fn name(&self) -> &'static str {
        "appio"
    }

    fn description(&self) -> &'static str {
        "The I/O calls that a thread makes: reads, writes, opens, seeks and waits"
    }

    fn is_machine_wide(&self) -> bool {
        false
    }

    fn check(&self, _: &Machine) -> Result<(), Unavailable> {
        hooks::check()
    }

    fn events(&self, _: &Machine) -> Vec<Entry> {
        let entry = |event: &nonius_appio::Event| {
            Entry::new(format!("appio:::{}", event.name), Kind::Component, event.description)
        };
        EVENTS.iter().map(entry).collect()
    }

    fn find(&self, name: &str, _: &Machine) -> Lookup {
        Ok(Choice::parse(name)?.map(|choice| {
            let is_level = matches!(choice.event.value, Value::Mean(..) | Value::OpenFiles);
            let term = Term { is_level, ..Term::of_component(Component::APPIO, &choice.key()) };
            let mut event = Event::new(Ok(Formula::of(term)));
            event.unit = choice.event.unit.into();
            event.about.description = choice.event.description.into();
            if choice.is_process_wide {
                event.about.description += ", over all threads of the process";
            }
            event
        }))
    }

    fn open(
        &self,
        requests: &[&Request],
        options: &Options,
        _: &Arc<Machine>,
    ) -> Result<Box<dyn Meter>, Error> {
        let name = || requests[0].term.label.clone();
        let refuse = |problem| Err(Error::Unsupported { name: name(), problem });
        if options.target != Target::ThisThread {
            return refuse(
                "calls are seen only from inside; do not attach, and add `:process` to the name for all threads",
            );
        } else if options.inherit {
            return refuse("calls cannot be inherited; add `:process` to the name for all threads");
        }
        let choices = requests.iter().map(|it| Choice::of(&it.term).expect("`find` made the term"));
        let meter = hooks::install().and_then(|()| CallMeter::open(choices));
        Ok(Box::new(meter.map_err(|reason| Error::Unavailable { name: name(), reason })?))
    }
}
