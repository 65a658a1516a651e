//! The calls that need no event set: regions, rates, and PAPI 5's list of counters.
//!
//! Each thread has counters of its own for them, which take no handle from the program.

mod directory;
mod json;
mod log;
pub mod meter;
mod output;
mod plan;
pub mod rates;
pub mod regions;
mod threads;

pub use output::{note_start, write_output};
pub use threads::{end_thread, stop_all};

use crate::abi::numbers::HIGH_LEVEL_INITED;
use crate::code::Result;
use crate::sets::Config;
use crate::{c, library};
use nonius_counters::Counters;
use std::{env, fmt};

/// As PAPI does, for threads too unless the user says that there is only one.
fn init() {
    library::init();
    if env::var_os("PAPI_HL_THREAD_MULTIPLE").is_none_or(|value| value != "0") {
        c::default_to_kernel_ids();
        crate::threads::start_using_ids();
    }
}

/// PAPI 5 says which of its two levels initialised it.
pub fn init_as_papi_5() {
    if !library::is_initialized() {
        library::init();
        library::set_level(HIGH_LEVEL_INITED);
    }
}

/// Running counters of the calling thread.
fn start(codes: &[i32], multiplex: bool) -> Result<Counters> {
    let counters = Config::of_events(codes, multiplex)?.event_set()?.open()?;
    counters.start()?;
    Ok(counters)
}

fn warn(message: fmt::Arguments) {
    c::without_cancellation(|| c::warn(message));
}

fn inform(message: fmt::Arguments) {
    if env::var_os("PAPI_HL_VERBOSE").is_some() {
        warn(message);
    }
}
