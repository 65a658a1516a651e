//! From a signal to the handler of the set that asked for it.

use super::EventSet;
use super::counters::{RUNNING, Shared};
use super::gauges::Gauges;
use crate::names::generic;
use crate::{CountError, Error};
use nonius_kernel::signals;
use nonius_perf::{Cause, CpuTimer, Interruption, Target};
use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::{Arc, Weak};

pub(super) type Handler = Arc<dyn Fn(&Overflow) + Send + Sync>;

/// Keeps a threshold of a few nanoseconds from taking over the program.
const MOST_CALLS_FOR_A_SIGNAL: usize = 1000;

thread_local! {
    /// The sets that interrupt this thread.
    static LISTENERS: RefCell<Vec<Weak<Shared>>> = const { RefCell::new(Vec::new()) };
    /// The first use of `LISTENERS` allocates, so a signal handler asks this first.
    static HAS_LISTENERS: Cell<bool> = const { Cell::new(false) };
}

/// What an overflow handler is told.
pub struct Overflow<'a> {
    /// Bit `i` is set if the event at index `i` has passed its threshold.
    pub events: u64,
    /// The instruction at which the thread was interrupted.
    pub address: usize,
    /// The thread's `ucontext_t`.
    pub context: *mut c_void,
    watches: &'a [Watch],
}

impl Overflow<'_> {
    /// How many thresholds the event at `index` has passed. Only polling can find more than one.
    pub fn periods(&self, index: usize) -> u64 {
        let watch =
            self.watches.iter().find(|it| it.event == index && self.events >> index & 1 == 1);
        watch.map_or(0, |watch| watch.periods.load(Relaxed) as u64)
    }
}

/// A set's thresholds and handler.
pub(super) struct Alarm {
    handler: Handler,
    watches: Vec<Watch>,
    /// With its interval in nanoseconds. Without one, the counters themselves interrupt.
    timer: Option<(CpuTimer, u64)>,
}

struct Watch {
    event: usize,
    threshold: i64,
    /// The kernel's timer behind a clock is silent in kernel mode, and merges periods when it is
    /// late. So each of its signals makes up for those that are missing.
    is_clock: bool,
    /// For a clock or a polled event: the value at which the next call is due.
    deadline: AtomicI64,
    periods: AtomicI64,
}

impl Alarm {
    pub fn new(set: &EventSet) -> Result<Option<Self>, Error> {
        let watched = || set.items.iter().enumerate().filter(|(_, item)| item.threshold > 0);
        let Some((index, last)) = watched().next_back() else { return Ok(None) };
        let refuse = |problem| Err(Error::Unsupported { name: last.name.to_string(), problem });
        let Some(handler) = set.handler.clone() else {
            return refuse("it has a threshold but the set has no handler; call `on_overflow`");
        };
        if index >= u64::BITS as usize {
            return refuse("only the first 64 events of a set can overflow; add it earlier");
        } else if set.options.target != Target::ThisThread {
            return refuse("a thread can be interrupted only by its own events; do not attach");
        } else if set.options.inherit && set.poll_interval.is_none() {
            return refuse(
                "a child's overflow cannot interrupt its parent; poll, or do not inherit",
            );
        }

        // SAFETY: `dispatch` neither allocates nor locks, and `on_overflow` asks the same of handlers.
        #[allow(unsafe_code)]
        unsafe { nonius_perf::install_handler(dispatch) }.map_err(CountError::from)?;
        let interval_ns = set.poll_interval.map(|it| it.as_nanos().clamp(1, 1 << 62) as u64);
        let timer = interval_ns.map(|ns| CpuTimer::new().map(|timer| (timer, ns))).transpose();
        let watches = watched().map(|(event, item)| {
            let threshold = item.threshold.try_into().unwrap_or(i64::MAX);
            let is_clock = item.formula().is_ok_and(|it| it.parts().any(generic::is_clock));
            Watch { event, threshold, is_clock, deadline: 0.into(), periods: 1.into() }
        });
        let timer = timer.map_err(CountError::from)?;
        Ok(Some(Self { handler, watches: watches.collect(), timer }))
    }

    pub fn arm(&self) -> Result<(), CountError> {
        self.watches.iter().for_each(|watch| watch.deadline.store(watch.threshold, Relaxed));
        let Some((timer, interval_ns)) = &self.timer else { return Ok(()) };
        Ok(timer.repeat(*interval_ns)?)
    }

    pub fn disarm(&self) {
        self.timer.iter().for_each(|(timer, _)| _ = timer.repeat(0));
    }

    /// Keeps each deadline as far away as it was, as a counter keeps its period.
    pub fn before_reset(&self, gauges: &Gauges) {
        for watch in &self.watches {
            watch.deadline.fetch_sub(gauges.value(&gauges.events[watch.event]), Relaxed);
        }
    }

    fn events(&self, mut is_due: impl FnMut(&Watch) -> bool) -> u64 {
        self.watches.iter().filter(|it| is_due(it)).fold(0, |bits, watch| bits | 1 << watch.event)
    }
}

/// Has the calling thread's signals offered to `shared`.
pub(super) fn listen(shared: &Arc<Shared>) {
    // Another set's signal would find the list borrowed, and be lost.
    let mask = signals::block_all();
    let _ = LISTENERS.try_with(|listeners| {
        let mut listeners = listeners.borrow_mut();
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.push(Arc::downgrade(shared));
        HAS_LISTENERS.set(true);
    });
    signals::restore(mask);
}

fn dispatch(interruption: Interruption) -> bool {
    // The list is not kept borrowed, since a handler may never return.
    let nth = |index: usize| {
        let listener = LISTENERS.try_with(|all| Some(all.try_borrow().ok()?.get(index)?.upgrade()));
        listener.ok().flatten()
    };
    HAS_LISTENERS.get() && (0..).map_while(nth).flatten().any(|set| set.take(interruption))
}

impl Shared {
    /// Calls the handler if an overflow is due, and returns whether the signal was for this set.
    fn take(&self, Interruption { cause, address, context }: Interruption) -> bool {
        let (Some(alarm), true) = (&self.alarm, self.process.is_current()) else { return false };
        let gauges = &self.gauges;
        let call = |events| {
            if events != 0 && self.is_live() {
                (alarm.handler)(&Overflow { events, address, context, watches: &alarm.watches });
            }
        };
        match (cause, &alarm.timer) {
            (Cause::Timer(_), Some((timer, _))) if cause == timer.cause() => {
                if self.is_live() && gauges.refresh().is_ok() {
                    call(alarm.events(|watch| watch.poll(gauges)));
                }
                true
            }
            (Cause::Counter(descriptor), None) => {
                let mut meters = gauges.meters.iter().enumerate();
                let found =
                    meters.find_map(|(at, meter)| Some((at, meter.overflowed(descriptor)?)));
                let Some((meter, request)) = found else { return false };
                // Otherwise a handler that outlasts the period would never let the program go on.
                gauges.meters[meter].pause(true);
                let overflowed = alarm.watches.iter().find(|watch| {
                    let operand = &gauges.operands[gauges.events[watch.event].operands[0]];
                    (operand.meter, operand.request) == (meter, request)
                });
                match overflowed {
                    Some(watch) if watch.is_clock => self.catch_up(watch, call),
                    Some(watch) => call(1 << watch.event),
                    None => {}
                }
                if self.state.load(Acquire) == RUNNING {
                    gauges.meters[meter].pause(false);
                }
                true
            }
            _ => false,
        }
    }

    fn catch_up(&self, watch: &Watch, call: impl Fn(u64)) {
        if !self.is_live() || self.gauges.refresh().is_err() {
            return;
        }
        // A handler may reset or stop the set.
        let value = || self.gauges.value(&self.gauges.events[watch.event]);
        for _ in 0..MOST_CALLS_FOR_A_SIGNAL {
            if !self.is_live() || value() < watch.deadline.load(Relaxed) {
                return;
            }
            watch.deadline.fetch_add(watch.threshold, Relaxed);
            call(1 << watch.event);
        }
        watch.deadline.fetch_max(value(), Relaxed);
    }
}

impl Watch {
    fn poll(&self, gauges: &Gauges) -> bool {
        let value = gauges.value(&gauges.events[self.event]);
        let excess = value.saturating_sub(self.deadline.load(Relaxed));
        let is_due = excess >= 0;
        if is_due {
            self.periods.store((excess / self.threshold).saturating_add(1), Relaxed);
            self.deadline.store(value.saturating_add(self.threshold), Relaxed);
        }
        is_due
    }
}
