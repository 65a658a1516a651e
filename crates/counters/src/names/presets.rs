//! PAPI's presets, from the table in `presets.txt`.

use super::generic;
use crate::expression::{Operator, Token};
use crate::formula::Formula;
use crate::{Event, Machine, Unavailable};

pub(crate) struct Preset {
    pub name: &'static str,
    pub description: &'static str,
    /// Empty if the kernel's generic events cannot express it.
    pub formula: &'static str,
}

pub(crate) fn all() -> impl Iterator<Item = Preset> {
    include_str!("presets.txt").lines().filter(|line| !line.starts_with('#')).map(|line| {
        let mut columns = line.split('|').map(str::trim);
        let mut next = || columns.next().expect("each preset has three columns");
        Preset { name: next(), description: next(), formula: next() }
    })
}

pub(super) fn find(name: &str) -> Option<Preset> {
    all().find(|preset| preset.name.eq_ignore_ascii_case(name))
}

impl Preset {
    pub(super) fn event(&self, machine: &Machine) -> Event {
        Event::new(self.formula(machine))
    }

    fn formula(&self, machine: &Machine) -> Result<Formula, Unavailable> {
        // Without a PMU, advice to name another hardware event would mislead.
        machine.cores()?;
        let (mut operands, mut tokens, mut pending) = (Vec::new(), Vec::new(), None);
        for word in self.formula.split_whitespace() {
            match word {
                "+" => pending = Some(Token::Apply(Operator::Add)),
                "-" => pending = Some(Token::Apply(Operator::Subtract)),
                _ => {
                    let operand = generic::find(&word.to_ascii_lowercase());
                    let event = operand.expect("presets are made of generic events").event(machine);
                    tokens.push(Token::Operand(operands.len()));
                    tokens.extend(pending.take());
                    operands.push(event.labelled(&format!("perf::{word}"), None).formula?);
                }
            }
        }
        Formula::combine(&tokens, &operands, true).map_err(|_| Unavailable::UnmappedPreset)
    }
}
