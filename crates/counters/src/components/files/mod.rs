//! The adapter for components whose events are numbers in files under `/proc` and `/sys`.

mod meter;
pub(crate) mod own_reads;
mod scan;

use super::{Backend, Component, Meter, Request};
use crate::formula::{Formula, Term};
use crate::names::Lookup;
use crate::set::Options;
use crate::{CountError, Entry, Error, Event, Kind, Machine, Unavailable};
use meter::FileMeter;
use nonius_perf::Target;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What such a component has to say for itself. [`Backend`] follows from it.
pub(super) trait Files: Sync + 'static {
    const COMPONENT: Component;
    const NAME: &str;
    const DESCRIPTION: &str;
    const IS_MACHINE_WIDE: bool = true;
    /// Why it has nothing to measure, and the remedy.
    const ABSENCE: &str;
    /// The remedy for a file that this user may not read.
    const DENIAL: &str = "run as its owner or as root";

    /// Asked of every component at start-up, so it must be quick.
    fn is_present(machine: &Machine) -> bool;

    /// The name and description of each event.
    fn list(machine: &Machine) -> Vec<(String, String)>;

    /// What `name` means, whether or not the machine has it. Every unknown name passes through
    /// here, so one of the wrong form must cost no system call.
    fn parse(name: &str, machine: &Machine) -> Option<Quantity>;

    /// Points `quantity` at `target`, or says why it cannot be.
    fn aim(_: &mut Quantity, _: Target, _: &Machine) -> Result<(), &'static str> {
        Ok(())
    }
}

/// A number in a file.
pub(super) struct Quantity {
    /// In its usual letter case.
    pub name: String,
    pub path: PathBuf,
    pub position: Position,
    pub nature: Nature,
    /// The event's value is the number times this.
    pub factor: i64,
    pub unit: &'static str,
    pub scale: Option<f64>,
}

pub(super) enum Position {
    /// The file holds nothing else.
    Alone,
    /// On the line that starts with `label`, so many numbers after the first.
    Row { label: String, column: usize },
    /// The file holds text, and the event reads 0.
    Nowhere,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nature {
    Level,
    /// It falls only if what it counts was replaced.
    Count,
    /// It goes back to 0 when it reaches this.
    Wrapping(i64),
    /// A count of this process's read calls, among which are the library's own.
    OwnCalls,
    /// Likewise, of their bytes.
    OwnBytes,
}

impl Quantity {
    pub fn new(name: impl Into<String>, path: PathBuf, nature: Nature, unit: &'static str) -> Self {
        let (name, position) = (name.into(), Position::Alone);
        Self { name, path, position, nature, factor: 1, unit, scale: None }
    }

    pub fn in_row(self, label: impl Into<String>, column: usize) -> Self {
        Self { position: Position::Row { label: label.into(), column }, ..self }
    }

    /// Reads it once.
    fn try_out(self) -> Result<(), CountError> {
        FileMeter::open(vec![self]).map_err(|(_, error)| error)?.refresh()
    }
}

impl<F: Files> Backend for F {
    fn name(&self) -> &'static str {
        F::NAME
    }

    fn description(&self) -> &'static str {
        F::DESCRIPTION
    }

    fn is_machine_wide(&self) -> bool {
        F::IS_MACHINE_WIDE
    }

    fn check(&self, machine: &Machine) -> Result<(), Unavailable> {
        F::is_present(machine).then_some(()).ok_or_else(absence::<F>)
    }

    fn check_event(&self, key: &str, machine: &Machine) -> Result<(), Unavailable> {
        let quantity = F::parse(key, machine).ok_or_else(absence::<F>)?;
        let path = quantity.path.clone();
        quantity.try_out().map_err(|error| explain::<F>(error, &path, machine))
    }

    fn events(&self, machine: &Machine) -> Vec<Entry> {
        let entry =
            |(name, text)| Entry::new(format!("{}:::{name}", F::NAME), Kind::Component, text);
        F::list(machine).into_iter().map(entry).collect()
    }

    fn find(&self, name: &str, machine: &Machine) -> Lookup {
        let Some(quantity) = F::parse(name, machine) else { return Ok(None) };
        let is_level = quantity.nature == Nature::Level;
        let term = Term { is_level, ..Term::of_component(F::COMPONENT, &quantity.name) };
        let (unit, scale) = (quantity.unit.to_owned(), quantity.scale);
        // Where the whole component is missing, its reason helps more than "unknown event".
        let is_unknown = quantity.try_out() == Err(CountError::Vanished) && F::is_present(machine);
        Ok((!is_unknown).then(|| Event { unit, scale, ..Event::new(Ok(Formula::of(term))) }))
    }

    fn open(
        &self,
        requests: &[&Request],
        options: &Options,
        machine: &Arc<Machine>,
    ) -> Result<Box<dyn Meter>, Error> {
        let name = |index: usize| requests[index].term.label.clone();
        let mut quantities = Vec::new();
        for (index, request) in requests.iter().enumerate() {
            let mut quantity = F::parse(&request.term.key, machine)
                .ok_or_else(|| Error::Unavailable { name: name(index), reason: absence::<F>() })?;
            F::aim(&mut quantity, options.target, machine)
                .map_err(|problem| Error::Unsupported { name: name(index), problem })?;
            quantities.push(quantity);
        }
        if let Target::Thread(tid) = options.target
            && !machine.path(&format!("proc/{tid}")).exists()
        {
            return Err(Error::NoTarget);
        }
        let paths: Vec<_> = quantities.iter().map(|quantity| quantity.path.clone()).collect();
        let meter = FileMeter::open(quantities).and_then(|meter| meter.read().map(|()| meter));
        Ok(Box::new(meter.map_err(|(index, error)| Error::Unavailable {
            name: name(index),
            reason: explain::<F>(error, &paths[index], machine),
        })?))
    }
}

fn absence<F: Files>() -> Unavailable {
    Unavailable::Component(F::ABSENCE.into())
}

fn explain<F: Files>(error: CountError, path: &Path, machine: &Machine) -> Unavailable {
    let path = path.display();
    Unavailable::Component(match error {
        _ if !F::is_present(machine) => return absence::<F>(),
        CountError::System(libc::EMFILE | libc::ENFILE) => return Unavailable::NoDescriptor,
        CountError::System(libc::EACCES | libc::EPERM) => {
            format!("this user may not read {path}; {}", F::DENIAL)
        }
        CountError::System(errno) => format!(
            "{path} cannot be read: {}; `nonius events {}` lists those that can",
            io::Error::from_raw_os_error(errno),
            F::NAME
        ),
        _ => format!("{path} has no such figure; `nonius events {}` lists what there is", F::NAME),
    })
}

/// The number that follows `prefix`, in any letter case, and ends `text`.
pub(super) fn numbered(text: &str, prefix: &str) -> Option<u32> {
    let (start, digits) = text.split_at_checked(prefix.len())?;
    let is_plain = start.eq_ignore_ascii_case(prefix) && !digits.starts_with('+');
    digits.parse().ok().filter(|_| is_plain)
}
