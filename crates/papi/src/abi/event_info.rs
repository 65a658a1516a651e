//! `PAPI_event_info_t`, which the caller allocates.

use super::Text;
use super::numbers::{HUGE_STR_LEN, MIN_STR_LEN, TWO_MAX_STR_LEN};

pub const MAX_INFO_TERMS: usize = 12;
/// What 7.2 appends: a count, and eight qualifiers with their descriptions.
pub const QUALIFIER_BYTES: usize = 4 + 2 * 8 * HUGE_STR_LEN;

/// The part that every release has.
#[derive(Default)]
#[repr(C)]
pub struct EventInfo {
    pub event_code: i32,
    pub symbol: Text<HUGE_STR_LEN>,
    pub short_descr: Text<MIN_STR_LEN>,
    pub long_descr: Text<HUGE_STR_LEN>,
    pub component_index: i32,
    pub units: Text<MIN_STR_LEN>,
    pub location: i32,
    pub data_type: i32,
    pub value_type: i32,
    pub timescope: i32,
    pub update_type: i32,
    pub update_freq: i32,
    pub count: u32,
    pub event_type: u32,
    pub derived: Text<MIN_STR_LEN>,
    pub postfix: Text<TWO_MAX_STR_LEN>,
    pub code: [i32; MAX_INFO_TERMS],
    pub name: [Text<TWO_MAX_STR_LEN>; MAX_INFO_TERMS],
    pub note: Text<HUGE_STR_LEN>,
}

const _: () = assert!(size_of::<EventInfo>() == 6680);
