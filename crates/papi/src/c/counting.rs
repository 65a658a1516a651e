//! Starting, reading and stopping.

use super::boundary::quick_call;
use super::pointers::{array, place};
use crate::sets::{self, Handle};
use crate::timers;
use std::ffi::c_int;

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_start(handle: Handle) -> c_int {
    quick_call(|| sets::start(handle))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_stop(handle: Handle, values: *mut i64) -> c_int {
    // SAFETY: the caller's array, with a place for each event.
    quick_call(|| sets::stop(handle, |length| Ok(unsafe { array(values, length) }.ok())))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_read(handle: Handle, values: *mut i64) -> c_int {
    // SAFETY: as above.
    quick_call(|| sets::read(handle, |length| unsafe { array(values, length) }))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_read_ts(handle: Handle, values: *mut i64, cycles: *mut i64) -> c_int {
    // SAFETY: as above, and the caller's variable.
    quick_call(|| unsafe {
        let cycles = place(cycles)?;
        sets::read(handle, |length| array(values, length)).map(|()| *cycles = timers::real_cycles())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_accum(handle: Handle, sums: *mut i64) -> c_int {
    // SAFETY: the caller's array, with a place for each event.
    quick_call(|| sets::accumulate(handle, |length| unsafe { array(sums, length) }))
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_reset(handle: Handle) -> c_int {
    quick_call(|| sets::reset(handle))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_write(handle: Handle, values: *mut i64) -> c_int {
    // SAFETY: the caller's array, with a value for each event.
    quick_call(|| sets::write(handle, |length| Ok(unsafe { array(values, length) }?)))
}
