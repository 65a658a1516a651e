//! What the environment asks of regions. It is read at the first begin, and a child inherits it.

use super::{inform, start, warn};
use crate::code::{self, Code, Result, require};
use crate::events::{self, Known};
use nonius_perf::Process;
use once_cell::race::OnceBox;
use std::env;
use std::path::PathBuf;

const DEFAULT_EVENT: &str = "PAPI_TOT_CYC";

static PLAN: OnceBox<Plan> = OnceBox::new();

pub struct Plan {
    pub events: Vec<Chosen>,
    pub multiplex: bool,
    /// The parent of the output directory.
    pub place: PathBuf,
    /// Another one is a forked child.
    pub process: Process,
}

pub struct Chosen {
    /// As the user wrote it.
    pub name: String,
    pub code: i32,
    pub known: &'static Known,
    /// Whether a region gets its value at the end, and not the change since the begin.
    pub is_instant: bool,
}

pub fn existing() -> Option<&'static Plan> {
    PLAN.get()
}

pub fn get() -> &'static Plan {
    if PLAN.get().is_none() {
        let (plan, complaints) = Plan::from_environment();
        let names: Vec<_> = plan.events.iter().map(|event| event.name.clone()).collect();
        // Of several threads that begin at once, one speaks.
        if PLAN.set(Box::new(plan)).is_ok() {
            complaints.iter().for_each(|complaint| warn(format_args!("{complaint}")));
            inform(format_args!(
                "regions get their times and these events: [{}]",
                names.join(", ")
            ));
        }
    }
    PLAN.get().expect("it was just set")
}

impl Plan {
    pub fn codes(&self) -> Vec<i32> {
        self.events.iter().map(|event| event.code).collect()
    }

    fn from_environment() -> (Self, Vec<String>) {
        // A setuid program must not write wherever its caller says.
        let place = env::var_os("PAPI_OUTPUT_DIRECTORY").filter(|_| !crate::c::is_privileged());
        let mut plan = Self {
            events: Vec::new(),
            multiplex: env::var_os("PAPI_MULTIPLEX").is_some(),
            place: env::current_dir().unwrap_or_default().join(place.unwrap_or_default()),
            process: Process::current(),
        };
        let list = env::var_os("PAPI_EVENTS").unwrap_or_default();
        let list: Vec<_> =
            list.to_string_lossy().split('=').map(|it| it.trim().to_owned()).collect();
        let mut items = nonius_counters::parse_list(&list.join("="));
        let advice = if items.is_empty() { "; PAPI_EVENTS chooses other events" } else { "" };
        if items.is_empty() {
            items.push(DEFAULT_EVENT.into());
        }
        let mut complaints = Vec::new();
        if let Err(error) = nonius_counters::check_list(&items) {
            return (plan, vec![format!("regions go without PAPI_EVENTS: {error}")]);
        }
        for item in items {
            code::forget_cause();
            if let Err(code) = plan.add(&item) {
                let cause = code.cause().unwrap_or_else(|| code.to_string());
                complaints.push(format!("regions go without {item}: {cause}{advice}"));
            }
        }
        (plan, complaints)
    }

    /// Adds the event if it runs together with the earlier ones.
    fn add(&mut self, item: &str) -> Result {
        let (name, is_instant) = match item.rsplit_once('=') {
            Some((name, kind)) if kind.eq_ignore_ascii_case("instant") => (name, Some(true)),
            Some((name, kind)) if kind.eq_ignore_ascii_case("delta") => (name, Some(false)),
            _ => (item, None),
        };
        let code = events::code_of(name)?;
        require(!self.codes().contains(&code), Code::ECNFLCT)
            .map_err(|code| code.because("it is in the list twice"))?;
        start(&[self.codes(), vec![code]].concat(), self.multiplex)?;
        let known = events::get(code)?;
        let is_instant = is_instant.unwrap_or(known.event()?.is_level());
        // Each region has a key `cycles` already.
        let name = if name == "cycles" { "perf::cycles" } else { name }.to_owned();
        self.events.push(Chosen { name, code, known, is_instant });
        Ok(())
    }
}
