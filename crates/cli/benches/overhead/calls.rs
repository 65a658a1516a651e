//! The time added to one call, in T: two back-to-back reads of the timestamp counter.

use crate::table::{Rounds, Row};
use crate::{Bench, process};
use std::collections::HashMap;
use std::process::Command;

const ROUNDS: usize = 15;

/// The workload's name for each operation, ours, and the budget in T.
const OPERATIONS: [(&str, &str, Option<f64>); 6] = [
    ("write_null", "write of 1 byte to /dev/null", Some(2.0)),
    ("read_zero", "read of 1 byte from /dev/zero", Some(2.0)),
    ("pread_file", "pread of 1 byte from a file", Some(2.0)),
    ("unbuffered_fputc", "fputc to an unbuffered stream", Some(4.0)),
    ("open_read_close", "open, read and close", None),
    ("create_join", "pthread_create and pthread_join", None),
];

/// Nanoseconds for each operation in one run of the workload.
type Times = HashMap<String, f64>;

pub fn measure(bench: &Bench) {
    let workload = [Bench::WORKLOAD, "calls"];
    // Interleaved, so that a drift in the machine's speed falls on both alike.
    let round = |_| (times(bench.bare(&workload)), times(bench.measured(&workload)));
    let (bare, measured): (Vec<_>, Vec<_>) = (0..ROUNDS).map(round).unzip();
    let column = |runs: &[Times], name: &str| runs.iter().map(|run| run[name]).collect::<Rounds>();

    let rounds = &column(&bare, "two_timestamps");
    let t = rounds.best();
    let work = "T: two reads of the timestamp counter";
    Row { work, value: t, unit: "ns", rounds, budget: None, basis: String::new() }.print();

    for (name, work, budget) in OPERATIONS {
        let (without, with) = (column(&bare, name).best(), column(&measured, name).best());
        let pairs = bare.iter().zip(&measured);
        let rounds = &pairs.map(|(bare, measured)| (measured[name] - bare[name]) / t).collect();
        let basis = format!("{with:.0} ns against {without:.0} ns bare");
        let work = &format!("added to {work}");
        Row { work, value: (with - without) / t, unit: "T", rounds, budget, basis }.print();
    }
}

fn times(mut command: Command) -> Times {
    let output = process::finish(&mut command).exited(0).stdout;
    let pairs = output.lines().filter_map(|line| line.split_once(' '));
    pairs.map(|(name, ns)| (name.to_owned(), ns.parse().expect("a number"))).collect()
}
