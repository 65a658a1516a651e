//! The unit masks of vendors' events. An event with one mask has a code of its own.

use super::{Known, entries, register};
use crate::components::{self, Numbered};
use nonius_counters::{Entry, Kind};

/// The vendor's event that `name` is, with or without its PMU, and the index of its mask.
pub(super) fn locate(name: &str, component: &Numbered) -> Option<(&'static Entry, Option<usize>)> {
    let name = name.rsplit(":::").next()?;
    let (pmu, rest) = name.split_once("::").map_or((None, name), |(pmu, rest)| (Some(pmu), rest));
    let mut words = rest.split([':', '.']);
    let event = words.next()?;
    let entry = entries(component).iter().filter(|it| it.kind == Kind::Vendor).find(|entry| {
        entry.name.split_once("::").is_some_and(|(own_pmu, own)| {
            own.eq_ignore_ascii_case(event) && pmu.is_none_or(|it| it.eq_ignore_ascii_case(own_pmu))
        })
    })?;
    let position = |word| entry.masks.iter().position(|mask| mask.name.eq_ignore_ascii_case(word));
    Some((entry, words.find_map(position)))
}

/// The vendor's event, if `name` is one with nothing after it.
pub(super) fn unmasked(name: &str) -> Option<&'static Entry> {
    let is_bare = !name.rsplit("::").next()?.contains([':', '.']);
    components::all().iter().filter(|_| is_bare).find_map(|it| Some(locate(name, it)?.0))
}

/// The same event with its next mask, or its first if it has none.
pub(super) fn next(known: &Known, component: &Numbered) -> Option<i32> {
    let (entry, current) = locate(&known.name, component)?;
    let mask = entry.masks.get(current.map_or(0, |index| index + 1))?;
    Some(register(Known::new(&format!("{}:{}", entry.name, mask.name))))
}
