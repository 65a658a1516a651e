//! A comparison of runs as a page.

use super::cuts;
use super::table::{Cell, Kind, Row, Table, bounded};
use super::view::{Block, Body, Fact, Page, Section, Tone, capitalised, sentence};
use crate::diff::{
    Diff, calls_title, difference, figure, from_to, is_main_total, label, ratio, remark,
};
use crate::escape::name;
use nonius_analysis::comparison::{self, Outcome, Topic, Verdict};

const MOST_ROWS: usize = 500;

pub fn page(diff: &Diff) -> Page {
    let section = |id, title, blocks| Section { id, title, blocks };
    let mut totals = diff.rows(Topic::Total).to_vec();
    totals.retain(|row| row.main.old.mean != 0.0 || row.main.new.mean != 0.0);
    totals.sort_by_key(|row| (!is_main_total(row), !is_main_total(row) && !row.main.stands_out()));
    let totals = table("Figure", &totals, "");
    let mut sections =
        vec![section("verdict", "Verdict", verdict(diff)), section("totals", "Totals", totals)];
    sections.extend(diff.topics().map(|(topic, id, title, subject)| {
        let note = format!("By {}, the biggest change first.", diff.quantity(topic));
        section(id, title, table(subject, diff.rows(topic), &note))
    }));
    sections.retain(|section| !section.blocks.is_empty());
    let real = diff.wall_time().filter(|it| it.stands_out());
    Page {
        command: bounded(format!("{} → {}", name(&diff.old.path), name(&diff.new.path))),
        outcome: capitalised(&diff.headline()),
        tone: real
            .map_or(Tone::Plain, |it| if it.difference() < 0.0 { Tone::Good } else { Tone::Bad }),
        start_unix_ms: 0,
        place: String::new(),
        sections,
    }
}

fn verdict(diff: &Diff) -> Vec<Block> {
    let mut facts = Vec::from_iter(
        diff.facts().into_iter().map(|(label, text)| Fact::new(label, bounded(text))),
    );
    facts.extend(
        diff.warnings().iter().map(|it| Fact::new("Warning", sentence(&it.1)).toned(Tone::Warning)),
    );
    facts.extend(diff.verdicts().into_iter().map(|(outcome, text)| match outcome {
        Outcome::Above => Fact::new("Failed", text).toned(Tone::Bad),
        _ => Fact::new("Passed", text).toned(Tone::Good),
    }));
    Body::Facts { facts }.untitled()
}

fn table(subject: &'static str, all: &[comparison::Row], note: &str) -> Vec<Block> {
    let topic = all.first().map(|row| row.topic);
    let columns = [
        Kind::Number.column("Old"),
        Kind::Number.column("New"),
        // The totals have different units, so their bars would mean nothing.
        if topic == Some(Topic::Total) { Kind::Number } else { Kind::Change }.column("Change"),
        Kind::Number.column("By"),
        Kind::Text.hinted("Noise", "The largest change that chance explains"),
        Kind::Text.column(topic.map_or("", calls_title)),
        Kind::Text.column("Bytes"),
    ];
    let row = |row: &comparison::Row| {
        let it = &row.main;
        let mean = |mean| Cell::Real(figure(it, mean), mean);
        let noise = match (remark(it), it.margin) {
            ("", Some(margin)) if it.verdict() == Verdict::Real => {
                format!("± {}", figure(it, margin))
            }
            (remark, _) => remark.to_owned(),
        };
        let cells = [
            mean(it.old.mean),
            mean(it.new.mean),
            Cell::Real(difference(it), it.difference()),
            Cell::Real(ratio(it), it.ratio().unwrap_or(f64::MAX))
                .only_if(it.verdict() != Verdict::Same),
            Cell::Text(noise),
            Cell::Text(from_to(row.calls.as_ref())),
            Cell::Text(from_to(row.bytes.as_ref())),
        ];
        Row::new(label(row), cells)
    };
    let cut = cuts::words(MOST_ROWS, all.len(), "rows", "that changed most");
    Table::new(subject, columns)
        .with(all.iter().take(MOST_ROWS).map(row))
        .with_cut(cut)
        .titled("", note)
}
