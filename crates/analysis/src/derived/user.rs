//! The metrics that a user defines as `name = formula`.

use super::formula::Formula;
use super::{EventNames, TABLE};
use nonius_profile::Event;
use std::fmt;

const MOST_BYTES: usize = 1000;
const MOST_DEFINITIONS: usize = 100;
/// How much of a definition an error shows on each side of the place.
const CONTEXT: usize = 36;

/// A user's metric.
#[derive(Clone, Debug)]
pub struct Definition {
    pub(super) name: String,
    /// What follows the equals sign.
    pub(super) text: String,
    pub(super) formula: Formula,
}

/// A mistake in a definition. It prints as the remedy, then the text with a mark under the place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    text: String,
    at: usize,
    message: String,
}

impl Error {
    fn new(text: &str, at: usize, message: impl Into<String>) -> Self {
        Self { text: text.to_owned(), at, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // One column for each character keeps the mark in its place.
        let plain = |c: char| match c {
            _ if c.is_whitespace() => ' ',
            _ if c.is_ascii_graphic() => c,
            _ => '?',
        };
        let (before, after) = self.text.split_at(self.at);
        let skipped = before.chars().count().saturating_sub(CONTEXT);
        let before: String = before.chars().skip(skipped).map(plain).collect();
        let after: String = after.chars().take(CONTEXT).map(plain).collect();
        write!(out, "{}\n  {before}{after}\n  {}^", self.message, " ".repeat(before.len()))
    }
}

impl std::error::Error for Error {}

impl std::str::FromStr for Definition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim_start_matches('\u{feff}');
        let fail = |at, message: &str| Err(Error::new(text, at, message));
        if text.len() > MOST_BYTES {
            let message = format!("it is over {MOST_BYTES} bytes; make a part a metric of its own");
            return fail(text.floor_char_boundary(MOST_BYTES), &message);
        }
        let Some((left, right)) = text.split_once('=').filter(|it| !it.0.trim().is_empty()) else {
            return fail(0, "it has no name; write 'name = formula', in quotes");
        };
        let (name, start) = (left.trim(), left.len() - left.trim_start().len());
        let is_allowed = |&(at, c): &(usize, char)| {
            c.is_ascii_alphabetic() || c == '_' || at > 0 && c.is_ascii_digit()
        };
        if let Some((at, _)) = name.char_indices().find(|it| !is_allowed(it)) {
            return fail(start + at, "begin the name with a letter, and use only A-Z, a-z, 0-9, _");
        }
        let formula = Formula::parse(text, left.len() + 1)
            .map_err(|(at, message)| Error::new(text, at, message))?;
        Ok(Self { name: name.to_owned(), text: right.trim().to_owned(), formula })
    }
}

/// A later definition takes the place of an earlier one of the same name.
pub(super) fn latest(definitions: impl Iterator<Item = Definition>) -> Vec<Definition> {
    let mut all: Vec<Definition> = Vec::new();
    for definition in definitions.take(2 * MOST_DEFINITIONS) {
        match all.iter_mut().find(|earlier| earlier.name == definition.name) {
            Some(earlier) => *earlier = definition,
            None => all.push(definition),
        }
    }
    all
}

/// Checks that the `new` definitions are well formed, and use only the run's `events`, the
/// figures of every run, and metrics that are `saved` or come before them.
pub fn check(new: &[String], saved: &[String], events: &[Event]) -> Result<(), Error> {
    if let Some(text) = new.get(MOST_DEFINITIONS) {
        return Err(Error::new(text, 0, format!("give at most {MOST_DEFINITIONS} metrics")));
    }
    let names = EventNames::of(events);
    let mut defined = latest(saved.iter().filter_map(|text| text.parse().ok()));
    // Offsets are counted from after a byte-order mark.
    for text in new.iter().map(|text| text.trim_start_matches('\u{feff}')) {
        let definition: Definition = text.parse()?;
        // A comparison has one more figure.
        if names.knows(&definition.name) || definition.name == "processes" {
            let message = "an event or a figure has this name; choose another";
            return Err(Error::new(text, text.len() - text.trim_start().len(), message));
        }
        let earlier = || defined.iter().take_while(|it| it.name != definition.name);
        let is_known = |name: &str| names.knows(name) || earlier().any(|it| it.name == name);
        if let Some((name, at)) = definition.formula.inputs().find(|it| !is_known(it.0)) {
            return Err(Error::new(text, at, unknown(name, &text[at..])));
        }
        defined = latest(defined.into_iter().chain([definition]));
    }
    Ok(())
}

fn unknown(name: &str, rest: &str) -> String {
    let remedy = match TABLE.iter().find(|row| row.id == name) {
        Some(row) => format!("write out its formula, {}", row.formulas[0]),
        None if super::table::CONSTANTS.contains(&name) => {
            format!("define it first, with --metric '{name} = NUMBER'")
        }
        None => "count the event with -e, or use a figure such as wall_ns or read_bytes".to_owned(),
    };
    let hint = match rest.strip_prefix(name) {
        Some(after) if after.starts_with('/') => "; a name with a slash goes in { }",
        Some(_) if name.contains('-') => "; to subtract, put spaces around the -",
        _ => "",
    };
    format!("the run has no input called \"{}\"; {remedy}{hint}", name.escape_default())
}
