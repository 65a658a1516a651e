//! PAPI's presets: their names, and the best formula for each on the processor at hand.

pub(crate) mod models;
#[cfg(test)]
mod tests;

use super::generic;
use crate::event::About;
use crate::expression::{Expression, Operator, Token};
use crate::formula::Formula;
use crate::{Category, Event, Machine, Unavailable};

const CYCLES: &str = "PAPI_TOT_CYC";
const INSTRUCTIONS: &str = "PAPI_TOT_INS";

pub(crate) struct Preset {
    pub name: &'static str,
    categories: &'static str,
    pub short_description: &'static str,
    pub description: &'static str,
    /// Empty if the kernel's generic events cannot express it.
    pub formula: &'static str,
}

/// The lines of a built-in table, without comments.
fn rows(table: &'static str) -> impl Iterator<Item = &'static str> {
    table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Missing columns at the end are empty.
fn columns<const N: usize>(row: &'static str) -> [&'static str; N] {
    let mut columns = row.split('|').map(str::trim);
    std::array::from_fn(|_| columns.next().unwrap_or_default())
}

pub(crate) fn all() -> impl Iterator<Item = Preset> {
    rows(include_str!("presets.txt")).map(Preset::parse)
}

pub(crate) fn find(name: &str) -> Option<Preset> {
    let is_named =
        |row: &&str| row.split(' ').next().is_some_and(|it| it.eq_ignore_ascii_case(name));
    name.get(..5).filter(|prefix| prefix.eq_ignore_ascii_case("PAPI_"))?;
    rows(include_str!("presets.txt")).find(is_named).map(Preset::parse)
}

impl Preset {
    fn parse(row: &'static str) -> Self {
        let [name, categories, short_description, description, formula] = columns(row);
        Self { name, categories, short_description, description, formula }
    }

    pub fn categories(&self) -> Vec<Category> {
        let known = |word| Category::ALL.into_iter().find(|category| category.name() == word);
        self.categories.split(' ').map(|word| known(word).expect("a known category")).collect()
    }

    pub(super) fn event(&self, machine: &Machine) -> Event {
        let mut about = About {
            description: self.description.to_owned(),
            short_description: self.short_description.to_owned(),
            ..About::default()
        };
        let formula = match machine.cores() {
            Ok(cores) => match models::formula(self.name, cores, machine) {
                Some((Ok(formula), note)) => {
                    about.note = note;
                    Ok(formula)
                }
                Some((Err(reason), _)) if self.formula.is_empty() => Err(reason),
                _ => self.generic_formula(machine),
            },
            Err(Unavailable::NoPmu) => self.without_pmu(&mut about, machine),
            Err(reason) => Err(reason),
        };
        Event { about, ..Event::new(formula) }
    }

    fn generic_formula(&self, machine: &Machine) -> Result<Formula, Unavailable> {
        if self.formula.is_empty() {
            return Err(Unavailable::UnmappedPreset);
        }
        combine(self.formula, |name| generic_operand(name, machine))
    }

    fn without_pmu(&self, about: &mut About, machine: &Machine) -> Result<Formula, Unavailable> {
        match self.name {
            CYCLES if machine.estimates() => return estimate_cycles(about, machine),
            CYCLES => about.note = "NONIUS_ESTIMATE=1 estimates it from CPU time.".into(),
            INSTRUCTIONS => {
                about.note =
                    "It is never estimated: time does not tell how many instructions ran.".into();
            }
            _ => {}
        }
        Err(Unavailable::NoPmu)
    }
}

fn estimate_cycles(about: &mut About, machine: &Machine) -> Result<Formula, Unavailable> {
    let frequency = machine.nominal_frequency().ok_or(Unavailable::NoFrequency)?;
    let clock = generic_operand("task-clock", machine)?;
    let per_nanosecond = Token::Number(frequency.hertz / 1e9);
    let tokens = [Token::Operand(0), per_nanosecond, Token::Apply(Operator::Multiply)];
    let method = format!(
        "there is no PMU, so cycles are CPU time in user and kernel mode times {:.0} MHz, {}",
        frequency.hertz / 1e6,
        frequency.source
    );
    about.description = "Estimated cycles: CPU time times the nominal frequency".into();
    about.short_description = "Cycles (estimated)".into();
    about.estimate = Some(method);
    Ok(Formula::combine(&tokens, &[clock], true).expect("a well-formed formula"))
}

fn generic_operand(name: &str, machine: &Machine) -> Result<Formula, Unavailable> {
    let operand = generic::find(&name.to_ascii_lowercase()).expect("a generic event");
    operand.event(machine).labelled(&format!("perf::{name}"), None).formula
}

/// The count that a formula of the built-in tables gives.
fn combine(
    formula: &str,
    operand: impl Fn(&str) -> Result<Formula, Unavailable>,
) -> Result<Formula, Unavailable> {
    let (expression, names) = Expression::parse_table(formula);
    let operands: Vec<_> = names.into_iter().map(operand).collect::<Result<_, _>>()?;
    Ok(Formula::combine(expression.tokens(), &operands, true).expect("a well-formed formula"))
}
