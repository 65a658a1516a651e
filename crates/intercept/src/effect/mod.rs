//! The kinds of effect that a wrapped call has. Each runs the real `call` exactly once.
//!
//! They read the program's arguments only after the kernel has, so a pointer that would give
//! `EFAULT` bare does so here.

mod descriptors;
mod metadata;
mod streams;
mod transfers;
mod waits;

pub use descriptors::*;
pub use metadata::*;
pub use streams::*;
pub use transfers::*;
pub use waits::*;

use crate::{Done, Outcome, Subject};

fn done(subject: Subject, result: impl Outcome) -> Done {
    Done { subject, error: result.error(), bytes: 0 }
}
