//! Looking events up and listing them.

use super::boundary::ask;
use super::pointers::{array, name, place};
use crate::abi::event_info::{EventInfo, QUALIFIER_BYTES};
use crate::abi::numbers::{MAX_STR_LEN, NATIVE_MASK, UE_MASK};
use crate::abi::{Text, Version};
use crate::code::{Code, Result, require};
use crate::events::Known;
use crate::{components, events, library};
use std::ffi::{c_char, c_int};

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_query_event(code: c_int) -> c_int {
    ask(|| get(code, Code::ENOTPRESET).and_then(|_| events::query(code)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_query_named_event(event: *const c_char) -> c_int {
    // SAFETY: the caller's string.
    ask(|| events::query(unsafe { code_of(event) }?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_event_name_to_code(event: *const c_char, code: *mut c_int) -> c_int {
    // SAFETY: the caller's string and variable.
    ask(|| unsafe { place(code).and_then(|code| code_of(event).map(|found| *code = found)) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_event_code_to_name(code: c_int, out: *mut c_char) -> c_int {
    ask(|| {
        require(!out.is_null(), Code::EINVAL)?;
        let text = Text::<MAX_STR_LEN>::from(get(code, Code::ENOEVNT)?.name.as_str());
        // SAFETY: the caller's buffer has PAPI_MAX_STR_LEN bytes.
        unsafe { array(out.cast(), text.bytes().len()) }?.copy_from_slice(text.bytes());
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_get_event_component(code: c_int) -> c_int {
    ask(|| Ok(get(code, Code::ENOEVNT)?.component()?.index as c_int))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_get_event_info(code: c_int, info: *mut EventInfo) -> c_int {
    ask(|| {
        require(!info.is_null(), Code::EINVAL)?;
        get(code, Code::ENOTPRESET)?;
        let has_qualifiers = library::stated_version() >= Some(Version::V7_2);
        // SAFETY: the caller's structure, which is longer only if its release says so.
        unsafe {
            info.write(*events::describe(code)?);
            info.add(1)
                .cast::<u8>()
                .write_bytes(0, if has_qualifiers { QUALIFIER_BYTES } else { 0 });
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_enum_event(code: *mut c_int, modifier: c_int) -> c_int {
    // SAFETY: the caller's variable.
    ask(|| step(unsafe { place(code) }?, modifier, None))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_enum_cmp_event(
    code: *mut c_int,
    modifier: c_int,
    component: c_int,
) -> c_int {
    // SAFETY: the caller's variable.
    ask(|| step(unsafe { place(code) }?, modifier, Some(component)))
}

/// With no component, it is the event's own.
fn step(code: &mut c_int, modifier: c_int, component: Option<c_int>) -> Result<c_int> {
    library::require_init()?;
    // The bare mask begins a listing of the processor's events, whatever event has that code.
    let is_listed = *code & UE_MASK == NATIVE_MASK && !events::is_first(modifier);
    let component = match component {
        None if is_listed => events::get(*code)?.component()?,
        index => components::get(index.unwrap_or(0))?,
    };
    component.require_enabled().map_err(|_| Code::ENOCMP)?;
    match events::step(*code, modifier, component).map(|next| *code = next) {
        // The end of a listing is no error to report, even to a program that asks for them all.
        Err(end @ Code::ENOEVNT) => Ok(end.0),
        outcome => outcome.map(|()| Code::OK.0),
    }
}

/// `malformed` is for a number that is no kind of event code.
fn get(code: c_int, malformed: Code) -> Result<&'static Known> {
    library::require_init()?;
    require(code & UE_MASK != 0, malformed)?;
    events::get(code)
}

/// # Safety
/// `event` must be null or a C string.
unsafe fn code_of(event: *const c_char) -> Result<c_int> {
    // SAFETY: the caller's promise.
    let event = unsafe { name(event) }?;
    library::require_init()?;
    events::code_of(&event)
}
