//! The `nonius` command.

// Rust's own start-up ignores SIGPIPE and reopens closed standard descriptors, and a measured
// program would inherit both.
#![cfg_attr(not(test), no_main)]

mod atomic_file;
mod commands;
mod probe_file;

#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
extern "C" fn main() -> std::ffi::c_int {
    nonius_collect::reserve_standard_descriptors();
    // Unlike returning, this flushes standard output.
    std::process::exit(commands::Cli::from_arguments().execute().into())
}
