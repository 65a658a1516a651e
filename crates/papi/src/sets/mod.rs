//! Event sets by handle, and PAPI's state machine.

mod config;
mod counting;
mod histogram;
mod members;
mod modes;
mod sampling;
mod table;

pub use config::{Attachment, Config};
pub use counting::{accumulate, read, reset, start, stop, write};
pub use histogram::{Histogram, Region};
pub use members::{add, cleanup, destroy, list, remove};
pub use modes::{
    assign, attach, detach, multiplex, set_domain, set_granularity, set_inherit, set_inherit_here,
    state,
};
pub use sampling::{Handler, events_of_vector, overflow, profile};
pub use table::{create, destroy_all, inspect, is_any_running_here, patiently};

use crate::code::{Code, Result, require};
use nonius_counters::Counters;

/// A set's number, from 0.
pub type Handle = i32;

#[derive(Default)]
pub struct Set {
    pub config: Config,
    /// Open on `config`, for whichever thread changed it last. `None` is a stopped set of zeros.
    counters: Option<Counters>,
}

impl Set {
    pub fn is_running(&self) -> bool {
        self.counters.as_ref().is_some_and(Counters::is_running)
    }

    fn require_stopped(&self) -> Result {
        require(!self.is_running(), Code::EISRUN)
    }

    /// Applies `change` only if the events can then be counted.
    fn try_change(&mut self, handle: Handle, change: impl FnOnce(&mut Config) -> Result) -> Result {
        self.config.bound()?;
        self.require_stopped()?;
        let mut config = self.config.clone();
        change(&mut config)?;
        // Breakpoints take their slots when they are opened, so the old ones must close first.
        let held = self.counters.take().and_then(|counters| counters.read().ok());
        let opened =
            config.open(handle).map(|counters| (self.config, self.counters) = (config, counters));
        if let (Err(code), Some(held)) = (opened, held) {
            let cause = code.cause();
            self.counters = self.config.open(handle).ok().flatten();
            let values: Vec<_> = held.iter().map(|count| count.value).collect();
            self.counters.iter().for_each(|counters| _ = counters.write(&values));
            return Err(cause.map_or(code, |cause| code.because(cause)));
        }
        opened
    }

    /// Applies a change that asks for less, and so must work even if the target is gone.
    fn reduce(&mut self, handle: Handle, change: impl FnOnce(&mut Config) -> Result) -> Result {
        self.require_stopped()?;
        change(&mut self.config)?;
        self.counters = None;
        self.counters = self.config.open(handle).ok().flatten();
        Ok(())
    }
}
