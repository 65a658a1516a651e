//! The libraries as `nonius install` delivers them, used by programs in each language.

/// Declares one test for each self-checking program of `tests/programs/papi`, named by its stem.
macro_rules! programs {
    ($($name:ident),+ $(,)?) => {
        $(#[test]
        fn $name() {
            crate::support::passes(stringify!($name));
        })+
    };
}

mod appio;
#[allow(dead_code, unused_imports, reason = "the tests of `nonius run` use the rest")]
#[path = "../run/support/mod.rs"]
mod common;
mod configured;
mod emulated_pmu;
mod event_sets;
mod events;
mod examples;
mod fortran;
mod header_facts;
mod high_level;
mod marks;
mod packaging;
mod papiex_command;
mod papiex_jobs;
mod real_papi;
mod support;
mod system;
mod utilities;
