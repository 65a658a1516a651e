//! A set's view of the tallies.

use super::host::{self, PROCESS, Scope};
use super::{Choice, per_thread};
use crate::components::{Meter, Phase};
use crate::{CountError, Unavailable};
use nonius_appio::{Cell, Needs, Value};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};

pub(super) struct CallMeter {
    /// That of the thread which opened the set. It outlasts the thread.
    thread: Arc<Scope>,
    dials: Vec<Dial>,
    /// Of the thread, and of the process.
    needs: [Needs; 2],
    is_running: AtomicBool,
}

struct Dial {
    choice: Choice,
    /// At the last refresh: its sum, with its count if it is a mean. For open files, how many there
    /// were, and how many had ever been opened.
    latest: [AtomicU64; 2],
    /// The same at the last start or reset. The set itself keeps that of a plain count.
    zero: [AtomicU64; 2],
}

impl CallMeter {
    pub fn open(choices: impl Iterator<Item = Choice>) -> Result<Self, Unavailable> {
        let no_key = "the process has no thread-specific key left; delete one of the program's";
        let thread = per_thread::scope().ok_or_else(|| Unavailable::Component(no_key.into()))?;
        let (mut needs, mut dials) = ([Needs::default(); 2], Vec::new());
        for choice in choices {
            let own = &mut needs[usize::from(choice.is_process_wide)];
            *own = *own | choice.event.needs;
            dials.push(Dial { choice, latest: Default::default(), zero: Default::default() });
        }
        Ok(Self { thread, dials, needs, is_running: false.into() })
    }

    fn scopes(&self) -> impl Iterator<Item = (&Scope, Needs)> {
        let both = [&*self.thread, &PROCESS].into_iter().zip(self.needs);
        both.filter(|(_, needs)| *needs != Needs::default())
    }
}

impl Meter for CallMeter {
    fn enable(&self, phase: Phase) -> Result<(), CountError> {
        if phase == Phase::Outer && !self.is_running.swap(true, SeqCst) {
            self.scopes().for_each(|(scope, needs)| scope.want(needs));
        }
        Ok(())
    }

    fn disable(&self, phase: Phase) {
        if phase == Phase::Outer && self.is_running.swap(false, SeqCst) {
            self.scopes().for_each(|(scope, needs)| scope.release(needs));
        }
    }

    fn refresh(&self) -> Result<(), CountError> {
        for Dial { choice, latest, zero } in &self.dials {
            let scope = if choice.is_process_wide { &PROCESS } else { &*self.thread };
            // An overtaken reading must not make a count fall.
            let take = |place: &AtomicU64, cell: Cell| {
                place.fetch_max(scope.tally[cell.index()].load(Relaxed), Relaxed);
            };
            match choice.event.value {
                Value::Sum(cell) | Value::Microseconds(cell) => take(&latest[0], cell),
                Value::Mean(sum, count) => {
                    take(&latest[0], sum);
                    take(&latest[1], count);
                }
                Value::OpenFiles => {
                    latest[1].store(host::files_opened(), Relaxed);
                    latest[0].store(scope.open_files(zero[1].load(Relaxed)) as u64, Relaxed);
                }
            }
        }
        Ok(())
    }

    fn rebase(&self) {
        for Dial { choice, latest, zero } in &self.dials {
            if choice.event.value == Value::OpenFiles {
                latest[0].store(0, Relaxed);
            }
            zero.iter().zip(latest).for_each(|(zero, now)| zero.store(now.load(Relaxed), Relaxed));
        }
    }

    fn value(&self, request: usize) -> i64 {
        let Dial { choice, latest, zero } = &self.dials[request];
        let since = |at: usize| latest[at].load(Relaxed).saturating_sub(zero[at].load(Relaxed));
        (match choice.event.value {
            Value::Sum(_) | Value::OpenFiles => latest[0].load(Relaxed),
            Value::Microseconds(_) => latest[0].load(Relaxed) / 1000,
            Value::Mean(..) => since(0).checked_div(since(1)).unwrap_or(0),
        }) as i64
    }
}
