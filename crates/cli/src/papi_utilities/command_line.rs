//! `papi_command_line`.

use super::{Out, rule};
use nonius_papi::tools::{self, Set};
use std::hint::black_box;

const ARRAY_BYTES: usize = 16 << 20;
const OPERATIONS: usize = 2_000_000;

/// Add events to a set, and count them over a small built-in workload
///
/// To count a command of your own, use `nonius run -e EVENTS -- COMMAND`.
#[derive(clap::Args)]
pub struct Args {
    /// Print the values as unsigned
    #[arg(short)]
    unsigned: bool,
    /// Print the values in hexadecimal
    #[arg(short = 'x')]
    hexadecimal: bool,
    /// Presets or native events
    #[arg(required = true, value_name = "EVENT")]
    events: Vec<String>,
}

impl Args {
    pub fn execute(self, out: Out) -> anyhow::Result<()> {
        writeln!(out, "\nEach event is added to one set, and counted over a built-in workload.\n")?;
        let (mut set, mut added) = (Set::new()?, Vec::new());
        for name in &self.events {
            match tools::code_of(name).and_then(|code| set.add(code).map(|()| code)) {
                Ok(code) => {
                    writeln!(out, "Successfully added: {name}")?;
                    added.push((name, tools::describe(code)?.units));
                }
                Err(code) => writeln!(out, "Failed adding: {name}\nbecause: {code}")?,
            }
        }
        if added.is_empty() {
            anyhow::bail!("no event was added; papi_avail -a and papi_native_avail list some");
        }
        set.start()?;
        work();
        set.stop()?;
        writeln!(out)?;
        for ((name, unit), &value) in added.into_iter().zip(set.values()) {
            match (self.hexadecimal, self.unsigned) {
                (true, _) => writeln!(out, "{name} : \t0X{value:X}"),
                (_, true) => writeln!(out, "{name} : \t{}(u)", value as u64),
                _ => writeln!(out, "{name} : \t{value} {unit}"),
            }?;
        }
        writeln!(out)?;
        Ok(rule(out, "-", 34)?)
    }
}

/// Floating-point operations, then page faults and cache misses.
fn work() {
    black_box((0..OPERATIONS).fold(0.5, |sum, _| black_box(sum) * 0.999 + 0.001));
    let mut array = black_box(vec![0_u8; ARRAY_BYTES]);
    for pass in 1..=4 {
        black_box(&mut array).iter_mut().step_by(64).for_each(|byte| *byte = pass);
    }
    black_box(array);
}
