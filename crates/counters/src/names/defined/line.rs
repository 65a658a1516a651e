//! One line of an events file, in PAPI's format.

use crate::Derivation;
use crate::expression::{Expression, FREQUENCY, Operator, Token};

const TYPES: [(&str, Derivation); 8] = [
    ("NOT_DERIVED", Derivation::Plain),
    ("DERIVED_ADD", Derivation::Sum),
    ("DERIVED_SUB", Derivation::Difference),
    ("DERIVED_CMPD", Derivation::First),
    ("DERIVED_PS", Derivation::PerSecond),
    ("DERIVED_ADD_PS", Derivation::SumPerSecond),
    ("DERIVED_POSTFIX", Derivation::Formula),
    (INFIX, Derivation::Formula),
];
const INFIX: &str = "DERIVED_INFIX";
const TEXTS: [&str; 3] = ["LDESC", "SDESC", "NOTE"];
/// Twice what PAPI reads. A comment may be longer.
const MOST_BYTES: usize = 4096;

pub(super) enum Line<'a> {
    Blank,
    Cpu(&'a str),
    /// The name, and the fields after it.
    Event(&'a str, &'a str),
}

/// What follows an event's name.
pub(super) struct Recipe {
    pub derivation: Derivation,
    /// In infix notation or not.
    formula: Option<(String, bool)>,
    pub operands: Vec<String>,
    /// The long description, the short one and the note.
    pub texts: [String; 3],
}

pub(super) fn classify(line: &str) -> Result<Line<'_>, String> {
    let (keyword, rest) = line.split_once(',').unwrap_or((line, ""));
    let (name, fields) = rest.split_once(',').unwrap_or((rest, ""));
    let (keyword, name) = (bare(keyword), bare(name));
    let is = |word: &str| keyword.eq_ignore_ascii_case(word);
    if keyword.starts_with('#') || line.split(',').all(|field| bare(field).is_empty()) {
        Ok(Line::Blank)
    } else if !(is("CPU") || is("EVENT") || is("PRESET")) {
        let start = excerpt(keyword);
        Err(format!(
            "it begins with `{start}`; begin it with CPU, EVENT or PRESET and a comma, or with #"
        ))
    } else if line.trim().len() > MOST_BYTES {
        Err(format!("it is over {MOST_BYTES} bytes; make a part of it an event of its own"))
    } else if name.is_empty() {
        Err(format!("the name is missing; write it after `{keyword},`"))
    } else {
        Ok(if is("CPU") { Line::Cpu(name) } else { Line::Event(name, fields) })
    }
}

/// Enough of a field to know it by.
pub(super) fn excerpt(field: &str) -> String {
    field.chars().take(24).flat_map(char::escape_debug).collect()
}

fn bare(field: &str) -> &str {
    field.trim().trim_matches(['"', '\'']).trim()
}

/// Splits at commas, except those in quotes and in `pmu/term,term/`. A quote may follow a space,
/// and is doubled inside a text.
fn split_fields(mut rest: &str) -> Result<Vec<String>, String> {
    let mut fields = Vec::new();
    loop {
        rest = rest.trim_start_matches(|it: char| it == ',' || it.is_whitespace());
        let Some(first) = rest.chars().next() else { return Ok(fields) };
        let field;
        if matches!(first, '"' | '\'') {
            let ends_field = |&at: &usize| {
                let (inside, after) = (&rest[1..at], rest[at + 1..].trim_start());
                let is_doubled = (inside.len() - inside.trim_end_matches(first).len()) % 2 == 1;
                !is_doubled && (after.is_empty() || after.starts_with(','))
            };
            let end = (rest.match_indices(first).map(|(at, _)| at).skip(1).find(ends_field))
                .ok_or_else(|| format!("a quote is not closed; end the text with {first}"))?;
            field = rest[1..end].replace(&rest[..1].repeat(2), &rest[..1]);
            rest = &rest[end + 1..];
        } else {
            let comma_after = |at: usize| rest[at..].find(',').map_or(rest.len(), |it| at + it);
            let mut end = comma_after(0);
            let is_operand = !fields.iter().any(|it: &String| text_index(it).is_some())
                && !fields.last().is_some_and(|it| takes_formula(it));
            if is_operand {
                end =
                    comma_after(crate::names::list::closing_slash(rest, &rest[..end]).unwrap_or(0));
            }
            field = rest[..end].to_owned();
            rest = &rest[end..];
        }
        fields.push(field.trim().to_owned());
    }
}

fn text_index(field: &str) -> Option<usize> {
    TEXTS.iter().position(|key| key.eq_ignore_ascii_case(field))
}

fn derivation(field: &str) -> Option<Derivation> {
    TYPES.iter().find(|(name, _)| name.eq_ignore_ascii_case(field)).map(|row| row.1)
}

fn takes_formula(field: &str) -> bool {
    derivation(field) == Some(Derivation::Formula)
}

impl Derivation {
    /// Its name in PAPI's event files, such as `DERIVED_ADD`.
    pub fn name(self) -> &'static str {
        TYPES.iter().find(|row| row.1 == self).map_or("", |row| row.0)
    }
}

impl Recipe {
    pub fn parse(fields: &str) -> Result<Self, String> {
        let mut fields = split_fields(fields)?.into_iter().peekable();
        let kind = fields.next().unwrap_or_default();
        let derivation = derivation(&kind).ok_or_else(|| {
            let types = TYPES.map(|row| row.0).join(", ");
            format!("`{kind}` is not a type; after the name comes one of {types}")
        })?;
        let is_infix = kind.eq_ignore_ascii_case(INFIX);
        let formula = fields.next_if(|_| takes_formula(&kind)).map(|text| (text, is_infix));
        let operands = std::iter::from_fn(|| fields.next_if(|field| text_index(field).is_none()));
        // As in a list, spaces may stand between a PMU's terms.
        let tidy = |it: String| if it.contains('/') { it.split_whitespace().collect() } else { it };
        let operands: Vec<_> = operands.map(tidy).collect();
        let (fits, wanted) = match (derivation, operands.len()) {
            (Derivation::Plain, count) => (count == 1, "one event"),
            (Derivation::PerSecond, count) => (count == 2, "cycles and one event"),
            (Derivation::SumPerSecond, count) => (count == 3, "cycles and two events"),
            (Derivation::Formula, count) => (count > 0, "a formula and then its events"),
            (_, count) => (count > 0, "at least one event"),
        };
        if !fits {
            return Err(format!("the number of operands is wrong; give {kind} {wanted}"));
        }
        let mut texts = <[String; 3]>::default();
        while let Some(key) = fields.next() {
            let index = text_index(&key).ok_or_else(|| {
                format!("`{key}` is not LDESC, SDESC or NOTE; put a text with commas in quotes")
            })?;
            texts[index] = fields.next_if(|it| text_index(it).is_none()).unwrap_or_default();
        }
        Ok(Self { derivation, formula, operands, texts })
    }

    pub fn uses_frequency(&self) -> bool {
        matches!(self.derivation, Derivation::PerSecond | Derivation::SumPerSecond)
            || self.formula.as_ref().is_some_and(|(text, _)| text.contains(FREQUENCY))
    }

    /// Over the operands, each of which exists.
    pub fn expression(&self, hertz: f64) -> Result<Expression, String> {
        let count = self.operands.len();
        let expression = match (&self.formula, self.derivation) {
            (Some((text, true)), _) => Expression::parse_infix(text, hertz),
            (Some((text, false)), _) => Expression::parse_postfix(text, hertz),
            (_, Derivation::Sum) => Expression::chain(Operator::Add, count),
            (_, Derivation::Difference) => Expression::chain(Operator::Subtract, count),
            (_, Derivation::PerSecond) => Expression::parse_infix("N1 * # / N0", hertz),
            (_, Derivation::SumPerSecond) => Expression::parse_infix("(N1 + N2) * # / N0", hertz),
            _ => Ok(Expression::plain()),
        };
        let expression = expression.map_err(|cause| format!("correct the formula: {cause}"))?;
        let used = expression.tokens().iter().filter_map(Token::operand);
        match used.max() {
            None => Err("the formula uses no event; name the operands N0, N1...".into()),
            Some(last) if last >= count => {
                Err(format!("there is no operand N{last}; add it, or count the operands from N0"))
            }
            Some(_) => Ok(expression),
        }
    }
}
