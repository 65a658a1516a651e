//! The cost of starting Nonius, and of starting processes under it.

use crate::peers::{self, Work};
use crate::table::print_ratios;
use crate::{Bench, Contestant, in_turn};
use std::process::{Command, Stdio};
use std::time::Instant;

const LOOP: &str = "i=0; while [ $i -lt 500 ]; do /bin/true; i=$((i + 1)); done";

pub fn measure(bench: &Bench) {
    let peers = peers::of(bench, Work::Processes);
    for (shell, peers) in [("sh", &peers[..]), ("bash", &[])] {
        let words = [shell, "-c", LOOP];
        let measured = |words: &[&str]| bench.measured(words);
        let all = bench.contestants(&measured, peers, &[], &words);
        let work = format!("500 fork and exec in {shell}, against bare");
        print_ratios(&work, &in_turn(&all, 21, seconds), 1.4);
    }
    let perf = || bench.bare(&["perf", "stat", "true"]);
    if perf().output().is_ok_and(|output| output.status.success()) {
        let both: [Contestant; 2] =
            [("perf stat", Box::new(perf)), ("Nonius", Box::new(|| bench.measured(&["true"])))];
        print_ratios("nonius run -- true, against perf stat", &in_turn(&both, 101, seconds), 0.4);
    } else {
        println!("SKIPPED nonius run -- true: `perf stat true` does not work here");
    }
}

fn seconds(mut command: Command) -> f64 {
    let start = Instant::now();
    let status = command.stderr(Stdio::null()).status().expect("the command starts");
    assert!(status.success(), "{command:?} ended with {status}");
    start.elapsed().as_secs_f64()
}
