//! PAPI's presets, from the table in `presets.txt`.

use super::generic;
use crate::formula::{Formula, Term};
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
        Event::new(self.terms(machine).map(|terms| Formula { terms }))
    }

    fn terms(&self, machine: &Machine) -> Result<Vec<Term>, Unavailable> {
        // Without a PMU, advice to name another hardware event would mislead.
        machine.cores()?;
        let mut terms = Vec::new();
        let mut subtract = false;
        for word in self.formula.to_ascii_lowercase().split_whitespace() {
            if matches!(word, "+" | "-") {
                subtract = word == "-";
                continue;
            }
            let operand = generic::find(word).expect("presets are made of generic events");
            let formula = operand.event(machine).formula?;
            terms.extend(formula.terms.into_iter().map(|term| Term { subtract, ..term }));
        }
        if terms.is_empty() { Err(Unavailable::UnmappedPreset) } else { Ok(terms) }
    }
}
