//! Programs with no MPI or no launcher, with an MPI that Nonius does not know, and with another tool.

use super::{books, measure, one_each};
use crate::support::document::row;
use crate::support::mpi::{Mpi, turn, words};
use crate::support::{Job, assert_contains, source};
use std::fs;

under!([open_mpi, mpich, standard_abi]: another_tool);
under!([mpich]: another_tool_below_fortran);
under!([open_mpi]: libompitrace);
under!([open_mpi, mpich]: without_a_launcher);

#[test]
fn a_program_that_looks_for_mpi_finds_none() {
    let job = Job::new();
    let (finished, report) = job.run_like_bare(&[&job.compile("mpi/without_mpi.c")]);
    assert_eq!(finished.exited(0).stdout, "found 0\n");
    assert!(job.document().exact["mpi"].is_null());
    assert!(report.notes.iter().all(|note| !note.text.contains("MPI")), "{:#?}", report.notes);
}

/// Open MPI then starts a daemon, which was asked for no rank.
fn without_a_launcher(mpi: Mpi, job: &Job) {
    job.run(&[&mpi.compile(job, "mpi/rounds.c"), "0"]).exited(0);
    let report = job.document().exact;
    assert_eq!(report["complete"], true, "{:#}", report["notes"]);
    assert_eq!(row(&report["mpi"]["calls"], "name", "MPI_Barrier")["calls"], 1);
}

#[test]
fn an_unknown_library_runs_unharmed_and_is_named() {
    let job = Job::new();
    let (code, library) = (source("mpi/made_up.c"), job.path("bin/libmade_up.so"));
    job.bare(&["cc", "-shared", "-fPIC", "-DLIBRARY", &code, "-o", &library]).exited(0);
    job.bare(&["cc", &code, &library, "-o", "../bin/program"]).exited(0);
    let (finished, report) = job.run_like_bare(&["program"]);
    assert_eq!(finished.exited(0).stdout, "init\nrank in all\n3 letters to 0 in all\nfinalize\n");
    assert!(job.document().exact["mpi"].is_null());
    let note = report.notes.iter().find(|note| note.text.contains("libmade_up.so"));
    assert_contains(&note.unwrap_or_else(|| panic!("{:#?}", report.notes)).text, "MPI");
}

/// Each rank's tool must log what it does without Nonius, and the counts must be the program's.
fn check_with_tool(mpi: Mpi, job: &Job, commands: &[&[&str]]) {
    let log = |rank| fs::read_to_string(job.path(&format!("work/tool.{rank}"))).unwrap();
    let logs = || (0..commands.len()).map(log).collect::<Vec<_>>();
    let command = one_each(mpi, commands);
    let bare = {
        let _turn = turn();
        job.bare(&words(&command)).exited(0);
        logs()
    };
    bare.iter().for_each(|log| assert_contains(log, "MPI_Isend"));
    job.empty_work();
    let (_, report) = measure(job, &command);
    assert_eq!(logs(), bare, "the tool's logs, measured and bare");
    books::assert_agrees(job, &report);
}

fn another_tool(mpi: Mpi, job: &Job) {
    let tool = mpi.compile_as(job, "mpi/tool.c", "libtool.so", &[]);
    let linked = mpi.compile_as(job, "mpi/ring.c", "linked", &[&tool]);
    let preloaded = ["env", &format!("LD_PRELOAD={tool}"), &mpi.compile(job, "mpi/ring.c")];
    check_with_tool(mpi, job, &[&[&linked], &preloaded]);
}

/// MPICH's `mpif.h` calls the C functions by the names that a tool defines.
fn another_tool_below_fortran(mpi: Mpi, job: &Job) {
    let tool = mpi.compile_as(job, "mpi/tool.c", "libtool.so", &[]);
    let program = mpi.compile_as(job, "mpi/bindings.F90", "program", &["-DBINDING=77"]);
    check_with_tool(mpi, job, &[&["env", &format!("LD_PRELOAD={tool}"), &program][..]; 3]);
}

fn libompitrace(mpi: Mpi, job: &Job) {
    // It prints the buffers' addresses, so they must be fixed.
    let flags = ["-no-pie", "-Wl,--no-as-needed", "-lompitrace"];
    let command = mpi.launch(1, &[&mpi.compile_as(job, "mpi/ring.c", "traced", &flags)]);
    let (finished, _) = job.run_like_bare(&words(&command));
    assert_contains(&finished.exited(0).stderr, "MPI_ALLREDUCE[0]");
    books::assert_agrees(job, &job.document().timed["mpi"]);
}
