//! Event codes. A preset's is fixed, and a native event gets one when it is first named.

mod enumerate;
mod info;

pub use enumerate::{is_first, step};
pub use info::describe;

use crate::abi::Version;
use crate::abi::numbers::{NATIVE_MASK, PRESET_MASK, UE_MASK};
use crate::code::{Code, Result};
use crate::components::{self, Numbered};
use crate::library;
use nonius_counters::{Component, Entry, Error, Event, Kind};
use once_cell::race::OnceBox;

const PRESETS_BEFORE_7_3: usize = 108;

/// Codes stay valid for the life of the process, through shutdowns and forks.
static NATIVES: boxcar::Vec<Known> = boxcar::Vec::new();

/// An event that has a code.
pub struct Known {
    pub name: String,
    /// Set once a listing has shown it.
    entry: OnceBox<Entry>,
    event: OnceBox<std::result::Result<Event, Error>>,
}

impl Known {
    fn new(name: &str) -> Self {
        Self { name: name.to_owned(), entry: OnceBox::new(), event: OnceBox::new() }
    }

    pub fn kind(&self) -> Option<Kind> {
        self.entry.get().map(|entry| entry.kind)
    }

    pub fn event(&self) -> Result<&Event> {
        let resolve = || Box::new(Event::resolve_on(&self.name, library::machine()));
        self.event.get_or_init(resolve).as_ref().map_err(|error| error.clone().into())
    }

    pub fn component(&self) -> Result<&'static Numbered> {
        Ok(components::of(self.event()?.component()))
    }

    /// Whether it opens here.
    fn check(&self) -> Result {
        self.component()?.require_enabled()?;
        let check = self.event()?.check(library::machine());
        check.map_err(|reason| Error::Unavailable { name: self.name.clone(), reason }.into())
    }
}

/// Those that the caller's release knows.
fn presets() -> &'static [Known] {
    static PRESETS: OnceBox<Vec<Known>> = OnceBox::new();
    let known = |entry: Entry| {
        let name = entry.name.clone();
        Known { name, entry: OnceBox::with_value(entry.into()), event: OnceBox::new() }
    };
    let all = PRESETS.get_or_init(|| Box::new(nonius_counters::presets().map(known).collect()));
    if library::version() >= Version::V7_3 { all } else { &all[..PRESETS_BEFORE_7_3] }
}

pub fn preset_codes() -> impl Iterator<Item = i32> {
    (0..presets().len() as i32).map(|index| index | PRESET_MASK)
}

pub fn get(code: i32) -> Result<&'static Known> {
    let index = (code & !UE_MASK) as usize;
    match code & UE_MASK {
        PRESET_MASK => presets().get(index).ok_or(Code::ENOTPRESET),
        NATIVE_MASK => NATIVES.get(index).ok_or(Code::ENOEVNT),
        UE_MASK => Err(Code::ENOEVNT),
        _ => Err(Code::EINVAL.because(format_args!("{code:#x} is not an event code"))),
    }
}

pub fn query(code: i32) -> Result {
    get(code)?.check()
}

/// Two spellings of a native event get two codes.
pub fn code_of(name: &str) -> Result<i32> {
    if let Some(index) = presets().iter().position(|it| it.name.eq_ignore_ascii_case(name)) {
        return Ok(index as i32 | PRESET_MASK);
    }
    native_code(name).map(Ok).unwrap_or_else(|| {
        let known = Known::new(name);
        known.event()?;
        Ok(register(known))
    })
}

fn native_code(name: &str) -> Option<i32> {
    let (index, _) = NATIVES.iter().find(|(_, known)| known.name == name)?;
    Some(index as i32 | NATIVE_MASK)
}

fn register(known: Known) -> i32 {
    native_code(&known.name).unwrap_or_else(|| {
        let index = NATIVES.push(known);
        // If two threads added the same name, both use the first.
        native_code(&NATIVES[index].name).expect("it was just added")
    })
}

/// The codes of the component's events that count here, in the order of enumeration.
pub fn listed(numbered: &Numbered) -> &'static [i32] {
    static LISTS: OnceBox<Vec<OnceBox<Vec<i32>>>> = OnceBox::new();
    if numbered.require_enabled().is_err() {
        return &[];
    }
    let lists =
        LISTS.get_or_init(|| Box::new(components::all().iter().map(|_| OnceBox::new()).collect()));
    lists[numbered.index].get_or_init(|| {
        let entries = numbered.component.events(library::machine()).into_iter();
        let code = |entry: Entry| {
            let known = Known::new(&listed_name(&entry, numbered.component));
            // Closing a tracepoint takes the kernel many milliseconds, and there are thousands.
            let code = (entry.kind == Kind::Tracepoint || known.check().is_ok())
                .then(|| register(known))?;
            let _ = get(code).ok()?.entry.set(entry.into());
            Some(code)
        };
        Box::new(entries.filter_map(code).collect())
    })
}

/// As PAPI's users know it.
fn listed_name(entry: &Entry, component: Component) -> String {
    match entry.kind {
        Kind::Hardware | Kind::Software | Kind::Cache if component == Component::CPU => {
            format!("perf::{}", entry.name.to_ascii_uppercase())
        }
        _ => entry.name.clone(),
    }
}
