//! The time added to one call, in T: two back-to-back reads of the timestamp counter.

use crate::peers::{self, Work};
use crate::table::{Results, Rounds, Row, print_against};
use crate::{Bench, Measurer, in_turn, process};
use std::collections::HashMap;
use std::process::Command;

const ROUNDS: usize = 15;

/// The workload's name for each operation, ours, and the budget in T.
const OPERATIONS: [(&str, &str, Option<f64>); 20] = [
    ("write_null", "write of 1 byte to /dev/null", Some(2.0)),
    ("read_zero", "read of 1 byte from /dev/zero", Some(2.0)),
    ("pread_file", "pread of 1 byte from a file", Some(2.0)),
    ("threaded_read", "read in a threaded program", Some(2.0)),
    ("alternating_write", "write from two lines in turn", Some(2.0)),
    ("failing_read", "read that fails with EAGAIN", Some(2.0)),
    ("seek_file", "lseek", Some(2.0)),
    ("poll_ready", "ppoll of one descriptor", Some(2.0)),
    ("unbuffered_fputc", "fputc to an unbuffered stream", Some(4.0)),
    ("alternating_fputc", "fputc from two lines in turn", Some(4.0)),
    ("cxx_stream", "C++ output and flush", Some(4.0)),
    ("fortran_unit", "Fortran write and flush", Some(4.0)),
    ("rust_file", "Rust write! to a File", Some(4.0)),
    ("empty_region", "a region's begin and end", Some(2.0)),
    ("regions_in_turn", "the same, four names in turn", Some(2.0)),
    ("empty_caliper", "a caliper's start and stop", Some(2.0)),
    ("write_in_region", "write inside a region", Some(2.0)),
    ("stat_path", "stat of a relative path", None),
    ("open_read_close", "open, read and close", None),
    ("create_join", "pthread_create and pthread_join", None),
];

/// The libraries through which the workload reaches each language's runtime.
const RUNTIMES: [(&str, &str, &[&str]); 3] = [
    ("cxx_stream.so", "stream.cpp", &["c++", "-O2", "-shared", "-fPIC"]),
    ("fortran_unit.so", "unit.f90", &["gfortran", "-O2", "-shared", "-fPIC"]),
    ("rust_file.so", "file.rs", &["rustc", "-O", "--crate-type=cdylib"]),
];

/// One operation's best batch in one run of the workload, in nanoseconds for a call.
struct Time {
    whole: f64,
    /// What is left without the system calls themselves, which vary more than the probe adds.
    above_yardstick: f64,
}

type Times = HashMap<String, Time>;

pub fn measure(bench: &Bench) {
    let measured = |words: &[&str]| bench.measured(words);
    print_added(bench, &measured, Some);
    // Whole calls, since a tracer slows the yardstick too. Few batches, since some peers are slow.
    let among_peers = [
        (Work::Io, "pread_file", "pread, among peers"),
        (Work::Regions, "empty_region", "a region's begin and end, among peers"),
    ];
    for (kind, name, work) in among_peers {
        let (peers, program) = (peers::of(bench, kind), [Bench::WORKLOAD, "calls", name]);
        let results = in_turn(&bench.contestants(&measured, &peers, &[], &program), ROUNDS, times);
        print(work, &results, name, None, |time| time.whole);
    }
}

/// `choose` takes an operation's budget, and gives its budget here if it is to be shown.
pub fn print_added(
    bench: &Bench,
    measured: Measurer,
    choose: impl Fn(Option<f64>) -> Option<Option<f64>>,
) {
    for (library, source, compiler) in RUNTIMES {
        let source = format!("{}/benches/overhead/runtimes/{source}", env!("CARGO_MANIFEST_DIR"));
        process::finish(&mut bench.bare(&[compiler, &[&source, "-o", library]].concat())).exited(0);
    }
    let both = bench.contestants(measured, &[], &[], &[Bench::WORKLOAD, "calls"]);
    let results = in_turn(&both, ROUNDS, times);
    let rounds = &bare(&results, "two_timestamps");
    let work = "T: two reads of the timestamp counter";
    Row { work, value: rounds.best(), unit: "ns", rounds, budget: None, basis: String::new() }
        .print();
    for (name, work, budget) in OPERATIONS {
        let Some(budget) = choose(budget) else { continue };
        print(&format!("added to {work}"), &results, name, budget, |time| time.above_yardstick);
    }
}

fn bare(results: &Results<Times>, name: &str) -> Rounds {
    results[0].1.iter().map(|run| run[name].whole).collect()
}

fn print(
    work: &str,
    results: &Results<Times>,
    name: &str,
    budget: Option<f64>,
    ns: fn(&Time) -> f64,
) {
    let (t, own) = (bare(results, "two_timestamps").best(), bare(results, name).median());
    let added = |bare: &Times, measured: &Times| (ns(&measured[name]) - ns(&bare[name])) / t;
    let basis = |value, _: &[_], _: &[_]| format!("{:.0} ns on top of {own:.0} ns", value * t);
    print_against(work, results, ("T", budget), added, basis);
}

fn times(mut command: Command) -> Times {
    let output = process::finish(&mut command).exited(0).stdout;
    let parse = |line: &str| {
        let mut words = line.split(' ');
        let name = words.next()?.to_owned();
        let (whole, yardstick): (f64, f64) =
            (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        Some((name, Time { whole, above_yardstick: whole - yardstick }))
    };
    // Some peers print too.
    output.lines().filter_map(parse).collect()
}
