//! Findings as text.

use super::fit::{clip, wrap};
use super::labels::{labelled, room};
use super::style::{Ink, Style};
use crate::findings::Finding;
use crate::units::percent;

/// The first `in_full` of them, and a line that names the rest.
pub fn lines(findings: &[Finding], in_full: usize, style: &Style) -> Vec<String> {
    let (first, rest) = findings.split_at(in_full.min(findings.len()));
    let mut lines: Vec<_> = first.iter().flat_map(|finding| whole(finding, style)).collect();
    if !rest.is_empty() {
        let names = rest.iter().map(|it| format!("{} ({})", it.kind.id, percent(it.share)));
        let names = names.collect::<Vec<_>>().join(", ") + "; see `nonius report`";
        let label = if first.is_empty() { "Findings" } else { "Also" };
        lines.extend(labelled(label, Ink::Warning, vec![clip(&names, room(style))], style));
    }
    lines
}

pub fn whole(finding: &Finding, style: &Style) -> Vec<String> {
    let fit = |text: &str| wrap(text, room(style));
    let head = fit(&format!("{}: {}", finding.kind.id, finding.stake()));
    let head = head.iter().map(|line| style.paint(Ink::Bold, line)).chain(fit(&finding.evidence));
    [
        labelled("Finding", Ink::Warning, head.collect(), style),
        labelled("  where", Ink::Dim, fit(&finding.place), style),
        labelled("  try", Ink::Dim, fit(finding.advice), style),
    ]
    .concat()
}
