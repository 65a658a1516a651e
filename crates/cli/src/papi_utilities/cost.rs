//! `papi_cost`.

use super::samples::Samples;
use super::{Out, listing};
use anyhow::Context;
use clap::value_parser;
use nonius_papi::tools::{self, CLOCKS, Code, Set};
use std::io;

/// The first pair that counts is used.
const PAIRS: [[&str; 2]; 2] =
    [["PAPI_TOT_CYC", "PAPI_TOT_INS"], ["perf::TASK-CLOCK", "perf::PAGE-FAULTS"]];

type Call = fn(&mut Set) -> Result<(), Code>;

/// What is timed on a running set: the name of the test, that of the call, and the call.
const WHILE_RUNNING: [(&str, &str, Call); 4] = [
    ("read", "PAPI_read", Set::read),
    ("read with timestamp", "PAPI_read_ts", Set::read_with_time),
    ("accum", "PAPI_accum", Set::accumulate),
    ("reset", "PAPI_reset", Set::reset),
];

const DERIVATIONS: [(&str, &[&str]); 2] = [
    ("derived_postfix", &["DERIVED_POSTFIX"]),
    ("derived_[add|sub]", &["DERIVED_ADD", "DERIVED_SUB"]),
];

const LONGEST_BAR: usize = 100;

/// Measure what starting, stopping and reading an event set cost, in cycles
#[derive(clap::Args)]
pub struct Args {
    /// The number of bins for -d
    #[arg(short, default_value_t = 100, value_parser = value_parser!(u32).range(1..=100_000))]
    bins: u32,
    /// Draw the distribution of the costs
    #[arg(short)]
    distribution: bool,
    /// Show the quartiles and the 99th percentile
    #[arg(short)]
    percentiles: bool,
    /// Count the calls in each of ten standard deviations above the mean
    #[arg(short = 's')]
    deviations: bool,
    /// How often to make each call
    #[arg(short, default_value_t = 1_000_000, value_name = "N")]
    #[arg(value_parser = value_parser!(u32).range(1..=100_000_000))]
    times: u32,
}

impl Args {
    pub fn execute(self, out: Out) -> anyhow::Result<()> {
        let set_of = |names: &[&str]| {
            let mut set = Set::new()?;
            names.iter().try_for_each(|name| set.add(tools::code_of(name)?)).map(|()| set)
        };
        let with = |pair: [&'static str; 2]| set_of(&pair).map(|set| (pair, set));
        let ([first, second], mut set) =
            with(PAIRS[0]).or_else(|_| with(PAIRS[1])).context("there is no event to time")?;
        writeln!(out, "The cost of PAPI's calls on a set of {first} and {second}.")?;
        writeln!(
            out,
            "Cycles are wall-clock time at {} MHz.",
            tools::hardware().highest_megahertz
        )?;

        self.time(out, "loop latency", "loop latency", || Ok(()))?;
        let start_and_stop = || set.start().and_then(|()| set.stop());
        self.time(out, "start/stop", "PAPI_start/stop (2 counters)", start_and_stop)?;
        set.start()?;
        for (test, name, call) in WHILE_RUNNING {
            self.time(out, test, &format!("{name} (2 counters)"), || call(&mut set))?;
        }
        drop(set);

        for (test, kinds) in DERIVATIONS {
            let mut presets = listing::described(tools::presets());
            let Some(preset) = presets.find(|it| kinds.contains(&&*it.derived.to_string())) else {
                writeln!(out, "\nNo {test} preset counts here, so none is timed.")?;
                continue;
            };
            let name = preset.symbol.to_string();
            let mut set = set_of(&[&name])?;
            set.start()?;
            let label = format!("PAPI_read (1 {test} counter)");
            self.time(out, &format!("{test} ({name})"), &label, || set.read())?;
        }
        Ok(())
    }

    fn time(
        &self,
        out: Out,
        test: &str,
        label: &str,
        mut call: impl FnMut() -> Result<(), Code>,
    ) -> anyhow::Result<()> {
        writeln!(out, "\nPerforming {test} test...")?;
        let (_, cycles) = CLOCKS[0];
        let mut once = || {
            let before = cycles();
            call().map(|()| cycles() - before)
        };
        // The first call pays for page faults.
        once()?;
        let costs: Result<_, _> = (0..self.times).map(|_| once()).collect();
        Ok(self.print(out, label, &Samples::new(costs?))?)
    }

    fn print(&self, out: Out, label: &str, costs: &Samples) -> io::Result<()> {
        writeln!(out, "\nTotal cost for {label} over {} iterations", self.times)?;
        writeln!(out, "min cycles   : {}", costs.percentile(0))?;
        writeln!(out, "max cycles   : {}", costs.percentile(100))?;
        writeln!(out, "mean cycles  : {:.6}", costs.mean())?;
        writeln!(out, "std deviation: {:.6}", costs.deviation())?;
        for percent in [25, 50, 75, 99].into_iter().filter(|_| self.percentiles) {
            writeln!(out, "{percent}% cycles   : {}", costs.percentile(percent))?;
        }
        if self.deviations {
            print_deviations(out, costs)?;
        }
        if self.distribution { print_distribution(out, costs, self.bins.into()) } else { Ok(()) }
    }
}

/// As in PAPI, a column has the calls beyond its right edge.
fn print_deviations(out: Out, costs: &Samples) -> io::Result<()> {
    let (mean, deviation) = (costs.mean(), costs.deviation());
    writeln!(out, "\n              --------# Standard Deviations Above the Mean--------")?;
    (0..9).try_for_each(|edge| write!(out, "{edge}-------"))?;
    writeln!(out, "9-----10")?;
    for edge in (1..=10).map(|step| mean + f64::from(step) * deviation) {
        write!(out, "  {}\t", costs.values().iter().filter(|&&cost| cost as f64 > edge).count())?;
    }
    writeln!(out, "\n")
}

fn print_distribution(out: Out, costs: &Samples, bins: i64) -> io::Result<()> {
    let least = costs.percentile(0);
    let width = (costs.percentile(100) - least) / bins + 1;
    let below = |edge| costs.values().partition_point(|&cost| cost < edge);
    writeln!(out, "\nCost distribution profile\n")?;
    for edge in (0..bins).map(|bin| least + bin * width) {
        match below(edge + width) - below(edge) {
            count @ ..=LONGEST_BAR => writeln!(out, "{edge:8}:{}", "*".repeat(count)),
            count => writeln!(out, "{edge:8}:{0} {count} counts {0}", "*".repeat(28)),
        }?;
    }
    Ok(())
}
