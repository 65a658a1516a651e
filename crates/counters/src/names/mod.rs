//! The grammar of event names: one module for each family.

mod breakpoint;
pub(crate) mod cache;
pub(crate) mod cores;
pub(crate) mod generic;
mod list;
mod modifiers;
pub(crate) mod presets;
mod sysfs;
#[cfg(test)]
mod tests;
pub(crate) mod tracepoint;

pub use list::parse_list;

use crate::{Error, Event, Machine, catalog};

/// An event, nothing by that name, or what is wrong with the name.
type Lookup = Result<Option<Event>, String>;

/// PAPI's and libpfm's ways to say that a name is the kernel's. They may follow one another.
const KERNEL_PREFIXES: [&str; 4] =
    ["perf_event:::", "perf_event_uncore:::", "perf::", "perf_raw::"];

pub(crate) fn resolve(name: &str, machine: &Machine) -> Result<Event, Error> {
    let invalid = |problem| Error::Invalid { name: name.to_owned(), problem };
    let lower_case = name.trim().to_ascii_lowercase();
    let bare = KERNEL_PREFIXES
        .iter()
        .fold(lower_case.as_str(), |rest, prefix| rest.strip_prefix(prefix).unwrap_or(rest));
    let (base, domain) = modifiers::split(bare).map_err(invalid)?;

    if let Some(event) = look_up(base, machine).map_err(invalid)? {
        return Ok(Event { domain, ..event });
    }
    if let Some((known, modifier)) = modifiers::split_last(base)
        && matches!(look_up(known, machine), Ok(Some(_)))
    {
        return Err(invalid(format!("`{modifier}` is not a supported modifier; use u, k or uk")));
    }
    let nearest = catalog::nearest_names(base, machine);
    if tracepoint::has_form(base) && machine.tracepoints().is_none() {
        return Err(invalid(tracepoint::unreadable(&nearest)));
    }
    Err(Error::Unknown { name: name.to_owned(), nearest })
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
