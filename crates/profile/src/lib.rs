//! The Nonius data model, its merge and the run directory.
//!
//! A [`Profile`] is plain data. Times are nanoseconds and sizes are bytes; a value that was not
//! measured is `None`, never zero.

#![forbid(unsafe_code)]

mod event;
mod file;
mod footprint;
mod histogram;
mod io;
mod machine;
mod merge;
mod mount;
mod mpi;
mod process;
mod profile;
mod region;
mod site;
mod stacks;
pub mod store;
mod text;
mod timeline;

pub use event::{Count, Event, HostValue, Level, Scope, Stretch};
pub use file::{
    Calls, File, FileKey, FileKind, MOST_CLOSED_CHANNELS, Operation, Socket, Transfers,
};
pub use footprint::Footprint;
pub use histogram::Histogram;
pub use io::{Balance, Io, KernelIo};
pub use machine::{Cpus, Machine};
pub use mount::Mount;
pub use mpi::{
    Mpi, MpiCalls, MpiInterface, MpiTotals, OpenCall, Peer, Placement, ThreadMpi, Traffic, World,
};
pub use process::{Ending, Process, Thread, Unprobed, Usage};
pub use profile::{Gap, Profile, Repeat, Run};
pub use region::{Misuse, MisuseKind, Region, RegionCost, RegionKind};
pub use site::{Site, SiteId};
pub use stacks::{InFunction, Link, Place, PlaceId, Sampled, Sampling, StackId, Stacks};
pub use text::{Text, file_name};
pub use timeline::{Moment, Timeline};
