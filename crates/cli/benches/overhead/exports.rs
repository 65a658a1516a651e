//! The time, memory and room that `nonius export` takes for a real trace.

use crate::table::{Rounds, Row};
use crate::{Bench, mpi};
use nonius_profile::store::RunDir;
use std::fs;
use std::path::Path;

const ROUNDS: usize = 3;

pub fn measure(bench: &Bench) {
    mpi::write_hpcc_input(bench);
    mpi::output(bench.measured_with(&["--trace", "--lossless", "-o", "to-export"], &mpi::HPCC));
    for format in ["otf2", "perfetto", "parquet"] {
        let rounds: [_; ROUNDS] = std::array::from_fn(|_| export(bench, format));
        let figures = [("time for an event", "ns"), ("size of an event", "B"), ("memory", "MiB")];
        for (index, (figure, unit)) in figures.into_iter().enumerate() {
            let basis = format!("{} events of HPC Challenge", rounds[0].0);
            let rounds = &Rounds::from_iter(rounds.iter().map(|round| round.1[index]));
            let work = &format!("export as {format}, {figure}");
            Row { work, value: rounds.median(), unit, rounds, budget: None, basis }.print();
        }
    }
}

/// The events, and the three figures. Nonius measures its own export.
fn export(bench: &Bench, format: &str) -> (f64, [f64; 3]) {
    let place = tempfile::tempdir_in(&bench.directory).expect("TMPDIR is writable");
    let [run, output] = ["run", "output"].map(|name| format!("{}/{name}", place.path().display()));
    let nonius = env!("CARGO_BIN_EXE_nonius");
    let words = [nonius, "export", "to-export", "--format", format, "-o", &output];
    let said = crate::process::finish(&mut bench.measured_with(&["-q", "-o", &run], &words));
    let said = said.exited(0).stderr.replace(',', "");
    let events: f64 = said.split(' ').find_map(|word| word.parse().ok()).expect("it counts events");
    let profile = RunDir::open(run).and_then(|run| run.load()).expect("the run is there");
    let peak = profile.processes[0].max_rss_bytes.expect("the command was waited for");
    let (ns, bytes) = (profile.run.wall_ns as f64, size(output.as_ref()) as f64);
    (events, [ns / events, bytes / events, peak as f64 / f64::from(1 << 20)])
}

fn size(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| size(&entry.path())).sum(),
        Err(_) => path.metadata().expect("the output is there").len(),
    }
}
