//! Each family of calls, against the programs' own books.

use super::{books, measure, number, one_each};
use crate::support::Job;
use crate::support::document::{pick, row, rows};
use crate::support::mpi::Mpi;
use serde_json::{Value, json};

under!([open_mpi, mpich, standard_abi]: messages, collectives, communicators, files, callbacks, threads, handles);
under!([open_mpi, mpich]: sends_that_share_a_handle);
under!([mpich, standard_abi]: sessions);
under!([open_mpi, standard_abi]: spawn);

/// Runs three ranks. If the library has the forms for large counts, the last rank uses them.
fn check_with_large_counts(mpi: Mpi, job: &Job, name: &str) {
    let plain = mpi.compile(job, name);
    let has_them = mpi != Mpi::Open;
    let last = if has_them { &mpi.compile_as(job, name, "large", &["-DLARGE"]) } else { &plain };
    let (_, report) = measure(job, &one_each(mpi, &[&[&plain], &[&plain], &[last]]));
    books::assert_agrees(job, &report);
}

fn check(mpi: Mpi, job: &Job, name: &str, ranks: usize) {
    let (_, report) = measure(job, &mpi.launch(ranks, &[&mpi.compile(job, name)]));
    books::assert_agrees(job, &report);
}

fn messages(mpi: Mpi, job: &Job) {
    check_with_large_counts(mpi, job, "mpi/messages.c");
}

fn collectives(mpi: Mpi, job: &Job) {
    check_with_large_counts(mpi, job, "mpi/collectives.c");
}

fn communicators(mpi: Mpi, job: &Job) {
    check_with_large_counts(mpi, job, "mpi/communicators.c");
}

fn files(mpi: Mpi, job: &Job) {
    check_with_large_counts(mpi, job, "mpi/files.c");
}

fn callbacks(mpi: Mpi, job: &Job) {
    check(mpi, job, "mpi/callbacks.cpp", 2);
}

fn handles(mpi: Mpi, job: &Job) {
    check(mpi, job, "mpi/handles.c", 3);
}

fn sessions(mpi: Mpi, job: &Job) {
    check(mpi, job, "mpi/sessions.c", 3);
}

fn threads(mpi: Mpi, job: &Job) {
    check(mpi, job, "mpi/threads.c", 2);
    let report: Value = serde_json::from_str(&job.report_as("json")).unwrap();
    let region = row(&report["regions"], "name", "exchange");
    let totals = ["calls", "bytes"].map(|key| number(&region["mpi"][key]));
    assert_eq!(totals, [2 * 2, 2 * 1777], "{region}");
    assert_eq!(rows(&report["mpi"]["by_rank"]).len(), 2, "a forked child is no rank");
}

fn spawn(mpi: Mpi, job: &Job) {
    // Open MPI shares no memory between two worlds.
    let loopback = ["env", "OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=lo"];
    let launch = mpi.launch(1, &[&mpi.compile(job, "mpi/spawn.c")]);
    let (_, report) = measure(job, &[&loopback.map(String::from)[..], &launch].concat());
    for name in ["MPI_Send", "MPI_Recv"] {
        assert_eq!(pick(row(&report["calls"], "name", name), "calls bytes"), json!([1, 40]));
    }
    let places: Value = rows(&report["by_rank"]).map(|rank| pick(rank, "world rank")).collect();
    assert_eq!(places, json!([[0, 0], [1, 0]]));
    assert_eq!(report["matrix"], json!([]), "rank 0 sent nothing to itself");
}

/// The matrix has all the time of the calls at both ends.
fn sends_that_share_a_handle(mpi: Mpi, job: &Job) {
    let (_, report) = measure(job, &mpi.launch(2, &[&mpi.compile(job, "mpi/sends.c")]));
    let time = |name| number(&row(&report["calls"], "name", name)["time_ns"]);
    let in_calls: u64 =
        ["MPI_Isend", "MPI_Issend", "MPI_Waitall", "MPI_Recv"].map(time).iter().sum();
    let cell = row(&report["matrix"], "src", 0);
    // Rounding, and two rates of the clock, account for far less than this.
    assert!(number(&cell["time_ns"]).abs_diff(in_calls) < in_calls / 100, "{cell}: {in_calls}");
}
