//! The keys for the analyses of events. The comments on them are the schema's descriptions.

mod calls;
mod maps;
mod waits;

use super::values::string;
use crate::analyses::Analysed;
use nonius_plugins::{Actor, Output, events};
#[cfg(test)]
use schemars::JsonSchema;
use serde::Serialize;
use std::borrow::Cow;
use std::collections::BTreeMap;

/// What was found in the events, by an analyzer or in a stored trace.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Analyses<'a> {
    events: EventAccount<'a>,
    profile: calls::CallProfile<'a>,
    topology: calls::Topology<'a>,
    maps: maps::Maps<'a>,
    waits: waits::Waits<'a>,
    /// The user's own analyses, by name.
    plugins: BTreeMap<&'a str, Plugin<'a>>,
}

impl<'a> Analyses<'a> {
    pub fn of(analysed: &'a Analysed<'a>) -> Self {
        let results = analysed.results;
        Self {
            events: EventAccount::of(&results.events),
            profile: calls::CallProfile::of(analysed),
            topology: calls::Topology::of(&results.topology),
            maps: maps::Maps::of(analysed),
            waits: waits::Waits::of(analysed),
            plugins: results.plugins.iter().map(|(name, it)| (&name[..], Plugin::of(it))).collect(),
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct EventAccount<'a> {
    analysed: u64,
    /// Those that happened and never arrived. Only a lower bound while a stream is unclosed.
    lost: u64,
    /// Those that were analysed, by kind.
    kinds: Vec<EventKind>,
    /// How many collectors' streams were seen.
    streams: usize,
    /// Those that are still open, were cut short or cannot be read.
    unclosed_streams: u64,
    /// How many the job has, if that is known.
    expected_streams: Option<u32>,
    /// How far off a difference between any two times may be: 0 on one host, and null if unknown.
    clock_error_ns: Option<u64>,
    clocks: Vec<Clock<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct EventKind {
    name: &'static str,
    events: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Clock<'a> {
    host: &'a str,
    /// What is added to its readings for the time since the Unix epoch.
    offset_ns: i64,
    /// How far off that may be. Null if nothing synchronises the host.
    error_ns: Option<u64>,
    /// An analyzer measured the offset. Otherwise it is the host's own belief.
    measured: bool,
}

impl<'a> EventAccount<'a> {
    fn of(events: &'a events::Events) -> Self {
        let clock = |events::Clock { host, alignment }: &'a _| Clock {
            host,
            offset_ns: alignment.offset_ns,
            error_ns: alignment.error_ns,
            measured: alignment.is_measured,
        };
        Self {
            analysed: events.arrived(),
            lost: events.lost(),
            kinds: events.by_kind().map(|(name, events)| EventKind { name, events }).collect(),
            streams: events.streams.len(),
            unclosed_streams: events.unclosed(),
            expected_streams: events.expected_streams(),
            clock_error_ns: events.clock_error_ns(),
            clocks: events.clocks.values().map(clock).collect(),
        }
    }
}

/// Whose events a row has. What it has several of is null.
#[derive(Serialize, Default)]
#[cfg_attr(test, derive(JsonSchema))]
struct Owner<'a> {
    /// Such as `rank 3`, `make (pid 41)` or `other processes`.
    label: String,
    world: Option<u32>,
    rank: Option<u32>,
    host: Option<&'a str>,
    /// For a rank, that of its first process.
    pid: Option<u32>,
    program: Option<Cow<'a, str>>,
}

impl<'a> Owner<'a> {
    fn of(actor: &Actor, analysed: &Analysed<'a>) -> Self {
        let (identity, (world, rank)) =
            (analysed.results.events.actors.get(actor), actor.rank().unzip());
        Self {
            label: analysed.label(actor),
            world,
            rank,
            host: identity.and_then(|it| it.host.as_deref()),
            pid: identity.and_then(|it| it.pid),
            program: identity.and_then(|it| it.program.as_ref()).map(string),
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Plugin<'a> {
    /// The last value that it printed: one for each analyzer.
    results: Vec<serde_json::Value>,
    /// The events that it subscribed to, and was not given.
    dropped_events: u64,
    errors: &'a [String],
}

impl<'a> Plugin<'a> {
    fn of(Output { results, dropped, errors, .. }: &'a Output) -> Self {
        let results = results.iter().filter_map(|text| serde_json::from_str(text).ok());
        Self { results: results.collect(), dropped_events: *dropped, errors }
    }
}
