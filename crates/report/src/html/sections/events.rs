//! The events that were analysed, their clocks, and what the user's own analyses printed.

use super::Job;
use crate::escape::{is_unsafe, printable};
use crate::html::cuts;
use crate::html::table::{Cell, Kind, Row, Table, bounded};
use crate::html::view::{Block, Body, Fact, Tone, sentence};
use crate::text::{clock_account, event_account};
use crate::units::{count, counted, size};
use nonius_plugins::Output;
use nonius_plugins::events::{Clock, Events};
use std::cmp::Reverse;

const MOST_CLOCKS: usize = 200;
const MOST_ERRORS: usize = 10;
const MOST_BYTES_OF_A_PLUGIN: usize = 128 << 10;

pub fn blocks(job: &Job) -> Vec<Block> {
    let Some(analysed) = &job.analysed else { return Vec::new() };
    let events = &analysed.results.events;
    let mut facts = vec![shortfall(job).unwrap_or_else(|| account(events))];
    let kinds = events.by_kind().filter(|it| it.1 > 0);
    let kinds: Vec<_> = kinds.map(|(name, events)| format!("{name}: {}", count(events))).collect();
    facts.extend((!kinds.is_empty()).then(|| Fact::new("Kinds", kinds.join("; "))));
    if events.clocks.len() > 1 {
        facts.push(Fact::new("Clocks", sentence(&clock_account(events, analysed.waits.matching))));
    }
    Body::Facts { facts }.untitled().into_iter().chain(clocks(events)).collect()
}

fn account(events: &Events) -> Fact {
    Fact::new("Events", sentence(&event_account(events)))
}

/// The account, if the analyses lack events. The streams of a running job are open as a rule.
pub fn shortfall(job: &Job) -> Option<Fact> {
    let events = &job.analysed.as_ref()?.results.events;
    let are_streams_missing =
        events.expected_streams().is_some_and(|all| all as usize > events.streams.len());
    let is_short =
        events.lost() > 0 || (!job.is_running && (events.unclosed() > 0 || are_streams_missing));
    is_short.then(|| account(events).toned(Tone::Warning))
}

fn clocks(events: &Events) -> Vec<Block> {
    let mut all: Vec<_> = events.clocks.values().filter(|_| events.clocks.len() > 1).collect();
    all.sort_by_key(|clock| Reverse(clock.alignment.error_ns.unwrap_or(u64::MAX)));
    let row = |Clock { host, alignment }: &&Clock| {
        let source =
            if alignment.is_measured { "measured by the analyzer" } else { "the host's own" };
        Row::new(
            printable(host.as_bytes()),
            [Cell::Text(source.into()), Cell::time(alignment.error_ns)],
        )
    };
    Table::new(
        "Host",
        [
            Kind::Text.column("Alignment"),
            Kind::Number.hinted("Error", "How far off its times may be"),
        ],
    )
    .with(all.iter().take(MOST_CLOCKS).map(row))
    .with_cut(cuts::words(MOST_CLOCKS, all.len(), "clocks", "with most error"))
    .titled("Clocks", "")
}

pub fn plugins(job: &Job) -> Vec<Block> {
    let all = job.analysed.iter().flat_map(|it| it.results.plugins.iter());
    all.flat_map(|(name, output)| plugin(&printable(name.as_bytes()), output, job.is_running))
        .collect()
}

fn plugin(
    name: &str,
    Output { results, dropped, errors, .. }: &Output,
    is_running: bool,
) -> Vec<Block> {
    let mut text = results.iter().map(|it| indented(it)).collect::<Vec<_>>().join("\n");
    let mut notes = Vec::new();
    if results.len() > 1 {
        notes.push("There is one value for each analyzer.".to_owned());
    }
    if text.len() > MOST_BYTES_OF_A_PLUGIN {
        text.truncate(text.floor_char_boundary(MOST_BYTES_OF_A_PLUGIN));
        notes.push(format!(
            "This is the first {}; the JSON report has all of it.",
            size(text.len() as u64)
        ));
    }
    let errors = errors
        .iter()
        .take(MOST_ERRORS)
        .map(|it| Fact::new("Error", bounded(printable(it.as_bytes()))));
    let missed = (*dropped > 0).then(|| {
        Fact::new("Too slow", format!("It missed {}.", counted(*dropped as usize, "event")))
    });
    let mut facts: Vec<_> = errors.chain(missed).map(|fact| fact.toned(Tone::Warning)).collect();
    if text.is_empty() {
        facts.push(Fact::new("Result", if is_running { "None yet." } else { "It printed none." }));
    }
    let title = if text.is_empty() { name } else { "" };
    let facts = Body::Facts { facts }.titled(title, "");
    Body::Data { text }.titled(name, notes.join(" ")).into_iter().chain(facts).collect()
}

/// JSON on many lines, with escapes for the characters that would reorder it.
fn indented(json: &str) -> String {
    let value = serde_json::from_str::<serde_json::Value>(json);
    let text = value.map_or_else(|_| json.to_owned(), |value| format!("{value:#}"));
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match is_unsafe(c) && c != '\n' {
            true => safe += &format!("\\u{:04x}", u32::from(c)),
            false => safe.push(c),
        }
    }
    safe
}
