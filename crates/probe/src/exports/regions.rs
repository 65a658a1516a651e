//! The calls that mark regions. They take the place of a library's, which do nothing.

use crate::regions::{self, Name};
use core::ffi::{c_char, c_int};
use nonius_intercept::{Word, next};

macro_rules! export_edges {
    ($($own:ident, $exported:ident, $with_length:ident => $edge:ident;)*) => {$(
        /// # Safety
        /// `name` must be null or a C string.
        #[unsafe(link_section = ".wrappers")]
        #[inline(never)]
        pub unsafe extern "C" fn $own(name: *const c_char) {
            // SAFETY: the caller's promise.
            regions::$edge(unsafe { Name::new(name, None) });
        }

        #[unsafe(no_mangle)]
        #[unsafe(link_section = ".wrappers")]
        unsafe extern "C" fn $exported(name: *const c_char) {
            // SAFETY: the program's own argument.
            unsafe { $own(name) }
        }

        #[unsafe(no_mangle)]
        #[unsafe(link_section = ".wrappers")]
        unsafe extern "C" fn $with_length(name: *const c_char, bytes: usize) {
            // SAFETY: the program's own arguments.
            regions::$edge(unsafe { Name::new(name, Some(bytes)) });
        }
    )*};
}

export_edges! {
    own_region_begin, nonius_region_begin, nonius_region_begin_n => begin;
    own_region_end, nonius_region_end, nonius_region_end_n => end;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn papiex_start(point: c_int, label: *const c_char) {
    // SAFETY: the program's own argument.
    regions::start(point, unsafe { Name::new(label, None) });
}

#[unsafe(no_mangle)]
extern "C" fn papiex_stop(point: c_int) {
    regions::stop(point);
}

#[unsafe(no_mangle)]
extern "C" fn papiex_accum(point: c_int) {
    regions::accumulate(point);
}

macro_rules! export_fortran {
    ($($start:ident $stop:ident $accumulate:ident;)*) => {$(
        /// Older compilers pass the label's length in 32 bits.
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $start(point: &c_int, label: *const c_char, bytes: u32) {
            // SAFETY: the program's own arguments.
            regions::start(*point, unsafe { Name::new(label, Some(bytes as usize)) });
        }

        #[unsafe(no_mangle)]
        extern "C" fn $stop(point: &c_int) {
            regions::stop(*point);
        }

        #[unsafe(no_mangle)]
        extern "C" fn $accumulate(point: &c_int) {
            regions::accumulate(*point);
        }
    )*};
}

export_fortran! {
    papiex_start_ papiex_stop_ papiex_accum_;
    papiex_start__ papiex_stop__ papiex_accum__;
    PAPIEX_START_ PAPIEX_STOP_ PAPIEX_ACCUM_;
    PAPIEX_START__ PAPIEX_STOP__ PAPIEX_ACCUM__;
}

macro_rules! export_function_edges {
    ($($name:ident => $edge:ident;)*) => {$(
        /// Another tracer in the process still gets its calls.
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(function: Word, caller: Word) {
            if regions::marks_functions() {
                regions::$edge(function);
            }
            // SAFETY: the function's type, and the program's own arguments.
            unsafe { next!($name: fn(Word, Word))(function, caller) }
        }
    )*};
}

export_function_edges! {
    __cyg_profile_func_enter => enter_function;
    __cyg_profile_func_exit => exit_function;
}
