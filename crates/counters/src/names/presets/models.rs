//! Presets in a processor's own events, from the tables in `models.txt` and `formulas.txt`.

use super::{columns, combine, rows};
use crate::expression::{Expression, Operator};
use crate::formula::Formula;
use crate::names::cores;
use crate::pmu::Pmu;
use crate::{Machine, Unavailable};
use nonius_perf::Attr;

const FORMULAS: &str = include_str!("formulas.txt");

/// One type of core.
pub(crate) struct Model {
    pub name: &'static str,
    /// Its PMU's name in sysfs; empty if that varies.
    pub pmu: &'static str,
    /// As [`Machine::processor`] gives them; empty for every Arm core.
    pub processors: &'static str,
    /// Its sections of `formulas.txt`, of which the first with a row for a preset counts.
    sections: &'static str,
    /// libpfm's name for it, if it has one.
    pub libpfm: &'static str,
}

/// One preset on one type of core.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub formula: &'static str,
    is_checked: bool,
    remark: &'static str,
}

pub(super) fn all() -> impl Iterator<Item = Model> {
    rows(include_str!("models.txt")).map(|row| {
        let [name, pmu, processors, sections, libpfm] = columns(row);
        Model { name, pmu, processors, sections, libpfm }
    })
}

pub(crate) fn of(core: &Pmu, machine: &Machine) -> Option<Model> {
    let processor = machine.processor(core).unwrap_or_default();
    all().find(|model| match model.processors {
        "" => core.is_arm(),
        list => {
            (model.pmu.is_empty() || model.pmu == core.name)
                && list.split(' ').any(|own| processor.starts_with(own))
        }
    })
}

impl Model {
    /// The rows of its sections, in the order of their rank.
    fn rows(&self) -> impl Iterator<Item = &'static str> {
        self.sections.split(' ').flat_map(|section| {
            let is_title = move |row: &&str| row.trim_matches(['[', ']']) == section;
            let from_title = rows(FORMULAS).skip_while(move |row| !is_title(row));
            from_title.skip(1).take_while(|row| !row.starts_with('['))
        })
    }

    fn find<const N: usize>(&self, name: &str) -> Option<[&'static str; N]> {
        self.rows().find(|row| row.split(' ').next() == Some(name)).map(columns)
    }

    pub(super) fn row(&self, preset: &str) -> Option<Row> {
        let [_, checked, formula, remark] = self.find(preset)?;
        Some(Row { formula, is_checked: checked == "checked", remark })
    }

    /// The raw code of an operand, and the vendor's name for it.
    pub(super) fn event(&self, operand: &str) -> (u64, &'static str) {
        let [_, code, vendor_name] = self.find(operand).expect("each operand has a row");
        (cores::parse_raw_code(code).expect("a raw code"), vendor_name)
    }
}

/// The formula of `preset` and its note, if every type of core has a row for it.
pub(super) fn formula(
    preset: &str,
    core_pmus: &[Pmu],
    machine: &Machine,
) -> Option<(Result<Formula, Unavailable>, String)> {
    // The commonest presets have no row, and need not wait for the processor's identity.
    FORMULAS.find(preset)?;
    let choose = |core| {
        let model = of(core, machine)?;
        Some((core, model.row(preset)?, model))
    };
    let choices: Vec<_> = core_pmus.iter().map(choose).collect::<Option<_>>()?;
    let notes: Vec<_> = choices.iter().map(|(_, row, model)| note(row, model)).collect();
    Some((on_every_core(&choices, machine), notes.join(" ")))
}

fn note(row: &Row, model: &Model) -> String {
    let checked = if row.is_checked { "checked" } else { "not checked" };
    let note = format!("From the event list for {}; {checked} on hardware.", model.name);
    if row.remark.is_empty() { note } else { format!("{note} {}.", row.remark) }
}

/// Types of core share terms where they can, since only a single term can interrupt. Otherwise
/// each has its own, and their results are added.
fn on_every_core(
    choices: &[(&Pmu, Row, Model)],
    machine: &Machine,
) -> Result<Formula, Unavailable> {
    let code = |(_, row, model): &(_, Row, Model)| model.event(row.formula).0;
    if choices.iter().all(|(_, row, _)| !row.formula.contains(' ')) {
        let own = |core: &Pmu| choices.iter().find(|choice| choice.0.kind == core.kind).map(code);
        let first = code(&choices[0]);
        let is_uniform = choices.iter().all(|choice| code(choice) == first);
        let label = if is_uniform { format!("r{first:04x}") } else { String::new() };
        return raw(own, label, machine);
    }
    let on_one = |(core, row, model): &(&Pmu, Row, Model)| {
        combine(row.formula, |operand| {
            let (code, _) = model.event(operand);
            let label = match choices {
                [_] => format!("r{code:04x}"),
                _ => format!("{}/r{code:04x}/", core.name),
            };
            raw(|other| (other.kind == core.kind).then_some(code), label, machine)
        })
    };
    let parts: Vec<_> = choices.iter().map(on_one).collect::<Result<_, _>>()?;
    let sum = Expression::chain(Operator::Add, parts.len());
    Ok(sum.and_then(|sum| Formula::combine(sum.tokens(), &parts, true)).expect("a short sum"))
}

fn raw(
    code_on: impl Fn(&Pmu) -> Option<u64>,
    label: String,
    machine: &Machine,
) -> Result<Formula, Unavailable> {
    let mut formula = cores::formula(machine, |core, _| {
        code_on(core).map(|code| cores::native_attr(Attr::new(core.kind, code), core)).transpose()
    })?;
    formula.terms[0].label = label;
    Ok(formula)
}
