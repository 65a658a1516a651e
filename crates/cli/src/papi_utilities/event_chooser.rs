//! `papi_event_chooser`.

use super::listing::{self, Qualifier, SHORT_HEADING};
use super::{Out, machine, rule};
use nonius_papi::tools::{self, EventInfo, Set};
use std::io;

/// List the events that can be counted together with the given ones
#[derive(clap::Args)]
pub struct Args {
    /// Which events to list
    #[arg(ignore_case = true)]
    kind: Kind,
    /// The events that the set has already
    #[arg(required = true, value_name = "EVENT")]
    events: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
#[value(rename_all = "UPPER")]
enum Kind {
    Native,
    Preset,
}

impl Args {
    pub fn execute(self, out: Out) -> anyhow::Result<()> {
        let (mut set, mut given) = (Set::new()?, Vec::new());
        for name in &self.events {
            let event = listing::named(name)?;
            set.add(event.event_code).map_err(|code| anyhow::anyhow!(listing::why(code)))?;
            given.push(event);
        }
        machine::print(out, "Event Chooser: what can be counted beside the given events.")?;
        let mut candidates: Vec<_> = match self.kind {
            Kind::Preset => {
                writeln!(out, "{SHORT_HEADING}")?;
                tools::presets().collect()
            }
            Kind::Native => {
                let component = tools::components().nth(given[0].component_index as usize);
                component.map(|facts| facts.natives.to_vec()).unwrap_or_default()
            }
        };
        candidates.retain(|&code| given.iter().all(|event| event.event_code != code));
        let mut fits = |code| set.add(code).and_then(|()| set.remove(code)).is_ok();
        // A tracepoint takes no counter, and is slow to try. Some events need one of their masks.
        candidates.retain(|&code| {
            tools::is_tracepoint(code) || fits(code) || tools::masks(code).any(&mut fits)
        });
        for event in listing::described(candidates.iter().copied()) {
            match self.kind {
                Kind::Preset => listing::print_row(out, &event, None)?,
                Kind::Native => print_native(out, &event)?,
            }
        }
        rule(out, "-", 73)?;
        Ok(writeln!(out, "Total events reported: {}", candidates.len())?)
    }
}

fn print_native(out: Out, event: &EventInfo) -> io::Result<()> {
    writeln!(out, "{}\t{:#x}\n |{}|", event.symbol, event.event_code, event.long_descr)?;
    for Qualifier { code, name, description } in listing::qualifiers(event) {
        if let Some(code) = code {
            writeln!(out, "    {code:#x}{name}  |{description}|")?;
        }
    }
    rule(out, "-", 73)
}
