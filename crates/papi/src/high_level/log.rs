//! One thread's regions: a record for each begin.

use super::plan::Chosen;
use crate::code::{Code, Result};
use crate::timers;
use nonius_counters::Counters;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Log {
    pub names: Vec<Box<[u8]>>,
    numbers: BTreeMap<Box<[u8]>, usize>,
    pub records: Vec<Record>,
    /// A row for each record: from its begin while it is open, and then its result.
    rows: Vec<i64>,
    /// The results of `PAPI_hl_read`, by record.
    reads: BTreeMap<usize, Vec<i64>>,
    /// The innermost is last.
    open: Vec<usize>,
    /// The latest reading: nanoseconds, then each event.
    now: Vec<i64>,
    events: &'static [Chosen],
    counters: Option<Counters>,
    is_started: bool,
}

pub struct Record {
    pub name: usize,
    pub parent: Option<usize>,
    /// Whether it has the events' values, and not only a time.
    pub is_counted: bool,
    /// Whether the program ended it.
    pub is_finished: bool,
}

impl Log {
    pub fn is_started(&self) -> bool {
        self.is_started
    }

    pub fn is_in_region(&self) -> bool {
        !self.open.is_empty()
    }

    /// Without `counters`, regions get only their times.
    pub fn start(&mut self, events: &'static [Chosen], counters: Option<Counters>) {
        (self.events, self.counters, self.is_started) = (events, counters, true);
        self.now.resize(1 + events.len(), 0);
    }

    /// Open regions end here, unfinished.
    pub fn stop(&mut self) {
        if self.is_in_region() {
            let is_counted = self.take_reading();
            while let Some(id) = self.open.pop() {
                self.close(id, is_counted);
            }
        }
        (self.counters, self.is_started) = (None, false);
    }

    /// The counters are read last, and at the end first, so that a region counts little of this.
    #[inline]
    pub fn begin(&mut self, name: &[u8]) -> Result {
        let room = self.records.try_reserve(1).and(self.rows.try_reserve(self.now.len()));
        room.map_err(|_| Code::ENOMEM)?;
        let (id, name, parent) = (self.records.len(), self.number(name), self.open.last().copied());
        self.records.push(Record { name, parent, is_counted: false, is_finished: false });
        self.open.push(id);
        // Written before the reading, since a new page would fault.
        self.rows.extend_from_slice(&self.now);
        self.records[id].is_counted = self.take_reading();
        self.rows[id * self.now.len()..].copy_from_slice(&self.now);
        Ok(())
    }

    /// `None` if no such region is open.
    #[inline]
    pub fn end(&mut self, name: &[u8]) -> Option<()> {
        let is_counted = self.take_reading();
        let id = self.open.remove(self.depth_of(name)?);
        self.close(id, is_counted);
        self.records[id].is_finished = true;
        Some(())
    }

    /// `None` if no such region is open.
    pub fn read(&mut self, name: &[u8]) -> Option<()> {
        let is_counted = self.take_reading();
        let id = self.open[self.depth_of(name)?];
        self.records[id].is_counted &= is_counted;
        let mut row = self.rows[id * self.now.len()..][..self.now.len()].to_vec();
        turn_into_result(&mut row, &self.now, self.events);
        self.reads.entry(id).or_default().extend(row);
        Some(())
    }

    /// A closed record's value in `column`, and those of its reads.
    pub fn results(&self, id: usize, column: usize) -> (i64, impl Iterator<Item = i64>) {
        let reads = self.reads.get(&id).into_iter().flatten().copied();
        (self.rows[id * self.now.len() + column], reads.skip(column).step_by(self.now.len()))
    }

    /// Whether it got the events too.
    #[inline]
    fn take_reading(&mut self) -> bool {
        let Some((time, values)) = self.now.split_first_mut() else { return false };
        *time = timers::steady_ns();
        self.counters.as_ref().is_some_and(|counters| counters.read_into(values).is_ok())
    }

    fn close(&mut self, id: usize, is_counted: bool) {
        turn_into_result(&mut self.rows[id * self.now.len()..], &self.now, self.events);
        self.records[id].is_counted &= is_counted;
    }

    fn depth_of(&self, name: &[u8]) -> Option<usize> {
        self.open.iter().rposition(|&id| *self.names[self.records[id].name] == *name)
    }

    fn number(&mut self, name: &[u8]) -> usize {
        self.numbers.get(name).copied().unwrap_or_else(|| {
            self.numbers.insert(name.into(), self.names.len());
            self.names.push(name.into());
            self.names.len() - 1
        })
    }
}

fn turn_into_result(at_begin: &mut [i64], now: &[i64], events: &[Chosen]) {
    let instants = [false].into_iter().chain(events.iter().map(|event| event.is_instant));
    for ((value, &now), is_instant) in at_begin.iter_mut().zip(now).zip(instants) {
        *value = if is_instant { now } else { now.wrapping_sub(*value) };
    }
}
