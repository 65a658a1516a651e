//! Events that PMUs describe in sysfs: `pmu/terms/`, `pmu::event` and a bare `event`.

use super::generic::{self, Generic};
use super::{Lookup, cores};
use crate::formula::{Formula, Part, Place};
use crate::pmu::Pmu;
use crate::{Event, Machine};
use nonius_perf::Attr;

/// What x86 calls its core PMUs. Their events still exist where the PMU is hidden.
const CORE_NAMES: [&str; 3] = ["cpu", "cpu_core", "cpu_atom"];

pub(super) fn find(name: &str, machine: &Machine) -> Lookup {
    let Some((pmu_name, terms)) = split(name)? else { return find_bare(name, machine) };
    let pmus: Vec<_> = machine.pmus().into_iter().filter(|pmu| pmu.answers_to(pmu_name)).collect();
    if pmus.is_empty() {
        let hidden = machine.cores().err().filter(|_| CORE_NAMES.contains(&pmu_name));
        return Ok(hidden.map(|reason| Event::new(Err(reason))));
    }
    if terms.contains([',', '=']) || pmus.iter().all(|pmu| pmu.definition(terms).is_some()) {
        return encode(terms, &pmus, machine).map(Some);
    }
    if !pmus.iter().all(|pmu| is_core(pmu, machine)) {
        return Ok(None);
    }
    if let Some(code) = cores::parse_raw_code(terms) {
        return encode(&format!("config={code}"), &pmus, machine).map(Some);
    }
    let Some(Generic::Hardware { attr, arm_events }) = generic::find(terms) else {
        return Ok(None);
    };
    Ok(Some(Event::new(cores::formula(machine, |core, cores| {
        let chosen = pmus.iter().any(|pmu| pmu.kind == core.kind);
        chosen.then(|| cores::generic_attr(attr, arm_events, core, cores)).transpose()
    }))))
}

/// The PMU and its terms, if `name` has them.
fn split(name: &str) -> Result<Option<(&str, &str)>, String> {
    let Some((pmu, rest)) = name.split_once('/') else { return Ok(name.split_once("::")) };
    match rest.split_once('/') {
        Some((terms, "")) => Ok(Some((pmu, terms))),
        Some(_) => Ok(None),
        None => Err(format!("the closing slash is missing; write {pmu}/{rest}/")),
    }
}

/// The processor's own event if there is one, else that of the family of PMUs that has it.
fn find_bare(name: &str, machine: &Machine) -> Lookup {
    let owners = machine.pmus().into_iter().filter(|pmu| pmu.definition(name).is_some());
    let (cores, others): (Vec<_>, Vec<_>) = owners.partition(|pmu| is_core(pmu, machine));
    if !cores.is_empty() {
        return encode(name, &cores, machine).map(Some);
    }
    let Some(first) = others.first() else { return Ok(None) };
    // Unrelated PMUs use one name for different things, which must not be added up.
    if let Some(other) = others.iter().find(|pmu| pmu.family() != first.family()) {
        let (first, other) = (first.family(), other.family());
        return Err(format!("several PMUs have it; write {first}/{name}/ or {other}/{name}/"));
    }
    encode(name, &others, machine).map(Some)
}

/// The sum of `terms` over `pmus`, of which there is at least one.
fn encode(terms: &str, pmus: &[Pmu], machine: &Machine) -> Result<Event, String> {
    let encoded: Vec<_> = pmus.iter().map(|pmu| pmu.encode(terms)).collect::<Result<_, _>>()?;
    let formula = if is_core(&pmus[0], machine) {
        cores::formula(machine, |core, _| {
            let own = encoded.iter().find(|event| event.attr.kind() == core.kind);
            own.map(|event| cores::native_attr(event.attr, core)).transpose()
        })
    } else {
        Ok(outside_cores(pmus.iter().zip(encoded.iter().map(|event| event.attr))))
    };
    Ok(Event { unit: encoded[0].unit.clone(), scale: encoded[0].scale, ..Event::new(formula) })
}

/// The sum of events on PMUs that are not the processor's own.
pub(super) fn outside_cores<'a>(events: impl IntoIterator<Item = (&'a Pmu, Attr)>) -> Formula {
    Formula::sum(events.into_iter().flat_map(|(pmu, attr)| {
        let places = match pmu.node_cpus() {
            Some(cpus) => cpus.into_iter().map(Place::Node).collect(),
            None => vec![Place::Thread],
        };
        places.into_iter().map(move |place| Part::new(attr, place))
    }))
}

fn is_core(pmu: &Pmu, machine: &Machine) -> bool {
    machine.cores().is_ok_and(|cores| cores.iter().any(|core| core.kind == pmu.kind))
}
