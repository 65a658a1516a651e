//! What is measured of MPI programs, in the form `nonius run -- mpirun`.

/// Declares a module with one test for each library, which calls the function of the same name.
macro_rules! under {
    ($libraries:tt: $($check:ident),+) => { $(under!(@module $check $libraries);)+ };
    (@module $check:ident [$($name:ident),+]) => {
        mod $check {
            $(#[test]
            fn $name() {
                let mpi = under!(@library $name);
                mpi.job().inspect(|job| super::$check(mpi, job));
            })+
        }
    };
    (@library open_mpi) => { crate::support::mpi::Mpi::Open };
    (@library mpich) => { crate::support::mpi::Mpi::Mpich };
    (@library standard_abi) => { crate::support::mpi::Mpi::Standard };
}

mod applications;
mod balance;
mod bindings;
mod books;
mod events;
mod harmless;
mod headers;
mod traffic;
mod waits;

use crate::support::mpi::{Mpi, turn, words};
use crate::support::{Finished, Job};
use serde_json::Value;

/// The launcher's words for a job with one rank for each command.
fn one_each(mpi: Mpi, commands: &[&[&str]]) -> Vec<String> {
    let parts: Vec<_> = commands.iter().map(|command| [&["-n", "1"], *command].concat()).collect();
    [mpi.tool("mpirun")].into_iter().chain(parts.join(&":").into_iter().map(From::from)).collect()
}

/// Runs a job that must succeed, and returns its output and the report's `mpi`.
#[track_caller]
fn measure(job: &Job, command: &[String]) -> (Finished, Value) {
    let finished = {
        let _turn = turn();
        job.run(&words(command))
    };
    let finished = finished.exited(0);
    let mut report: Value = serde_json::from_str(&job.report_as("json")).unwrap();
    assert!(report["complete"] == true && report["mpi"].is_object(), "{}", finished.stderr);
    (finished, report["mpi"].take())
}

#[track_caller]
fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("not a count: {value}"))
}
