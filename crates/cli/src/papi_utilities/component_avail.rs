//! `papi_component_avail`.

use super::{Out, machine, rule};
use nonius_counters::Component;
use nonius_papi::tools::{self, ComponentFacts};
use std::io;

const INDENT: &str = "                                ";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// List the components, and why any of them cannot count here
#[derive(clap::Args)]
pub struct Args {
    /// Show more about each
    #[arg(short)]
    detail: bool,
}

impl Args {
    pub fn execute(self, out: Out) -> anyhow::Result<()> {
        machine::print(out, "The components on this machine.")?;
        let all: Vec<_> = tools::components().collect();
        let cpu_presets = tools::presets().filter(|&code| tools::query(code).is_ok()).count();
        let is_cpu = |facts: &ComponentFacts| facts.component == Component::CPU;
        let presets = |facts| if is_cpu(facts) { cpu_presets } else { 0 };

        writeln!(out, "Compiled-in components:")?;
        for facts in &all {
            print_name(out, facts)?;
            if let Some(reason) = &facts.trouble {
                writeln!(out, "   \\-> Disabled: {reason}")?;
            } else if let Some(reason) = machine::lack_of_counters().filter(|_| is_cpu(facts)) {
                writeln!(out, "   \\-> Partially disabled: only software events count: {reason}")?;
            }
            if self.detail {
                writeln!(out, "{INDENT}Version:\t\t\t{VERSION}")?;
                writeln!(out, "{INDENT}Number of native events:\t{}", facts.natives.len())?;
                writeln!(out, "{INDENT}Number of preset events:\t{}\n", presets(facts))?;
            }
        }
        writeln!(out, "\nActive components:")?;
        for facts in all.iter().filter(|facts| facts.trouble.is_none()) {
            let (natives, presets, counters) =
                (facts.natives.len(), presets(facts), facts.counters);
            print_name(out, facts)?;
            writeln!(out, "{INDENT}Native: {natives}, Preset: {presets}, Counters: {counters}")?;
            if !facts.pmus.is_empty() {
                writeln!(out, "{INDENT}PMUs supported: {}", facts.pmus.join(", "))?;
            }
            writeln!(out)?;
            if self.detail {
                let reads_fast = is_cpu(facts) && tools::machine().allows_user_reads();
                writeln!(out, "{INDENT}Version:\t\t\t{VERSION}")?;
                writeln!(out, "{INDENT}Fast counter read:\t\t{}\n", u8::from(reads_fast))?;
            }
        }
        writeln!(out)?;
        Ok(rule(out, "-", 80)?)
    }
}

fn print_name(out: Out, facts: &ComponentFacts) -> io::Result<()> {
    writeln!(out, "Name:   {:<23} {}", facts.component.name(), facts.component.description())
}
