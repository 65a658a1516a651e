//! A comparison of runs as text.

use super::facts::{labelled, room};
use super::fit::wrap;
use super::style::{Ink, Style};
use super::summary::paragraphs;
use super::table::{Row, column, table, with_legend};
use crate::diff::{Diff, TOPICS, difference, figure, from_to, label, ratio, remark};
use crate::units::exact;
use nonius_analysis::Metric;
use nonius_analysis::comparison::{self, Outcome, Topic, Verdict};
use std::io::{self, Write};

const MOST_ROWS: usize = 10;
/// These totals are shown even if nothing happened to them.
const MAIN_TOTALS: [&Metric; 3] = [Metric::WALL, Metric::CPU, Metric::PEAK_MEMORY];

/// Writes what changed, the biggest changes first.
pub fn write_diff(diff: &Diff, style: &Style, mut out: impl Write) -> io::Result<()> {
    let fact = |label, ink, text: &str| labelled(label, ink, wrap(text, room(style)), style);
    let title = wrap(&format!("nonius: {}", diff.headline()), style.columns());
    let mut head: Vec<_> = title.iter().map(|line| style.paint(Ink::Bold, line)).collect();
    head.extend(diff.facts().iter().flat_map(|(label, text)| fact(label, Ink::Bold, text)));
    head.extend(diff.warnings().iter().flat_map(|(_, text)| fact("Warning", Ink::Warning, text)));
    head.extend(diff.verdicts().iter().flat_map(|(outcome, text)| match outcome {
        Outcome::Above => fact("Failed", Ink::Bad, text),
        _ => fact("Passed", Ink::Good, text),
    }));
    let topics = TOPICS.iter().map(|&(topic, _, _, subject)| of_topic(diff, topic, subject, style));
    out.write_all(paragraphs([head, totals(diff, style)].into_iter().chain(topics)).as_bytes())
}

fn totals(diff: &Diff, style: &Style) -> Vec<String> {
    let all = diff.comparison.about(Topic::Total);
    let is_shown = |row: &&comparison::Row| {
        MAIN_TOTALS.iter().any(|metric| metric.key.as_bytes() == row.name.as_bytes())
            || matches!(row.main.verdict(), Verdict::Real | Verdict::Unjudged)
    };
    let shown: Vec<_> = all.iter().filter(is_shown).collect();
    let rest = all.len() - shown.len();
    table_of(
        "Total",
        &shown,
        (rest > 0).then(|| format!("{rest} more are the same, or within noise.")),
        style,
    )
}

fn of_topic(diff: &Diff, topic: Topic, subject: &str, style: &Style) -> Vec<String> {
    let all = diff.comparison.about(topic);
    // One program's row would repeat the total.
    if topic == Topic::Program && all.len() == 1 {
        return Vec::new();
    }
    let shown: Vec<_> = all.iter().take(MOST_ROWS).collect();
    let rest = all.get(MOST_ROWS..).filter(|rest| !rest.is_empty());
    let legend = rest.map(|rest| format!("{} more changed less.", exact(rest.len() as u64)));
    table_of(&format!("{subject}, by {}", diff.quantity(topic)), &shown, legend, style)
}

fn table_of(
    title: &str,
    rows: &[&comparison::Row],
    legend: Option<String>,
    style: &Style,
) -> Vec<String> {
    let row = |row: &&comparison::Row| {
        let it = &row.main;
        let by = match remark(it) {
            "" => ratio(it),
            remark => remark.to_owned(),
        };
        let (calls, bytes) = (from_to(row.calls.as_ref()), from_to(row.bytes.as_ref()));
        Row::new(
            label(row),
            vec![
                figure(it, it.old.mean),
                figure(it, it.new.mean),
                difference(it),
                by,
                calls,
                bytes,
            ],
        )
    };
    let counted = if rows.first().is_some_and(|row| row.topic == Topic::Program) {
        "Processes"
    } else {
        "Calls"
    };
    let columns = [
        column("Old", 1),
        column("New", 1),
        column("Change", 3),
        column("By", 0),
        column(counted, 2),
        column("Bytes", 4),
    ];
    let lines = table(title, &columns, &rows.iter().map(row).collect::<Vec<_>>(), style);
    legend.map_or(lines.clone(), |legend| with_legend(lines, &legend, style))
}
