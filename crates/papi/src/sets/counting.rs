//! Starting, reading and stopping. An overflow handler may do any of it.
//!
//! Only the set knows how long the caller's array is, so each call takes a function from that
//! length to the array.

use super::{Handle, Set, table};
use crate::code::{Code, Result, require};
use nonius_counters::{CountError, Counters};

#[inline]
pub fn start(handle: Handle) -> Result {
    let started = table::inspect(handle, |set| match set.counters.as_ref().map(Counters::start) {
        None | Some(Err(CountError::Foreign)) => Ok(false),
        Some(outcome) => Ok(outcome.map(|()| true)?),
    })?;
    if started { Ok(()) } else { crate::c::without_cancellation(|| open_here_and_start(handle)) }
}

/// A set counts the thread that starts it, whichever thread or process built it.
#[cold]
fn open_here_and_start(handle: Handle) -> Result {
    table::change(handle, |set| {
        set.try_change(handle, |config| require(!config.members.is_empty(), Code::EINVAL))
    })?;
    table::inspect(handle, |set| Ok(set.counters.as_ref().ok_or(Code::EINVAL)?.start()?))
}

#[inline]
pub fn stop<'a>(
    handle: Handle,
    values: impl FnOnce(usize) -> Result<Option<&'a mut [i64]>>,
) -> Result {
    table::inspect(handle, |set| {
        set.config.bound()?;
        let counters = set.counters.as_ref().ok_or(Code::ENOTRUN)?;
        counters.stop()?;
        values(set.config.members.len())?.map_or(Ok(()), |values| Ok(counters.read_into(values)?))
    })
}

#[inline(always)]
pub fn read<'a>(handle: Handle, values: impl FnOnce(usize) -> Result<&'a mut [i64]>) -> Result {
    table::inspect(handle, |set| match open(set)? {
        Some(counters) => Ok(counters.read_into(values(set.config.members.len())?)?),
        None => values(set.config.members.len()).map(|values| values.fill(0)),
    })
}

pub fn accumulate<'a>(handle: Handle, sums: impl FnOnce(usize) -> Result<&'a mut [i64]>) -> Result {
    table::inspect(handle, |set| {
        let (counters, sums) = (open(set)?, sums(set.config.members.len())?);
        Ok(counters.map_or(Ok(()), |counters| counters.accumulate(sums))?)
    })
}

pub fn reset(handle: Handle) -> Result {
    table::inspect(handle, |set| Ok(open(set)?.map_or(Ok(()), Counters::reset)?))
}

pub fn write<'a>(handle: Handle, values: impl FnOnce(usize) -> Result<&'a [i64]>) -> Result {
    table::inspect(handle, |set| {
        let (counters, values) = (open(set)?, values(set.config.members.len())?);
        require(!set.is_running(), Code::ENOSUPP)?;
        Ok(counters.map_or(Ok(()), |counters| counters.write(values))?)
    })
}

#[inline(always)]
fn open(set: &Set) -> Result<Option<&Counters>> {
    match &set.counters {
        Some(counters) => Ok(Some(counters)),
        None => set.config.bound().map(|_| None),
    }
}
