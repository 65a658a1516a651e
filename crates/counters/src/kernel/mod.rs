//! An event set's share of the kernel's counters.

mod claim;
mod group;
mod open;
pub(crate) mod room;
mod scaling;
mod switches;

use crate::CountError;
use crate::components::{Meter, Phase};
use crate::formula;
use claim::Claim;
use group::{Group, Member};
use nonius_perf::Page;
use scaling::Scaler;
use std::os::fd::RawFd;
use std::sync::Arc;
use switches::Switches;

pub(crate) struct KernelMeter {
    groups: Arc<[Group]>,
    /// One for each request.
    values: Vec<Value>,
    switches: Option<Switches>,
    /// `None` if it needs no counter of the processor.
    claim: Option<Arc<Claim>>,
    multiplexes: bool,
}

/// The index of a group, and of a member in it.
type Seat = (usize, usize);

enum Value {
    /// The sum of these members.
    Exact(Vec<Seat>),
    /// The sum of these strands, each scaled on its own.
    Scaled(Vec<(Vec<Seat>, Scaler)>),
    Switches,
}

impl KernelMeter {
    fn member(&self, &(group, member): &Seat) -> &Member {
        &self.groups[group].members[member]
    }

    fn strands(&self) -> impl Iterator<Item = &(Vec<Seat>, Scaler)> {
        self.values.iter().flat_map(|value| match value {
            Value::Scaled(strands) => strands.as_slice(),
            _ => &[],
        })
    }

    fn refresh_scaled(&self) -> Result<(), CountError> {
        let mut failure = None;
        for (seats, scaler) in self.strands() {
            scaler.update(|| {
                let readings = seats.iter().map(|seat| self.member(seat)).map_while(|member| {
                    let reading = member.read().map_err(|errno| failure = Some(errno));
                    Some((member.wish.part.only_times, reading.ok()?))
                });
                Some(formula::join(readings)).filter(|_| failure.is_none())
            });
        }
        failure.map_or(Ok(()), |errno| Err(errno.into()))
    }

    fn to_switch(&self, is_parked: bool) -> impl Iterator<Item = &Group> {
        self.groups.iter().filter(move |group| !(is_parked && group.is_on_core()))
    }

    fn overflowing(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().filter(|group| group.overflows)
    }
}

impl Meter for KernelMeter {
    fn enable(&self, phase: Phase) -> Result<(), CountError> {
        let mut is_parked = false;
        if phase == Phase::Outer {
            is_parked = self.claim.as_ref().map_or(Ok(false), |claim| claim.take())?;
            self.strands().for_each(|(_, scaler)| scaler.forget_rate());
        }
        self.to_switch(is_parked).try_for_each(|group| group.enable(phase))?;
        if phase == Phase::Inner && self.claim.is_some() && !self.multiplexes {
            // Only a reading shows whether the kernel found room.
            self.overflowing().try_for_each(Group::refresh)?;
        }
        Ok(())
    }

    fn disable(&self, phase: Phase) {
        let claim = self.claim.as_ref().filter(|_| phase == Phase::Outer);
        let is_parked = claim.is_some_and(|claim| claim.park());
        self.to_switch(is_parked).for_each(|group| group.disable(phase));
        claim.filter(|_| !is_parked).inspect(|claim| claim.release());
    }

    fn refresh(&self) -> Result<(), CountError> {
        if self.multiplexes {
            self.refresh_scaled()?;
        } else {
            for group in self.groups.iter() {
                group.refresh()?;
            }
        }
        self.switches.as_ref().map_or(Ok(()), Switches::refresh)
    }

    fn value(&self, request: usize) -> i64 {
        let count: u64 = match &self.values[request] {
            Value::Exact(seats) => seats.iter().map(|seat| self.member(seat).latest()).sum(),
            Value::Scaled(strands) => strands.iter().map(|(_, scaler)| scaler.estimate()).sum(),
            Value::Switches => self.switches.as_ref().map_or(0, Switches::latest),
        };
        count as i64
    }

    fn times(&self, request: usize) -> Option<[u64; 2]> {
        let Value::Scaled(strands) = &self.values[request] else { return None };
        let times = strands.iter().map(|(_, scaler)| scaler.times());
        times.reduce(|sum, times| [sum[0] + times[0], sum[1] + times[1]])
    }

    fn page(&self, request: usize) -> Option<Arc<Page>> {
        match &self.values[request] {
            Value::Exact(seats) if seats.len() == 1 => self.member(&seats[0]).page.clone(),
            _ => None,
        }
    }

    fn overflowed(&self, descriptor: RawFd) -> Option<usize> {
        let mut members = self.overflowing().flat_map(|group| &group.members);
        Some(members.find(|member| member.counter().descriptor() == descriptor)?.wish.request)
    }

    fn pause(&self, paused: bool) {
        for leader in self.overflowing().map(Group::leader) {
            let _ = if paused { leader.disable() } else { leader.enable() };
        }
    }
}
