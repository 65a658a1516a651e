//! The events of PAPI's appio component, counted from wrapped I/O calls.
//!
//! The PAPI library and the probe are each a [`Host`] to the one observer [`Counting`], so they give
//! the same numbers. Nothing here allocates, takes a lock, panics or changes `errno`.

#![no_std]

mod counting;
mod descriptors;
mod events;
mod looks;
pub mod opened;
pub mod streams;
mod tally;

pub use counting::{Counting, Host};
pub use events::{EVENTS, Event, Needs, Value};
pub use looks::EXTRA_SYSCALLS;
pub use tally::{Cell, Sums, TALLY_WORDS, Tally};
