//! The data model of events, which outlives the probe and so has a [`VERSION`].
//!
//! A stream is a [`Descriptor`] that opens it, any number of [`Pack`]s, and a descriptor that closes
//! it. An event's location has three levels: the [`JobLocus`] of its stream, the [`PackLocus`] of
//! its pack, and its own time and call site. A pack needs no earlier one, so any may be dropped.

mod codec;
mod descriptor;
mod numbers;
mod pack;

pub use descriptor::{Descriptor, Edge, HostClock, JobLocus, Source};
pub use numbers::Malformed;
pub use pack::{Communicator, Event, Kind, Pack, PackLocus, Role, Subject, Transfer};

/// Of the model and its encoding.
pub const VERSION: u32 = 1;
/// The most events in a pack.
pub const PACK_EVENTS: usize = 8192;
/// The most transfers in a pack.
pub const PACK_TRANSFERS: usize = 1 << 20;
