//! What Nonius knows of MPI without its header: the functions, and the variables of launchers.
//!
//! It allocates nothing, so the probe can use it.

#![no_std]
#![forbid(unsafe_code)]

mod function;
mod launcher;
mod table;

pub use function::{Collective, Effect, Function, Group, Mode};
pub use launcher::{Launcher, Placement, SLURM_STEP};
