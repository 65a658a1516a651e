//! Totals from events, against the tallies of the same run.

use crate::analyses::{CALLS, Sums, assert_io_and_regions_agree};
use crate::support::Job;
use crate::support::document::{pick, rows};
use crate::support::mpi::{Mpi, turn, words};
use serde_json::json;

under!([open_mpi, mpich]: messages, collectives, communicators, files, callbacks, threads);

fn check(mpi: Mpi, job: &Job, name: &str, ranks: usize) {
    let launch = mpi.launch(ranks, &[&mpi.compile(job, name)]);
    {
        let _turn = turn();
        job.start_with(&["--trace", "--lossless"], &words(&launch)).finish().exited(0);
    }
    let report = assert_io_and_regions_agree(job);
    let (analyses, [mut events, mut tallies]) =
        (&report["analyses"], [(); _].map(|()| Sums::default()));
    for rank in rows(&analyses["profile"]["rows"]) {
        for it in rows(&rank["functions"]).filter(|it| it["kind"] == "mpi") {
            events.add_row(format!("rank {} {}", rank["rank"], it["name"]), it, CALLS);
        }
    }
    for rank in rows(&report["mpi"]["by_rank"]) {
        for it in rows(&rank["calls"]) {
            tallies.add_row(format!("rank {} {}", rank["rank"], it["name"]), it, CALLS);
        }
    }
    for function in rows(&analyses["topology"]["functions"]) {
        for cell in rows(&function["cells"]).filter(|_| function["direction"] != "received") {
            events.add_row(pick(cell, "src dst").to_string(), cell, "messages bytes");
        }
    }
    for cell in rows(&report["mpi"]["matrix"]) {
        tallies.add_row(pick(cell, "src dst").to_string(), cell, "messages bytes");
    }
    events.assert_equal(tallies);
    let [elsewhere, alone] = match name {
        // Receives that fail.
        "mpi/callbacks.cpp" => [0, 4],
        // Receives from any source that outlive their communicator, and so have no known sender.
        "mpi/communicators.c" => [9, 9],
        _ => [0, 0],
    };
    let keys = "unmatched/elsewhere unmatched/alone unmatched/overflowed reversed_messages";
    assert_eq!(pick(&analyses["waits"], keys), json!([elsewhere, alone, 0, 0]));
}

fn messages(mpi: Mpi, job: &Job) {
    check(mpi, job, "mpi/messages.c", 3);
}

fn collectives(mpi: Mpi, job: &Job) {
    check(mpi, job, "mpi/collectives.c", 3);
}

fn communicators(mpi: Mpi, job: &Job) {
    check(mpi, job, "mpi/communicators.c", 3);
}

fn files(mpi: Mpi, job: &Job) {
    check(mpi, job, "mpi/files.c", 3);
}

fn callbacks(mpi: Mpi, job: &Job) {
    check(mpi, job, "mpi/callbacks.cpp", 2);
}

fn threads(mpi: Mpi, job: &Job) {
    check(mpi, job, "mpi/threads.c", 2);
}
