//! An open event set.

use super::gauges::Gauges;
use super::overflow::{self, Alarm};
use super::{Count, Counts, EventSet, ThreadSerial};
use crate::components::Phase;
use crate::{CountError, Error};
use nonius_perf::{Process, Target};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8};

const STOPPED: u8 = 0;
const STARTING: u8 = 1;
pub(super) const RUNNING: u8 = 2;
/// An overflow that is on its way still counts, but must not switch anything back on.
pub(super) const STOPPING: u8 = 3;

/// The open counters of an [`EventSet`].
///
/// Any thread may read and stop them, and so may a signal handler. A thread may run several at
/// once. In a forked child they are stopped and cannot be started, and the parent's go on untouched.
pub struct Counters(Arc<Shared>);

pub(super) struct Shared {
    pub gauges: Gauges,
    pub state: AtomicU8,
    /// The last stop failed, so the held values are not the counts.
    is_unread: AtomicBool,
    pub process: Process,
    /// The thread that they count or interrupt, if that is the one that opened them.
    thread: Option<ThreadSerial>,
    pub alarm: Option<Alarm>,
}

impl Counters {
    pub(super) fn open(set: &EventSet) -> Result<Self, Error> {
        let alarm = Alarm::new(set)?;
        let shared = Arc::new(Shared {
            gauges: Gauges::open(set)?,
            state: AtomicU8::new(STOPPED),
            is_unread: AtomicBool::new(false),
            process: Process::current(),
            thread: (set.options.target == Target::ThisThread).then(ThreadSerial::current),
            alarm,
        });
        if shared.alarm.is_some() {
            overflow::listen(&shared);
        }
        Ok(Self(shared))
    }

    /// Counts `work`, from a start to a stop.
    pub fn measure<T>(&self, work: impl FnOnce() -> T) -> Result<(T, Counts), CountError> {
        self.start()?;
        let result = work();
        self.stop()?;
        Ok((result, self.read()?))
    }

    /// Starts counting from zero.
    pub fn start(&self) -> Result<(), CountError> {
        let shared = &*self.0;
        if self.is_running() {
            return Err(CountError::AlreadyRunning);
        } else if !self.belong_here() {
            return Err(CountError::Foreign);
        }
        shared.change_state(STOPPED, STARTING).ok_or(CountError::AlreadyRunning)?;
        shared.switch_on().map_err(|error| {
            shared.state.store(STOPPING, Release);
            [Phase::Inner, Phase::Outer].into_iter().for_each(|phase| shared.disable(phase));
            shared.state.store(STOPPED, Release);
            if error == CountError::Lost { CountError::NoRoom } else { error }
        })
    }

    /// Stops counting, and keeps the values for reading. It stops even if it fails to read them,
    /// and reads then fail too.
    pub fn stop(&self) -> Result<(), CountError> {
        let Shared { gauges, state, process, .. } = &*self.0;
        let stopping = process.is_current().then(|| self.0.change_state(RUNNING, STOPPING));
        stopping.flatten().ok_or(CountError::NotRunning)?;
        self.0.disable(Phase::Inner);
        let outcome = gauges.refresh();
        self.0.disable(Phase::Outer);
        gauges.events.iter().for_each(|event| event.held.store(gauges.value(event), Relaxed));
        self.0.is_unread.store(outcome.is_err(), Relaxed);
        state.store(STOPPED, Release);
        outcome
    }

    /// The values so far, or those at the last stop.
    pub fn read(&self) -> Result<Counts, CountError> {
        let gauges = &self.0.gauges;
        let mut values = vec![0; gauges.events.len()];
        self.read_into(&mut values)?;
        let counts = gauges.events.iter().zip(values).map(|(event, value)| Count {
            name: event.name.clone(),
            value,
            coverage: gauges.coverage(event),
        });
        Ok(Counts(counts.collect()))
    }

    /// Like [`Counters::read`], with no allocation. A thread that reads its own plain hardware
    /// events makes no system call either, where the kernel allows that.
    #[inline(always)]
    pub fn read_into(&self, values: &mut [i64]) -> Result<(), CountError> {
        if self.0.state.load(Acquire) == RUNNING && self.0.gauges.read_pages(values) {
            return Ok(());
        }
        self.visit(values, |place, value| *place = value)
    }

    /// Adds the values to `sums` and counts on from zero, with nothing lost in between.
    pub fn accumulate(&self, sums: &mut [i64]) -> Result<(), CountError> {
        self.visit(sums, |sum, value| *sum = sum.wrapping_add(value))?;
        self.0.zero();
        Ok(())
    }

    /// Counts on from zero.
    pub fn reset(&self) -> Result<(), CountError> {
        if self.0.is_live() {
            self.0.gauges.refresh()?;
        }
        self.0.zero();
        Ok(())
    }

    /// Replaces the values that stopped counters hold.
    pub fn write(&self, values: &[i64]) -> Result<(), CountError> {
        let events = &self.0.gauges.events;
        if values.len() != events.len() {
            return Err(CountError::WrongLength);
        } else if self.is_running() {
            return Err(CountError::AlreadyRunning);
        }
        events.iter().zip(values).for_each(|(event, &value)| event.held.store(value, Relaxed));
        self.0.is_unread.store(false, Relaxed);
        Ok(())
    }

    /// One of [`EventSet::positions`], for a signal handler.
    pub fn position(&self, index: usize) -> Option<usize> {
        Some(self.0.gauges.events.get(index)?.operands[0])
    }

    /// Whether they are counting.
    pub fn is_running(&self) -> bool {
        self.0.process.is_current() && self.0.state.load(Acquire) != STOPPED
    }

    /// Whether the calling thread may start them. If not, it can open the set for itself.
    pub fn belong_here(&self) -> bool {
        self.0.process.is_current() && self.0.thread.is_none_or(|it| it == ThreadSerial::current())
    }

    #[inline(never)]
    fn visit(&self, places: &mut [i64], put: impl Fn(&mut i64, i64)) -> Result<(), CountError> {
        let gauges = &self.0.gauges;
        if places.len() != gauges.events.len() {
            return Err(CountError::WrongLength);
        }
        let is_live = self.0.is_live();
        if is_live {
            gauges.refresh()?;
        } else if self.0.is_unread.load(Relaxed) {
            return Err(CountError::Unread);
        }
        for (place, event) in places.iter_mut().zip(&gauges.events) {
            put(place, if is_live { gauges.value(event) } else { event.held.load(Relaxed) });
        }
        Ok(())
    }
}

impl Shared {
    pub fn is_live(&self) -> bool {
        self.process.is_current() && matches!(self.state.load(Acquire), RUNNING | STOPPING)
    }

    fn change_state(&self, from: u8, to: u8) -> Option<u8> {
        self.state.compare_exchange(from, to, Acquire, Relaxed).ok()
    }

    fn switch_on(&self) -> Result<(), CountError> {
        let enable = |phase| self.gauges.meters.iter().try_for_each(|meter| meter.enable(phase));
        enable(Phase::Outer)?;
        self.gauges.refresh()?;
        self.gauges.rebase();
        self.hold_zeros();
        self.alarm.as_ref().map_or(Ok(()), Alarm::arm)?;
        self.state.store(RUNNING, Release);
        if self.alarm.is_some() { enable(Phase::Inner) } else { Ok(()) }
    }

    fn disable(&self, phase: Phase) {
        match (phase, &self.alarm) {
            (Phase::Inner, None) => return,
            (Phase::Inner, Some(alarm)) => alarm.disarm(),
            (Phase::Outer, _) => {}
        }
        self.gauges.meters.iter().for_each(|meter| meter.disable(phase));
    }

    /// Follows a refresh, if the counters are live.
    fn zero(&self) {
        if self.is_live() {
            self.alarm.iter().for_each(|alarm| alarm.before_reset(&self.gauges));
            self.gauges.rebase();
        } else {
            self.hold_zeros();
        }
    }

    fn hold_zeros(&self) {
        self.gauges.events.iter().for_each(|event| event.held.store(0, Relaxed));
        self.is_unread.store(false, Relaxed);
    }
}

impl Drop for Counters {
    fn drop(&mut self) {
        // A forked child's descriptors would otherwise keep them on the processor.
        let _ = self.stop();
    }
}

impl fmt::Debug for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let events: Vec<_> = self.0.gauges.events.iter().map(|event| &event.name).collect();
        let running = self.is_running();
        f.debug_struct("Counters").field("events", &events).field("running", &running).finish()
    }
}
