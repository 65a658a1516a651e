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
pub use table::{create, destroy_all, inspect, patiently};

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
        let held = self.close();
        match config.open(handle) {
            Ok(counters) => {
                self.config = config;
                self.adopt(counters, &held);
                Ok(())
            }
            Err(code) if held.is_empty() => Err(code),
            Err(code) => {
                let cause = code.cause();
                self.adopt(self.config.open(handle).ok().flatten(), &held);
                Err(cause.map_or(code, |cause| code.because(cause)))
            }
        }
    }

    /// Applies a change that asks for less, and so must work even if the target is gone.
    fn reduce(&mut self, handle: Handle, change: impl FnOnce(&mut Config) -> Result) -> Result {
        self.require_stopped()?;
        let mut config = self.config.clone();
        change(&mut config)?;
        let held = self.close();
        self.config = config;
        self.adopt(self.config.open(handle).ok().flatten(), &held);
        Ok(())
    }

    fn unopened(&self) -> Self {
        Self { config: self.config.clone(), counters: None }
    }

    /// Returns each event's code with its value at the last stop.
    fn close(&mut self) -> Vec<(i32, i64)> {
        let Some(Ok(counts)) = self.counters.take().map(|it| it.read()) else { return Vec::new() };
        let codes = self.config.members.iter().map(|member| member.code);
        codes.zip(counts.iter().map(|count| count.value)).collect()
    }

    /// The events that stay in the set keep their `held` values.
    fn adopt(&mut self, counters: Option<Counters>, held: &[(i32, i64)]) {
        let value = |code| held.iter().find(|held| held.0 == code).map_or(0, |held| held.1);
        let values: Vec<_> = self.config.members.iter().map(|member| value(member.code)).collect();
        self.counters = counters.inspect(|counters| _ = counters.write(&values));
    }
}
