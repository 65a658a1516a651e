//! `PAPI_hl_region_begin` and its companions.

use super::log::Log;
use super::threads::{self, State};
use super::{init, plan, start, warn};
use crate::c::probe;
use crate::code::{self, Code, Result, require};
use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

#[inline]
pub fn begin(name: &[u8]) -> Result {
    let mut state = threads::own()?;
    if !state.log.is_started() || state.meter.is_some() {
        crate::c::without_cancellation(|| take_over(&mut state));
    }
    // The probe's region holds ours, so that its work is not among our counts.
    probe::BEGIN.mark(name);
    state.log.begin(name)
}

#[inline]
pub fn end(name: &[u8]) -> Result {
    let outcome = in_region(name, "PAPI_hl_region_end", Log::end);
    probe::END.mark(name);
    outcome
}

/// As in PAPI, a wrong name is no error.
pub fn read(name: &[u8]) -> Result {
    in_region(name, "PAPI_hl_read", Log::read).or_else(|code| require(code == Code::EINVAL, code))
}

pub fn stop() -> Result {
    let log = &mut threads::own()?.log;
    require(log.is_started(), Code::ENOEVNT)
        .map_err(|code| code.because("this thread's regions have no counters running"))?;
    log.stop();
    Ok(())
}

#[inline]
fn in_region(name: &[u8], call: &str, work: impl FnOnce(&mut Log, &[u8]) -> Option<()>) -> Result {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);
    let log = &mut threads::own()?.log;
    work(log, name).ok_or_else(|| {
        let cause = format!("this thread has no open region {:?}", String::from_utf8_lossy(name));
        warn_once(&HAS_WARNED, format_args!("{call} is ignored: {cause}"));
        if log.records.is_empty() { Code::EMISC } else { Code::EINVAL }.because(cause)
    })
}

#[cold]
fn take_over(state: &mut State) {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);
    state.meter.take_if(|meter| meter.yields_to_regions());
    if state.log.is_started() {
        return;
    }
    init();
    // The search would otherwise fall inside the first region.
    probe::END.find();
    let plan = plan::get();
    code::forget_cause();
    let counters = (!plan.events.is_empty()).then(|| start(&plan.codes(), plan.multiplex));
    if let Some(Err(code)) = counters {
        warn_once(&HAS_WARNED, format_args!("a thread's regions get only their times: {code}"));
    }
    state.log.start(&plan.events, counters.and_then(Result::ok));
}

fn warn_once(has_warned: &AtomicBool, message: fmt::Arguments) {
    if !has_warned.swap(true, Relaxed) {
        warn(format_args!("{message}; this is said only once"));
    }
}
