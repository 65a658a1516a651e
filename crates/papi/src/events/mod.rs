//! Event codes. A preset's is fixed, and a native event gets one when it is first named.

mod enumerate;
mod info;
mod masks;
mod user;

pub use enumerate::{is_first, step};
pub use info::describe;
pub use user::{load_file, report_files};

use crate::abi::Version;
use crate::abi::numbers::{NATIVE_MASK, PRESET_MASK, UE_MASK};
use crate::code::{Code, Result};
use crate::components::{self, Numbered};
use crate::library;
use nonius_counters::{Category, Component, Entry, Error, Event, Kind};
use once_cell::race::OnceBox;

const PRESETS_BEFORE_7_3: usize = 108;

/// Codes stay valid for the life of the process, through shutdowns and forks.
static NATIVES: boxcar::Vec<Known> = boxcar::Vec::new();

/// An event that has a code.
pub struct Known {
    pub name: String,
    /// Set once a listing has shown it.
    entry: OnceBox<Entry>,
    meaning: Meaning,
}

/// What a name meant after this many loads of a file. Earlier meanings stay, as they are lent out.
#[derive(Default)]
struct Meaning(OnceBox<(usize, std::result::Result<Event, Error>, Meaning)>);

impl Meaning {
    fn of(&self, name: &str) -> &std::result::Result<Event, Error> {
        let now = user::generation();
        let resolve = || (now, Event::resolve_on(name, library::machine()), Self::default()).into();
        let (generation, event, later) = self.0.get_or_init(resolve);
        if *generation >= now { event } else { later.of(name) }
    }
}

impl Known {
    fn new(name: &str) -> Self {
        Self { name: name.to_owned(), entry: OnceBox::new(), meaning: Meaning::default() }
    }

    pub fn kind(&self) -> Option<Kind> {
        self.entry.get().map(|entry| entry.kind)
    }

    fn categories(&self) -> &[Category] {
        self.entry.get().map_or(&[], |entry| &entry.categories)
    }

    pub fn event(&self) -> Result<&Event> {
        self.meaning.of(&self.name).as_ref().map_err(|error| error.clone().into())
    }

    /// The event, or for a listed one that needs a unit mask, the event with its first.
    fn sample(&self) -> Result<&Event> {
        self.event().or_else(|code| {
            let mask = self.entry.get().and_then(|entry| entry.masks.first()).ok_or(code)?;
            get(register(Self::new(&format!("{}:{}", self.name, mask.name))))?.event()
        })
    }

    pub fn component(&self) -> Result<&'static Numbered> {
        Ok(components::of(self.sample()?.component()))
    }

    /// Whether `event`, which is its own or its sample, opens here.
    fn check(&self, event: &Event) -> Result {
        self.component()?.require_enabled()?;
        let check = event.check(library::machine());
        check.map_err(|reason| Error::Unavailable { name: self.name.clone(), reason }.into())
    }
}

/// Those that the caller's release knows.
fn presets() -> &'static [Known] {
    static PRESETS: OnceBox<Vec<Known>> = OnceBox::new();
    let known = |entry: Entry| {
        let name = entry.name.clone();
        Known { name, entry: OnceBox::with_value(entry.into()), meaning: Meaning::default() }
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
        UE_MASK => user::get(index).ok_or(Code::ENOEVNT),
        _ => Err(Code::EINVAL.because(format_args!("{code:#x} is not an event code"))),
    }
}

pub fn query(code: i32) -> Result {
    let known = get(code)?;
    known.check(known.event()?)
}

/// Two spellings of a native event get two codes.
pub fn code_of(name: &str) -> Result<i32> {
    if let Some(index) = presets().iter().position(|it| it.name.eq_ignore_ascii_case(name)) {
        return Ok(index as i32 | PRESET_MASK);
    }
    user::code_of(name).or_else(|| native_code(name)).map(Ok).unwrap_or_else(|| {
        let known = Known::new(name);
        // An event that needs a unit mask has a code all the same, from which to enumerate them.
        if let Some(entry) = known.event().err().and_then(|_| masks::unmasked(name)) {
            let _ = known.entry.set(entry.clone().into());
        }
        known.sample()?;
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

/// One value for each component, made when it is first needed.
type PerComponent<T> = OnceBox<Vec<OnceBox<Vec<T>>>>;

fn cached<T>(
    cache: &'static PerComponent<T>,
    numbered: &Numbered,
    make: impl FnOnce() -> Vec<T>,
) -> &'static [T] {
    let slots =
        cache.get_or_init(|| Box::new(components::all().iter().map(|_| OnceBox::new()).collect()));
    slots[numbered.index].get_or_init(|| Box::new(make()))
}

/// The component's named events, whether or not they count here.
fn entries(numbered: &Numbered) -> &'static [Entry] {
    static ENTRIES: PerComponent<Entry> = OnceBox::new();
    cached(&ENTRIES, numbered, || numbered.component.events(library::machine()))
}

/// The codes of the component's events that count here, in the order of enumeration.
pub fn listed(numbered: &Numbered) -> &'static [i32] {
    static LISTS: PerComponent<i32> = OnceBox::new();
    if numbered.require_enabled().is_err() {
        return &[];
    }
    let code = |entry: &Entry| {
        let known = Known::new(&listed_name(entry, numbered.component));
        let _ = known.entry.set(entry.clone().into());
        // Closing a tracepoint takes the kernel many milliseconds, and there are thousands.
        let opens = || known.sample().and_then(|event| known.check(event)).is_ok();
        let code = (entry.kind == Kind::Tracepoint || opens()).then(|| register(known))?;
        let _ = get(code).ok()?.entry.set(entry.clone().into());
        Some(code)
    };
    cached(&LISTS, numbered, || entries(numbered).iter().filter_map(code).collect())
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
