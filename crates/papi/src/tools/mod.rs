//! What PAPI's utilities in the `nonius` binary need. It is no public interface.

#[allow(unsafe_code)]
mod set;

pub use crate::abi::event_info::EventInfo;
pub use crate::abi::system_info::{
    FULLY_ASSOCIATIVE, HOLDS_BOTH, HOLDS_DATA, HOLDS_INSTRUCTIONS, Hardware,
};
pub use crate::c::CLOCKS;
pub use crate::code::Code;
pub use crate::library::machine;
pub use crate::system::{hardware, stated_megahertz};
pub use set::Set;

use crate::abi::numbers::{NATIVE_MASK, PRESET_MASK, UE_MASK};
use crate::code::{self, Result};
use crate::{components, events, library};
use nonius_counters::{Category, Component, Kind};
use std::iter::successors;

// Enumeration values of the release that `init` chooses.
const NEXT: i32 = 0;
const FIRST: i32 = 1;
const FIRST_CATEGORY: u32 = 4;
const UNIT_MASKS: i32 = 18;

pub struct ComponentFacts {
    pub component: Component,
    /// Why it counts nothing.
    pub trouble: Option<String>,
    pub counters: usize,
    pub most_events: usize,
    pub natives: &'static [i32],
    pub pmus: Vec<&'static str>,
}

pub fn init() {
    library::init();
}

pub fn version() -> String {
    library::version().to_string()
}

/// The processor's is the first. Each is examined only when it is reached.
pub fn components() -> impl Iterator<Item = ComponentFacts> {
    components::all().iter().map(|numbered| ComponentFacts {
        component: numbered.component,
        trouble: numbered.trouble().map(|(_, reason)| reason),
        counters: numbered.counters(),
        most_events: numbered.most_events(),
        natives: events::listed(numbered),
        pmus: numbered.pmu_names(),
    })
}

pub fn presets() -> impl Iterator<Item = i32> {
    events::preset_codes()
}

pub fn user_events() -> impl Iterator<Item = i32> {
    successors(step(UE_MASK, FIRST), |&code| step(code, NEXT))
}

/// The event with each of its unit masks.
pub fn masks(code: i32) -> impl Iterator<Item = i32> {
    successors(step(code, UNIT_MASKS), |&code| step(code, UNIT_MASKS))
}

fn step(code: i32, modifier: i32) -> Option<i32> {
    events::step(code, modifier, components::get(0).ok()?).ok()
}

pub fn code_of(name: &str) -> Result<i32> {
    code::forget_cause();
    events::code_of(name)
}

pub fn describe(code: i32) -> Result<Box<EventInfo>> {
    events::describe(code)
}

/// Whether it opens here.
pub fn query(code: i32) -> Result {
    code::forget_cause();
    events::query(code)
}

pub fn is_tracepoint(code: i32) -> bool {
    events::get(code).is_ok_and(|known| known.kind() == Some(Kind::Tracepoint))
}

impl EventInfo {
    pub fn is_preset(&self) -> bool {
        self.event_code & UE_MASK == PRESET_MASK
    }

    pub fn is_native(&self) -> bool {
        self.event_code & UE_MASK == NATIVE_MASK
    }

    pub fn is_about(&self, category: Category) -> bool {
        self.event_type & 1 << (FIRST_CATEGORY + category as u32) != 0
    }
}
