//! A running event set for each thread, chosen by the environment and with no `nonius` command.
//!
//! ```
//! use nonius_counters::configured::{self, EventList};
//!
//! configured::register("page-faults");
//! // The events of NONIUS_EVENTS follow it.
//! let set = EventList::configured().start()?;
//! let pages = std::hint::black_box(vec![1_u8; 1 << 24]);
//! for count in &set.read()? {
//!     println!("{count}");
//! }
//! assert!(set.read()?["page-faults"].value > 0);
//! # Ok::<(), nonius_counters::Error>(())
//! ```
//!
//! The variables are read each time that a set starts. `docs/configured-counters.md` lists them.

mod assemble;
mod messages;
mod settings;
mod texts;
mod thread_set;
mod threads;

pub use thread_set::ThreadSet;

use crate::components::appio::uncounted;
use crate::{Error, parse_list};
use once_cell::race::OnceBox;
use settings::Settings;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;
use texts::Texts;

type Source = dyn Fn() -> Vec<String> + Send + Sync;

static REGISTERED: Texts = Texts::new();

/// Adds `events` to the [configured list](EventList::configured), for sets that start from now on.
pub fn register(events: &str) {
    parse_list(events).iter().for_each(|name| _ = REGISTERED.insert(name));
}

/// A list of events, for which each thread that asks gets a running set of its own.
///
/// Lists are independent, and a thread may use several at once. Dropping one finishes the calling
/// thread's set. Another thread's goes when that thread ends or next starts a set.
pub struct EventList(Arc<Source>);

impl EventList {
    /// The [registered](register) events, then those of `NONIUS_EVENTS` or else
    /// `TIMEMORY_PAPI_EVENTS`.
    pub fn configured() -> &'static Self {
        static LIST: OnceBox<EventList> = OnceBox::new();
        let names = || REGISTERED.iter().map(str::to_owned).chain(settings::events()).collect();
        LIST.get_or_init(|| Box::new(Self(Arc::new(names))))
    }

    /// These events and no others, as [`parse_list`] splits them.
    pub fn fixed(events: &str) -> Self {
        let names = parse_list(events);
        Self(Arc::new(move || names.clone()))
    }

    /// The events that `produce` returns, which each thread calls when its set starts.
    pub fn from_fn(produce: impl Fn() -> String + Send + Sync + 'static) -> Self {
        Self(Arc::new(move || parse_list(&produce())))
    }

    /// The calling thread's set, which is started unless it is running. It runs until
    /// [`finish`](Self::finish) or the thread's end. An empty list is asked again at each call.
    ///
    /// An event that is unknown or cannot be counted is [left out](ThreadSet::missing), with one
    /// warning. Under `NONIUS_FAIL_ON_ERROR` it is an error.
    pub fn start(&self) -> Result<Rc<ThreadSet>, Error> {
        if let Some(set) = threads::find(&self.0) {
            return Ok(set);
        }
        let names = self.0();
        if names.is_empty() {
            return Ok(Rc::default());
        }
        threads::prepare()?;
        let set = Rc::new(uncounted(|| assemble::start(&names, &Settings::read()?))?);
        threads::keep(&self.0, set.clone());
        Ok(set)
    }

    /// Stops the calling thread's set, if it has one. The next [`start`](Self::start) makes another.
    pub fn finish(&self) {
        threads::forget(&self.0);
    }
}

impl Drop for EventList {
    fn drop(&mut self) {
        self.finish();
    }
}

impl fmt::Debug for EventList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventList").finish_non_exhaustive()
    }
}
