//! What the page is made of. `page/types.js` has the same shapes.

use super::table::Table;
use serde::Serialize;

#[derive(Serialize)]
pub struct Page {
    pub command: String,
    pub outcome: String,
    pub tone: Tone,
    pub start_unix_ms: u64,
    /// Such as `on node1`.
    pub place: String,
    pub sections: Vec<Section>,
}

#[derive(Serialize)]
pub struct Section {
    pub id: &'static str,
    pub title: &'static str,
    pub blocks: Vec<Block>,
}

/// Within a section, its title and the kind of its body identify it across updates.
#[derive(Serialize)]
pub struct Block {
    pub title: String,
    /// How to read it.
    pub note: String,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Body {
    Findings { findings: Vec<Card> },
    Facts { facts: Vec<Fact> },
    Tiles { tiles: Vec<Tile> },
    Split { parts: Vec<Slice> },
    Histogram { parts: Vec<Part> },
    Data { text: String },
    Table(Table),
    Bars { x: Axis, unit: Unit, series: Vec<Series>, is_small: bool },
    Flame(Flame),
    Map { x: Axis, y: Axis, square: bool, layers: Vec<Layer> },
}

impl Body {
    /// As a list of blocks, which is empty if there is nothing to show.
    pub fn titled(self, title: impl Into<String>, note: impl Into<String>) -> Vec<Block> {
        let is_empty = match &self {
            Self::Findings { findings } => findings.is_empty(),
            Self::Flame(flame) => flame.boxes.is_empty(),
            Self::Facts { facts } => facts.is_empty(),
            Self::Tiles { tiles } => tiles.is_empty(),
            Self::Split { parts } => parts.is_empty(),
            Self::Histogram { parts } => parts.is_empty(),
            Self::Data { text } => text.is_empty(),
            Self::Table(table) => table.is_empty(),
            Self::Bars { x, series, .. } => x.labels.is_empty() || series.is_empty(),
            Self::Map { x, y, layers, .. } => {
                x.labels.is_empty() || y.labels.is_empty() || layers.is_empty()
            }
        };
        let block = Block { title: title.into(), note: note.into(), body: self };
        if is_empty { Vec::new() } else { vec![block] }
    }

    pub fn untitled(self) -> Vec<Block> {
        self.titled("", "")
    }
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Plain,
    Good,
    Warning,
    Bad,
}

/// Each is a variable of `page/theme.css`.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Color {
    Computing,
    Io,
    Mpi,
    Waiting,
    Other,
    Collectives,
    Requests,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Ns,
    Bytes,
    Count,
    Share,
    /// Bytes in a second.
    Rate,
    /// In thousandths.
    Cores,
    /// Likewise.
    Threads,
}

/// A finding.
#[derive(Serialize)]
pub struct Card {
    pub id: &'static str,
    pub title: &'static str,
    pub stake: String,
    pub evidence: String,
    pub place: String,
    pub advice: String,
    pub section: &'static str,
}

/// A tree of calls. A box is its label, the earlier box that it is under, its samples and its own.
#[derive(Serialize)]
pub struct Flame {
    pub labels: Vec<FlameLabel>,
    pub boxes: Vec<(usize, Option<usize>, u64, u64)>,
    /// How much of the `quantity` a sample stands for.
    pub period: u64,
    pub unit: Unit,
    pub quantity: String,
}

#[derive(Serialize)]
pub struct FlameLabel {
    pub name: String,
    pub place: String,
    pub color: Color,
}

/// A labelled sentence.
#[derive(Serialize)]
pub struct Fact {
    label: String,
    text: String,
    tone: Tone,
    #[serde(skip_serializing_if = "Option::is_none")]
    section: Option<&'static str>,
}

impl Fact {
    pub fn new(label: impl Into<String>, text: impl Into<String>) -> Self {
        Self { label: label.into(), text: text.into(), tone: Tone::Plain, section: None }
    }

    pub fn toned(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    /// With a link to the section that has this id.
    pub fn more_in(self, section: &'static str) -> Self {
        Self { section: Some(section), ..self }
    }
}

/// One figure, shown large.
#[derive(Serialize)]
pub struct Tile {
    pub label: &'static str,
    pub value: String,
    pub note: String,
}

#[derive(Serialize)]
pub struct Part {
    pub label: String,
    pub text: String,
    pub share: f64,
}

#[derive(Serialize)]
pub struct Slice {
    #[serde(flatten)]
    pub part: Part,
    pub color: Color,
    pub meaning: &'static str,
}

/// Each place has a short label for the axis and a name for the readout. If all have a label, the
/// page shows as many as fit.
#[derive(Serialize)]
pub struct Axis {
    pub title: String,
    pub labels: Vec<String>,
    pub names: Vec<String>,
}

impl Axis {
    pub fn new(title: impl Into<String>, places: impl Iterator<Item = (String, String)>) -> Self {
        let (labels, names) = places.unzip();
        Self { title: title.into(), labels, names }
    }
}

#[derive(Serialize)]
pub struct Series {
    pub label: &'static str,
    pub color: Color,
    pub values: Vec<Option<u64>>,
}

/// Its values go row by row.
#[derive(Serialize)]
pub struct Layer {
    pub label: String,
    pub unit: Unit,
    pub values: Vec<Option<serde_json::Number>>,
}

impl Layer {
    /// Rounded up to thousandths, which keeps them short and a little from becoming none.
    pub fn shares(label: &str, shares: impl Iterator<Item = f64>) -> Self {
        let number = |share: f64| match share {
            0.0 => Some(0.into()),
            _ => serde_json::Number::from_f64((share * 1000.0).ceil() / 1000.0),
        };
        Self { label: label.into(), unit: Unit::Share, values: shares.map(number).collect() }
    }

    pub fn counts(label: &str, unit: Unit, values: impl Iterator<Item = Option<u64>>) -> Self {
        Self { label: label.into(), unit, values: values.map(|it| Some(it?.into())).collect() }
    }
}

/// The words with a capital and a full stop. They must not start with the user's text.
pub fn sentence(words: &str) -> String {
    capitalised(words.trim_end_matches('.')) + "."
}

pub fn capitalised(words: &str) -> String {
    let mut characters = words.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}
