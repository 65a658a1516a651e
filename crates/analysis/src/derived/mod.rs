//! Figures that are calculated from others, by the formulas of one table and by the user's own.
//!
//! A formula sees only named [`Inputs`], so it serves a job, a process, a thread or a region.

mod figures;
mod formula;
mod table;
mod user;

pub use figures::{EventNames, Figures};
pub use table::{Derived, TABLE};
pub use user::{Definition, Error, check};

use nonius_profile::Run;

/// How far a figure can be trusted. A result is as weak as its weakest input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// It was counted all the time.
    #[default]
    Measured,
    /// It was counted for a part of the time, and scaled up.
    Scaled,
    /// It was calculated from something else.
    Estimated,
    /// It leaves out some threads, processes or time.
    Partial,
}

/// An input or a result.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Value {
    pub number: f64,
    pub trust: Trust,
}

impl Value {
    /// An exact figure.
    pub fn measured(number: f64) -> Self {
        Self { number, trust: Trust::Measured }
    }
}

/// Where a formula gets its figures.
pub trait Inputs {
    /// The figure called `name`, if it was measured.
    fn get(&self, name: &str) -> Option<Value>;
}

impl<F: Fn(&str) -> Option<Value>> Inputs for F {
    fn get(&self, name: &str) -> Option<Value> {
        self(name)
    }
}

/// Why a formula has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lack<'a> {
    /// This input was not measured.
    Input(&'a str),
    /// It divides by zero.
    ZeroDivisor,
    /// The result is too large for a number.
    Overflow,
}

/// One metric of a report.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome<'a> {
    /// Its key in JSON and CSV.
    pub id: &'a str,
    /// Its name for people.
    pub name: &'a str,
    /// What it means, or the user's formula.
    pub description: &'a str,
    /// The user defined it.
    pub is_users: bool,
    /// Only the user's own are listed when they have no value.
    pub value: Result<Value, Lack<'a>>,
}

/// The metrics of one run: the user's, then the table's.
pub struct Derivation {
    definitions: Vec<Definition>,
    rows: Vec<&'static Derived>,
}

impl Derivation {
    /// Reads the run's formulas, and leaves out the table's rows that they replace, or whose inputs
    /// it cannot have.
    pub fn of(run: &Run) -> Self {
        let definitions = user::latest(run.metrics.iter().filter_map(|text| text.parse().ok()));
        let names = EventNames::of(run.events.iter().filter(|event| event.unavailable.is_none()));
        let is_known = |name: &str| names.knows(name) || definitions.iter().any(|d| d.name == name);
        let is_replaced = |row: &Derived| definitions.iter().any(|it| it.name == row.id);
        let rows = TABLE.iter().filter(|row| row.can_use(is_known) && !is_replaced(row));
        Self { rows: rows.collect(), definitions }
    }

    /// Evaluates them all. Each of the user's is an input of those after it.
    pub fn evaluate(&self, inputs: &dyn Inputs) -> Vec<Outcome<'_>> {
        let layered = |own: &[Outcome], name: &str| match own.iter().find(|it| it.id == name) {
            Some(earlier) => earlier.value.ok(),
            None => inputs.get(name),
        };
        let mut all = Vec::new();
        for Definition { name, text, formula, .. } in &self.definitions {
            let value = formula.evaluate(&|name: &str| layered(&all, name));
            all.push(Outcome { id: name, name, description: text, is_users: true, value });
        }
        let own = all.len();
        for row in &self.rows {
            if let Some(value) = row.evaluate(&|name: &str| layered(&all[..own], name)) {
                let Derived { id, name, description, .. } = **row;
                all.push(Outcome { id, name, description, is_users: false, value: Ok(value) });
            }
        }
        all
    }
}
