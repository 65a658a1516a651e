//! These do nothing. The probe is loaded first, so under `nonius run` its versions are called.

use std::ffi::c_char;

#[unsafe(no_mangle)]
extern "C" fn nonius_region_begin(_name: *const c_char) {}

#[unsafe(no_mangle)]
extern "C" fn nonius_region_end(_name: *const c_char) {}

#[unsafe(no_mangle)]
extern "C" fn nonius_region_begin_n(_name: *const c_char, _bytes: usize) {}

#[unsafe(no_mangle)]
extern "C" fn nonius_region_end_n(_name: *const c_char, _bytes: usize) {}
