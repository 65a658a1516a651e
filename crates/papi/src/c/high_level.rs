//! Regions, rates, and the calls that PAPI 6 removed.

use super::boundary::{call, quick_call};
use super::pointers::{array, list};
use crate::code::{Code, Result, require};
use crate::high_level::rates::{self, Call};
use crate::high_level::{self, meter, regions};
use std::ffi::{CStr, c_char, c_int};

/// # Safety
/// `name` must be null or a C string.
#[inline(always)]
unsafe fn on_region(name: *const c_char, work: impl FnOnce(&[u8]) -> Result) -> c_int {
    quick_call(|| {
        require(!name.is_null(), Code::EINVAL)?;
        // SAFETY: the caller's promise.
        work(unsafe { CStr::from_ptr(name) }.to_bytes())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_hl_region_begin(name: *const c_char) -> c_int {
    // SAFETY: the caller's string.
    unsafe { on_region(name, regions::begin) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_hl_read(name: *const c_char) -> c_int {
    // SAFETY: the caller's string.
    unsafe { on_region(name, regions::read) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_hl_region_end(name: *const c_char) -> c_int {
    // SAFETY: the caller's string.
    unsafe { on_region(name, regions::end) }
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_hl_stop() -> c_int {
    call(regions::stop)
}

/// `counts` are for the event, then for cycles and reference cycles. Programs give one variable
/// for several results that they do not want, so no references are made.
///
/// # Safety
/// Each pointer must be null or valid for writes.
unsafe fn rate(which: Call, times: [*mut f32; 2], counts: &[*mut i64], rate: *mut f32) -> c_int {
    call(|| {
        let has_null = times.iter().any(|it| it.is_null()) || counts.iter().any(|it| it.is_null());
        require(!has_null && !rate.is_null(), Code::EINVAL)?;
        let (amounts, value) = rates::measure(which)?;
        // SAFETY: the caller's promise.
        unsafe {
            for (place, nanoseconds) in times.into_iter().zip([amounts.real_ns, amounts.virtual_ns])
            {
                place.write((nanoseconds as f64 / 1e9) as f32);
            }
            counts.iter().zip(amounts.counts).for_each(|(place, count)| place.write(count));
            rate.write(value);
        }
        Ok(())
    })
}

macro_rules! rate_calls {
    ($($name:ident($($event:ident)?) => $call:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            $($event: c_int,)?
            real_seconds: *mut f32,
            cpu_seconds: *mut f32,
            count: *mut i64,
            per_unit: *mut f32,
        ) -> c_int {
            // SAFETY: the caller's variables.
            unsafe { rate($call, [real_seconds, cpu_seconds], &[count], per_unit) }
        }
    )*};
}

rate_calls! {
    PAPI_ipc() => Call::Ipc;
    PAPI_flips_rate(event) => Call::FlipsRate(event);
    PAPI_flops_rate(event) => Call::FlopsRate(event);
    PAPI_flips() => Call::Flips;
    PAPI_flops() => Call::Flops;
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_epc(
    event: c_int,
    real_seconds: *mut f32,
    cpu_seconds: *mut f32,
    reference_cycles: *mut i64,
    cycles: *mut i64,
    count: *mut i64,
    per_cycle: *mut f32,
) -> c_int {
    let counts = [count, cycles, reference_cycles];
    // SAFETY: the caller's variables.
    unsafe { rate(Call::Epc(event), [real_seconds, cpu_seconds], &counts, per_cycle) }
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_rate_stop() -> c_int {
    call(rates::stop)
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_num_counters() -> c_int {
    call(|| {
        high_level::init_as_papi_5();
        Ok(super::components::PAPI_num_hwctrs())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_start_counters(events: *mut c_int, length: c_int) -> c_int {
    // SAFETY: the caller's array and its length.
    call(|| meter::start_counters(unsafe { list(events, length) }?))
}

/// Empty if it is null.
///
/// # Safety
/// As for [`array`].
unsafe fn places<'a>(values: *mut i64, length: c_int) -> &'a mut [i64] {
    // SAFETY: the caller's promise.
    unsafe { array(values, length.max(0) as usize) }.unwrap_or_default()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_read_counters(values: *mut i64, length: c_int) -> c_int {
    // SAFETY: the caller's array and its length.
    quick_call(|| meter::drain_counters(unsafe { places(values, length) }, false))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_accum_counters(values: *mut i64, length: c_int) -> c_int {
    // SAFETY: as above.
    quick_call(|| meter::drain_counters(unsafe { places(values, length) }, true))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_stop_counters(values: *mut i64, length: c_int) -> c_int {
    // SAFETY: as above.
    call(|| meter::stop_counters(unsafe { places(values, length) }))
}
