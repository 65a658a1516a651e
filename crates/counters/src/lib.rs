//! Performance events by name: look them up, list them and count them.
//!
//! A name goes through two steps. [`Event::resolve`] says whether it exists, and fails with an
//! [`Error`] for the user to correct. [`Event::check`] says whether it counts here, and otherwise
//! gives an [`Unavailable`] with the remedy. [`plan`] does both for the events of a job.
//!
//! ```
//! use nonius_counters::{Source, parse_list, plan};
//!
//! let plan = plan(&parse_list("PAPI_TOT_INS, page-faults:u"))?;
//! for event in &plan.events {
//!     match &event.source {
//!         Source::Unavailable(reason) => println!("{}: {reason}", event.name),
//!         _ => println!("{} counts in {} mode", event.name, event.domain),
//!     }
//! }
//! # Ok::<(), nonius_counters::Error>(())
//! ```

#![forbid(unsafe_code)]

mod catalog;
mod error;
mod event;
mod formula;
mod machine;
mod names;
mod plan;
mod pmu;
mod totals;
mod trial;
mod unavailable;

pub use catalog::{Entry, Kind, catalog};
pub use error::Error;
pub use event::Event;
pub use machine::Machine;
pub use names::parse_list;
pub use nonius_perf::Reading;
pub use plan::{Plan, Planned, Source, plan};
pub use totals::Totals;
pub use unavailable::Unavailable;
