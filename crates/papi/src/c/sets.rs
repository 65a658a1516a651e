//! Making event sets and choosing their modes.

use super::boundary::{call, quick_call};
use super::pointers::{fill, list, name, place};
use crate::abi::numbers::NULL;
use crate::code::{Code, Result, require};
use crate::events;
use crate::sets::{self, Attachment, Handle};
use std::ffi::{c_char, c_int, c_ulong};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_create_eventset(handle: *mut Handle) -> c_int {
    call(|| {
        crate::library::require_init()?;
        // SAFETY: the caller's variable.
        let handle = unsafe { place(handle) }?;
        require(*handle == NULL, Code::EINVAL)
            .map_err(|it| it.because("set it to PAPI_NULL first"))?;
        sets::create().map(|new| *handle = new)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_destroy_eventset(handle: *mut Handle) -> c_int {
    call(|| {
        // SAFETY: the caller's variable.
        let handle = unsafe { place(handle) }?;
        sets::destroy(*handle).map(|()| *handle = NULL)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_cleanup_eventset(handle: Handle) -> c_int {
    call(|| sets::cleanup(handle))
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_assign_eventset_component(handle: Handle, component: c_int) -> c_int {
    call(|| sets::assign(handle, component))
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_get_eventset_component(handle: Handle) -> c_int {
    quick_call(|| sets::inspect(handle, |set| Ok(set.config.bound()?.index as c_int)))
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_add_event(handle: Handle, code: c_int) -> c_int {
    call(|| sets::add(handle, code))
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_remove_event(handle: Handle, code: c_int) -> c_int {
    call(|| sets::remove(handle, code))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_add_named_event(handle: Handle, event: *const c_char) -> c_int {
    // SAFETY: the caller's string.
    call(|| sets::add(handle, unsafe { code_for(handle, event) }?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_remove_named_event(handle: Handle, event: *const c_char) -> c_int {
    // SAFETY: the caller's string.
    call(|| sets::remove(handle, unsafe { code_for(handle, event) }?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_add_events(
    handle: Handle,
    codes: *const c_int,
    count: c_int,
) -> c_int {
    // SAFETY: the caller's array.
    call(|| for_each(unsafe { list(codes, count) }?, |code| sets::add(handle, code)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_remove_events(
    handle: Handle,
    codes: *const c_int,
    count: c_int,
) -> c_int {
    // SAFETY: the caller's array.
    call(|| for_each(unsafe { list(codes, count) }?, |code| sets::remove(handle, code)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_list_events(
    handle: Handle,
    codes: *mut c_int,
    count: *mut c_int,
) -> c_int {
    // SAFETY: the caller's array and its length.
    call(|| unsafe { fill(codes, count, &sets::list(handle)?) })
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_num_events(handle: Handle) -> c_int {
    quick_call(|| sets::inspect(handle, |set| Ok(set.config.members.len() as c_int)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_state(handle: Handle, state: *mut c_int) -> c_int {
    quick_call(|| {
        // SAFETY: the caller's variable.
        let state = unsafe { place(state) }?;
        sets::state(handle).map(|bits| *state = bits)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_set_multiplex(handle: Handle) -> c_int {
    call(|| sets::multiplex(handle))
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_get_multiplex(handle: Handle) -> c_int {
    quick_call(|| sets::inspect(handle, |set| Ok(c_int::from(set.config.multiplex))))
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_attach(handle: Handle, tid: c_ulong) -> c_int {
    call(|| attach(handle, tid))
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_detach(handle: Handle) -> c_int {
    call(|| sets::detach(handle))
}

pub fn attach(handle: Handle, tid: c_ulong) -> Result {
    let tid = match i32::try_from(tid) {
        Ok(0) => nonius_kernel::gettid(),
        Ok(tid) => tid as u32,
        Err(_) => return Err(Code::EINVAL.because("give the kernel's thread id, not a pthread_t")),
    };
    sets::attach(handle, Attachment::Thread(tid))
}

/// # Safety
/// `event` must be null or a C string.
unsafe fn code_for(handle: Handle, event: *const c_char) -> Result<c_int> {
    // SAFETY: the caller's promise.
    let event = unsafe { name(event) }?;
    crate::library::require_init()?;
    sets::inspect(handle, |_| Ok(()))?;
    events::code_of(&event)
}

/// A failure after the first gives the number that succeeded.
fn for_each(codes: &[c_int], change: impl Fn(c_int) -> Result) -> Result<c_int> {
    for (done, &code) in (0..).zip(codes) {
        match change(code) {
            Ok(()) => {}
            Err(error) if done == 0 => return Err(error),
            Err(error) => {
                error.remember();
                return Ok(done);
            }
        }
    }
    Ok(Code::OK.0)
}
