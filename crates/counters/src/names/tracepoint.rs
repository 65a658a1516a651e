//! Tracepoints: `SUBSYSTEM:NAME`, from tracefs.

use crate::formula::{Formula, Part, Place};
use crate::machine::{child, children, file_name, read_line};
use crate::{Event, Machine};
use nonius_perf::Attr;

pub(super) fn has_form(name: &str) -> bool {
    !name.contains('/') && name.split(':').count() == 2 && !name.split(':').any(str::is_empty)
}

pub(super) fn find(name: &str, machine: &Machine) -> Option<Event> {
    let (subsystem, name) = name.split_once(':')?;
    let directory = child(&child(&machine.tracepoints()?, subsystem)?, name)?;
    let attr = Attr::new(Attr::TRACEPOINT, read_line(&directory.join("id"))?.parse().ok()?);
    Some(Event::new(Ok(Formula::sum([Part::new(attr, Place::Thread)]))))
}

pub(crate) fn names(machine: &Machine) -> Vec<String> {
    let subsystems = machine.tracepoints().map(|root| children(&root)).unwrap_or_default();
    let mut names = Vec::new();
    for subsystem in subsystems {
        for event in children(&subsystem).iter().filter(|event| event.join("id").exists()) {
            names.push(format!("{}:{}", file_name(&subsystem), file_name(event)));
        }
    }
    names
}

/// What to say of a name that may be a tracepoint, when there is no way to know.
pub(super) fn unreadable(nearest: &[String]) -> String {
    let guess = nearest.first().map(|name| format!(" (the nearest is {name})")).unwrap_or_default();
    format!(
        "`nonius events` has no such name{guess}, and tracepoints cannot be looked up; \
         if it is one, mount tracefs on /sys/kernel/tracing and make it readable; \
         a vendor's event is known only on a processor that has it"
    )
}
