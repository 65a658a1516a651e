//! The C library's functions that the probe replaces.
//!
//! Each is unsafe to call exactly as its original is, and passes the program's arguments on.

mod exec;
mod exit;
mod fork;
mod load;
mod popen;
mod regions;
mod restrict;
mod rivals;
mod shell;
mod spawn;
mod syscall;
mod system;
mod threads;
mod unload;
mod wait;

pub use exec::real_execve;
pub use regions::{own_region_begin, own_region_end};

#[rustfmt::skip]
nonius_intercept::export_io_calls!(crate::files::Probe, crate::appio::Appio);
