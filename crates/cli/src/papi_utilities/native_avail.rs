//! `papi_native_avail`.

use super::listing::{self, Qualifier};
use super::{Out, machine, rule};
use nonius_papi::tools::{self, EventInfo};
use std::io;
use std::path::PathBuf;

/// Between the bars of a row.
const WIDTH: usize = 78;
const TEXT_INDENT: usize = 12;

/// List the native events that count here, by component
#[derive(clap::Args)]
pub struct Args {
    /// Also try each unit mask and tracepoint, and mark those that do not open with <NA>
    #[arg(short, long)]
    check: bool,
    /// Show all about this one event
    #[arg(short, value_name = "NAME")]
    event: Option<String>,
    /// Show only names that contain this text
    #[arg(short, value_name = "TEXT")]
    include: Option<String>,
    /// Leave out names that contain this text
    #[arg(short = 'x', value_name = "TEXT")]
    exclude: Option<String>,
    /// Leave out unit masks and modifiers
    #[arg(long)]
    noqual: bool,
    #[arg(long, hide = true)]
    sde: Option<PathBuf>,
    /// Each selects a feature of Itanium, which no event here has.
    #[arg(long, hide = true, aliases = ["dear", "iarr", "iear", "opcm"], overrides_with = "darr")]
    darr: bool,
    /// Only POWER had groups.
    #[arg(long, hide = true)]
    nogroups: bool,
}

impl Args {
    pub fn execute(self, out: Out) -> anyhow::Result<()> {
        if self.sde.is_some() {
            anyhow::bail!("this library has no software-defined events; leave out -sde");
        }
        machine::print(out, "The native events on this machine.")?;
        if let Some(name) = &self.event {
            return Ok(print_one(out, &*listing::named(name)?)?);
        }
        let mut total = 0;
        for facts in tools::components().filter(|facts| facts.trouble.is_none()) {
            rule(out, "=", 79)?;
            writeln!(out, " Native Events in Component: {}", facts.component.name())?;
            rule(out, "=", 79)?;
            let events = listing::described(facts.natives.iter().copied());
            for (index, event) in events.filter(|event| self.selects(event)).enumerate() {
                if index > 0 {
                    rule(out, "-", 80)?;
                }
                self.print_box(out, &event)?;
                total += 1;
            }
        }
        if let Some(reason) = machine::lack_of_counters() {
            writeln!(out, "\nNo hardware event can be counted: {reason}.")?;
        }
        Ok(writeln!(out, "\nTotal events reported: {total}")?)
    }

    fn selects(&self, event: &EventInfo) -> bool {
        let name = event.symbol.to_string();
        !self.darr
            && self.include.as_ref().is_none_or(|text| name.contains(text))
            && self.exclude.as_ref().is_none_or(|text| !name.contains(text))
    }

    fn print_box(&self, out: Out, event: &EventInfo) -> io::Result<()> {
        let qualifiers = listing::qualifiers(event);
        let fails = |code| self.check && tools::query(code).is_err();
        let masks_fail = || qualifiers.iter().flat_map(|it| it.code).all(fails);
        print_name(out, &format!(" {}", event.symbol), fails(event.event_code) && masks_fail())?;
        print_text(out, &event.long_descr.to_string())?;
        if !event.units.to_string().is_empty() {
            writeln!(out, "|{:<WIDTH$}|", format!("     Units: {}", event.units))?;
        }
        for Qualifier { code, name, description } in qualifiers.iter().filter(|_| !self.noqual) {
            print_name(out, &format!("     {name}"), code.is_some_and(fails))?;
            print_text(out, description)?;
        }
        Ok(())
    }
}

fn print_name(out: Out, name: &str, fails: bool) -> io::Result<()> {
    let mark = if fails { "<NA>" } else { "" };
    writeln!(out, "|{name:<0$}{mark}|", WIDTH - mark.len())
}

fn print_text(out: Out, text: &str) -> io::Result<()> {
    let (characters, room): (Vec<_>, _) = (text.chars().collect(), WIDTH - TEXT_INDENT);
    for line in characters.chunks(room).map(String::from_iter) {
        writeln!(out, "|{:TEXT_INDENT$}{line:<room$}|", "")?;
    }
    Ok(())
}

fn print_one(out: Out, event: &EventInfo) -> io::Result<()> {
    writeln!(out, "Event name:     {}\nDescription:    {}", event.symbol, event.long_descr)?;
    let qualifiers = listing::qualifiers(event);
    if !qualifiers.is_empty() {
        writeln!(out, "\nQualifiers:         Name -- Description")?;
    }
    for Qualifier { name, description, .. } in qualifiers {
        writeln!(out, "      Info:   {name:>10} -- {description}")?;
    }
    match tools::query(event.event_code) {
        Ok(()) => Ok(()),
        Err(code) => writeln!(out, "\nNot available: {}", listing::why(code)),
    }
}
