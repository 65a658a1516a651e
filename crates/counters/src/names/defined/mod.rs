//! Events that the user defines in files, in PAPI's format.

mod line;
#[cfg(test)]
mod tests;

use super::{modifiers, presets, resolve_among, vendor};
use crate::event::About;
use crate::formula::Formula;
use crate::{Derivation, Entry, Error, Event, FileProblem, Kind, Machine, Unavailable, components};
use line::{Line, Recipe};
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Far more than PAPI's whole table, and an end to a device that has none.
const MOST_BYTES: u64 = 8 << 20;
const MOST_LINES: usize = 100_000;
/// For this processor, in one file.
const MOST_DEFINITIONS: usize = 4096;
/// So many mean that it is some other file, and each may cost a search for similar names.
const MOST_BROKEN_LINES: usize = 100;
/// In a message.
const MOST_CPUS_NAMED: usize = 8;

/// A file's text, or why it cannot be read. A pipe gives it only once.
pub(crate) struct EventsFile<'a> {
    path: &'a Path,
    text: Result<String, String>,
}

impl<'a> EventsFile<'a> {
    pub fn read(path: &'a Path) -> Self {
        Self { path, text: read(path) }
    }
}

/// What a machine's events files hold.
#[derive(Clone, Debug, Default)]
pub(crate) struct Definitions {
    events: Vec<(String, Event)>,
    /// Names whose lines were broken or were for another processor, with the explanation.
    absent: Vec<(String, String)>,
    pub problems: Vec<FileProblem>,
}

impl Definitions {
    /// Adds the events of `file`. One with an earlier one's name takes its place.
    pub fn load(&mut self, file: &EventsFile, machine: &Machine) {
        let problem = |line, cause| FileProblem { path: file.path.to_owned(), line, cause };
        let text = match &file.text {
            Ok(text) => text,
            Err(cause) => return self.problems.push(problem(None, cause.clone())),
        };
        // A run of CPU lines chooses the processors for the definitions up to the next run.
        let (mut cpus, mut applies, mut is_in_run) = (Vec::new(), true, false);
        let (earlier_problems, mut definitions) = (self.problems.len(), 0);
        for (text, number) in text.lines().zip(1..) {
            let problem = |cause| problem(Some(number), cause);
            if self.problems.len() - earlier_problems == MOST_BROKEN_LINES {
                return self.problems.push(problem(format!(
                    "{MOST_BROKEN_LINES} lines are broken, so the rest is not read; correct them, \
                     or name another file"
                )));
            }
            match line::classify(text) {
                Ok(Line::Blank) => {}
                Ok(Line::Cpu(name)) => {
                    if !std::mem::replace(&mut is_in_run, true) {
                        (cpus, applies) = (Vec::new(), false);
                    }
                    if cpus.len() < MOST_CPUS_NAMED {
                        cpus.push(line::excerpt(name));
                    } else {
                        cpus[MOST_CPUS_NAMED - 1] = "others".into();
                    }
                    applies = applies || is_this_cpu(name, machine);
                }
                Ok(Line::Event(name, fields)) => {
                    is_in_run = false;
                    definitions += usize::from(applies);
                    if definitions > MOST_DEFINITIONS {
                        return self.problems.push(problem(format!(
                            "the file defines over {MOST_DEFINITIONS} events, so the rest is not \
                             read; remove those that you do not count"
                        )));
                    } else if !applies {
                        let cause = format!(
                            "it is defined only for the CPU {}; add a CPU line for this one",
                            cpus.join(" or ")
                        );
                        self.absent.push((name.to_owned(), problem(cause).to_string()));
                    } else if let Err(cause) = self.define(name, fields, machine) {
                        let problem = problem(cause);
                        self.absent.insert(0, (name.to_owned(), problem.to_string()));
                        self.problems.push(problem);
                    }
                }
                Err(cause) => self.problems.push(problem(cause)),
            }
        }
    }

    pub fn find(&self, name: &str) -> Option<&Event> {
        self.events.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, event)| event)
    }

    /// Why `name` is not defined, if a file has a line for it.
    pub fn why_absent(&self, name: &str) -> Option<String> {
        self.absent.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|it| it.1.clone())
    }

    /// Those that are not presets, in the order of their first definitions.
    pub fn entries(&self) -> Vec<Entry> {
        let own = self.events.iter().filter(|(name, _)| presets::find(name).is_none());
        own.map(|(name, event)| Entry::new(name, Kind::User, event.description())).collect()
    }

    fn define(&mut self, name: &str, fields: &str, machine: &Machine) -> Result<(), String> {
        let preset = presets::find(name);
        if !name.chars().all(|it| it.is_alphanumeric() || "_-.".contains(it)) {
            return Err(format!("`{name}` is not a name; use letters, digits, `_`, `-` and `.`"));
        } else if preset.is_none() && matches!(components::find(name, machine), Ok(Some(_))) {
            return Err(format!("`{name}` is a built-in event; choose another name"));
        }
        let recipe = Recipe::parse(fields)?;
        let mut event = self.derive(&recipe, preset.is_some(), machine)?;
        let defaults = match preset {
            Some(preset) => [preset.description, preset.short_description].map(str::to_owned),
            None => [format!("From {}", recipe.operands.join(", ")), name.to_owned()],
        };
        let [description, short_description, note] = recipe.texts;
        let or = |own: String, default: &String| if own.is_empty() { default.clone() } else { own };
        event.about.description = or(description, &defaults[0]);
        event.about.short_description = or(short_description, &defaults[1]);
        event.about.note = note;
        match self.events.iter_mut().find(|(own, _)| own.eq_ignore_ascii_case(name)) {
            Some((_, earlier)) => *earlier = event,
            None => self.events.push((name.to_owned(), event)),
        }
        Ok(())
    }

    fn derive(&self, recipe: &Recipe, is_preset: bool, machine: &Machine) -> Result<Event, String> {
        let hertz = if recipe.uses_frequency() { machine.highest_hertz() } else { Some(0.0) };
        let expression = recipe.expression(hertz.unwrap_or(0.0))?;
        let resolve = |name: &String| resolve_among(name, machine, self);
        let mut operands: Vec<_> = (recipe.operands.iter().map(resolve))
            .collect::<Result<_, Error>>()
            .map_err(|error| error.to_string())?;
        let estimate = operands.iter().find_map(|operand| operand.about.estimate.clone());
        let derivation = Some(recipe.derivation).filter(|derivation| {
            matches!(
                derivation,
                Derivation::First | Derivation::PerSecond | Derivation::SumPerSecond
            )
        });
        let about = About { estimate, derivation, ..About::default() };
        if let Some(index) = expression.sole_operand() {
            return Ok(Event { about, ..operands.swap_remove(index) });
        }
        let formulas: Result<Vec<_>, _> = operands.into_iter().map(|it| it.formula).collect();
        let formula =
            match formulas.and_then(|it| hertz.and(Some(it)).ok_or(Unavailable::NoFrequency)) {
                Ok(formulas) => {
                    let is_count = is_preset && expression.is_additive();
                    let formula = Formula::combine(expression.tokens(), &formulas, is_count);
                    Ok(formula.map_err(|cause| format!("simplify the formula: {cause}"))?)
                }
                Err(reason) => Err(reason),
            };
        Ok(Event { about, ..Event::new(formula) })
    }

    /// The event that `name` is, with its modifiers.
    pub(super) fn look_up(&self, name: &str, machine: &Machine) -> super::Lookup {
        let (base, modifiers) = modifiers::split(name);
        self.find(base).map(|event| modifiers.apply(event.clone(), machine)).transpose()
    }
}

fn read(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    (File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes)))
        .map_err(|error| format!("{error}; correct the path or its permissions"))?;
    if bytes.contains(&0) {
        return Err("it has zero bytes, as UTF-16 and programs do; save it as UTF-8".into());
    }
    // Files that were joined with `cat` have a byte-order mark each.
    let text = String::from_utf8_lossy(&bytes).replace('\u{feff}', "");
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if bytes.len() as u64 > MOST_BYTES || text.lines().count() > MOST_LINES {
        return Err(format!(
            "it is over {} MiB or {MOST_LINES} lines; keep only the events for this processor",
            MOST_BYTES >> 20
        ));
    }
    Ok(text)
}

/// libpfm calls the kernel's generic events `perf`, and every machine has those.
fn is_this_cpu(name: &str, machine: &Machine) -> bool {
    let is_named = |core: &crate::pmu::Pmu| {
        let model = presets::models::of(core, machine);
        core.answers_to(name) || model.is_some_and(|it| it.libpfm.eq_ignore_ascii_case(name))
    };
    name.eq_ignore_ascii_case("perf")
        || machine.cores().unwrap_or_default().iter().any(is_named)
        || vendor::has_pmu(name, machine)
}
