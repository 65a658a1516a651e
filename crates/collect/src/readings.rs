//! From planned events and the kernel's readings to the profile's terms.

use nonius_counters::{Planned, Source};
use nonius_perf::{Counter, Reading};
use nonius_profile::{Count, Event, Scope, Usage};

/// The event, before anything is counted.
pub fn event_of(planned: &Planned) -> Event {
    Event {
        name: planned.name.clone(),
        requested: planned.requested,
        scope: match planned.source {
            Source::Node => Scope::Node,
            Source::Job => Scope::Job,
            Source::Mixed => Scope::Mixed,
            Source::PerThread | Source::ContextSwitches | Source::Unavailable(_) => Scope::Thread,
        },
        domain: planned.domain.into(),
        unit: planned.unit.clone(),
        scale: planned.scale,
        estimate: planned.estimate.clone(),
        may_be_negative: planned.may_be_negative,
        ..Event::default()
    }
}

pub fn switches(usage: &Usage) -> Option<Count> {
    let value = usage.voluntary_switches?.saturating_add(usage.involuntary_switches?);
    Some(Count { value, ..Count::default() })
}

/// Stops at a counter that cannot be read, so that no value lands in another's place.
pub fn read(counters: &[Counter]) -> Vec<Reading> {
    counters.iter().map_while(|counter| counter.read().ok()).collect()
}

pub fn count(reading: Reading) -> Count {
    Count { value: reading.value, enabled_ns: reading.enabled_ns, running_ns: reading.running_ns }
}
