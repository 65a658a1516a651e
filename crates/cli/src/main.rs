//! The `nonius` command.

// Rust's own start-up ignores SIGPIPE and reopens closed standard descriptors, and a measured
// program would inherit both.
#![cfg_attr(not(test), no_main)]

mod atomic_file;
mod commands;
mod papi_utilities;
mod papiex;
mod probe_file;
mod rank;

#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
extern "C" fn main() -> std::ffi::c_int {
    nonius_collect::with_enough_stack(execute)
}

fn execute() -> ! {
    nonius_collect::reserve_standard_descriptors();
    nonius_collect::survive_file_size_limit();
    let status = papi_utilities::execute_if_named()
        .or_else(papiex::execute_if_named)
        .unwrap_or_else(|| commands::Cli::from_arguments().execute());
    // Unlike returning, this flushes standard output.
    std::process::exit(status.into())
}
