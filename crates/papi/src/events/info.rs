//! What `PAPI_get_event_info` says.

use super::{Known, code_of, get, listed};
use crate::abi::event_info::{EventInfo, MAX_INFO_TERMS};
use crate::code::Result;
use crate::library;
use nonius_counters::{Event, Kind};

const LOCATION_UNCORE: i32 = 3;
const VALUETYPE_ABSOLUTE: i32 = 1;
const TIMESCOPE_POINT: i32 = 3;

pub fn describe(code: i32) -> Result<Box<EventInfo>> {
    let known = get(code)?;
    let (event, numbered) = (known.event()?, known.component()?);
    let description = description(known, event)?;
    let mut info = Box::new(EventInfo {
        event_code: code,
        symbol: known.name.as_str().into(),
        short_descr: description.into(),
        long_descr: description.into(),
        component_index: numbered.index as i32,
        units: event.unit().into(),
        location: if numbered.component.is_machine_wide() { LOCATION_UNCORE } else { 0 },
        value_type: if event.is_level() { VALUETYPE_ABSOLUTE } else { 0 },
        timescope: if event.is_level() { TIMESCOPE_POINT } else { 0 },
        ..EventInfo::default()
    });
    match event.check(library::machine()) {
        // A count of 0 is how callers tell that a preset is not available.
        Err(reason) => info.note = reason.to_string().as_str().into(),
        Ok(()) if known.kind() == Some(Kind::Preset) => add_operands(&mut info, event),
        Ok(()) => {}
    }
    Ok(info)
}

/// That of the listed event, for any spelling of it.
fn description(known: &'static Known, event: &Event) -> Result<&'static str> {
    let listed = known.entry.get().is_none().then(|| known.component().map(listed)).transpose()?;
    let mut others = listed.unwrap_or_default().iter().filter_map(|&code| get(code).ok());
    let same = others.find(|other| other.event() == Ok(event)).unwrap_or(known);
    Ok(same.entry.get().map_or("", |entry| &entry.description))
}

fn add_operands(info: &mut EventInfo, event: &Event) {
    for (index, name) in event.operands().take(MAX_INFO_TERMS).enumerate() {
        (info.name[index], info.code[index]) = (name.into(), code_of(name).unwrap_or(0));
        info.count += 1;
    }
    let postfix = event.postfix();
    info.derived = if postfix.is_some() { "DERIVED_POSTFIX" } else { "NOT_DERIVED" }.into();
    info.postfix = postfix.as_deref().unwrap_or_default().into();
}
