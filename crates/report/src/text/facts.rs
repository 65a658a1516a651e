//! The head of the summary: how the job ended, and its totals in words.

use super::fit::{clip, fill, shorten, width, wrap};
use super::labels::{labelled, room};
use super::style::{Ink, Style};
use crate::endings::outcome;
use crate::escape::{command, name, printable};
use crate::units::{counted, duration, of_event, of_level, percent, size};
use crate::wording::{at_least, event_list};
use nonius_analysis::{
    JobEvent, Metric, Note, Status, Totals, instructions_per_cycle, program_name,
};
use nonius_profile::{Ending, Profile, Scope};

const MOST_REASON_LINES: usize = 2;

/// `nonius: make -j2 finished in 4.21 s`.
pub fn title(profile: &Profile, totals: &Totals, style: &Style) -> Vec<String> {
    let (outcome, link) = outcome(totals.ending);
    let ink = match totals.ending {
        Ending::Exited(0) => Ink::Good,
        Ending::Exited(_) | Ending::Signalled(_) => Ink::Bad,
        Ending::Running | Ending::Unknown => Ink::Warning,
    };
    let prefix = "nonius:";
    let start = |room: usize| {
        let command = clip(&command(&profile.run.command), room - prefix.len() - 1);
        format!("{} {}", style.paint(Ink::Dim, prefix), style.paint(Ink::Bold, &command))
    };
    if profile.run.command.is_empty() {
        return vec![format!("{} an empty run", style.paint(Ink::Dim, prefix))];
    }
    let time = duration(profile.run.wall_ns);
    let rest = format!("{outcome} {link} {time}");
    let painted =
        format!("{} {link} {}", style.paint(ink, &outcome), style.paint(Ink::Bold, &time));
    match style.columns().checked_sub(1 + width(&rest)) {
        Some(room @ 24..) => vec![format!("{} {painted}", start(room))],
        Some(_) => vec![start(style.columns()), painted],
        None => [vec![start(style.columns())], wrap(&rest, style.columns())].concat(),
    }
}

/// CPU time, waiting for a CPU and peak memory.
pub fn resources(profile: &Profile, totals: &Totals, style: &Style) -> Vec<String> {
    if profile.processes.is_empty() {
        return Vec::new();
    }
    let facts = [("CPU", cpu(totals)), ("Waiting", waiting(totals)), ("Memory", memory(totals))];
    let lines = |(label, pieces): (&str, Option<Vec<String>>)| {
        let pieces = pieces.unwrap_or_else(|| vec!["not measured".to_owned()]);
        labelled(label, Ink::Bold, fill(pieces.iter().map(String::as_str), room(style)), style)
    };
    facts.into_iter().flat_map(lines).collect()
}

fn cpu(totals: &Totals) -> Option<Vec<String>> {
    let time = duration(totals.usage(|usage| usage.cpu_ns)?);
    let mut pieces = vec![format!("{}{time}", at_least(totals.is_lower_bound(Metric::CPU)))];
    if let Some((user, system)) = totals.usage(|u| u.user_ns).zip(totals.usage(|u| u.system_ns)) {
        pieces.push(format!("({} user, {} system)", duration(user), duration(system)));
    }
    if let Some(cores) = totals.busy_cores() {
        pieces.last_mut()?.push(',');
        pieces.push(match cores {
            ..0.005 => "nearly idle".to_owned(),
            _ => format!("kept {cores:.2} cores busy"),
        });
    }
    Some(pieces)
}

fn waiting(totals: &Totals) -> Option<Vec<String>> {
    let time = duration(totals.usage(|usage| usage.cpu_wait_ns)?);
    let bound = at_least(totals.is_lower_bound(Metric::CPU_WAIT));
    let mut pieces = vec![format!("{bound}{time} for a free CPU")];
    if totals.threads > 1 {
        pieces[0].push(',');
        pieces.push(format!("summed over {}", counted(totals.threads, "thread")));
    }
    Some(pieces)
}

fn memory(totals: &Totals) -> Option<Vec<String>> {
    let largest = totals.largest?;
    let bound = at_least(totals.is_lower_bound(Metric::PEAK_MEMORY));
    let mut pieces = vec![format!("{bound}{} at peak", size(largest.max_rss_bytes?))];
    if totals.processes.len() > 1 {
        pieces.push(format!("in {},", shorten(&name(&program_name(largest)), 20)));
        pieces.push(format!("the largest of {}", counted(totals.processes.len(), "process")));
    }
    Some(pieces)
}

/// Short enough to leave room for the reason.
fn not_counted(names: &[&str]) -> String {
    const MOST_COLUMNS: usize = 26;
    let list = event_list(names);
    match names.len() > 1 && list.chars().count() > MOST_COLUMNS {
        true => format!("{} not counted", counted(names.len(), "event")),
        false => format!("{} not counted", shorten(&list, MOST_COLUMNS)),
    }
}

/// The counts, and one line for each reason why an event has none.
pub fn counters(
    events: &[JobEvent],
    notes: &[Note],
    most_lines: usize,
    style: &Style,
) -> Vec<String> {
    let uncounted = notes.iter().filter_map(|note| match note {
        Note::Uncounted { events, reason } => Some((events, *reason)),
        _ => None,
    });
    let reasons: Vec<_> = uncounted
        .map(|(names, reason)| match names.len() == events.len() {
            true => why_not("none", reason, "doctor", room(style)),
            false => why_not(&not_counted(names), reason, "report", room(style)),
        })
        .collect();
    let reasons = match reasons.len() {
        ..=MOST_REASON_LINES => reasons,
        _ => vec![reasons[0].clone(), clip("others too; see `nonius report`", room(style))],
    };
    let counts = counts(events, most_lines - reasons.len(), room(style));
    labelled("Counters", Ink::Bold, [counts, reasons].concat(), style)
}

fn counts(events: &[JobEvent], most_lines: usize, room: usize) -> Vec<String> {
    let mut items: Vec<_> = events.iter().filter_map(count).collect();
    items.extend(
        instructions_per_cycle(events).map(|ipc| format!("{ipc:.2} instructions per cycle")),
    );
    let lines_with = |shown: usize| {
        let more = (shown < items.len()).then(|| format!("{} more", items.len() - shown));
        let mut pieces: Vec<_> = items[..shown].iter().cloned().chain(more).collect();
        pieces.iter_mut().rev().skip(1).for_each(|piece| piece.push(','));
        fill(pieces.iter().map(String::as_str), room)
    };
    (0..=items.len())
        .rev()
        .map(lines_with)
        .find(|lines| lines.len() <= most_lines)
        .unwrap_or_default()
}

fn count(counted: &JobEvent) -> Option<String> {
    let name = printable(counted.event.name.as_bytes());
    if let Some(level) = counted.level {
        return Some(format!("{name} at {}", of_level(level, counted.event)));
    }
    let value = of_event(counted.value? as f64, counted.event);
    let host = if counted.event.scope == Scope::Node { " (whole host)" } else { "" };
    let scaled = match counted.status {
        Status::Scaled { coverage } => format!(" (scaled from {})", percent(coverage)),
        Status::Estimated { .. } => " (estimated)".to_owned(),
        _ => String::new(),
    };
    Some(format!("{}{value} {name}{host}{scaled}", at_least(counted.is_lower_bound)))
}

/// As many of the reason's clauses as fit on one line, and the subcommand that says the rest.
fn why_not(subject: &str, reason: &str, subcommand: &str, room: usize) -> String {
    let whole = format!("{subject}: {}", printable(reason.as_bytes()));
    let ends =
        whole.rmatch_indices([',', ';', '(']).map(|(at, _)| at).filter(|&at| at > subject.len());
    let clauses = ends.map(|at| whole[..at].trim_end());
    let pointed = clauses.clone().map(|cause| format!("{cause}; see `nonius {subcommand}`"));
    let mut choices = [whole.clone()].into_iter().chain(pointed).chain(clauses.map(str::to_owned));
    choices.find(|line| width(line) <= room).unwrap_or_else(|| clip(&whole, room))
}
