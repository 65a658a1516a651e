//! What the PAPI library's wrappers add to a call, in T.

use crate::Bench;
use crate::papi::{Costs, parse, run};
use crate::table::{Rounds, Row};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/overhead/appio_cost.c");
const ROUNDS: usize = 15;
const IDLE: Option<f64> = Some(0.25);

/// The program's name for each figure, ours, and the budget.
const FIGURES: [(&str, &str, Option<f64>); 7] = [
    ("write_before", "write, no appio set yet", IDLE),
    ("fwrite_before", "fwrite, no appio set yet", IDLE),
    ("write_after", "write, appio set stopped", IDLE),
    ("fwrite_after", "fwrite, appio set stopped", IDLE),
    ("write_counted", "write, WRITE_BYTES", None),
    ("write_timed", "write, WRITE_USEC", None),
    ("write_polled", "write, WRITE_WOULD_BLOCK", None),
];

pub fn measure(bench: &Bench) {
    run(bench, &[env!("CARGO_BIN_EXE_nonius"), "install", "--prefix", "appio"]);
    for (way, flag) in [("shared", "-Wl,-rpath,appio/lib"), ("static", "-static")] {
        let flags = ["-Iappio/include", "-Lappio/lib", flag, "-lpapi"];
        run(bench, &[&["cc", "-O2", SOURCE, "-o", "appio_cost"][..], &flags].concat());
        let runs: Vec<Costs> = (0..ROUNDS).map(|_| parse(&run(bench, &["./appio_cost"]))).collect();
        let t = runs.iter().map(|costs| costs["timestamps"]).collect::<Rounds>().median();
        for (name, work, budget) in FIGURES {
            let rounds: &Rounds = &runs.iter().map(|costs| costs[name] / t).collect();
            let (work, value) = (&format!("{way}: {work}"), rounds.median());
            let basis = format!("{:.1} ns, where T is {t:.1} ns", value * t);
            Row { work, value, unit: "T", rounds, budget, basis }.print();
        }
    }
}
