//! The analyses of events as text: who is late, who waits, and what could not be told.

use super::fit::{clip, width, wrap};
use super::labels::{labelled, room};
use super::style::{Ink, Style};
use super::table::{Row, column, fold, table, with_legend};
use crate::analyses::{Analysed, longest};
use crate::escape::{is_unsafe, printable};
use crate::units::{count, counted, duration, exact};
use nonius_plugins::events::Events;
use nonius_plugins::waits::{Matching, Spot, Wait};
use nonius_plugins::{Merge, Output, Table};

const MOST_ROWS: usize = 8;
const MOST_RESULT_LINES: usize = 10;

pub fn blocks(analysed: &Analysed, style: &Style) -> Vec<Vec<String>> {
    let fact = |label, ink, text: &str| labelled(label, ink, wrap(text, room(style)), style);
    let (events, waits) = (&analysed.results.events, &analysed.waits);
    let is_whole = events.lost() == 0 && events.unclosed() == 0;
    let mut facts =
        fact("Events", if is_whole { Ink::Bold } else { Ink::Warning }, &account(events));
    if events.clocks.len() > 1 {
        facts.extend(fact("Clocks", Ink::Bold, &clocks(events, waits.matching)));
    }
    let verdicts = analysed.verdicts();
    facts.extend(verdicts.iter().flat_map(|verdict| fact("Late", Ink::Warning, &verdict.text)));
    if waits.matching != Matching::default() {
        facts.extend(fact(
            "Waits",
            Ink::Bold,
            &matching(waits.matching, waits.total(), verdicts.len()),
        ));
    }
    let legend = "A call waits until the send, or the rank at a collective, that it needs has \
        started. Both tables have the same waits. Polling, as with MPI_Test, is in neither.";
    let mut blocks = vec![
        facts,
        table_of("Waited for", &waits.causes, analysed, style),
        with_legend(table_of("Waited in", &waits.waiters, analysed, style), legend, style),
    ];
    blocks.extend(analysed.results.plugins.iter().map(|(name, it)| plugin(name, it, style)));
    blocks
}

pub fn account(events: &Events) -> String {
    let streams = match events.expected_streams().map(|all| all as usize) {
        Some(all) if all > events.streams.len() => {
            format!("{} of {}", events.streams.len(), counted(all, "stream"))
        }
        _ => counted(events.streams.len(), "stream"),
    };
    let lost = match (events.lost(), events.unclosed()) {
        (0, 0) => "none lost".to_owned(),
        (lost, 0) => format!("{} lost, which the tallies still count", exact(lost)),
        (lost, open) => {
            format!("{} known to be lost; {open} still open or cut short", exact(lost))
        }
    };
    format!("{} analysed from {streams}; {lost}", exact(events.arrived()))
}

pub fn clocks(events: &Events, matching: Matching) -> String {
    let hosts = counted(events.clocks.len(), "host");
    let error = match events.clock_error_ns() {
        Some(error_ns) => format!("those of {hosts} are aligned to within {}", duration(error_ns)),
        None => format!(
            "those of {hosts} differ by an unknown time; synchronise them, or use --stream, \
             which measures it"
        ),
    };
    match matching.reversed {
        0 => error,
        some => format!(
            "{error}; {} seem to arrive before they are sent",
            counted(some as usize, "message")
        ),
    }
}

pub fn matching(matching: Matching, total: Wait, verdicts: usize) -> String {
    let mut parts = vec![format!(
        "{} in all, over {} and {}",
        duration(total.ns),
        counted(matching.messages as usize, "message"),
        counted(matching.collectives as usize, "collective")
    )];
    if total.doubtful_ns > 0 {
        parts.push(format!("{} is within the error of the clocks", duration(total.doubtful_ns)));
    }
    let reasons = [
        (matching.elsewhere, "whose peer is unknown or was not seen here"),
        (matching.alone, "without their other end"),
        (matching.overflowed, "for want of room"),
        (matching.unnumbered, "that could not be numbered"),
    ];
    let reasons =
        reasons.iter().filter(|it| it.0 > 0).map(|it| format!("{} {}", exact(it.0), it.1));
    match Vec::from_iter(reasons).join(", ") {
        none if none.is_empty() => {
            parts.extend((verdicts == 0).then(|| "no rank stands out as late".to_owned()));
        }
        reasons => parts.push(format!("calls not matched: {reasons}")),
    }
    parts.join("; ")
}

fn table_of(
    title: &str,
    waits: &Table<Spot, Wait>,
    analysed: &Analysed,
    style: &Style,
) -> Vec<String> {
    let all = longest(waits);
    let (shown, rest) = fold(&all, MOST_ROWS);
    let row = |name: String, wait: &Wait| {
        let doubtful =
            if wait.doubtful_ns > 0 { duration(wait.doubtful_ns) } else { String::new() };
        Row::new(
            name,
            vec![count(wait.count), duration(wait.ns), duration(wait.longest_ns), doubtful],
        )
    };
    let name = |spot: &Spot| {
        format!("{}: {}", analysed.ranks(spot.world, [spot.rank]), analysed.call(spot))
    };
    let mut rows: Vec<_> = shown.iter().map(|(spot, wait)| row(name(spot), wait)).collect();
    if !rest.is_empty() {
        let mut others = Wait::default();
        rest.iter().for_each(|(_, wait)| others.merge(**wait));
        rows.push(row(format!("{} more", exact(rest.len() as u64)), &others));
    }
    let columns = [("Waits", 2), ("Time", 0), ("Longest", 3), ("Within error", 1)];
    table(title, &columns.map(|(header, rank)| column(header, rank)), &rows, style)
}

fn plugin(name: &str, output: &Output, style: &Style) -> Vec<String> {
    let mut lines = vec![style.paint(
        Ink::Bold,
        &clip(&format!("Analysis {}", printable(name.as_bytes())), style.columns()),
    )];
    for result in &output.results {
        let mut wrapped = broken(result, MOST_RESULT_LINES + 1, style.columns());
        if wrapped.len() > MOST_RESULT_LINES {
            wrapped.truncate(MOST_RESULT_LINES);
            wrapped.push(style.paint(Ink::Dim, "... and the rest in --format json"));
        }
        lines.extend(wrapped);
    }
    let dropped = (output.dropped > 0)
        .then(|| format!("it missed {}", counted(output.dropped as usize, "event")));
    for problem in output.errors.iter().map(|it| printable(it.as_bytes())).chain(dropped) {
        lines
            .extend(wrap(&problem, style.columns()).iter().map(|it| style.paint(Ink::Warning, it)));
    }
    lines
}

/// The first lines of a text that is broken anywhere, since JSON need have no spaces.
fn broken(text: &str, most_lines: usize, room: usize) -> Vec<String> {
    let mut lines = vec![String::new()];
    for c in text.chars().take(most_lines * room) {
        let piece = if is_unsafe(c) { printable(c.to_string().as_bytes()) } else { c.to_string() };
        match lines.last_mut().filter(|line| width(line) + width(&piece) <= room) {
            Some(line) => *line += &piece,
            None => lines.push(piece),
        }
    }
    lines
}
