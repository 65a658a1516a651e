//! The machine, the process and the devices.

use super::boundary::{call, call_or};
use super::pointers::place;
use crate::abi::system_info::{Executable, Hardware, Libraries, Memory};
use crate::code::{Code, Result};
use crate::system::devices::{self, Value};
use crate::{library, system};
use std::ffi::{c_int, c_void};

/// A device type's number plus 1, which the caller holds as a pointer.
type TypeHandle = usize;

pub fn page_size() -> i64 {
    // SAFETY: the call takes a constant and changes nothing.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) }
}

fn describe<T>(work: impl FnOnce() -> Result<&'static T>) -> Option<&'static T> {
    call_or(None, || library::require_init().and_then(|()| work()).map(Some))
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_get_hardware_info() -> Option<&'static Hardware> {
    describe(|| Ok(system::hardware()))
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_get_executable_info() -> Option<&'static Executable> {
    describe(system::executable)
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_get_shared_lib_info() -> Option<&'static Libraries> {
    describe(system::libraries)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_get_dmem_info(memory: *mut Memory) -> c_int {
    // SAFETY: the caller's structure.
    call(|| unsafe { place(memory) }.and_then(|memory| system::memory().map(|it| *memory = it)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_enum_dev_type(mask: c_int, handle: *mut TypeHandle) -> c_int {
    call(|| {
        // SAFETY: the caller's variable.
        let handle = unsafe { place(handle) }?;
        *handle = 0;
        devices::next_type(mask).map(|kind| *handle = kind + 1)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_get_dev_type_attr(
    handle: TypeHandle,
    attribute: c_int,
    value: *mut c_void,
) -> c_int {
    // SAFETY: the caller's variable, of the attribute's type.
    call(|| unsafe { store(devices::of_type(kind(handle)?, attribute)?, value) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_get_dev_attr(
    handle: TypeHandle,
    id: c_int,
    attribute: c_int,
    value: *mut c_void,
) -> c_int {
    // SAFETY: as above.
    call(|| unsafe { store(devices::of_device(kind(handle)?, id, attribute)?, value) })
}

fn kind(handle: TypeHandle) -> Result<usize> {
    handle.checked_sub(1).ok_or(Code::EINVAL)
}

/// # Safety
/// `out` must be null, or point to an `int` for a number and to a `char *` for a text.
unsafe fn store(value: Value, out: *mut c_void) -> Result {
    // SAFETY: the caller's promise.
    unsafe {
        match value {
            Value::Number(number) => place(out.cast()).map(|out| *out = number),
            Value::Text(text) => place(out.cast()).map(|out| *out = text.as_ptr()),
        }
    }
}
