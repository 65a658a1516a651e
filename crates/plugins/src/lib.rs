//! Analyses of events, as plug-ins. The same code runs online and over a stored trace.
//!
//! One [`Analyses`] takes the streams of one job, and gives each pack to every [`Analysis`] that
//! subscribes to a kind in it. What they find is [`Results`]: plain data with an associative merge.

#![forbid(unsafe_code)]

mod actors;
mod clocks;
pub mod events;
mod external;
pub mod maps;
mod merge;
pub mod profile;
mod replay;
mod results;
mod set;
pub mod topology;
pub mod waits;

pub use actors::{Actor, Identity};
pub use clocks::{Alignment, Clocks, Moment};
pub use external::{Output, Pace, Plugin};
pub use merge::{Figures, Merge, Table};
pub use results::{Error, Results};
pub use set::{Analyses, StreamId};

use nonius_profile::Profile;
use nonius_trace::{Descriptor, Kind, Pack, Subject};

/// A plug-in. Its memory must not grow with the length of the run.
pub trait Analysis: Send {
    /// It is given the packs that have an event of one of these kinds.
    fn kinds(&self) -> &[Kind];

    /// A stream has opened or closed.
    fn describe(&mut self, _descriptor: &Descriptor) {}

    /// The next pack. Those of one thread are in order; those of two may be seconds apart.
    fn take(&mut self, batch: &Batch);

    /// Nothing follows. The profile names the sites.
    fn finish(&mut self, _profile: &Profile, _clocks: &Clocks) {}

    /// Puts what it has found so far in its own part of the results.
    fn report(&self, results: &mut Results);
}

/// A pack, with what its job knows of it.
pub struct Batch<'a> {
    /// Every index in it is in range.
    pub pack: &'a Pack,
    /// The id of its stream.
    pub stream: u64,
    /// The row that its events count in.
    pub actor: &'a Actor,
    /// All the job's clocks.
    pub clocks: &'a Clocks,
    /// The index of that which its times are on.
    pub clock: u32,
}

/// The function that a subject is a call of, if the table has it.
fn mpi_function(subject: &Subject) -> Option<&'static nonius_mpi::Function> {
    let Subject::Mpi { function, .. } = subject else { return None };
    nonius_mpi::Function::named(function)
}
