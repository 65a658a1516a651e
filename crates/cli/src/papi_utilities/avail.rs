//! `papi_avail`.

use super::listing::{self, LONG_HEADING, SHORT_HEADING, is_available, is_derived};
use super::{Out, machine, rule};
use clap::{Arg, ArgAction, ArgMatches, Command};
use nonius_counters::Category;
use nonius_papi::tools::{self, EventInfo};
use std::fmt::Display;
use std::io;

const FILTERS: [(&str, Category, &str); 12] = [
    ("br", Category::Branches, "branches"),
    ("cache", Category::Cache, "caches"),
    ("cnd", Category::Conditional, "conditional instructions"),
    ("fp", Category::FloatingPoint, "floating point"),
    ("ins", Category::Instructions, "instructions"),
    ("idl", Category::Idle, "stalls and idle units"),
    ("l1", Category::Level1, "the level 1 cache"),
    ("l2", Category::Level2, "the level 2 cache"),
    ("l3", Category::Level3, "the level 3 cache"),
    ("mem", Category::Memory, "memory"),
    ("msc", Category::Miscellaneous, "anything else"),
    ("tlb", Category::Tlb, "address translation"),
];

const DETAIL_HEADING: &str = "Symbol       Event Code Count   |Short Description|\n \
    |Long Description|\n |Developer's Notes|\n |Derived|\n |PostFix|\n \
    Native Code[n]: <hex> |name|";

/// List PAPI's presets and user-defined events, and which of them count here
#[derive(clap::Args)]
pub struct Args {
    /// Show only those that count here
    #[arg(short, long)]
    avail: bool,
    /// The same: each event is always tried
    #[arg(short, long)]
    check: bool,
    /// Show each event's formula and operands
    #[arg(short, long)]
    detail: bool,
    /// Show all about this one event
    #[arg(short, value_name = "NAME")]
    event: Option<String>,
    #[command(flatten)]
    filters: Filters,
}

/// A preset is shown if it is about any of them, or if there are none.
struct Filters(Vec<Category>);

impl clap::FromArgMatches for Filters {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(FILTERS.iter().filter(|row| matches.get_flag(row.0)).map(|row| row.1).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|filters| *self = filters)
    }
}

impl clap::Args for Filters {
    fn augment_args(command: Command) -> Command {
        command.args(FILTERS.map(|(flag, _, subject)| {
            let help = format!("Show presets about {subject}");
            Arg::new(flag).long(flag).action(ArgAction::SetTrue).help(help).help_heading("Filters")
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl Args {
    pub fn execute(self, out: Out) -> anyhow::Result<()> {
        machine::print(out, "PAPI's presets and user-defined events on this machine.")?;
        if let Some(name) = &self.event {
            return Ok(print_one(out, &*listing::named(name)?)?);
        }
        let Filters(filters) = &self.filters;
        let mut presets: Vec<_> = listing::described(tools::presets()).collect();
        presets.retain(|it| filters.is_empty() || filters.iter().any(|&about| it.is_about(about)));
        self.print_section(out, "PAPI Preset Events", &presets)?;
        let defined: Vec<_> = listing::described(tools::user_events()).collect();
        if !defined.is_empty() {
            self.print_section(out, "User Defined Events", &defined)?;
        }
        if let Some(reason) = machine::lack_of_counters() {
            explain(out, &reason)?;
        }
        Ok(rule(out, "-", 80)?)
    }

    fn print_section(&self, out: Out, title: &str, events: &[Box<EventInfo>]) -> io::Result<()> {
        let only_available = self.avail || self.check;
        rule(out, "=", 80)?;
        writeln!(out, "  {title}")?;
        rule(out, "=", 80)?;
        let heading = if only_available { SHORT_HEADING } else { LONG_HEADING };
        writeln!(out, "{}", if self.detail { DETAIL_HEADING } else { heading })?;
        let (mut available, mut derived) = (0, 0);
        for event in events {
            let counts = is_available(event);
            available += usize::from(counts);
            derived += usize::from(counts && is_derived(event));
            match self.detail {
                _ if only_available && !counts => {}
                true => print_detail(out, event)?,
                false => listing::print_row(out, event, (!only_available).then_some(counts))?,
            }
        }
        let derived = format!("{derived} {} derived.\n", if derived == 1 { "is" } else { "are" });
        if only_available {
            return writeln!(out, "Of {available} available events, {derived}");
        }
        let all = events.len();
        writeln!(out, "Of {all} possible events, {available} are available, of which {derived}")
    }
}

/// No line begins with a preset's name, by which scripts find the rows.
fn explain(out: Out, reason: &str) -> io::Result<()> {
    writeln!(out, "No hardware event can be counted: {reason}.")?;
    if machine::cpu_component().trouble.is_none() {
        writeln!(out, "Software events such as perf::TASK-CLOCK count: see papi_native_avail.")?;
        if tools::code_of("PAPI_TOT_CYC").and_then(tools::query).is_err() {
            writeln!(out, "With NONIUS_ESTIMATE=1, total cycles are estimated from CPU time.")?;
        }
    }
    writeln!(out)
}

fn print_detail(out: Out, event: &EventInfo) -> io::Result<()> {
    let EventInfo { symbol, event_code, count, short_descr, .. } = event;
    writeln!(out, "{symbol}\t{event_code:#x}\t{count}\t|{short_descr}|")?;
    let EventInfo { long_descr, note, derived, postfix, .. } = event;
    writeln!(out, " |{long_descr}|\n |{note}|\n |{derived}|\n |{postfix}|")?;
    for (index, (code, name)) in listing::operands(event).enumerate() {
        writeln!(out, " Native Code[{index}]: {code:#x} |{name}|")?;
    }
    Ok(())
}

fn print_one(out: Out, event: &EventInfo) -> io::Result<()> {
    let barred = |out: Out, label: &str, text: &dyn Display| writeln!(out, "{label:<29}|{text}|");
    writeln!(out, "{:<30}{}", "Event name:", event.symbol)?;
    writeln!(out, "{:<30}{:#x}", "Event Code:", event.event_code)?;
    if event.is_native() {
        writeln!(out, "{:<30}0", "Number of Register Values:")?;
        barred(out, "Description:", &event.long_descr)?;
    } else {
        writeln!(out, "{:<30}{}", "Number of Native Events:", event.count)?;
        barred(out, "Short Description:", &event.short_descr)?;
        barred(out, "Long Description:", &event.long_descr)?;
        barred(out, "Developer's Notes:", &event.note)?;
        barred(out, "Derived Type:", &event.derived)?;
        barred(out, "Postfix Processing String:", &event.postfix)?;
    }
    for (index, (code, name)) in listing::operands(event).enumerate() {
        let description = tools::describe(code).map(|it| it.long_descr).unwrap_or_default();
        writeln!(out, " Native Code[{index}]: {code:#x} |{name}|")?;
        writeln!(
            out,
            " Number of Register Values: 0\n Native Event Description: |{description}|\n"
        )?;
    }
    if let Err(code) = tools::query(event.event_code) {
        let kind = if event.is_preset() { "PRESET event" } else { "Event" };
        writeln!(out, "\n{kind} {} is NOT available: {}", event.symbol, listing::why(code))?;
    }
    Ok(())
}
