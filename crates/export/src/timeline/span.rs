//! A call or a region, from its start to its end.

use crate::label::{Label, Labels};
use nonius_mpi::Function;
use nonius_trace::{Event, Transfer};
use std::cmp::Reverse;
use std::rc::Rc;

#[derive(Clone, Debug, Default)]
pub struct Span {
    pub start_ns: u64,
    pub end_ns: u64,
    pub label: Rc<Label>,
    /// What a POSIX call moved.
    pub bytes: u64,
    /// How many calls the tallies count for it.
    pub calls: u32,
    pub transfers: Vec<Moved>,
    /// Its event's place among those of its thread.
    pub number: u64,
    /// It is a later piece of a region that had to be cut.
    pub is_continued: bool,
    /// Its end is only the last time that it is known to have lasted.
    pub is_unfinished: bool,
}

/// A transfer, with the function that its bytes belong to.
#[derive(Clone, Copy, Debug)]
pub struct Moved {
    pub transfer: Transfer,
    pub function: Option<&'static Function>,
}

impl Span {
    pub fn of(event: &Event, transfers: &[Transfer], labels: &Labels, number: u64) -> Self {
        let moved = |&transfer: &Transfer| Moved {
            transfer,
            function: labels.get(transfer.subject).function,
        };
        Self {
            start_ns: event.time_ns,
            end_ns: event.end_ns(),
            label: labels.get(event.subject).clone(),
            bytes: event.bytes,
            calls: event.calls,
            transfers: transfers.iter().map(moved).collect(),
            number,
            is_continued: false,
            is_unfinished: false,
        }
    }

    /// The order of entering. Of those that start together, the ones that take no time come first,
    /// in their own order, and then the outermost, which is the last to end.
    pub fn order(&self) -> (u64, bool, Reverse<u64>, u64) {
        let lasts = self.end_ns > self.start_ns;
        (self.start_ns, lasts, Reverse(self.end_ns), if lasts { !self.number } else { self.number })
    }
}
