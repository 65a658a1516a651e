//! A thread's one list of counters, which a rate call or `PAPI_start_counters` runs.

use super::rates::Rate;
use super::threads::{self, State};
use super::{init_as_papi_5, start};
use crate::code::{Code, Result, require};
use nonius_counters::Counters;

pub struct Meter {
    pub counters: Counters,
    pub length: usize,
    /// `None` if the program chose the events.
    pub rate: Option<Rate>,
}

impl Meter {
    pub fn yields_to_regions(&self) -> bool {
        self.rate.is_some()
    }
}

/// The regions' counters give way, unless a region would then miss a part of its counts.
pub fn make_room(state: &mut State) {
    state.meter = None;
    if !state.log.is_in_region() {
        state.log.stop();
    }
}

pub fn start_counters(codes: &[i32]) -> Result {
    init_as_papi_5();
    let mut state = threads::own()?;
    require(state.meter.is_none(), Code::EISRUN)
        .map_err(|code| code.because("call PAPI_stop_counters first"))?;
    make_room(&mut state);
    state.meter = Some(Meter { counters: start(codes, false)?, length: codes.len(), rate: None });
    Ok(())
}

/// Takes the counts since the last such call, into `values` or on top of them.
pub fn drain_counters(values: &mut [i64], adds: bool) -> Result {
    let state = threads::own()?;
    let meter = state.meter.as_ref().filter(|meter| meter.rate.is_none());
    let meter = meter.ok_or_else(|| Code::EINVAL.because("call PAPI_start_counters first"))?;
    let values = values.get_mut(..meter.length).ok_or(Code::EINVAL)?;
    if !adds {
        values.fill(0);
    }
    Ok(meter.counters.accumulate(values)?)
}

/// It ends a rate too, and then leaves `values` alone.
pub fn stop_counters(values: &mut [i64]) -> Result {
    let mut state = threads::own()?;
    let meter = state.meter.as_ref().ok_or(Code::ENOTRUN)?;
    let mut outcome = Ok(());
    if meter.rate.is_none() {
        let values = values.get_mut(..meter.length).ok_or(Code::EINVAL)?;
        outcome = meter.counters.read_into(values);
    }
    state.meter = None;
    Ok(outcome?)
}
