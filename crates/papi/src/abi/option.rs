//! The options of `PAPI_get_opt` and `PAPI_set_opt`, and the members of `PAPI_option_t`.
//!
//! Programs pass a lone member in place of the union, so only that member may be touched.

use super::Text;
use super::numbers::MAX_STR_LEN;
use std::ffi::{c_int, c_ulong};

pub const DETACH: c_int = 1;
pub const DEBUG: c_int = 2;
pub const MULTIPLEX: c_int = 3;
pub const DEFDOM: c_int = 4;
pub const DOMAIN: c_int = 5;
pub const DEFGRN: c_int = 6;
pub const GRANUL: c_int = 7;
pub const DEF_MPX_NS: c_int = 8;
pub const MAX_MPX_CTRS: c_int = 11;
pub const PRELOAD: c_int = 13;
pub const CLOCKRATE: c_int = 14;
pub const MAX_HWCTRS: c_int = 15;
pub const HWINFO: c_int = 16;
pub const EXEINFO: c_int = 17;
pub const MAX_CPUS: c_int = 18;
pub const ATTACH: c_int = 19;
pub const SHLIBINFO: c_int = 20;
pub const LIB_VERSION: c_int = 21;
pub const COMPONENTINFO: c_int = 22;
pub const DATA_ADDRESS: c_int = 23;
pub const INSTR_ADDRESS: c_int = 24;
pub const DEF_ITIMER: c_int = 25;
pub const DEF_ITIMER_NS: c_int = 26;
pub const CPU_ATTACH: c_int = 27;
pub const INHERIT: c_int = 28;
pub const USER_EVENTS_FILE: c_int = 29;

pub type DebugHandler = unsafe extern "C" fn(c_int) -> c_int;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Debug {
    pub level: c_int,
    pub handler: Option<DebugHandler>,
}

/// `inherit` and `cpu`.
#[repr(C)]
pub struct OfSet {
    pub eventset: c_int,
    pub value: c_int,
}

/// `domain`, `defdomain`, `granularity` and `defgranularity`.
#[repr(C)]
pub struct OfSetOrComponent {
    pub def_cidx: c_int,
    pub eventset: c_int,
    pub value: c_int,
}

#[repr(C)]
pub struct Attach {
    pub eventset: c_int,
    pub tid: c_ulong,
}

#[repr(C)]
pub struct Multiplex {
    pub eventset: c_int,
    pub ns: c_int,
    pub flags: c_int,
}

#[repr(C)]
pub struct Itimer {
    pub number: c_int,
    pub signal: c_int,
    pub ns: c_int,
    pub flags: c_int,
}

#[repr(C)]
pub struct Preload {
    pub preload_variable: Text<MAX_STR_LEN>,
    pub preload_separator: u8,
    pub directory_variable: Text<MAX_STR_LEN>,
    pub directory_separator: u8,
}
