//! PAPI's C and Fortran interface, over [`nonius_counters`].
//!
//! Rust programs should use that crate instead. This one keeps what is PAPI's own: handles, event
//! codes, the state machine and error codes. Its safe core is called from `c` and `fortran`, which
//! alone touch the caller's pointers.
//!
//! No global has a lock that a `fork` could leave held, or that a signal handler could wait for.

#![deny(unsafe_code)]

// The hidden modules are those whose items `tools` passes on.
#[doc(hidden)]
mod abi;
#[allow(unsafe_code)]
mod c;
#[doc(hidden)]
mod code;
mod components;
mod events;
#[allow(unsafe_code)]
mod fortran;
mod high_level;
#[doc(hidden)]
mod library;
mod sets;
#[doc(hidden)]
mod system;
mod threads;
mod timers;
#[doc(hidden)]
pub mod tools;

/// For the final library, which alone may define the C library's names.
#[doc(hidden)]
pub use nonius_counters::appio::{export_hooks, hooks};
