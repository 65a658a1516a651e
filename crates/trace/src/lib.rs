//! Streams of events: their frames, and where a collector puts them.
//!
//! The events themselves are those of [`nonius_wire::events`], which this crate repeats.

#![forbid(unsafe_code)]

pub mod frame;
pub mod net;
mod sink;
mod stored;

pub use nonius_wire::events::*;
pub use sink::Sink;
pub use stored::{Error, StoredStream, TraceWriter, stored_streams};
