//! The grammar of event names: one module for each family.

mod breakpoint;
pub(crate) mod cache;
pub(crate) mod cores;
pub(crate) mod defined;
pub(crate) mod generic;
mod list;
mod meaning;
mod modifiers;
pub(crate) mod presets;
mod sysfs;
#[cfg(test)]
mod tests;
pub(crate) mod tracepoint;
pub(crate) mod vendor;

pub(crate) use list::unwrapped;
pub use list::{check_list, parse_list};
pub use meaning::meaning;

use crate::{Component, Error, Event, Machine, catalog, components, error};
use defined::Definitions;

/// An event, nothing by that name, or what is wrong with the name.
pub(crate) type Lookup = Result<Option<Event>, String>;

/// PAPI's own buffers hold no more. The search for similar names takes time in proportion.
const MOST_NAME_BYTES: usize = 1024;

/// libpfm's ways to say that a name is the kernel's.
const KERNEL_PREFIXES: [&str; 2] = ["perf::", "perf_raw::"];

pub(crate) fn resolve(name: &str, machine: &Machine) -> Result<Event, Error> {
    resolve_among(name, machine, machine.definitions())
}

/// It does not use the machine's own definitions, so it can serve while those are being loaded.
fn resolve_among(name: &str, machine: &Machine, defined: &Definitions) -> Result<Event, Error> {
    if name.len() > MOST_NAME_BYTES {
        return Err(Error::Invalid {
            name: name.chars().take(24).chain("...".chars()).collect(),
            problem: format!("it is over {MOST_NAME_BYTES} bytes; put commas between the names"),
        });
    }
    let invalid = |problem| Error::Invalid { name: name.to_owned(), problem };
    if let Some(event) = find(name.trim(), machine, defined).map_err(invalid)? {
        return Ok(event.labelled(name.trim(), None));
    }
    let bare = without_prefixes(name.trim());
    let (base, _) = modifiers::split(&bare);
    if let Some(problem) = defined.why_absent(base) {
        return Err(invalid(problem));
    }
    let nearest = catalog::nearest_names(base, machine, defined.entries());
    let advice = vendor::advice(machine);
    if tracepoint::has_form(base) && !name.contains(":::") && machine.tracepoints().is_none() {
        return Err(invalid(tracepoint::unreadable(&nearest) + &error::clause(&advice)));
    }
    Err(Error::Unknown { name: name.to_owned(), nearest, advice })
}

/// The user's definitions come first, and libpfm last, so that it is loaded only when needed.
fn find(name: &str, machine: &Machine, defined: &Definitions) -> Lookup {
    if let Some(event) = defined.look_up(name, machine)? {
        return Ok(Some(event));
    } else if let Some(event) = components::find(name, machine)? {
        return Ok(Some(event));
    }
    let (component, rest) = name.split_once(":::").unwrap_or((Component::CPU.name(), name));
    let is_named = |it: &Component| it.name().eq_ignore_ascii_case(component);
    if [Component::CPU, Component::UNCORE].iter().any(is_named) {
        vendor::find(rest, machine)
    } else {
        Ok(None)
    }
}

/// Looks up an event that the kernel's counters measure.
pub(crate) fn find_kernel_event(name: &str, machine: &Machine) -> Lookup {
    let bare = without_prefixes(name);
    let (base, modifiers) = modifiers::split(&bare);
    if let Some(event) = look_up(base, machine)? {
        return modifiers.apply(event, machine).map(Some);
    }
    match modifiers::split_last(base) {
        Some((known, modifier)) if matches!(look_up(known, machine), Ok(Some(_))) => {
            Err(modifiers::unsupported(modifier))
        }
        _ => Ok(None),
    }
}

/// Also in lower case.
fn without_prefixes(name: &str) -> String {
    let name = name.split_once(":::").map_or(name, |(_, rest)| rest).to_ascii_lowercase();
    KERNEL_PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(&name).to_owned()
}

/// `name` is in lower case, without prefix or modifiers.
fn look_up(name: &str, machine: &Machine) -> Lookup {
    if let Some(preset) = presets::find(name) {
        return Ok(Some(preset.event(machine)));
    }
    if let Some(generic) = generic::find(name) {
        return Ok(Some(generic.event(machine)));
    }
    if let Some(code) = cores::parse_raw_code(name) {
        return Ok(Some(cores::raw_event(code, machine)));
    }
    if let Some(specification) = name.strip_prefix("mem:") {
        return breakpoint::parse(specification).map(Some);
    }
    if tracepoint::has_form(name) {
        return Ok(tracepoint::find(name, machine));
    }
    sysfs::find(name, machine)
}

/// Parses a decimal number, or a hexadecimal one after `0x`.
pub(crate) fn parse_number(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}
