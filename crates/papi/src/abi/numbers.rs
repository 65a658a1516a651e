//! The constants of `papi.h` that are the same in every release, without their `PAPI_`.

pub const NULL: i32 = -1;

pub const MIN_STR_LEN: usize = 64;
pub const MAX_STR_LEN: usize = 128;
pub const TWO_MAX_STR_LEN: usize = 256;
pub const HUGE_STR_LEN: usize = 1024;

pub const LOW_LEVEL_INITED: i32 = 1;
pub const HIGH_LEVEL_INITED: i32 = 2;
pub const THREAD_LEVEL_INITED: i32 = 4;

pub const DOM_USER: i32 = 1;
pub const DOM_KERNEL: i32 = 2;
pub const DOM_SUPERVISOR: i32 = 8;
pub const DOM_ALL: i32 = 15;

pub const GRN_THR: i32 = 1;
pub const GRN_PROC: i32 = 2;
pub const GRN_SYS: i32 = 8;

pub const STOPPED: i32 = 0x1;
pub const RUNNING: i32 = 0x2;
pub const OVERFLOWING: i32 = 0x10;
pub const PROFILING: i32 = 0x20;
pub const MULTIPLEXING: i32 = 0x40;
pub const ATTACHED: i32 = 0x80;
pub const CPU_ATTACHED: i32 = 0x100;

pub const QUIET: i32 = 0;
pub const VERB_ECONT: i32 = 1;
pub const VERB_ESTOP: i32 = 2;

pub const PROFIL_RANDOM: i32 = 0x1;
pub const PROFIL_WEIGHTED: i32 = 0x2;
pub const PROFIL_COMPRESS: i32 = 0x4;
pub const PROFIL_BUCKET_16: i32 = 0x8;
pub const PROFIL_BUCKET_32: i32 = 0x10;
pub const PROFIL_BUCKET_64: i32 = 0x20;
pub const PROFIL_DATA_EAR: i32 = 0x80;
pub const PROFIL_INST_EAR: i32 = 0x100;
/// `PAPI_PROFIL_FORCE_SW` too.
pub const OVERFLOW_FORCE_SW: i32 = 0x40;

pub const NUM_TLS: usize = 3;
pub const TLS_ALL_THREADS: i32 = 0x10;
pub const NUM_LOCK: usize = 2;

pub const PRESET_MASK: i32 = i32::MIN;
pub const NATIVE_MASK: i32 = 0x4000_0000;
pub const UE_MASK: i32 = PRESET_MASK | NATIVE_MASK;
