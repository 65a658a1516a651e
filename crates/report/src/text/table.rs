//! Aligned tables that give up their least useful columns before their names become unreadable.

use super::fit::{clip, shorten, width, wrap};
use super::style::{Ink, Style};

const BAR_WIDTH: f64 = 10.0;
const GAP: usize = 2;
/// Less of a detail would say nothing.
const LEAST_DETAIL: usize = 10;
const NOT_MEASURED: &str = "-";

/// A column after the first. Of those that do not fit, the highest `rank` goes first.
pub struct Column {
    header: String,
    rank: u8,
    is_bar: bool,
}

pub fn column(header: impl Into<String>, rank: u8) -> Column {
    Column { header: header.into(), rank, is_bar: false }
}

pub fn bar_column(rank: u8) -> Column {
    Column { header: String::new(), rank, is_bar: true }
}

/// The cell for a value that may not have been measured.
pub fn cell<T>(value: Option<T>, show: impl Fn(T) -> String) -> String {
    value.map_or_else(|| NOT_MEASURED.to_owned(), show)
}

/// The first items, and the rest, which is to take one row. The rest is never just one item.
pub fn fold<T>(items: &[T], rows: usize) -> (&[T], &[T]) {
    items.split_at(if items.len() <= rows { items.len() } else { rows.saturating_sub(1) })
}

pub fn bar(share: f64) -> String {
    let halves = (share.min(1.0) * BAR_WIDTH * 2.0).round() as usize;
    "━".repeat(halves / 2) + &"╸".repeat(halves % 2)
}

/// The cell for a value that may also be only a lower bound.
pub fn bounded<T>(value: Option<T>, is_lower_bound: bool, show: impl Fn(T) -> String) -> String {
    cell(value, |value| format!("{}{}", if is_lower_bound { ">=" } else { "" }, show(value)))
}

#[derive(Default)]
pub struct Row {
    /// It belongs to the row above.
    pub indented: bool,
    /// Shortened in the middle if need be.
    pub name: String,
    /// Said after the name, and never shortened.
    pub aside: String,
    /// Said after the name, as far as there is room.
    pub detail: String,
    pub cells: Vec<String>,
}

impl Row {
    pub fn new(name: impl Into<String>, cells: Vec<String>) -> Self {
        Self { name: name.into(), cells, ..Self::default() }
    }

    fn name_cell(&self, room: usize, style: &Style) -> String {
        let indent = if self.indented { "  " } else { "" };
        let aside =
            if self.aside.is_empty() { String::new() } else { format!(" ({})", self.aside) };
        let room = room - indent.len();
        // An aside is not worth the whole of a name.
        let aside = if width(&aside) + width(&self.name).min(14) > room { "" } else { &aside };
        let name = shorten(&self.name, room - width(aside));
        let left = room.saturating_sub(width(&name) + width(aside));
        let detail = match width(&self.detail) {
            wanted @ 1.. if left > wanted.min(LEAST_DETAIL) => {
                clip(&format!(" {}", self.detail), left)
            }
            _ => String::new(),
        };
        let padding = " ".repeat(left.saturating_sub(width(&detail)));
        format!("{indent}{name}{}{padding}", style.paint(Ink::Dim, &format!("{aside}{detail}")))
    }

    fn name_width(&self) -> usize {
        let aside = if self.aside.is_empty() { 0 } else { width(&self.aside) + " ()".len() };
        let detail = if self.detail.is_empty() { 0 } else { width(&self.detail) + 1 };
        2 * usize::from(self.indented) + width(&self.name) + aside + detail
    }
}

/// The header and one line for each row, or nothing if there are no rows.
pub fn table(title: &str, columns: &[Column], rows: &[Row], style: &Style) -> Vec<String> {
    if rows.is_empty() {
        return Vec::new();
    }
    let header = Row::new(title, columns.iter().map(|column| column.header.clone()).collect());
    let names = rows.iter().chain([&header]).map(Row::name_width).max().unwrap_or(0);
    let shown = choose_columns(columns, rows, style.columns() - names.min(style.columns() * 2 / 5));
    let room = names.min(style.columns() - total_width(&shown));
    let line = |row: &Row| {
        let mut line = row.name_cell(room, style);
        for &(index, room) in &shown {
            let text = row.cells.get(index).map_or("", String::as_str);
            let (gap, padding) = (" ".repeat(GAP), " ".repeat(room - width(text)));
            line += &match columns[index].is_bar {
                true => format!("{gap}{}{padding}", style.paint(Ink::Accent, text)),
                false => format!("{gap}{padding}{text}"),
            };
        }
        line.trim_end().to_owned()
    };
    [style.paint(Ink::Bold, &line(&header))].into_iter().chain(rows.iter().map(line)).collect()
}

/// Puts an explanation under a table, unless the table is empty.
pub fn with_legend(mut lines: Vec<String>, legend: &str, style: &Style) -> Vec<String> {
    if !lines.is_empty() {
        lines.extend(wrap(legend, style.columns()).iter().map(|line| style.paint(Ink::Dim, line)));
    }
    lines
}

/// The index and width of each column that has something to say and fits into `room`.
fn choose_columns(columns: &[Column], rows: &[Row], room: usize) -> Vec<(usize, usize)> {
    let measure = |(index, column): (usize, &Column)| {
        let cells = rows.iter().filter_map(|row| row.cells.get(index));
        let widest = cells.map(|cell| width(cell)).max().filter(|&widest| widest > 0)?;
        Some((index, widest.max(width(&column.header))))
    };
    let mut shown: Vec<_> = columns.iter().enumerate().filter_map(measure).collect();
    while total_width(&shown) > room {
        let least_useful = shown.iter().map(|&(index, _)| index).max_by_key(|&i| columns[i].rank);
        shown.retain(|&(index, _)| Some(index) != least_useful);
    }
    shown
}

fn total_width(shown: &[(usize, usize)]) -> usize {
    shown.iter().map(|(_, width)| GAP + width).sum()
}
