//! Lines that stand beside a label.

use super::style::{Ink, Style};

const LABEL_WIDTH: usize = 10;

/// The columns beside a label.
pub fn room(style: &Style) -> usize {
    style.columns() - LABEL_WIDTH
}

/// Puts a label before the first line and indents the others.
pub fn labelled(label: &str, ink: Ink, lines: Vec<String>, style: &Style) -> Vec<String> {
    let first = style.paint(ink, &format!("{label:LABEL_WIDTH$}"));
    let labels = [first].into_iter().chain(std::iter::repeat(" ".repeat(LABEL_WIDTH)));
    labels.zip(lines).map(|(label, line)| label + &line).collect()
}
