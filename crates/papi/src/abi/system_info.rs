//! The structures that describe the machine and the process.

use super::Text;
use super::numbers::{HUGE_STR_LEN, MAX_STR_LEN};

pub const VENDOR_UNKNOWN: i32 = 0;
pub const VENDOR_INTEL: i32 = 1;
pub const VENDOR_AMD: i32 = 2;

pub const HOLDS_INSTRUCTIONS: i32 = 1;
pub const HOLDS_DATA: i32 = 2;
pub const HOLDS_BOTH: i32 = HOLDS_INSTRUCTIONS | HOLDS_DATA;
pub const WRITE_BACK: i32 = 0x10;
pub const FULLY_ASSOCIATIVE: i32 = i16::MAX as i32;

/// `PAPI_hw_info_t`.
#[derive(Default)]
#[repr(C)]
pub struct Hardware {
    pub cpus_per_node: i32,
    pub threads_per_core: i32,
    pub cores_per_socket: i32,
    pub sockets: i32,
    pub nodes: i32,
    pub cpus: i32,
    pub vendor: i32,
    pub vendor_string: Text<MAX_STR_LEN>,
    pub model: i32,
    pub model_string: Text<MAX_STR_LEN>,
    pub revision: f32,
    pub cpuid_family: i32,
    pub cpuid_model: i32,
    pub cpuid_stepping: i32,
    pub highest_megahertz: i32,
    pub lowest_megahertz: i32,
    pub level_count: i32,
    pub levels: [Level; 4],
    pub virtualized: i32,
    pub hypervisor: Text<MAX_STR_LEN>,
    pub hypervisor_version: Text<MAX_STR_LEN>,
    pub old_megahertz: f32,
    pub old_clock_megahertz: i32,
    pub reserved: [i32; 8],
}

/// An unused place has the kind 0.
#[derive(Default)]
#[repr(C)]
pub struct Level {
    pub tlbs: [Tlb; 6],
    pub caches: [Cache; 6],
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Tlb {
    pub kind: i32,
    pub entries: i32,
    pub page_size: i32,
    pub associativity: i32,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Cache {
    pub kind: i32,
    pub size: i32,
    pub line_size: i32,
    pub lines: i32,
    pub associativity: i32,
}

/// `PAPI_address_map_t`. Each part is a start and an end.
#[derive(Default, PartialEq)]
#[repr(C)]
pub struct AddressMap {
    pub name: Text<HUGE_STR_LEN>,
    pub text: [usize; 2],
    pub data: [usize; 2],
    pub bss: [usize; 2],
}

/// `PAPI_exe_info_t`.
#[repr(C)]
pub struct Executable {
    pub path: Text<HUGE_STR_LEN>,
    pub map: AddressMap,
}

/// `PAPI_shlib_info_t`.
#[repr(C)]
pub struct Libraries {
    /// The address of the first [`AddressMap`], or 0.
    pub maps: usize,
    pub count: i32,
}

/// `PAPI_dmem_info_t`, in KiB but for the size of a page.
#[repr(C)]
pub struct Memory {
    pub peak: i64,
    pub size: i64,
    pub resident: i64,
    pub high_water_mark: i64,
    pub shared: i64,
    pub text: i64,
    pub library: i64,
    pub heap: i64,
    pub locked: i64,
    pub stack: i64,
    pub page_size: i64,
    pub page_tables: i64,
}

const _: () = assert!(size_of::<Hardware>() == 1480);
const _: () = assert!(size_of::<Executable>() == 2096);
const _: () = assert!(size_of::<Memory>() == 96);
