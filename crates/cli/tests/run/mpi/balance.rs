//! A planted imbalance, against the times that the ranks took themselves.

use super::{measure, number};
use crate::support::document::{row, rows};
use crate::support::mpi::Mpi;
use crate::support::{Job, assert_contains, numbers};

under!([open_mpi, mpich]: planted_imbalance);
under!([open_mpi]: threads_in_turn);

const POINTS: f64 = 0.03;

#[track_caller]
fn assert_near(what: &str, reported: f64, own: f64) {
    assert!((reported - own).abs() <= POINTS, "{what} is {reported}, but the ranks found {own}");
}

fn threads_in_turn(mpi: Mpi, job: &Job) {
    let (finished, report) = measure(job, &mpi.launch(2, &[&mpi.compile(job, "mpi/turns.c")]));
    for [rank, elapsed, in_mpi] in finished.stdout.lines().map(numbers) {
        let reported = number(&row(&report["by_rank"], "rank", rank)["mpi_ns"]);
        assert_near("mpi_ns", reported as f64 / elapsed as f64, in_mpi as f64 / elapsed as f64);
    }
    assert_eq!(report["slowest_rank"], 0);
}

fn planted_imbalance(mpi: Mpi, job: &Job) {
    let (finished, report) = measure(job, &mpi.launch(3, &[&mpi.compile(job, "mpi/imbalance.c")]));
    let ranks: Vec<[u64; 4]> = finished.stdout.lines().map(numbers).collect();
    let elapsed = ranks.iter().map(|&[_, elapsed, ..]| elapsed).max().unwrap() as f64;
    let useful = || ranks.iter().map(|&[_, elapsed, in_mpi, _]| elapsed - in_mpi);
    let (mean, most) = (useful().sum::<u64>() as f64 / 3.0, useful().max().unwrap() as f64);
    for (key, own) in [
        ("load_balance", mean / most),
        ("communication_efficiency", most / elapsed),
        ("parallel_efficiency", mean / elapsed),
    ] {
        assert_near(key, report[key].as_f64().unwrap(), own);
    }
    assert_eq!(report["slowest_rank"], 1);
    assert_contains(&finished.stderr, "wait for rank 1");

    let assert_share = |what, reported, own: u64| {
        assert_near(what, number(reported) as f64 / elapsed, own as f64 / elapsed);
    };
    for &[rank, elapsed, in_mpi, _] in &ranks {
        let reported = row(&report["by_rank"], "rank", rank);
        assert_share("elapsed_ns", &reported["elapsed_ns"], elapsed);
        assert_share("mpi_ns", &reported["mpi_ns"], in_mpi);
    }
    // Rank 1 only sends, and the others only wait for it.
    assert!(rows(&report["matrix"]).all(|cell| cell["src"] == 1));
    let sending = ranks.iter().find(|[rank, ..]| *rank == 1).unwrap()[2];
    for &[rank, _, _, receiving] in ranks.iter().filter(|[rank, ..]| *rank != 1) {
        let time = number(&row(&report["matrix"], "dst", rank)["time_ns"]);
        let nearest = time.clamp(receiving, receiving + sending);
        assert_near("a cell's time", time as f64 / elapsed, nearest as f64 / elapsed);
    }
}
