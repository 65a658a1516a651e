//! `PAPI_component_info_t`, in its three layouts.

use super::Text;
use super::numbers::{HUGE_STR_LEN, MAX_STR_LEN, MIN_STR_LEN};

#[repr(C)]
pub struct ComponentInfo<Status, const PMUS: usize> {
    pub names: Names,
    pub status: Status,
    pub abilities: Abilities,
    /// Addresses of C strings; 0 after the last.
    pub pmu_names: [usize; PMUS],
    pub reserved: [i32; 8],
    /// The bit fields.
    pub features: u32,
}

pub type Before7 = ComponentInfo<Status<MAX_STR_LEN, ()>, 40>;
pub type From7_0 = ComponentInfo<Status<HUGE_STR_LEN, Initialized>, 80>;
pub type From7_2 = ComponentInfo<Status<HUGE_STR_LEN, PartlyDisabled>, 80>;

const _: () = assert!(size_of::<Before7>() == 1048);
const _: () = assert!(size_of::<From7_0>() == 2272);
const _: () = assert!(size_of::<From7_2>() == 3296);

#[repr(C)]
pub struct Names {
    pub name: Text<MAX_STR_LEN>,
    pub short_name: Text<MIN_STR_LEN>,
    pub description: Text<MAX_STR_LEN>,
    pub version: Text<MIN_STR_LEN>,
    pub support_version: Text<MIN_STR_LEN>,
    pub kernel_version: Text<MIN_STR_LEN>,
}

#[repr(C)]
pub struct Status<const REASON: usize, Later> {
    pub disabled_reason: Text<REASON>,
    pub disabled: i32,
    pub later: Later,
}

#[repr(C)]
pub struct Initialized(pub i32);

#[repr(C)]
pub struct PartlyDisabled {
    pub reason: Text<HUGE_STR_LEN>,
    pub partially_disabled: i32,
    pub initialized: i32,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Abilities {
    pub index: i32,
    pub num_cntrs: i32,
    pub num_mpx_cntrs: i32,
    pub num_preset_events: i32,
    pub num_native_events: i32,
    pub default_domain: i32,
    pub available_domains: i32,
    pub default_granularity: i32,
    pub available_granularities: i32,
    pub hardware_intr_sig: i32,
    pub component_type: i32,
}

pub const HARDWARE_INTR: u32 = 1 << 0;
pub const POSIX1B_TIMERS: u32 = 1 << 2;
pub const KERNEL_MULTIPLEX: u32 = 1 << 4;
pub const FAST_COUNTER_READ: u32 = 1 << 5;
pub const FAST_REAL_TIMER: u32 = 1 << 6;
pub const ATTACH: u32 = 1 << 8;
pub const ATTACH_MUST_PTRACE: u32 = 1 << 9;
pub const CNTR_UMASKS: u32 = 1 << 10;
pub const CPU: u32 = 1 << 11;
pub const INHERIT: u32 = 1 << 12;
