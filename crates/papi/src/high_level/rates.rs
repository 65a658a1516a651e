//! `PAPI_ipc` and the other calls that give a rate.

use super::meter::{Meter, make_room};
use super::{init, init_as_papi_5, start, threads};
use crate::abi::Version;
use crate::code::{Code, Result, require};
use crate::{events, library, timers};

const INSTRUCTIONS: &str = "PAPI_TOT_INS";
const FLIPS: [&str; 3] = ["PAPI_FP_INS", "PAPI_VEC_SP", "PAPI_VEC_DP"];
const FLOPS: [&str; 3] = ["PAPI_FP_OPS", "PAPI_SP_OPS", "PAPI_DP_OPS"];

/// With the event's code, where the program gives one.
#[derive(Clone, Copy, PartialEq)]
pub enum Call {
    Ipc,
    Epc(i32),
    FlipsRate(i32),
    FlopsRate(i32),
    Flips,
    Flops,
}

pub struct Rate {
    call: Call,
    first: Reading,
    latest: Reading,
}

#[derive(Clone, Copy, Default)]
pub struct Reading {
    pub real_ns: i64,
    pub virtual_ns: i64,
    /// The event, cycles and reference cycles; 0 for what is not counted.
    pub counts: [i64; 3],
}

impl Call {
    /// PAPI 5 gives totals since the first call, and must be told to stop before another rate.
    fn is_of_papi_5(self) -> bool {
        matches!(self, Self::Flips | Self::Flops) || library::version() < Version::V6_0
    }

    fn is_per_cycle(self) -> bool {
        matches!(self, Self::Ipc | Self::Epc(_))
    }

    fn codes(self) -> Result<Vec<i32>> {
        let one_of = |code, names: [&str; 3]| {
            let is_among = names.iter().any(|name| events::code_of(name) == Ok(code));
            is_among.then_some(code).ok_or_else(|| {
                Code::ENOEVNT.because(format_args!("the event must be one of {}", names.join(", ")))
            })
        };
        let mut codes = vec![match self {
            Self::Ipc | Self::Epc(0) => events::code_of(INSTRUCTIONS)?,
            Self::Epc(code) => code,
            Self::FlipsRate(code) => one_of(code, FLIPS)?,
            Self::FlopsRate(code) => one_of(code, FLOPS)?,
            Self::Flips => events::code_of(FLIPS[0])?,
            Self::Flops => events::code_of(FLOPS[0])?,
        }];
        if self.is_per_cycle() {
            codes.push(events::code_of("PAPI_TOT_CYC")?);
        }
        if let Self::Epc(_) = self {
            let reference = events::code_of("PAPI_REF_CYC")?;
            codes.extend(events::query(reference).ok().map(|()| reference));
        }
        Ok(codes)
    }
}

impl Reading {
    fn take(meter: &Meter) -> Result<Self> {
        let mut counts = [0; 3];
        meter.counters.read_into(&mut counts[..meter.length])?;
        Ok(Self { real_ns: timers::steady_ns(), virtual_ns: timers::virtual_ns(), counts })
    }

    fn since(self, earlier: Self) -> Self {
        Self {
            real_ns: self.real_ns - earlier.real_ns,
            virtual_ns: self.virtual_ns - earlier.virtual_ns,
            counts: std::array::from_fn(|index| self.counts[index] - earlier.counts[index]),
        }
    }
}

/// The amounts, and the rate since the latest call. The first call starts, and gives zeros.
pub fn measure(call: Call) -> Result<(Reading, f32)> {
    let mut state = threads::own()?;
    if let Some(meter) = &mut state.meter {
        let now =
            meter.rate.as_ref().filter(|rate| rate.call == call).map(|_| Reading::take(meter));
        if let (Some(now), Some(rate)) = (now.transpose()?, &mut meter.rate) {
            let lap = now.since(std::mem::replace(&mut rate.latest, now));
            // Events per microsecond are millions per second.
            let base = if call.is_per_cycle() {
                lap.counts[1] as f64
            } else {
                lap.virtual_ns as f64 / 1e3
            };
            let per_base = if base > 0.0 { lap.counts[0] as f64 / base } else { 0.0 };
            return Ok((
                if call.is_of_papi_5() { now.since(rate.first) } else { lap },
                per_base as f32,
            ));
        }
        if call.is_of_papi_5() || meter.rate.as_ref().is_none_or(|rate| rate.call.is_of_papi_5()) {
            return Err(
                Code::EINVAL.because("another call's counters run; call PAPI_stop_counters")
            );
        }
    }
    if call.is_of_papi_5() {
        init_as_papi_5()
    } else {
        init()
    }
    let codes = call.codes()?;
    codes.iter().try_for_each(|&code| events::query(code))?;
    make_room(&mut state);
    let mut meter = Meter { counters: start(&codes, false)?, length: codes.len(), rate: None };
    let first = Reading::take(&meter)?;
    meter.rate = Some(Rate { call, first, latest: first });
    state.meter = Some(meter);
    Ok(Default::default())
}

pub fn stop() -> Result {
    let stopped = threads::own()?.meter.take_if(|meter| meter.rate.is_some());
    require(stopped.is_some(), Code::ENOEVNT)
        .map_err(|code| code.because("this thread has no rate running"))
}
