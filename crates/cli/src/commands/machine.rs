//! What several commands ask of this machine's counters.

use nonius_counters::{Component, Event, Machine};

/// The kernel sets a breakpoint on any user address, mapped or not.
pub const SAMPLE_BREAKPOINT: &str = "mem:0x10000/4:w";

/// This machine, after a warning for each fault in the user's events files.
pub fn machine() -> Machine {
    let machine = Machine::local();
    machine.file_problems().into_iter().for_each(|problem| super::complain(problem.to_string()));
    machine
}

/// Whether the event `name` opens here, or else why not.
pub fn try_event(name: &str, machine: &Machine) -> Result<(), String> {
    let event = Event::resolve_on(name, machine).map_err(|error| error.to_string())?;
    event.check(machine).map_err(|reason| reason.to_string())
}

/// The components that do not need `perf_event_open`.
pub fn file_components() -> impl Iterator<Item = Component> {
    Component::all().iter().copied().filter(|it| !it.name().starts_with(Component::CPU.name()))
}
