//! What C returns in a structure, and Fortran in separate variables.

use super::arguments::{Characters, Int, Length};
use crate::abi::Text;
use crate::abi::event_info::{EventInfo, QUALIFIER_BYTES};
use crate::abi::numbers::MAX_STR_LEN;
use crate::abi::option::{OfSetOrComponent, PRELOAD, Preload};
use crate::c::events::{PAPI_event_code_to_name, PAPI_get_event_info};
use crate::c::options::PAPI_get_opt;
use crate::code::{Code, Result, require};
use crate::system::devices::Value;
use std::ffi::c_int;

fn checked(number: c_int) -> Result<c_int> {
    require(number >= 0, Code(number)).map(|()| number)
}

pub fn event_name(code: c_int) -> Result<Text<MAX_STR_LEN>> {
    let mut name = Text::EMPTY;
    // SAFETY: the buffer has the size that the call asks for.
    checked(unsafe { PAPI_event_code_to_name(code, (&raw mut name).cast()) }).map(|_| name)
}

pub fn event(code: c_int) -> Result<EventInfo> {
    #[repr(C)]
    struct Longest(EventInfo, [u8; QUALIFIER_BYTES]);
    let mut info = Longest(EventInfo::default(), [0; QUALIFIER_BYTES]);
    // SAFETY: no release has a longer structure.
    checked(unsafe { PAPI_get_event_info(code, (&raw mut info).cast()) }).map(|_| info.0)
}

/// The domain or granularity. `option` must be that of the default or that of one set.
pub fn mode(set: Int, option: c_int, [default, of_set]: [c_int; 2]) -> Result<c_int> {
    require(option == default || option == of_set, Code::EINVAL)?;
    let mut member = OfSetOrComponent { def_cidx: 0, eventset: set.get()?, value: 0 };
    // SAFETY: this is the member that these options use.
    let result = checked(unsafe { PAPI_get_opt(option, (&raw mut member).cast()) })?;
    Ok(if option == default { result } else { member.value })
}

pub fn preload() -> Result<Preload> {
    // SAFETY: the structure has only bytes, and is the member that this option uses.
    unsafe {
        let mut preload: Preload = std::mem::zeroed();
        checked(PAPI_get_opt(PRELOAD, (&raw mut preload).cast())).map(|_| preload)
    }
}

/// A device's attribute goes to whichever variable has its type.
pub fn store(value: Value, number: Int, text: Characters, length: Length) {
    match value {
        Value::Number(value) => number.set(value),
        Value::Text(value) => text.set_bytes(length, value),
    }
}
