//! Events of the processor's own PMUs, of which a hybrid CPU has several.

use super::generic::CYCLES;
use crate::formula::{Formula, Part, Place};
use crate::pmu::Pmu;
use crate::{Event, Machine, Unavailable};
use nonius_perf::Attr;

/// Counts an event on every type of core. `attr_on` gets each core PMU along with all of them,
/// and gives `None` for one where the event is not to be counted.
pub(super) fn formula(
    machine: &Machine,
    attr_on: impl Fn(&Pmu, &[Pmu]) -> Result<Option<Attr>, Unavailable>,
) -> Result<Formula, Unavailable> {
    let cores = machine.cores()?;
    let parts = cores.iter().map(|core| {
        Ok(match attr_on(core, cores)? {
            Some(attr) => part(attr, core),
            None => Part { only_times: true, ..cycles(core, cores) },
        })
    });
    Ok(Formula::sum(parts.collect::<Result<Vec<_>, _>>()?))
}

pub(crate) fn cycles(core: &Pmu, cores: &[Pmu]) -> Part {
    part(address_to(CYCLES, core, cores), core)
}

/// A generic event on `core`, unless sysfs shows that it would only read 0 there.
pub(super) fn generic_attr(
    attr: Attr,
    arm_events: &[&str],
    core: &Pmu,
    cores: &[Pmu],
) -> Result<Attr, Unavailable> {
    if core.is_arm() && !arm_events.iter().any(|name| core.definition(name).is_some()) {
        return Err(Unavailable::NotOnPmu { pmu: core.name.clone() });
    }
    Ok(address_to(attr, core, cores))
}

/// An event in the PMU's own encoding, unless sysfs shows that it would only read 0.
pub(super) fn native_attr(attr: Attr, core: &Pmu) -> Result<Attr, Unavailable> {
    if core.lacks_code(attr.config()) {
        return Err(Unavailable::NotOnPmu { pmu: core.name.clone() });
    }
    Ok(attr)
}

/// Parses `r00c0` and `r0xc0`.
pub(super) fn parse_raw_code(name: &str) -> Option<u64> {
    let digits = name.strip_prefix("r0x").or_else(|| name.strip_prefix('r'))?;
    u64::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

pub(super) fn raw_event(code: u64, machine: &Machine) -> Event {
    Event::new(formula(machine, |core, _| native_attr(Attr::new(core.kind, code), core).map(Some)))
}

/// The upper half of a generic event's number chooses among core PMUs. Older kernels do not know
/// that, so it stays empty where there is no choice.
fn address_to(attr: Attr, core: &Pmu, cores: &[Pmu]) -> Attr {
    match cores {
        [_] => attr,
        _ => Attr::new(attr.kind(), attr.config() | u64::from(core.kind) << 32),
    }
}

fn part(attr: Attr, core: &Pmu) -> Part {
    // A guest's code is not the program's, and Apple's PMU refuses to count it.
    Part::new(attr.exclude_guests(), Place::Core(core.kind))
}
