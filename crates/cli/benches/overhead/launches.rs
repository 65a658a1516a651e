//! The cost of starting Nonius, and of starting processes under it.

use crate::Bench;
use crate::table::{Rounds, Row};
use std::process::{Command, Stdio};
use std::time::Instant;

const LOOP: &str = "i=0; while [ $i -lt 500 ]; do /bin/true; i=$((i + 1)); done";

pub fn measure(bench: &Bench) {
    for shell in ["sh", "bash"] {
        let words = [shell, "-c", LOOP];
        let work = format!("500 fork and exec in {shell}, against bare");
        compare(&work, bench.measured(&words), bench.bare(&words), 21, 1.4);
    }
    let mut perf = bench.bare(&["perf", "stat", "true"]);
    if perf.output().is_ok_and(|output| output.status.success()) {
        compare(
            "nonius run -- true, against perf stat true",
            bench.measured(&["true"]),
            perf,
            51,
            0.4,
        );
    } else {
        println!("SKIPPED nonius run -- true: `perf stat true` does not work here");
    }
}

/// Prints the median ratio of the two commands' wall times, over interleaved rounds.
fn compare(work: &str, mut ours: Command, mut reference: Command, rounds: usize, budget: f64) {
    let mut round = || (milliseconds(&mut ours), milliseconds(&mut reference));
    // The first round fills the caches.
    round();
    let pairs: Vec<_> = (0..rounds).map(|_| round()).collect();
    let ours: Rounds = pairs.iter().map(|pair| pair.0).collect();
    let reference: Rounds = pairs.iter().map(|pair| pair.1).collect();
    let rounds: &Rounds = &pairs.iter().map(|(ours, reference)| ours / reference).collect();
    let basis = format!("{:.1} ms against {:.1} ms", ours.median(), reference.median());
    Row { work, value: rounds.median(), unit: "x", rounds, budget: Some(budget), basis }.print();
}

fn milliseconds(command: &mut Command) -> f64 {
    let start = Instant::now();
    let status = command.stderr(Stdio::null()).status().expect("the command starts");
    assert!(status.success(), "{command:?} ended with {status}");
    start.elapsed().as_secs_f64() * 1e3
}
