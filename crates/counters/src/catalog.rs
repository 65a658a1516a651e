//! Every event that has a name, for listings and for suggestions.

use crate::names::generic::{self, Generic};
use crate::names::{cache, presets, tracepoint, vendor};
use crate::{Category, Component, Event, Machine};
use std::fmt;

const MOST_SUGGESTIONS: usize = 3;
/// Below this, where 1 is identical, two names share little more than a few letters.
const LEAST_SIMILARITY: f64 = 0.55;
/// How far a suggestion may fall behind the best one.
const SIMILARITY_SPREAD: f64 = 0.12;

/// A named event, which may or may not be countable here.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// A name that [`Event::resolve`](crate::Event::resolve) takes.
    pub name: String,
    /// Other names of the same event.
    pub aliases: Vec<String>,
    /// Its family.
    pub kind: Kind,
    /// What it counts, in one line.
    pub description: String,
    /// A preset's subjects.
    pub categories: Vec<Category>,
    /// What may follow a vendor's event after a colon. Some events need one.
    pub masks: Vec<Mask>,
}

/// A unit mask: one of the things that a vendor's event can count.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mask {
    /// Its name, without the event's.
    pub name: String,
    /// What it selects.
    pub description: String,
}

/// The family of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Kind {
    /// One of the kernel's generic processor events.
    Hardware,
    /// Counted by the kernel itself.
    Software,
    /// One of the kernel's generic cache events.
    Cache,
    /// One of PAPI's presets.
    Preset,
    /// Defined in an events file.
    User,
    /// Named by the processor's vendor, and known through libpfm.
    Vendor,
    /// Described by a PMU in sysfs, and counted for each thread.
    Pmu,
    /// Described by a PMU in sysfs, and counted for the whole machine.
    Node,
    /// Read by a component from `/proc` or `/sys`, or counted from the program's calls.
    Component,
    /// A place in the kernel's code.
    Tracepoint,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Hardware => "hardware",
            Self::Software => "software",
            Self::Cache => "cache",
            Self::Preset => "preset",
            Self::User => "user",
            Self::Vendor => "vendor",
            Self::Pmu => "pmu",
            Self::Node => "node",
            Self::Component => "component",
            Self::Tracepoint => "tracepoint",
        })
    }
}

impl Entry {
    pub(crate) fn new(name: impl Into<String>, kind: Kind, description: impl Into<String>) -> Self {
        let (aliases, categories, masks) = Default::default();
        Self {
            name: name.into(),
            aliases,
            kind,
            description: description.into(),
            categories,
            masks,
        }
    }
}

/// The named events of `machine`. It opens nothing: [`Event::check`](crate::Event::check) says
/// which of them count.
pub fn catalog(machine: &Machine) -> Vec<Entry> {
    let presets = presets().map(|entry| match Event::resolve_on(&entry.name, machine) {
        Ok(event) => Entry { description: event.about.description, ..entry },
        Err(_) => entry,
    });
    let mut entries: Vec<_> =
        native_entries(machine).chain(presets).chain(machine.user_events()).collect();
    entries.sort_by_key(|entry| entry.kind);
    entries
}

/// PAPI's presets, in the order of their codes.
pub fn presets() -> impl Iterator<Item = Entry> {
    presets::all().map(|preset| Entry {
        categories: preset.categories(),
        ..Entry::new(preset.name, Kind::Preset, preset.description)
    })
}

fn native_entries(machine: &Machine) -> impl Iterator<Item = Entry> {
    Component::all().iter().flat_map(|component| component.events(machine))
}

/// The kernel's events that follow a thread.
pub(crate) fn thread_entries(machine: &Machine) -> Vec<Entry> {
    let generics = generic::TABLE.iter().map(|row| {
        let kind = match row.generic {
            Generic::Hardware { .. } => Kind::Hardware,
            Generic::Software { .. } => Kind::Software,
        };
        let aliases = row.names[1..].iter().map(|&alias| alias.to_owned()).collect();
        // PAPI's programs tell software events by this constant in their description.
        let constant = row.constant.to_ascii_uppercase();
        let description = match kind {
            Kind::Software => format!("{} (PERF_COUNT_{constant})", row.description),
            _ => row.description.to_owned(),
        };
        Entry { aliases, ..Entry::new(row.names[0], kind, description) }
    });
    let caches = cache::all().into_iter().map(|(name, text)| Entry::new(name, Kind::Cache, text));
    let tracepoints = tracepoint::names(machine)
        .into_iter()
        .map(|name| Entry::new(name, Kind::Tracepoint, "Times the kernel passed this point"));
    generics
        .chain(caches)
        .chain(pmu_entries(machine, Kind::Pmu))
        .chain(tracepoints)
        .chain(vendor::entries(machine, true))
        .collect()
}

/// `kind` is `Pmu` or `Node`.
pub(crate) fn pmu_entries(machine: &Machine, kind: Kind) -> Vec<Entry> {
    let mut entries = Vec::new();
    for pmu in machine.pmus().iter().filter(|pmu| pmu.node_cpus().is_some() == (kind == Kind::Node))
    {
        for event in pmu.event_names() {
            let description = format!("Encoded as {}", pmu.definition(&event).unwrap_or_default());
            entries.push(Entry::new(format!("{}/{event}/", pmu.name), kind, description));
        }
    }
    entries
}

/// The known names that are most like `name`, which is in lower case.
pub(crate) fn nearest_names(name: &str, machine: &Machine, user_events: Vec<Entry>) -> Vec<String> {
    let mut scored: Vec<_> = (native_entries(machine).chain(presets()).chain(user_events))
        .filter_map(|entry| {
            let spellings = entry.aliases.into_iter().chain([entry.name]);
            spellings
                .map(|known| (similarity(name, &known), known))
                .max_by(|a, b| a.0.total_cmp(&b.0))
        })
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let least = scored.first().map_or(0.0, |best| best.0 - SIMILARITY_SPREAD).max(LEAST_SIMILARITY);
    let near = scored.into_iter().take_while(|(score, _)| *score >= least);
    near.take(MOST_SUGGESTIONS).map(|(_, known)| known).collect()
}

/// Compares with the whole of `known` and with what follows its prefix, which people leave out.
fn similarity(name: &str, known: &str) -> f64 {
    let known = known.split_once(":::").map_or(known, |(_, rest)| rest).to_ascii_lowercase();
    let last_word = known.rsplit(['/', ':']).find(|word| !word.is_empty()).unwrap_or_default();
    let alike = |known| strsim::normalized_damerau_levenshtein(name, known);
    let score = alike(&known).max(alike(last_word.trim_start_matches("papi_")));
    if name.len() > 2 && known.contains(name) { score.max(LEAST_SIMILARITY) } else { score }
}
