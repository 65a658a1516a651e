//! Overflow handlers and profiles.

use super::boundary::{call, quick_call};
use super::pointers::{array, list, place};
use crate::abi::numbers::OVERFLOW_FORCE_SW;
use crate::code::{Code, require};
use crate::sets::{self, Handle, Handler, Histogram, Region};
use std::ffi::{c_int, c_uint, c_void};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_overflow(
    handle: Handle,
    code: c_int,
    threshold: c_int,
    flags: c_int,
    handler: Option<Handler>,
) -> c_int {
    call(|| sets::overflow(handle, code, threshold, flags & OVERFLOW_FORCE_SW != 0, handler))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_get_overflow_event_index(
    handle: Handle,
    vector: i64,
    indexes: *mut c_int,
    count: *mut c_int,
) -> c_int {
    quick_call(|| {
        // SAFETY: the caller's variable.
        let count = unsafe { place(count) }?;
        require(*count > 0, Code::EINVAL)?;
        // SAFETY: the caller's array, of that length.
        let mut places = unsafe { array(indexes, *count as usize) }?.iter_mut();
        sets::events_of_vector(handle, vector as u64, |index| {
            places.next().into_iter().for_each(|place| *place = index as c_int);
        })?;
        *count -= places.len() as c_int;
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_sprofil(
    regions: *const Region,
    count: c_int,
    handle: Handle,
    code: c_int,
    threshold: c_int,
    flags: c_int,
) -> c_int {
    // SAFETY: the caller's regions, whose buffers it keeps while the set profiles.
    let histogram = || unsafe { Histogram::new(list(regions, count)?, flags) };
    call(|| sets::profile(handle, code, threshold, flags & OVERFLOW_FORCE_SW != 0, histogram))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_profil(
    buckets: *mut c_void,
    bytes: c_uint,
    first_address: *mut c_void,
    scale: c_uint,
    handle: Handle,
    code: c_int,
    threshold: c_int,
    flags: c_int,
) -> c_int {
    let region = Region { buckets: buckets as _, bytes, first_address: first_address as _, scale };
    // SAFETY: the caller's buffer.
    unsafe { PAPI_sprofil(&region, 1, handle, code, threshold, flags) }
}
