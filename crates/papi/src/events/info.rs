//! What `PAPI_get_event_info` says.

use super::enumerate::category_bit;
use super::{Known, code_of, get, listed, masks};
use crate::abi::event_info::{EventInfo, MAX_INFO_TERMS};
use crate::abi::numbers::{NATIVE_MASK, UE_MASK};
use crate::code::Result;
use crate::library;
use nonius_counters::{Event, Kind};

const LOCATION_UNCORE: i32 = 3;
const VALUETYPE_ABSOLUTE: i32 = 1;
const TIMESCOPE_POINT: i32 = 3;

pub fn describe(code: i32) -> Result<Box<EventInfo>> {
    let known = get(code)?;
    let (event, numbered) = (known.sample()?, known.component()?);
    let description = description(known, event)?;
    let mut info = Box::new(EventInfo {
        event_code: code,
        symbol: known.name.as_str().into(),
        short_descr: match event.short_description() {
            "" => description.as_str().into(),
            own => own.into(),
        },
        long_descr: description.as_str().into(),
        note: event.note().as_str().into(),
        event_type: known.categories().iter().map(|&category| category_bit(category)).sum(),
        component_index: numbered.index as i32,
        units: event.unit().into(),
        location: if numbered.component.is_machine_wide() { LOCATION_UNCORE } else { 0 },
        value_type: if event.is_level() { VALUETYPE_ABSOLUTE } else { 0 },
        timescope: if event.is_level() { TIMESCOPE_POINT } else { 0 },
        ..EventInfo::default()
    });
    // Closing a tracepoint takes the kernel many milliseconds, and listings describe thousands.
    if known.kind() == Some(Kind::Tracepoint) {
        return Ok(info);
    }
    match event.check(library::machine()) {
        // A count of 0 is how callers tell that a preset is not available.
        Err(reason) if event.operands().next().is_some() => {
            info.note = format!("Unavailable: {reason}. {}", event.note()).trim_end().into();
        }
        Ok(()) if code & UE_MASK != NATIVE_MASK => add_operands(&mut info, event),
        _ => {}
    }
    Ok(info)
}

/// Its own, or else that of the listed event, for any spelling of it.
fn description(known: &'static Known, event: &Event) -> Result<String> {
    if !event.description().is_empty() {
        return Ok(event.description().to_owned());
    } else if let Some((entry, mask)) = masks::locate(&known.name, known.component()?) {
        // PAPI's utilities take what follows `masks:` as the mask's description.
        let mask = mask.map(|index| format!(", masks:{}", entry.masks[index].description));
        return Ok(entry.description.clone() + &mask.unwrap_or_default());
    }
    let listed = known.entry.get().is_none().then(|| known.component().map(listed)).transpose()?;
    let mut others = listed.unwrap_or_default().iter().filter_map(|&code| get(code).ok());
    let same = others.find(|other| other.event() == Ok(event)).unwrap_or(known);
    Ok(same.entry.get().map(|entry| entry.description.clone()).unwrap_or_default())
}

fn add_operands(info: &mut EventInfo, event: &Event) {
    for (index, name) in event.operands().take(MAX_INFO_TERMS).enumerate() {
        (info.name[index], info.code[index]) = (name.into(), code_of(name).unwrap_or(0));
        info.count += 1;
    }
    info.derived = event.derivation().name().into();
    info.postfix = event.postfix().as_deref().unwrap_or_default().into();
}
