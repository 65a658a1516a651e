//! What the user adds to a machine: estimates, libpfm and events files.

use super::Machine;
use crate::names::defined::{Definitions, EventsFile};
use crate::names::{unwrapped, vendor};
use crate::{Entry, FileProblem};
use once_cell::race::OnceBox;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

#[derive(Debug, Default)]
pub(super) struct Settings {
    estimates: bool,
    libpfm: Option<OsString>,
    /// They are read at the first look-up.
    files: Vec<PathBuf>,
    definitions: OnceBox<Edition>,
}

/// Loading a file adds a changed copy, so that readers need no lock.
#[derive(Debug)]
struct Edition {
    definitions: Definitions,
    next: OnceBox<Edition>,
}

impl Edition {
    fn new(definitions: Definitions) -> Box<Self> {
        Box::new(Self { definitions, next: OnceBox::new() })
    }
}

impl Settings {
    /// A setuid program ignores the environment, which could make it load or quote any file.
    pub fn from_environment() -> Self {
        let is_trusted = !vendor::is_privileged();
        let variable =
            |name| env::var_os(name).filter(|_| is_trusted).map(tidied).filter(|it| !it.is_empty());
        let files = ["PAPI_CSV_EVENT_FILE", "PAPI_USER_EVENTS_FILE"].into_iter();
        Self {
            estimates: variable("NONIUS_ESTIMATE").is_some_and(|value| value == "1"),
            libpfm: variable("NONIUS_LIBPFM").or_else(|| Some("libpfm.so.4".into())),
            files: files.filter_map(variable).map(PathBuf::from).collect(),
            definitions: OnceBox::new(),
        }
    }
}

/// A file may really have a space or a quote at an end of its name.
fn tidied(value: OsString) -> OsString {
    match value.to_str().map(unwrapped) {
        Some(bare) if bare != value && !Path::new(&value).exists() => bare.into(),
        _ => value,
    }
}

impl Machine {
    /// Whether `PAPI_TOT_CYC` is [estimated](crate::Event::estimate) where there is no PMU.
    #[cfg(test)]
    pub(crate) fn with_estimates(mut self, estimates: bool) -> Self {
        self.settings.estimates = estimates;
        self
    }

    /// Takes vendors' event names from the libpfm at `path`.
    #[cfg(test)]
    pub(crate) fn with_libpfm(mut self, path: impl Into<OsString>) -> Self {
        self.settings.libpfm = Some(path.into());
        self
    }

    /// Adds the events that a file defines in PAPI's format, and returns what is wrong with it.
    /// A broken line does not keep the others from loading.
    ///
    /// ```
    /// use nonius_counters::{Event, Machine};
    ///
    /// let file = tempfile::NamedTempFile::new()?;
    /// std::fs::write(&file, "EVENT,faulted_bytes,DERIVED_INFIX,N0*4096,page-faults\nEVENT,x")?;
    /// let machine = Machine::local();
    /// let problems = machine.load_events(&file);
    /// assert_eq!(problems[0].line, Some(2));
    /// assert_eq!(Event::resolve_on("faulted_bytes", &machine)?.postfix().unwrap(), "N0|4096|*|");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn load_events(&self, path: impl AsRef<Path>) -> Vec<FileProblem> {
        let file = EventsFile::read(path.as_ref());
        loop {
            let latest = self.latest_edition();
            let mut definitions = latest.definitions.clone();
            definitions.load(&file, self);
            let problems = definitions.problems[latest.definitions.problems.len()..].to_vec();
            if latest.next.set(Edition::new(definitions)).is_ok() {
                return problems;
            }
        }
    }

    /// What is wrong with the events files, those named by the environment included.
    pub fn file_problems(&self) -> Vec<FileProblem> {
        self.definitions().problems.clone()
    }

    /// The events that files define, other than presets. Loading more only extends the list.
    pub fn user_events(&self) -> Vec<Entry> {
        self.definitions().entries()
    }

    pub(crate) fn estimates(&self) -> bool {
        self.settings.estimates
    }

    pub(crate) fn libpfm(&self) -> Option<&OsStr> {
        self.settings.libpfm.as_deref()
    }

    pub(crate) fn definitions(&self) -> &Definitions {
        &self.latest_edition().definitions
    }

    fn latest_edition(&self) -> &Edition {
        let mut edition = self.settings.definitions.get_or_init(|| {
            let mut definitions = Definitions::default();
            for path in &self.settings.files {
                definitions.load(&EventsFile::read(path), self);
            }
            Edition::new(definitions)
        });
        while let Some(next) = edition.next.get() {
            edition = next;
        }
        edition
    }
}
