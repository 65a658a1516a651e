//! Tables and trees. A cell has the text that is shown and the number by which it sorts.

use super::view::{Block, Body};
use crate::units::{count, duration, percent, size};
use serde::Serialize;
use std::collections::HashMap;

/// A longer name is cut, so that one command line cannot swell the page.
const MOST_CHARACTERS: usize = 1000;

#[derive(Serialize)]
pub struct Table {
    /// The header over the rows' names.
    subject: &'static str,
    columns: Vec<Column>,
    rows: Vec<Row>,
    /// What is left out, in words.
    #[serde(skip_serializing_if = "String::is_empty")]
    cut: String,
    #[serde(skip)]
    repeats: HashMap<String, usize>,
}

#[derive(Serialize)]
pub struct Column {
    title: String,
    #[serde(skip_serializing_if = "str::is_empty")]
    hint: &'static str,
    kind: Kind,
}

impl Column {
    pub fn without_hint(self) -> Self {
        Self { hint: "", ..self }
    }
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Text,
    /// Text that wraps.
    Prose,
    Number,
    /// A number with a bar beside it.
    Bar,
    /// A signed number, with a bar to the left or right.
    Change,
    /// A stretch of the job's time.
    Span,
}

impl Kind {
    pub fn column(self, title: impl Into<String>) -> Column {
        self.hinted(title, "")
    }

    /// The hint says what the title leaves open.
    pub fn hinted(self, title: impl Into<String>, hint: &'static str) -> Column {
        Column { title: title.into(), hint, kind: self }
    }
}

#[derive(Default, Serialize)]
pub struct Row {
    /// It stays the same while the job runs.
    pub key: String,
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub aside: String,
    pub cells: Vec<Cell>,
    /// The index of an earlier row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<usize>,
    /// The rows under it are shown at first.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub open: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<Block>,
}

impl Row {
    pub fn new(name: impl Into<String>, cells: impl IntoIterator<Item = Cell>) -> Self {
        let name = name.into();
        Self { key: name.clone(), name, cells: cells.into_iter().collect(), ..Self::default() }
    }
}

#[derive(Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Cell {
    NotMeasured,
    Text(String),
    Whole(String, u64),
    Real(String, f64),
    Span(String, u64, u64),
}

impl Cell {
    /// For what does not apply to the row. A column of these is left out.
    pub const BLANK: Self = Self::Text(String::new());

    pub fn of(value: impl Into<Option<u64>>, show: impl Fn(u64) -> String) -> Self {
        value.into().map_or(Self::NotMeasured, |value| Self::Whole(show(value), value))
    }

    pub fn time(ns: impl Into<Option<u64>>) -> Self {
        Self::of(ns, duration)
    }

    pub fn size(bytes: impl Into<Option<u64>>) -> Self {
        Self::of(bytes, size)
    }

    pub fn count(number: impl Into<Option<u64>>) -> Self {
        Self::of(number, count)
    }

    /// A rank or a process id, which has no separators.
    pub fn id(number: u32) -> Self {
        Self::Whole(number.to_string(), number.into())
    }

    pub fn share(share: Option<f64>) -> Self {
        share.map_or(Self::NotMeasured, |share| Self::Real(percent(share), share))
    }

    pub fn only_if(self, applies: bool) -> Self {
        if applies { self } else { Self::BLANK }
    }

    pub fn unless_zero(self) -> Self {
        if matches!(self, Self::Whole(_, 0)) { Self::BLANK } else { self }
    }

    /// With a mark before its number, such as that of a lower bound.
    pub fn marked(mut self, mark: &str) -> Self {
        if let Self::Whole(text, _) | Self::Real(text, _) = &mut self {
            text.insert_str(0, mark);
        }
        self
    }
}

pub fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

impl Table {
    pub fn new(subject: &'static str, columns: impl IntoIterator<Item = Column>) -> Self {
        let columns = columns.into_iter().collect();
        Self { subject, columns, rows: Vec::new(), cut: String::new(), repeats: HashMap::new() }
    }

    /// Returns the row's index. Cells that it lacks at the end are blank.
    pub fn push(&mut self, mut row: Row) -> usize {
        row.cells.resize(self.columns.len(), Cell::BLANK);
        // A digest, so that a key is short at any depth.
        let above = row.parent.map_or("", |parent| &self.rows[parent].key);
        let key = digest([above, &row.key]);
        let repeats = self.repeats.entry(key.clone()).and_modify(|it| *it += 1).or_default();
        row.key = if *repeats == 0 { key } else { format!("{key}.{repeats}") };
        (row.name, row.aside) = (bounded(row.name), bounded(row.aside));
        self.rows.push(row);
        self.rows.len() - 1
    }

    pub fn with(mut self, rows: impl IntoIterator<Item = Row>) -> Self {
        for row in rows {
            self.push(row);
        }
        self
    }

    pub fn with_cut(self, cut: String) -> Self {
        Self { cut, ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn titled(mut self, title: impl Into<String>, note: impl Into<String>) -> Vec<Block> {
        for at in (0..self.columns.len()).rev() {
            if self.rows.iter().all(|row| row.cells[at] == Cell::BLANK) {
                self.columns.remove(at);
                self.rows.iter_mut().for_each(|row| drop(row.cells.remove(at)));
            }
        }
        Body::Table(self).titled(title, note)
    }
}

fn digest(parts: [&str; 2]) -> String {
    use std::hash::{DefaultHasher, Hash, Hasher};
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    format!("{:x}", hasher.finish() >> 16)
}

/// The text, or its start and how much follows.
pub fn bounded(text: String) -> String {
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((at, _)) => format!("{}… ({} more)", &text[..at], size((text.len() - at) as u64)),
        None => text,
    }
}
