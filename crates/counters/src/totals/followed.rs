//! The terms of a job that are read from files, again and again while it runs.

use super::ReapedIo;
use crate::components::{Meter, Request};
use crate::formula::Term;
use crate::set::Options;
use crate::{Component, CountError, Error, Machine, Unavailable};
use nonius_perf::Target;
use std::fmt;
use std::sync::Arc;

/// Each has a meter of its own, so that it fails alone.
pub(super) struct Followed {
    pub term: Term,
    meter: Option<Box<dyn Meter>>,
    base: i64,
    /// A count since the opening, or a level at the last reading.
    pub value: Result<i64, Unavailable>,
}

impl Followed {
    /// `pid` is the job's first process.
    pub fn open(term: &Term, pid: u32, machine: &Arc<Machine>) -> Self {
        let is_wide = term.component.is_machine_wide();
        let target = if is_wide { Target::ThisThread } else { Target::Thread(pid) };
        let options = Options { target, domain: None, inherit: false, multiplex: false };
        let request = Request { term: term.clone(), period: None };
        let opened = term.component.0.open(&[&request], &options, machine);
        let term = request.term;
        match opened {
            Ok(meter) => {
                // Opening took the first reading.
                let base = if term.is_level { 0 } else { meter.value(0) };
                Self { term, value: Ok(meter.value(0) - base), meter: Some(meter), base }
            }
            Err(Error::Unavailable { reason, .. }) => {
                Self { term, meter: None, base: 0, value: Err(reason) }
            }
            Err(other) => {
                let value = Err(Unavailable::Component(other.to_string()));
                Self { term, meter: None, base: 0, value }
            }
        }
    }

    pub fn refresh(&mut self) {
        let Some(meter) = &self.meter else { return };
        match meter.refresh() {
            Ok(()) => self.value = Ok(meter.value(0).wrapping_sub(self.base)),
            // The process has ended or is privileged. Its parent will learn the rest.
            Err(_) if self.term.component == Component::IO => {}
            Err(error) => {
                self.value = Err(lost(error));
                // A sensor may answer next time, but a count has lost its thread for good.
                self.meter.take_if(|_| !self.term.is_level);
            }
        }
    }

    pub fn settle(&mut self, io: &ReapedIo) {
        if let Some(count) = io.get(&self.term) {
            (self.meter, self.value) = (None, Ok(count));
        }
    }
}

fn lost(error: CountError) -> Unavailable {
    let cause = match error {
        CountError::Vanished => "its interface or device went away or was reset".to_owned(),
        other => other.to_string(),
    };
    Unavailable::Component(format!("while the job ran, {cause}; run the job again"))
}

impl fmt::Debug for Followed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Followed").field(&self.term.label).field(&self.value).finish()
    }
}
