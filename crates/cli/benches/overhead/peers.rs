//! The other tools that are measured beside ours.

use crate::Bench;
use crate::papi::run;
use std::env;

const ADAPTER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/overhead/peer_regions.c");

/// What a tool is asked to measure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    Io,
    Regions,
    Processes,
    /// Of Open MPI.
    Mpi,
    /// The same in a program that polls, whose trace would fill the disk.
    Polling,
    Stacks,
}

/// Where a tool comes from.
enum Source {
    Package(&'static str),
    /// The variable that has its path, and the option of `scripts/bench` that sets that.
    Path(&'static str, &'static str),
}

use Source::{Package, Path};
use Work::*;

const DARSHAN: Source = Path("NONIUS_BENCH_DARSHAN", "--darshan libdarshan.so");
const MPIP: Source = Path("NONIUS_BENCH_MPIP", "--mpip libmpiP.so");
const CALIPER: Source = Path("NONIUS_BENCH_CALIPER", "--caliper libcaliper.so");
const PAPI: Source = Path("NONIUS_BENCH_PAPI_7_2", "conda-forge's PAPI 7.2");

/// A name, the work, the source, and the words that go before a program, with `{}` for the path
/// and a tab for a space within a word. Whatever they write goes to the directory `peer`.
#[rustfmt::skip]
const PEERS: [(&str, &[Work], Source, &str); 11] = [
    ("strace -c", &[Io, Processes], Package("strace"), "strace -f -c -o peer/strace"),
    ("EZTrace", &[Io], Package("eztrace"), "eztrace -t posixio -o peer"),
    ("EZTrace", &[Mpi], Package("eztrace"), "eztrace -t openmpi -o peer"),
    ("perf stat", &[Processes], Package("perf"), "perf stat -o peer/perf"),
    ("perf record", &[Stacks], Package("perf"),
        "perf record -q -N -F 499 --call-graph dwarf -o /dev/null"),
    ("Darshan", &[Io, Processes], DARSHAN,
        "env LD_PRELOAD={} DARSHAN_ENABLE_NONMPI=1 DARSHAN_LOGPATH=peer DARSHAN_LOG_DIR_PATH=peer"),
    ("mpiP", &[Mpi, Polling], MPIP, "env LD_PRELOAD={} MPIP=-fpeer"),
    ("mpiP, no call sites", &[Mpi], MPIP, "env LD_PRELOAD={} MPIP=-fpeer\t-k0"),
    ("Caliper", &[Regions], CALIPER,
        "env LD_PRELOAD=./caliper.so:{} CALI_CONFIG=runtime-report,output=peer/caliper"),
    ("PAPI's high-level API", &[Regions], PAPI,
        "env LD_PRELOAD=./papi_hl.so:{}/lib/libpapi.so PAPI_EVENTS=perf::TASK-CLOCK \
         PAPI_OUTPUT_DIRECTORY=peer"),
    ("any preloaded library", &[Processes], Package("cc"), "env LD_PRELOAD=./empty.so"),
];

pub struct Peer {
    pub name: &'static str,
    words: Vec<String>,
}

impl Peer {
    /// The words that run `program` under it. What it last wrote is removed.
    pub fn around<'a>(&'a self, bench: &Bench, program: &[&'a str]) -> Vec<&'a str> {
        bench.remove("peer");
        std::fs::create_dir(bench.directory.path().join("peer")).expect("TMPDIR is writable");
        self.words.iter().map(String::as_str).chain(program.iter().copied()).collect()
    }
}

/// Those that do `work` and are at hand. It names the others.
pub fn of(bench: &Bench, work: Work) -> Vec<Peer> {
    let adapters = [("caliper.so", "-DCALIPER"), ("papi_hl.so", "-DPAPI"), ("empty.so", "-DNONE")];
    for (library, choice) in adapters {
        run(bench, &["cc", "-O2", "-shared", "-fPIC", choice, ADAPTER, "-o", library]);
    }
    let find = |(name, _, source, words): &(&'static str, &[Work], Source, &str)| {
        let found = match *source {
            Package(program) => {
                let is_there = bench.bare(&[program, "--version"]).output().is_ok();
                is_there.then(String::new).ok_or(program)
            }
            Path(variable, option) => env::var(variable).map_err(|_| option),
        };
        let path = found.inspect_err(|needed| println!("SKIPPED {name}: needs {needed}")).ok()?;
        let words = words.split(' ').map(|it| it.replace('\t', " ").replace("{}", &path));
        Some(Peer { name, words: words.collect() })
    };
    PEERS.iter().filter(|peer| peer.1.contains(&work)).filter_map(find).collect()
}
