//! What Nonius knows of MPI without its header: the functions, constants and launchers.
//!
//! It allocates nothing, so the probe can use it.

#![no_std]
#![forbid(unsafe_code)]

mod abi;
mod function;
mod launcher;
mod table;

pub use abi::{Abi, Handles, Predefined, StatusSize};
pub use function::{Collective, Effect, Function, Group, Mode};
pub use launcher::{Launcher, Placement, SLURM_STEP};
