//! Our PAPI library against PAPI's own, with one binary on each in turn.

use crate::table::{Rounds, Row};
use crate::{Bench, process};
use std::collections::HashMap;
use std::{env, fs};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/overhead/papi_cost.c");
const ROUNDS: usize = 21;

/// One run's figures, by name.
pub type Costs = HashMap<String, f64>;

pub fn measure(bench: &Bench) {
    match env::var("NONIUS_BENCH_PAPI_7_2") {
        Ok(theirs) => software_events(bench, &theirs),
        Err(_) => println!("SKIPPED PAPI on software events: needs conda-forge's PAPI 7.2"),
    }
    match env::var("NONIUS_BENCH_AARCH64").ok().zip(env::var("NONIUS_BENCH_PAPI_ARM64").ok()) {
        Some((nonius, theirs)) => emulated_pmu(bench, &nonius, &theirs),
        None => println!("SKIPPED PAPI on the emulated PMU: needs an aarch64 build"),
    }
}

fn software_events(bench: &Bench, prefix: &str) {
    let (include, lib) = (format!("{prefix}/include"), format!("{prefix}/lib"));
    run(bench, &["cc", "-O2", SOURCE, "-o", "cost", "-I", &include, "-L", &lib, "-lpapi"]);
    run(bench, &[env!("CARGO_BIN_EXE_nonius"), "install", "--prefix", "ours"]);
    let on = |lib: &str| {
        let path = format!("LD_LIBRARY_PATH={lib}");
        parse(&run(bench, &["env", &path, "./cost", "perf::TASK-CLOCK", "perf::PAGE-FAULTS"]))
    };
    let pairs: Vec<_> = (0..ROUNDS).map(|_| [on("ours/lib"), on(&lib)]).collect();
    for (name, work, budget) in [
        ("read", "PAPI_read, software events, against 7.2", Some(1.05)),
        ("start_stop", "PAPI_start and PAPI_stop, likewise", Some(0.5)),
        ("init", "PAPI_library_init, against 7.2", Some(0.1)),
        ("first_start", "from there to the first start, likewise", None),
    ] {
        print_ratio(&pairs, name, work, budget, "ns");
    }
}

/// With no shift, the guest's nanosecond is one instruction.
fn emulated_pmu(bench: &Bench, nonius: &str, lib: &str) {
    fs::create_dir(bench.directory.path().join("guest")).unwrap();
    run(bench, &["cp", "-r", lib, nonius, "guest"]);
    let link = format!("{lib}/libpapi.so.7.0 -Wl,-rpath-link,{lib} -idirafter /usr/include");
    run(
        bench,
        &["sh", "-c", &format!("aarch64-linux-gnu-gcc -O2 \"$0\" -o guest/cost {link}"), SOURCE],
    );
    let script = "./nonius install --prefix ours >/dev/null && for lib in ours/lib lib; do
        echo run; LD_LIBRARY_PATH=$lib ./cost perf::INSTRUCTIONS perf::CYCLES || exit; done";
    let machine = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/pmu-vm");
    let console = run(bench, &["env", "PMU_VM_SHIFT=0", machine, "guest", script]);
    let runs: Vec<_> = console.split("run\n").skip(1).map(parse).collect();
    let [ours, theirs] = runs.try_into().expect("one run on each library");

    let rounds = &[ours["read"]].into_iter().collect();
    let (work, basis) = ("PAPI_read, emulated PMU", format!("PAPI 7.0: {:.0}", theirs["read"]));
    Row { work, value: ours["read"], unit: "ins", rounds, budget: Some(150.0), basis }.print();
    let work = "PAPI_start and PAPI_stop, against 7.0";
    print_ratio(&[[ours, theirs]], "start_stop", work, Some(0.6), "instructions");
}

fn print_ratio(pairs: &[[Costs; 2]], name: &str, work: &str, budget: Option<f64>, unit: &str) {
    let rounds: &Rounds = &pairs.iter().map(|[ours, theirs]| ours[name] / theirs[name]).collect();
    let median =
        |side: usize| pairs.iter().map(|pair| pair[side][name]).collect::<Rounds>().median();
    let basis = format!("{:.0} against {:.0} {unit}", median(0), median(1));
    Row { work, value: rounds.median(), unit: "x", rounds, budget, basis }.print();
}

pub fn run(bench: &Bench, words: &[&str]) -> String {
    process::finish(&mut bench.bare(words)).exited(0).stdout
}

pub fn parse(output: &str) -> Costs {
    let pair = |line: &str| {
        let (name, number) = line.split_once(' ')?;
        Some((name.to_owned(), number.parse().ok()?))
    };
    // Some peers print too.
    output.lines().filter_map(pair).collect()
}
