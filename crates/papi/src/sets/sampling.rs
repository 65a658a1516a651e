//! Overflow handlers and profiles.

use super::config::Config;
use super::{Handle, Histogram, table};
use crate::code::{Code, Result, require};
use crate::{events, library};
use nonius_counters::{Component, EventSet, Overflow};
use std::ffi::{c_int, c_void};
use std::sync::Arc;
use std::time::Duration;

/// Takes the handle, the address, the vector and the `ucontext_t`.
pub type Handler = unsafe extern "C" fn(c_int, *mut c_void, i64, *mut c_void);

/// How one event of a set overflows.
#[derive(Clone)]
pub struct Sampling {
    threshold: u64,
    polls: bool,
    /// Gets its overflows in place of the set's handler.
    pub histogram: Option<Arc<Histogram>>,
}

impl Sampling {
    pub fn apply(&self, set: EventSet, index: usize) -> EventSet {
        let set = set.threshold(index, self.threshold);
        if self.polls { set.poll(Duration::from_nanos(library::timer_ns() as u64)) } else { set }
    }
}

pub fn overflow(
    handle: Handle,
    code: i32,
    threshold: i32,
    polls: bool,
    handler: Option<Handler>,
) -> Result {
    sample(handle, code, threshold, polls, |config| {
        config.handler = handler.or(config.handler);
        config.handler.map(|_| None).ok_or_else(|| Code::EINVAL.because("the handler is null"))
    })
}

/// `histogram` is not asked for when the threshold is 0.
pub fn profile(
    handle: Handle,
    code: i32,
    threshold: i32,
    polls: bool,
    histogram: impl FnOnce() -> Result<Histogram>,
) -> Result {
    sample(handle, code, threshold, polls, |_| Ok(Some(Arc::new(histogram()?))))
}

fn sample(
    handle: Handle,
    code: i32,
    threshold: i32,
    polls: bool,
    destination: impl FnOnce(&mut Config) -> Result<Option<Arc<Histogram>>>,
) -> Result {
    table::change(handle, |set| {
        set.config.bound()?;
        let index = set.config.position(code).ok_or(Code::ENOEVNT)?;
        let threshold = u64::try_from(threshold).map_err(|_| Code::EINVAL)?;
        if threshold == 0 {
            let turn_off =
                |config: &mut Config| config.members[index].sampling.take().ok_or(Code::EINVAL);
            return set.reduce(handle, |config| turn_off(config).map(drop));
        }
        // Only the kernel's counters for a thread can interrupt it.
        let polls = polls || events::get(code)?.event()?.component() != Component::CPU;
        set.try_change(handle, |config| {
            let histogram = destination(config)?;
            config.members[index].sampling = Some(Sampling { threshold, polls, histogram });
            let mut all = config.members.iter().flat_map(|member| &member.sampling);
            require(all.all(|other| other.polls == polls), Code::ECNFLCT).map_err(|code| {
                code.because("a set's events overflow all by hardware or all by the software timer")
            })
        })
    })
}

pub fn with_handler(set: EventSet, config: &Config, handle: Handle) -> Result<EventSet> {
    if config.members.iter().all(|member| member.sampling.is_none()) {
        return Ok(set);
    }
    let mut sampled = Vec::new();
    for (index, (member, position)) in config.members.iter().zip(set.positions()?).enumerate() {
        if let Some(sampling) = &member.sampling {
            let too_late = || Code::EINVAL.because("a vector has 64 bits; add this event earlier");
            let bit = 1_u64.checked_shl(position as u32).ok_or_else(too_late)?;
            sampled.push((index, bit, sampling.histogram.clone()));
        }
    }
    let handler = config.handler;
    let on_overflow = move |overflow: &Overflow| {
        let mut vector = 0;
        for (index, bit, histogram) in
            sampled.iter().filter(|(index, ..)| overflow.events >> index & 1 == 1)
        {
            match histogram {
                Some(histogram) => histogram.record(overflow.address, overflow.periods(*index)),
                None => vector |= bit,
            }
        }
        if let Some(handler) = handler.filter(|_| vector != 0) {
            // SAFETY: the program gave this function to be called so.
            #[allow(unsafe_code)]
            unsafe {
                handler(handle, overflow.address as _, vector as i64, overflow.context)
            };
        }
    };
    // SAFETY: our part neither allocates nor locks, and PAPI's handlers run in a signal handler.
    #[allow(unsafe_code)]
    Ok(unsafe { set.on_overflow(on_overflow) })
}

/// Calls `found` with the index of the event behind each bit of `vector`. It allocates nothing.
pub fn events_of_vector(handle: Handle, vector: u64, mut found: impl FnMut(usize)) -> Result {
    table::inspect(handle, |set| {
        let members = &set.config.members;
        require(vector != 0 && !members.is_empty(), Code::EINVAL)?;
        let position = |index| set.counters.as_ref().map_or(Some(index), |it| it.position(index));
        for bit in (0..u64::BITS as usize).filter(|bit| vector >> bit & 1 == 1) {
            // A derived event may begin with the same counter as the one that overflowed.
            let at_bit = (0..members.len()).filter(|&index| position(index) == Some(bit));
            let mut sampled =
                at_bit.clone().filter(|&it| members[it].sampling.is_some()).peekable();
            match sampled.peek() {
                Some(_) => sampled.for_each(&mut found),
                None => at_bit.take(1).for_each(&mut found),
            }
        }
        Ok(())
    })
}
