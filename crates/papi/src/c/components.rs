//! The components and their defaults.

use super::boundary::{call, call_or};
use super::pointers::name;
use crate::{components, library};
use std::ffi::{c_char, c_int, c_void};

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_num_components() -> c_int {
    call(|| Ok(components::all().len() as c_int))
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_get_component_info(index: c_int) -> *const c_void {
    call_or(0, || Ok(components::get(index)?.info())) as _
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_get_component_index(component: *const c_char) -> c_int {
    // SAFETY: the caller's string.
    call(|| Ok(components::named(&unsafe { name(component) }?)?.index as c_int))
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_disable_component(index: c_int) -> c_int {
    call(|| components::get(index)?.disable())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_disable_component_by_name(component: *const c_char) -> c_int {
    // SAFETY: the caller's string.
    call(|| components::named(&unsafe { name(component) }?)?.disable())
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_num_cmp_hwctrs(index: c_int) -> c_int {
    call(|| Ok(components::get(index)?.counters() as c_int))
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_num_hwctrs() -> c_int {
    PAPI_num_cmp_hwctrs(0)
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_set_cmp_domain(domain: c_int, index: c_int) -> c_int {
    call(|| library::require_init().and(components::get(index))?.set_default_domain(domain))
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_set_domain(domain: c_int) -> c_int {
    PAPI_set_cmp_domain(domain, 0)
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_set_cmp_granularity(granularity: c_int, index: c_int) -> c_int {
    call(|| {
        library::require_init().and(components::get(index))?.set_default_granularity(granularity)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_set_granularity(granularity: c_int) -> c_int {
    PAPI_set_cmp_granularity(granularity, 0)
}
