//! The one screen that ends a run.

use super::facts;
use super::fit::{clip, wrap};
use super::io::Files;
use super::labels::{self, labelled};
use super::programs::Programs;
use super::style::{Ink, Style};
use super::{derived, findings, hotspots, ranks, regions};
use crate::findings::{Finding, RANK_IMBALANCE, Subject};
use crate::metrics::Deriver;
use crate::repeats;
use crate::units::counted;
use crate::wording::{Wording, who};
use nonius_analysis::samples::Samples;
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
const MOST_FUNCTION_ROWS: usize = 6;
const MOST_WHOLE_FINDINGS: usize = 2;
const MOST_COUNTER_LINES: usize = 4;
/// What a parallel job's ranks take is added to the screen, so as to leave this for files and notes.
const LINES_AFTER_RANKS: usize = 10;
const MOST_LINES_FOR_RANKS: usize = 26;
const MOST_FILE_ROWS_AFTER_RANKS: usize = 3;

/// A job on one screen: at most 22 lines at 80 columns, each ending in a newline. A job that is
/// parallel, sampled or repeated takes some more, however large it is.
pub fn summary(profile: &Profile, style: &Style) -> String {
    let (ranks, events, samples) =
        (&Ranks::of(profile), &job_events(profile), Samples::of(profile));
    let (files, samples) = (Files::of(profile, ranks), samples.as_ref());
    let subject = Subject { profile, ranks, sites: &files.sites, events, samples, analysed: None };
    Screen::new(&subject, &subject.findings(), &files, style)
        .fitted(&Regions::of_job(profile, events))
        .0
}

/// What the summary is made from.
pub struct Screen<'s, 'a> {
    subject: &'s Subject<'s, 'a>,
    findings: &'s [Finding],
    files: &'s Files<'a>,
    style: &'s Style,
    totals: Totals<'a>,
    notes: Vec<Note<'a>>,
    programs: Programs<'a>,
    /// What was asked for, and so is added to the screen.
    repeats: Vec<String>,
    functions: Vec<String>,
}

/// How much room the parts get that can give way.
#[derive(Clone, Copy)]
struct Shape<'m> {
    whole_findings: usize,
    region_rows: usize,
    counter_lines: usize,
    has_programs: bool,
    metrics: &'m [String],
}

impl<'s, 'a> Screen<'s, 'a> {
    pub fn new(
        subject: &'s Subject<'s, 'a>,
        findings: &'s [Finding],
        files: &'s Files<'a>,
        style: &'s Style,
    ) -> Self {
        let Subject { profile, events, samples, .. } = *subject;
        let functions = samples.map(|it| hotspots::functions(it, MOST_FUNCTION_ROWS, style));
        Self {
            subject,
            findings,
            files,
            style,
            totals: Totals::of(profile),
            notes: notes(profile, events, samples),
            programs: Programs::of(profile),
            repeats: repeat_lines(profile, style),
            functions: functions.unwrap_or_default(),
        }
    }

    /// The text, and how many findings it has in full.
    pub fn fitted(&self, regions: &Regions) -> (String, usize) {
        let Subject { profile, ranks, events, .. } = *self.subject;
        let metrics = derived::line_of(&Deriver::new(profile, events).job(), self.style);
        let most = Shape {
            whole_findings: self.findings.len().min(MOST_WHOLE_FINDINGS),
            region_rows: regions.by_name.len().min(MOST_REGION_ROWS),
            counter_lines: MOST_COUNTER_LINES,
            has_programs: true,
            metrics: &metrics,
        };
        // The first note is never cut. The second finding gives way, then the regions, the first
        // finding, and the counters, metrics and programs.
        let one = Shape { whole_findings: most.whole_findings.min(1), ..most };
        let rows =
            (LEAST_ROWS..most.region_rows).rev().map(|region_rows| Shape { region_rows, ..one });
        let none =
            Shape { whole_findings: 0, region_rows: most.region_rows.min(LEAST_ROWS), ..most };
        let least = Shape { region_rows: 0, counter_lines: MOST_COUNTER_LINES - 1, ..none };
        let bare = Shape { metrics: &[], ..least };
        let rest = [
            none,
            Shape { region_rows: 0, ..none },
            least,
            bare,
            Shape { has_programs: false, ..bare },
        ];
        let text = |shape: Shape| (self.lay_out(shape, regions).0, shape.whole_findings);
        // A finding must not push out what was not measured.
        let notes = |shape: Shape| self.lay_out(shape, regions).1;
        let spares_notes = |&shape: &Shape| {
            shape.whole_findings == 0 || notes(shape) == notes(Shape { whole_findings: 0, ..shape })
        };
        let most_lines =
            self.most_lines() + if ranks.worlds.is_empty() { 0 } else { MOST_LINES_FOR_RANKS };
        let fits = |it: &(String, _)| it.0.lines().count() <= most_lines;
        let mut texts =
            [most, one].into_iter().chain(rows).chain(rest).filter(spares_notes).map(text);
        texts.find(fits).unwrap_or_else(|| text(most))
    }

    fn most_lines(&self) -> usize {
        let added = [&self.repeats, &self.functions].into_iter().filter(|lines| !lines.is_empty());
        MOST_LINES + added.map(|lines| lines.len() + 1).sum::<usize>()
    }

    /// Down to the tables of programs and files, and whether it tells of ranks.
    fn head(&self, shape: Shape, regions: &Regions) -> (Vec<String>, bool) {
        let (Subject { profile, ranks, events, .. }, style) = (*self.subject, self.style);
        let has_balance =
            self.findings[..shape.whole_findings].iter().any(|it| it.kind.id == RANK_IMBALANCE.id);
        let [rank_facts, rank_table] =
            ranks::summary(ranks, &self.files.sites, !has_balance, style);
        let is_parallel = !rank_facts.is_empty();
        let mut findings = findings::lines(self.findings, shape.whole_findings, style);
        findings.extend((shape.whole_findings > 0).then(String::new));
        let mut head = [
            facts::title(profile, &self.totals, style),
            findings,
            facts::resources(profile, &self.totals, style),
            facts::counters(events, &self.notes, shape.counter_lines, style),
            shape.metrics.to_vec(),
            launchers(&self.notes, style),
            rank_facts,
        ]
        .concat();
        let regions = regions::longest(regions, profile, shape.region_rows, style);
        for table in [&self.repeats, &self.functions, &rank_table, &regions] {
            head.extend((!table.is_empty()).then(String::new));
            head.extend_from_slice(table);
        }
        (head, is_parallel)
    }

    /// The text, and the lines of its notes.
    fn lay_out(&self, shape: Shape, regions: &Regions) -> (String, Vec<String>) {
        let (profile, programs, files, style) =
            (self.subject.profile, &self.programs, self.files, self.style);
        let (head, is_parallel) = self.head(shape, regions);
        let (most_lines, most_file_rows) = match is_parallel {
            true => (MOST_LINES.max(head.len() + LINES_AFTER_RANKS), MOST_FILE_ROWS_AFTER_RANKS),
            false => (self.most_lines(), MOST_FILE_ROWS),
        };
        // The line on the ranks has named their program.
        let program_rows = if is_parallel && programs.count() == 1 || !shape.has_programs {
            0
        } else {
            programs.rows_wanted()
        };
        let wanted = [program_rows, files.rows_wanted().min(most_file_rows)];
        // What was not measured comes before the tails of the tables.
        let least_for_tables = tables(wanted) * (LINES_AROUND_A_TABLE + LEAST_ROWS);
        let for_notes = most_lines.saturating_sub(head.len() + least_for_tables + 1);
        let foot = note_lines(profile, &self.notes, for_notes, style);

        let free =
            most_lines.saturating_sub(head.len() + foot.len() + usize::from(!foot.is_empty()));
        let [program_rows, file_rows] = share_rows(free, wanted);
        let programs =
            if program_rows > 0 { programs.lines(program_rows, style) } else { Vec::new() };
        let files = match profile.files.is_empty() && self.totals.io.is_some() {
            true if free >= programs.len() + 3 => {
                labelled("Files", Ink::Bold, vec!["no reads or writes seen".to_owned()], style)
            }
            _ => files.lines(file_rows.min(most_file_rows), style),
        };
        (paragraphs([head, programs, files, foot.clone()]), foot)
    }
}

fn repeat_lines(profile: &Profile, style: &Style) -> Vec<String> {
    let spreads = repeats::spreads(&profile.run);
    let Some((_, first)) = spreads.first() else { return Vec::new() };
    let each = spreads
        .iter()
        .map(|(it, spread)| format!("{} {}", it.label, repeats::words(spread, it.unit)));
    let lead = format!("{}; all other figures are the first's", counted(first.runs, "run"));
    let lines = [lead].into_iter().chain(each).flat_map(|line| wrap(&line, labels::room(style)));
    labelled("Repeats", Ink::Bold, lines.collect(), style)
}

fn launchers(notes: &[Note], style: &Style) -> Vec<String> {
    let line = notes.iter().find_map(|note| match note {
        Note::Ranks(RankNote::Launchers { processes, .. }) => {
            Some(clip(&format!("not counted: {}", who(processes)), labels::room(style)))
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
    let room = labels::room(style);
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
