//! The one screen that ends a run.

use super::facts::{self, labelled};
use super::fit::{clip, wrap};
use super::io::Files;
use super::rankings::Programs;
use super::style::{Ink, Style};
use super::{derived, ranks, regions};
use crate::metrics::Deriver;
use crate::units::counted;
use crate::wording::{Wording, who};
use nonius_analysis::{Note, RankNote, Ranks, Regions, Totals, job_events, notes};
use nonius_profile::Profile;

/// With the line that says where the run was saved, and a prompt, this fills 24.
const MOST_LINES: usize = 22;
/// A blank line and a header.
const LINES_AROUND_A_TABLE: usize = 2;
const LEAST_ROWS: usize = 2;
/// More would mostly be an interpreter's own files.
const MOST_FILE_ROWS: usize = 10;
const MOST_REGION_ROWS: usize = 6;
const MOST_COUNTER_LINES: usize = 4;
/// What a parallel job's ranks take is added to the screen, so as to leave this for files and notes.
const LINES_AFTER_RANKS: usize = 10;
const MOST_FILE_ROWS_AFTER_RANKS: usize = 3;

/// A job on one screen: at most 22 lines at 80 columns, each ending in a newline. A parallel job
/// may take some more, however many ranks it has.
pub fn summary(profile: &Profile, style: &Style) -> String {
    let ranks = Ranks::of(profile);
    summary_with(
        profile,
        &ranks,
        &Files::of(profile, &ranks),
        &Regions::of_job(profile, &job_events(profile)),
        style,
    )
}

pub fn summary_with(
    profile: &Profile,
    ranks: &Ranks,
    files: &Files,
    regions: &Regions,
    style: &Style,
) -> String {
    let fits = |text: &String| text.lines().count() <= MOST_LINES || !ranks.worlds.is_empty();
    let events = job_events(profile);
    let metrics = derived::line_of(&Deriver::new(profile, &events).job(), style);
    let most_rows = regions.by_name.len().min(MOST_REGION_ROWS);
    let with = |metrics: &[String], rows, counter_lines| {
        let regions = regions::longest(regions, profile, rows, style);
        lay_out(profile, ranks, files, metrics, regions, counter_lines, style)
    };
    // The first note is never cut, so the regions give way, and then the counters and metrics.
    let rows = (0..=most_rows).rev().filter(|&rows| rows == most_rows || rows != 1);
    let mut tries = rows
        .map(|rows| (&metrics[..], rows, MOST_COUNTER_LINES))
        .chain([&metrics[..], &[]].map(|metrics| (metrics, 0, MOST_COUNTER_LINES - 1)))
        .map(|(metrics, rows, counter_lines)| with(metrics, rows, counter_lines));
    tries.find(fits).unwrap_or_else(|| with(&metrics, most_rows, MOST_COUNTER_LINES))
}

fn lay_out(
    profile: &Profile,
    ranks: &Ranks,
    files: &Files,
    metrics: &[String],
    regions: Vec<String>,
    counter_lines: usize,
    style: &Style,
) -> String {
    let (totals, events) = (Totals::of(profile), job_events(profile));
    let notes = notes(profile, &events);
    let [rank_facts, rank_table] = ranks::summary(ranks, &files.sites, style);
    let is_parallel = !rank_facts.is_empty();
    let mut head = [
        facts::title(profile, &totals, style),
        facts::resources(profile, &totals, style),
        facts::counters(&events, &notes, counter_lines, style),
        metrics.to_vec(),
        launchers(&notes, style),
        rank_facts,
    ]
    .concat();
    for table in [rank_table, regions].into_iter().filter(|table| !table.is_empty()) {
        head.push(String::new());
        head.extend(table);
    }
    let programs = Programs::of(profile);
    let (most_lines, most_file_rows) = match is_parallel {
        true => (MOST_LINES.max(head.len() + LINES_AFTER_RANKS), MOST_FILE_ROWS_AFTER_RANKS),
        false => (MOST_LINES, MOST_FILE_ROWS),
    };
    // The line on the ranks has named their program.
    let program_rows =
        if is_parallel && programs.count() == 1 { 0 } else { programs.rows_wanted() };
    let wanted = [program_rows, files.rows_wanted().min(most_file_rows)];
    // What was not measured comes before the tails of the tables.
    let least_for_tables = tables(wanted) * (LINES_AROUND_A_TABLE + LEAST_ROWS);
    let for_notes = most_lines.saturating_sub(head.len() + least_for_tables + 1);
    let foot = note_lines(profile, &notes, for_notes, style);

    let free = most_lines.saturating_sub(head.len() + foot.len() + usize::from(!foot.is_empty()));
    let [program_rows, file_rows] = share_rows(free, wanted);
    let programs = if program_rows > 0 { programs.lines(program_rows, style) } else { Vec::new() };
    let files = match profile.files.is_empty() && totals.io.is_some() {
        true if free >= programs.len() + 3 => {
            labelled("Files", Ink::Bold, vec!["no reads or writes seen".to_owned()], style)
        }
        _ => files.lines(file_rows.min(most_file_rows), style),
    };
    paragraphs([head, programs, files, foot])
}

fn launchers(notes: &[Note], style: &Style) -> Vec<String> {
    let line = notes.iter().find_map(|note| match note {
        Note::Ranks(RankNote::Launchers { processes, .. }) => {
            Some(clip(&format!("not counted: {}", who(processes)), facts::room(style)))
        }
        _ => None,
    });
    labelled("Launcher", Ink::Bold, Vec::from_iter(line), style)
}

/// Joins blocks of lines, with a blank line between those that are not empty.
pub fn paragraphs(blocks: impl IntoIterator<Item = Vec<String>>) -> String {
    let blocks = blocks.into_iter().filter(|block| !block.is_empty());
    blocks.map(|block| block.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

fn tables(rows: [usize; 2]) -> usize {
    rows.iter().filter(|&&rows| rows > 0).count()
}

/// Each of two tables gets half of the rows, and what the other has no use for.
fn share_rows(lines: usize, wanted: [usize; 2]) -> [usize; 2] {
    let tables = tables(wanted);
    let rows = lines.saturating_sub(tables * LINES_AROUND_A_TABLE).max(tables * LEAST_ROWS);
    let first = wanted[0].min(rows - wanted[1].min(rows / 2));
    [first, rows - first]
}

fn note_lines(profile: &Profile, notes: &[Note], most_lines: usize, style: &Style) -> Vec<String> {
    let room = facts::room(style);
    let notes: Vec<_> = notes.iter().filter(|note| note.matters()).collect();
    let mut lines = Vec::new();
    for (index, note) in notes.iter().enumerate() {
        let wrapped = wrap(&Wording::of(note, profile).fact, room);
        let left = notes.len() - index;
        let needed = lines.len() + wrapped.len() + usize::from(left > 1);
        if index > 0 && needed > most_lines {
            let more = clip(&format!("{} in `nonius report`", counted(left, "more note")), room);
            lines.extend(labelled("", Ink::Warning, vec![more], style));
            break;
        }
        lines.extend(labelled("Note", Ink::Warning, wrapped, style));
    }
    lines
}
