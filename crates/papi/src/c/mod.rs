//! The C entry points. Each is unsafe to call as its manual page says, and no further: a null
//! pointer gets an error code.

#![allow(non_snake_case)]

pub mod boundary;
pub mod components;
pub mod counting;
pub mod events;
pub mod high_level;
pub mod library;
mod life_cycle;
pub mod locks;
pub mod options;
mod pointers;
pub mod probe;
mod sampling;
pub mod sets;
pub mod system;
pub mod threads;
pub mod timers;

pub use boundary::{set_errno, warn, without_cancellation};
pub use life_cycle::{Stdout, date, is_privileged, watch_thread_end};
pub use system::page_size;
pub use threads::{current_cpu, default_to_kernel_ids, forget_id_function, program_thread_id};
pub use timers::{CLOCKS, clock_ns};
