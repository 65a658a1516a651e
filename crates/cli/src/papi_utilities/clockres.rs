//! `papi_clockres`.

use super::samples::Samples;
use super::{Out, rule};
use nonius_papi::tools::CLOCKS;

const READINGS: usize = 1_000_000;

pub fn execute(out: Out) -> anyhow::Result<()> {
    writeln!(out, "The cost of a reading, and the mean step of each clock, in its own unit.")?;
    rule(out, "-", 47)?;
    for (name, clock) in CLOCKS {
        let readings: Vec<_> = (0..READINGS).map(|_| clock()).collect();
        let steps = Samples::new(readings.windows(2).map(|pair| pair[1] - pair[0]).collect());
        let [least, most] = [0, 100].map(|percent| steps.percentile(percent) as f64);
        let (cost, all) = (steps.mean(), steps.values().len());
        let moves = steps.values().iter().filter(|&&step| step > 0).count();
        writeln!(out, "{name}: min {least:.3}  max {most:.3} ")?;
        writeln!(out, "{:19}average {cost:.3} std {:.3}", "", steps.deviation())?;
        // A clock that moves at every reading is finer than can be seen.
        let bound = if moves == all { "<" } else { " " };
        let step = cost * all as f64 / moves.max(1) as f64;
        writeln!(out, "{name} : {cost:7.3}   {bound}{step:7.3}")?;
    }
    Ok(())
}
