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
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/run/support/process.rs"]
mod process;
mod ranks;
mod table;

use std::process::Command;

type Section = fn(&Bench);
/// Makes the command that measures some words.
type Measurer<'a> = &'a dyn Fn(&[&str]) -> Command;

const SECTIONS: [(&str, Section); 10] = [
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
