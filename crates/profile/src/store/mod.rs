//! The run directory: a manifest, and one append-only log for each collector.
//!
//! Nothing here takes a lock. A directory is claimed by creating its manifest exclusively, and
//! each log has one writer.

mod directory;
mod draft;
mod error;
pub mod frame;
mod location;
mod log;
mod manifest;
mod ranks;
pub mod snapshot;
pub mod streams;
mod writer;

pub use directory::RunDir;
pub use error::Error;
pub use location::{default_parent, newest};
pub use manifest::JobId;
pub use writer::{Changes, PartWriter};
