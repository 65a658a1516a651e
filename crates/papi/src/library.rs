//! Initialisation, shutdown and the settings of the whole library.

use crate::abi::Version;
use crate::abi::numbers::{LOW_LEVEL_INITED, QUIET, VERB_ECONT, VERB_ESTOP};
use crate::code::{Code, Result, require};
use crate::{components, events, high_level, sets, threads};
use nonius_counters::Machine;
use once_cell::race::OnceBox;
use std::sync::Arc;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

const DEFAULT_TIMER_NS: i32 = 10_000_000;

static LEVEL: AtomicI32 = AtomicI32::new(0);
/// What the caller passed to `PAPI_library_init`, or 0.
static VERSION: AtomicI32 = AtomicI32::new(0);
static DEBUG_LEVEL: AtomicI32 = AtomicI32::new(QUIET);
static TIMER_NS: AtomicI32 = AtomicI32::new(DEFAULT_TIMER_NS);

/// Initialises for a caller that was built against release `number`.
pub fn init_for(number: i32) -> Result {
    let version = Version::from_number(number).ok_or_else(|| {
        Code::EINVAL.because(format!("{number:#x} is not the PAPI_VER_CURRENT of PAPI 5.7 to 7.3"))
    })?;
    if stated_version().is_some_and(|earlier| earlier.family() != version.family()) {
        return Err(Code::EINVAL.because(
            "another part of this program was built against a PAPI with other layouts; \
             build both against one header",
        ));
    }
    // Only the older of two callers' presets are known to both.
    let _ = VERSION.fetch_update(Relaxed, Relaxed, |it| (it == 0 || number < it).then_some(number));
    init();
    Ok(())
}

/// Everything costly waits until it is asked for.
pub fn init() {
    if !is_initialized() {
        if std::env::var_os("PAPI_VERBOSE").is_some() {
            DEBUG_LEVEL.fetch_max(VERB_ECONT, Relaxed);
        }
        components::disable_those_in_environment();
        events::report_files();
        LEVEL.fetch_or(LOW_LEVEL_INITED, Release);
    }
    threads::register();
}

pub fn shutdown() {
    if LEVEL.swap(0, Acquire) != 0 {
        high_level::stop_all();
        sets::destroy_all();
        threads::forget_all();
        components::restore_defaults();
        TIMER_NS.store(DEFAULT_TIMER_NS, Relaxed);
        VERSION.store(0, Relaxed);
    }
}

pub fn level() -> i32 {
    LEVEL.load(Acquire)
}

pub fn set_level(level: i32) {
    LEVEL.store(level, Release);
}

pub fn raise_level(bit: i32) {
    LEVEL.fetch_or(bit, Release);
}

pub fn is_initialized() -> bool {
    level() != 0
}

pub fn require_init() -> Result {
    require(is_initialized(), Code::ENOINIT)
}

/// `None` until `PAPI_library_init`, which the high-level calls do without.
pub fn stated_version() -> Option<Version> {
    Version::from_number(VERSION.load(Relaxed))
}

pub fn version() -> Version {
    stated_version().unwrap_or(Version::V7_2)
}

pub fn machine() -> &'static Arc<Machine> {
    static MACHINE: OnceBox<Arc<Machine>> = OnceBox::new();
    MACHINE.get_or_init(|| Box::new(Arc::new(Machine::local())))
}

pub fn debug_level() -> i32 {
    DEBUG_LEVEL.load(Relaxed)
}

pub fn set_debug_level(level: i32) -> Result {
    require((QUIET..=VERB_ESTOP).contains(&level), Code::EINVAL)?;
    DEBUG_LEVEL.store(level, Relaxed);
    Ok(())
}

/// The CPU time between two looks for a software overflow.
pub fn timer_ns() -> i32 {
    TIMER_NS.load(Relaxed)
}

pub fn set_timer_ns(nanoseconds: i32) -> Result {
    require(nanoseconds > 0, Code::EINVAL)?;
    TIMER_NS.store(nanoseconds, Relaxed);
    Ok(())
}
