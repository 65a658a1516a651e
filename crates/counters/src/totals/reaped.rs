//! A process's last I/O totals, which the kernel hands to its parent alone.

use crate::components::io::EVENTS;
use crate::formula::Term;
use crate::{Component, EventSet};

/// The events of the component `io` for a process and the descendants that were waited for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReapedIo(pub [u64; EVENTS.len()]);

impl ReapedIo {
    /// Calls `reap`, which waits for one child and does no I/O, in a process with one thread.
    pub fn measure<T>(reap: impl FnOnce() -> T) -> (T, Option<Self>) {
        let add = |set: EventSet, event: (&str, _, _)| set.event(&format!("io:::{}", event.0));
        let counters = EVENTS.into_iter().try_fold(EventSet::new(), add).and_then(|set| set.open());
        let counters = counters.ok().filter(|counters| counters.start().is_ok());
        let outcome = reap();
        let mut values = [0; EVENTS.len()];
        let read = counters.and_then(|counters| counters.read_into(&mut values).ok());
        (outcome, read.map(|()| Self(values.map(|value| value as u64))))
    }

    pub(super) fn get(&self, term: &Term) -> Option<i64> {
        let index = EVENTS.iter().position(|(name, ..)| *name == term.key)?;
        (term.component == Component::IO).then_some(self.0[index] as i64)
    }
}
