//! `nonius events`: the events that really open on this machine.

use super::machine::{SAMPLE_BREAKPOINT, file_components, machine, try_event};
use super::output::print;
use anyhow::bail;
use nonius_counters::{Entry, Event, Kind, Machine, Unavailable, catalog};
use std::fmt::Write as _;

/// Closing a tracepoint makes the kernel wait tens of milliseconds, and there are thousands.
const MOST_TRACEPOINTS: usize = 64;

/// List the events that can be counted here, for `nonius run -e`
#[derive(clap::Args)]
pub struct Args {
    /// Show only events with this text, in any letter case, in their name, kind or description
    pattern: Option<String>,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<u8> {
        let machine = machine();
        let pattern = self.pattern.as_deref().unwrap_or_default();
        let mut entries = catalog(&machine);
        entries.retain(|entry| matches(entry, &pattern.to_lowercase()));
        let mut notes = Vec::from_iter(drop_excess_tracepoints(&mut entries));

        let (mut open, mut closed) = (Vec::new(), Vec::new());
        for entry in entries {
            // An event with parameters in its definition does not resolve without their values.
            match resolve(&entry, &machine).map(|event| event.check(&machine)) {
                Ok(Ok(())) => open.push(entry),
                Ok(Err(reason)) => closed.push((entry, reason)),
                Err(_) => {}
            }
        }
        let absent = absent_components(&pattern.to_lowercase(), &machine);
        if open.is_empty() && notes.is_empty() {
            if let (None, Some((name, reason))) = (closed.first(), absent.first()) {
                bail!("no event that matches can be counted here; {name}: {reason}");
            }
            let Some((entry, reason)) = closed.first() else {
                bail!("no event matches `{pattern}`; `nonius events` alone lists them all");
            };
            bail!("no event that matches can be counted here; {}: {reason}", entry.name);
        }
        notes.extend(explain_missing(&closed));
        notes.extend(absent.iter().map(|(name, reason)| format!("Missing {name}: {reason}.")));
        if self.pattern.is_none() {
            notes.extend(unnamed_forms(&machine));
        }
        let sections = [table(&open), notes.iter().map(|note| format!("{note}\n")).collect()];
        let sections: Vec<_> = sections.into_iter().filter(|text| !text.is_empty()).collect();
        print(&sections.join("\n"))?;
        Ok(0)
    }
}

/// An event that needs a unit mask is tried with its first.
fn resolve(entry: &Entry, machine: &Machine) -> Result<Event, nonius_counters::Error> {
    let masked = entry.masks.first().map(|mask| format!("{}:{}", entry.name, mask.name));
    Event::resolve_on(masked.as_ref().unwrap_or(&entry.name), machine)
}

fn matches(entry: &Entry, pattern: &str) -> bool {
    let kind = entry.kind.to_string();
    let others = entry.aliases.iter().chain(entry.masks.iter().map(|mask| &mask.name));
    let mut texts = [&entry.name, &kind, &entry.description].into_iter().chain(others);
    texts.any(|text| text.to_lowercase().contains(pattern))
}

/// They have no entries that could explain themselves.
fn absent_components(pattern: &str, machine: &Machine) -> Vec<(&'static str, Unavailable)> {
    let matching = file_components().filter(|component| {
        let text =
            format!("{} {}::: {}", Kind::Component, component.name(), component.description());
        text.to_lowercase().contains(pattern)
    });
    matching.filter_map(|it| Some((it.name(), it.check(machine).err()?))).collect()
}

/// Returns a note if there were too many to try.
fn drop_excess_tracepoints(entries: &mut Vec<Entry>) -> Option<String> {
    let count = entries.iter().filter(|entry| entry.kind == Kind::Tracepoint).count();
    (count > MOST_TRACEPOINTS).then(|| {
        entries.retain(|entry| entry.kind != Kind::Tracepoint);
        format!("{count} tracepoints were not tried; list fewer, as in `nonius events sched:`.")
    })
}

/// One line for each reason. That a PMU lacks some events is normal, and needs none.
fn explain_missing(closed: &[(Entry, Unavailable)]) -> Vec<String> {
    let mut groups: Vec<(&Unavailable, Vec<&Entry>)> = Vec::new();
    for (entry, reason) in closed {
        if matches!(reason, Unavailable::NotOnPmu { .. } | Unavailable::UnmappedPreset) {
            continue;
        }
        match groups.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, entries)) => entries.push(entry),
            None => groups.push((reason, vec![entry])),
        }
    }
    let line = |(reason, entries): &(_, Vec<_>)| format!("Missing {}: {reason}.", sum_up(entries));
    groups.iter().map(line).collect()
}

fn sum_up(entries: &[&Entry]) -> String {
    let has = |kind| entries.iter().any(|entry| entry.kind == kind);
    match entries {
        [only] => only.name.clone(),
        _ if has(Kind::Hardware) && has(Kind::Software) => "hardware and software events".into(),
        _ if has(Kind::Hardware) => "hardware events".into(),
        _ => format!("{} and {} more", entries[0].name, entries.len() - 1),
    }
}

/// The families that cannot be listed by name, where a sample of them opens.
fn unnamed_forms(machine: &Machine) -> impl Iterator<Item = String> {
    [
        ("cycles", "Raw codes work too: r00c0, PMU/event=0xc0,umask=0x1/."),
        (SAMPLE_BREAKPOINT, "Breakpoints work too: mem:ADDRESS[/LENGTH][:rwx]."),
    ]
    .into_iter()
    .filter(|(sample, _)| try_event(sample, machine).is_ok())
    .map(|(_, note)| note.to_owned())
}

fn table(entries: &[Entry]) -> String {
    let Some(name_width) = entries.iter().map(|entry| entry.name.len()).max() else {
        return String::new();
    };
    let mut text = format!("{:name_width$}  {:10}  DESCRIPTION\n", "EVENT", "KIND");
    for Entry { name, aliases, kind, description, masks, .. } in entries {
        let also = match aliases.as_slice() {
            [] => String::new(),
            _ => format!(" (also {})", aliases.join(", ")),
        };
        let _ = writeln!(text, "{name:name_width$}  {kind:10}  {description}{also}");
        for mask in masks {
            let name = format!("  :{}", mask.name);
            let _ = writeln!(text, "{name:name_width$}  {:10}  {}", "mask", mask.description);
        }
    }
    text
}
