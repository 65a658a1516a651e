//! What Nonius costs a program, as ratios taken in one run, beside the budgets.

mod analyses;
mod appio;
mod calls;
mod events;
mod exports;
mod launches;
mod memory;
mod mpi;
mod papi;
mod peers;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/run/support/process.rs"]
mod process;
mod ranks;
mod scale;
mod table;

use peers::Peer;
use std::process::Command;
use std::time::Instant;

type Section = fn(&Bench);
/// Makes the command that measures some words.
type Measurer<'a> = &'a dyn Fn(&[&str]) -> Command;
/// A name, and what makes its command anew for each round.
type Contestant<'a> = (&'static str, Box<dyn Fn() -> Command + 'a>);

const SECTIONS: [(&str, Section); 12] = [
    ("calls", calls::measure),
    ("launches", launches::measure),
    ("memory", memory::measure),
    ("papi", papi::measure),
    ("appio", appio::measure),
    ("mpi", mpi::measure),
    ("ranks", ranks::measure),
    ("analyses", analyses::measure),
    ("events", events::measure),
    ("exports", exports::measure),
    ("scale", scale::measure),
    ("long", scale::measure_long_run),
];

/// A directory that holds the built workload and the runs.
struct Bench {
    directory: tempfile::TempDir,
}

impl Bench {
    const WORKLOAD: &str = "./workload";

    fn new() -> Self {
        let bench = Self { directory: tempfile::tempdir().expect("TMPDIR is writable") };
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/overhead/workload.c");
        process::finish(&mut bench.bare(&["cc", "-O2", "-pthread", source, "-o", Self::WORKLOAD]))
            .exited(0);
        bench
    }

    fn bare(&self, words: &[&str]) -> Command {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(&self.directory);
        // Cargo's library path would slow every exec, and so flatter the ratios.
        command.env_remove("LD_LIBRARY_PATH").env_remove("NONIUS_DIR");
        command
    }

    fn measured(&self, words: &[&str]) -> Command {
        self.measured_with(&[], words)
    }

    fn measured_with(&self, options: &[&str], words: &[&str]) -> Command {
        self.bare(&[&[env!("CARGO_BIN_EXE_nonius"), "run"], options, &["--"], words].concat())
    }

    /// Bare, ours and the peers. Ours goes before the `launcher`, and theirs after it.
    fn contestants<'a>(
        &'a self,
        measured: Measurer<'a>,
        peers: &'a [Peer],
        launcher: &'a [&str],
        program: &'a [&str],
    ) -> Vec<Contestant<'a>> {
        let mut all: Vec<Contestant> = vec![
            ("bare", Box::new(move || self.bare(&[launcher, program].concat()))),
            ("Nonius", Box::new(move || measured(&[launcher, program].concat()))),
        ];
        for peer in peers {
            let command = move || self.bare(&[launcher, &peer.around(self, program)].concat());
            all.push((peer.name, Box::new(command)));
        }
        all
    }

    /// What `command` and its descendants take, by GNU time.
    fn cost(&self, command: &Command) -> Cost {
        let mut timed = self.bare(&["time", "-f", "%U %S %M", "-o", "cost"]);
        timed.arg(command.get_program()).args(command.get_args());
        let start = Instant::now();
        let output = timed.output().expect("GNU time is installed");
        let seconds = start.elapsed().as_secs_f64();
        assert!(output.status.success(), "{command:?}: {output:?}");
        let text =
            std::fs::read_to_string(self.directory.path().join("cost")).expect("it wrote it");
        let figures = Vec::from_iter(text.split_whitespace().flat_map(str::parse::<f64>));
        Cost { seconds, cpu: figures[0] + figures[1], mib: figures[2] / 1024.0 }
    }

    fn remove(&self, directory: &str) {
        let _ = std::fs::remove_dir_all(self.directory.path().join(directory));
    }
}

struct Cost {
    seconds: f64,
    /// In seconds.
    cpu: f64,
    /// The peak of the largest process.
    mib: f64,
}

/// Each in turn in every round, so that a drift in the machine's speed falls on all alike.
fn in_turn<T>(
    contestants: &[Contestant],
    rounds: usize,
    take: impl Fn(Command) -> T,
) -> Vec<(&'static str, Vec<T>)> {
    let mut results = Vec::from_iter(contestants.iter().map(|(name, _)| (*name, Vec::new())));
    for _ in 0..rounds {
        for ((_, command), (_, taken)) in contestants.iter().zip(&mut results) {
            taken.push(take(command()));
        }
    }
    results
}

fn main() {
    let (flags, chosen): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|argument| argument.starts_with('-'));
    // `cargo test --all-targets` starts this too, without the flag and without optimization.
    if !flags.iter().any(|flag| flag == "--bench") {
        return;
    }
    if let Some(name) = chosen.iter().find(|name| SECTIONS.iter().all(|(known, _)| known != name)) {
        let known = SECTIONS.map(|(known, _)| known).join(", ");
        eprintln!("the benchmark has no section {name}; choose from {known}");
        std::process::exit(2);
    }
    let bench = Bench::new();
    table::print_heading();
    for (name, measure) in SECTIONS {
        if chosen.is_empty() || chosen.iter().any(|choice| choice == name) {
            measure(&bench);
        }
    }
}
