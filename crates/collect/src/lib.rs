//! Launches a program under the Nonius probe and gathers its profile.
//!
//! A run is four processes:
//!
//! - the **front**, which the user started. It is the program's parent, passes signals on, and
//!   ends as the program did;
//! - the **program**, in the front's process group, so that it keeps the terminal;
//! - the **witness**, also in that group, which tells the front which signals went to the group;
//! - the **collector**, in a session of its own, so that it outlives a kill of the others. It
//!   reads the shared memory and saves the profile.

#![deny(unsafe_code)]

mod attach;
mod checks;
mod clock;
mod collector;
mod error;
mod front;
mod ledger;
mod machine;
mod message;
mod mounts;
#[allow(unsafe_code)]
mod os;
mod readings;
mod usage;

pub use attach::{AttachError, Attachment, Target, attach};
pub use checks::{Check, checks};
pub use collector::{Rank, Streaming};
pub use error::Error;
pub use front::{Finished, Job, Loss, Repeater, Status, run, run_unmeasured};
pub use machine::host_name;
pub use nonius_sampling::check as check_sampling;
pub use os::descriptors::{
    close_inherited_descriptors, raise_descriptor_limit, reserve_standard_descriptors,
};
pub use os::signals::{ignore_broken_pipes, survive_file_size_limit};
pub use os::stack::with_enough_stack;
