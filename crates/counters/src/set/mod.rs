//! Event sets: what to count, and how.

mod counters;
mod counts;
mod gauges;
mod overflow;
mod owner;

pub use counters::Counters;
pub use counts::{Count, Counts};
pub use overflow::Overflow;
pub(crate) use owner::ThreadSerial;

use crate::components::appio::uncounted;
use crate::{Error, Event, Machine, parse_list};
use nonius_perf::{Domain, Target};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// Events to count together. They may come from different components.
///
/// It is plain data, which each thread can clone and [open](EventSet::open) for itself. By default
/// it counts the thread that opens it, exactly.
///
/// ```
/// use nonius_counters::{Domain, EventSet};
///
/// let set = EventSet::parse("page-faults")?.domain(Domain::User).inherit(true);
/// let (status, counts) = set.open()?.measure(|| std::process::Command::new("true").status())?;
/// println!("`true` ended with {status:?} after {}", counts[0]);
/// # Ok::<(), nonius_counters::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct EventSet {
    machine: Arc<Machine>,
    items: Vec<Item>,
    options: Options,
    poll_interval: Option<Duration>,
    handler: Option<overflow::Handler>,
}

#[derive(Clone)]
struct Item {
    name: Arc<str>,
    event: Event,
    /// 0 if it does not overflow.
    threshold: u64,
}

/// How every event of a set is counted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub target: Target,
    pub domain: Option<Domain>,
    pub inherit: bool,
    pub multiplex: bool,
}

impl EventSet {
    /// An empty set.
    pub fn new() -> Self {
        Self::on(Arc::new(Machine::local()))
    }

    /// An empty set whose names are looked up on `machine`, which remembers what it has read.
    pub fn on(machine: Arc<Machine>) -> Self {
        let options =
            Options { target: Target::ThisThread, domain: None, inherit: false, multiplex: false };
        Self { machine, items: Vec::new(), options, poll_interval: None, handler: None }
    }

    /// A set of the events in `list`, as [`parse_list`] splits it.
    pub fn parse(list: &str) -> Result<Self, Error> {
        let names = parse_list(list);
        crate::check_list(&names)?;
        names.iter().try_fold(Self::new(), |set, name| set.event(name))
    }

    /// Adds the event called `name`. Values come in the order of adding.
    pub fn event(self, name: &str) -> Result<Self, Error> {
        let event = Event::resolve_on(name, &self.machine)?;
        Ok(self.resolved(name, event))
    }

    /// Adds an event that has been looked up already.
    pub fn resolved(mut self, name: &str, event: Event) -> Self {
        self.items.push(Item { name: name.into(), event, threshold: 0 });
        self
    }

    /// Counts another thread, or everything on one CPU.
    pub fn target(mut self, target: Target) -> Self {
        self.options.target = target;
        self
    }

    /// The modes for events whose names have no modifier. An event that it would make false, as
    /// user mode would context switches, counts in every mode all the same.
    pub fn domain(mut self, domain: Domain) -> Self {
        self.options.domain = Some(domain);
        self
    }

    /// Also counts the threads and processes that the target starts after the set is opened.
    pub fn inherit(mut self, inherit: bool) -> Self {
        self.options.inherit = inherit;
        self
    }

    /// Lets the events take turns on the processor's counters, and estimates each for the whole
    /// time. Without it, events that do not all fit are refused.
    pub fn multiplex(mut self, multiplex: bool) -> Self {
        self.options.multiplex = multiplex;
        self
    }

    /// Calls the [handler](EventSet::on_overflow) each time that the event at `index` has counted
    /// `threshold` more. 0 turns that off.
    ///
    /// # Panics
    /// If there is no event at `index`.
    pub fn threshold(mut self, index: usize, threshold: u64) -> Self {
        self.items[index].threshold = threshold;
        self
    }

    /// Finds overflows by reading the set after each `interval` of the thread's CPU time, with at
    /// most one call each time. This works for any event, derived ones included.
    pub fn poll(mut self, interval: Duration) -> Self {
        self.poll_interval = Some(interval);
        self
    }

    /// Sets what is called at an overflow, on the thread that opened the set. Counters that
    /// interrupt are held while it runs.
    ///
    /// ```
    /// use nonius_counters::EventSet;
    /// use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
    ///
    /// static CALLS: AtomicI64 = AtomicI64::new(0);
    /// let set = EventSet::parse("page-faults:u")?.threshold(0, 2);
    /// // SAFETY: the handler only adds to an atomic number.
    /// let set = unsafe { set.on_overflow(|_| _ = CALLS.fetch_add(1, Relaxed)) };
    /// let (_pages, counts) = set.open()?.measure(|| vec![1_u8; 1 << 24])?;
    /// assert!(CALLS.load(Relaxed).abs_diff(counts[0].value / 2) <= 1);
    /// # Ok::<(), nonius_counters::Error>(())
    /// ```
    ///
    /// # Safety
    /// `handler` runs in a signal handler, so it must not allocate, wait for a lock or unwind. It
    /// may call [`Counters::read_into`], `reset`, `stop` and, if the thread has no other set, `start`.
    #[allow(unsafe_code)]
    pub unsafe fn on_overflow(
        mut self,
        handler: impl Fn(&Overflow) + Send + Sync + 'static,
    ) -> Self {
        self.handler = Some(Arc::new(handler));
        self
    }

    /// For each event, the position of its first operand among the set's distinct operands.
    pub fn positions(&self) -> Result<Vec<usize>, Error> {
        Ok(gauges::lay_out(self)?.1.iter().map(|operands| operands[0]).collect())
    }

    /// Opens the counters, stopped. It fails unless every event can be counted as asked.
    pub fn open(&self) -> Result<Counters, Error> {
        uncounted(|| Counters::open(self))
    }
}

impl Default for EventSet {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for EventSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let events: Vec<_> = self.items.iter().map(|item| &item.name).collect();
        f.debug_struct("EventSet").field("events", &events).field("options", &self.options).finish()
    }
}
