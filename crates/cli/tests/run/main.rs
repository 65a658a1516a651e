//! End-to-end tests: real programs under `nonius run`, checked against exact figures.

/// Declares one test for each name, which calls `$check` with that name and the arguments given.
macro_rules! cases {
    ($check:path: $($name:ident $(($($argument:expr),*))?),+ $(,)?) => {
        $(#[test]
        fn $name() {
            $check(stringify!($name) $($(, $argument)*)?);
        })+
    };
}

mod analyses;
mod appio;
mod attach;
mod blind_spots;
mod books;
mod clocks;
mod command_line;
mod components;
mod counters;
mod diff;
mod disks;
mod emulated_pmu;
mod ending;
mod export;
mod file_calls;
mod findings;
mod hazards;
mod inheritance;
mod install;
mod io_corners;
mod io_routes;
mod jobs;
mod jobs_hosts;
mod jobs_mpi;
mod kills;
mod limits;
mod lower_bounds;
mod metrics;
mod mpi;
mod namespaces;
mod neighbours;
mod page;
mod probe_cache;
mod random_kills;
mod real_programs;
mod region_core;
mod repeat;
mod samples;
mod sandboxes;
mod saved_runs;
mod scribbles;
mod serve;
mod shared_memory;
mod signals;
mod sites;
mod sockets;
mod starting;
mod support;
mod terminal;
mod threads;
mod timeline;
mod traces;
mod unprobed;
