//! Performance events by name: look them up, list them and count them.
//!
//! An [`EventSet`] says what to count and how. Opening it gives [`Counters`].
//!
//! ```
//! use nonius_counters::EventSet;
//!
//! let counters = EventSet::parse("page-faults, task-clock")?.open()?;
//! let (pages, counts) = counters.measure(|| vec![1_u8; 1 << 24])?;
//! for count in &counts {
//!     println!("{count}");
//! }
//! assert!(counts["page-faults"].value > 0);
//! # drop(pages);
//! # Ok::<(), nonius_counters::Error>(())
//! ```
//!
//! A name goes through two steps. [`Event::resolve`] says whether it exists, and fails with an
//! [`Error`] for the user to correct. [`Event::check`] says whether it counts here, and otherwise
//! gives an [`Unavailable`] with the remedy. So a program can take what the machine offers:
//!
//! ```
//! use nonius_counters::{Event, EventSet, Machine};
//!
//! let mut set = EventSet::new();
//! for name in ["PAPI_TOT_INS", "PAPI_L1_DCM", "context-switches"] {
//!     match Event::resolve(name)?.check(&Machine::local()) {
//!         Ok(()) => set = set.event(name)?,
//!         Err(reason) => eprintln!("no {name}: {reason}"),
//!     }
//! }
//! let counters = set.multiplex(true).open()?;
//! counters.start()?;
//! std::thread::sleep(std::time::Duration::from_millis(1));
//! assert!(counters.read()?["context-switches"].value >= 1);
//! # Ok::<(), nonius_counters::Error>(())
//! ```
//!
//! [`plan`] takes both steps for the events of a whole job, and [`configured`] for those that
//! the environment names.

#![deny(unsafe_code)]

mod catalog;
mod category;
mod components;
pub mod configured;
mod error;
mod event;
mod expression;
mod formula;
mod kernel;
mod machine;
mod names;
mod per_process;
mod plan;
mod pmu;
mod set;
mod totals;
mod trial;
mod trigger;
mod unavailable;

/// What the PAPI library needs to export the wrappers, and to keep its own I/O from them.
#[doc(hidden)]
pub mod appio {
    pub use crate::components::appio::{hooks, uncounted};
    pub use nonius_intercept::export_hooks;
}

pub use catalog::{Entry, Kind, Mask, catalog, presets};
pub use category::Category;
pub use components::Component;
pub use error::{CountError, Error, FileProblem};
pub use event::{Derivation, Event};
pub use machine::Machine;
pub use names::{check_list, meaning, parse_list};
pub use nonius_perf::{Domain, Reading, Target};
pub use plan::{Plan, Planned, Source, plan};
pub use set::{Count, Counters, Counts, EventSet, Overflow};
pub use totals::{Level, ReapedIo, Totals};
pub use trigger::{Pace, Trigger};
pub use unavailable::Unavailable;
