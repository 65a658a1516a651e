//! What the kernel says about this machine's counters, in `/sys` and `/proc`.

mod processor;
mod settings;

use crate::Unavailable;
use crate::components::appio::uncounted;
use crate::pmu::Pmu;
use once_cell::race::{OnceBool, OnceBox};
use settings::Settings;
use std::fs;
use std::path::{Path, PathBuf};

pub(crate) const PMUS: &str = "sys/bus/event_source/devices";
const TRACEPOINTS: [&str; 2] = ["sys/kernel/tracing/events", "sys/kernel/debug/tracing/events"];

/// The machine whose events are looked up. It reads nothing until it is asked.
///
/// No thread waits for another here, so a child can use it whenever it was forked.
#[derive(Debug)]
pub struct Machine {
    root: PathBuf,
    cores: OnceBox<Vec<Pmu>>,
    pmus: OnceBox<Vec<Pmu>>,
    reaches_kernel: OnceBool,
    settings: Settings,
}

impl Machine {
    /// The machine that this program runs on, with what the environment adds: `NONIUS_ESTIMATE`,
    /// `NONIUS_LIBPFM`, `PAPI_USER_EVENTS_FILE` and `PAPI_CSV_EVENT_FILE`.
    pub fn local() -> Self {
        Self { settings: Settings::from_environment(), ..Self::at("/") }
    }

    /// The machine described by the directories `sys` and `proc` under `root`. It ignores the
    /// environment and uses no libpfm.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        let (cores, pmus, reaches_kernel, settings) = Default::default();
        Self { root: root.into(), cores, pmus, reaches_kernel, settings }
    }

    /// The names of the processor's own PMUs: one for each type of core.
    pub fn core_pmu_names(&self) -> Result<Vec<&str>, Unavailable> {
        Ok(self.cores()?.iter().map(|pmu| pmu.name.as_str()).collect())
    }

    /// The value of `kernel.perf_event_paranoid`, if the kernel has it.
    pub fn paranoid_level(&self) -> Option<i32> {
        self.kernel_setting("perf_event_paranoid")
    }

    /// Whether the kernel's NMI watchdog is on. It then holds a cycle counter on each CPU.
    pub fn has_nmi_watchdog(&self) -> bool {
        self.kernel_setting("nmi_watchdog").is_some_and(|setting| setting != 0)
    }

    /// Whether `perf_event_open` may be called at all.
    pub fn check_system_call(&self) -> Result<(), Unavailable> {
        if self.reaches_kernel.get_or_init(nonius_perf::reaches_kernel) {
            Ok(())
        } else if self.paranoid_level().is_some() || self.root.join(PMUS).exists() {
            Err(Unavailable::Seccomp)
        } else {
            Err(Unavailable::NoPerf)
        }
    }

    /// The processor's own PMUs, of which there is at least one.
    pub(crate) fn cores(&self) -> Result<&[Pmu], Unavailable> {
        let cores = self.cores.get_or_init(|| {
            // Asking for the usual name first avoids listing a server's many uncore PMUs.
            let usual = Pmu::load(self.root.join(PMUS).join("cpu")).map(|pmu| vec![pmu]);
            Box::new(usual.unwrap_or_else(|| {
                let directories = children(&self.root.join(PMUS)).into_iter();
                directories.filter(|pmu| pmu.join("cpus").exists()).filter_map(Pmu::load).collect()
            }))
        });
        if !cores.is_empty() {
            Ok(cores)
        } else if self.root.join(PMUS).exists() {
            Err(Unavailable::NoPmu)
        } else if self.paranoid_level().is_some() {
            Err(Unavailable::NoSysfs)
        } else {
            Err(Unavailable::NoPerf)
        }
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    pub(crate) fn pmus(&self) -> Vec<Pmu> {
        let list = || children(&self.root.join(PMUS)).into_iter().filter_map(Pmu::load).collect();
        self.pmus.get_or_init(|| Box::new(list())).clone()
    }

    /// The directory of tracepoints, if this user can read it.
    pub(crate) fn tracepoints(&self) -> Option<PathBuf> {
        TRACEPOINTS.iter().map(|path| self.root.join(path)).find(|path| path.read_dir().is_ok())
    }

    fn kernel_setting(&self, name: &str) -> Option<i32> {
        read_line(&self.root.join("proc/sys/kernel").join(name))?.parse().ok()
    }
}

/// The content of a one-line file.
pub(crate) fn read_line(path: &Path) -> Option<String> {
    Some(uncounted(|| fs::read_to_string(path)).ok()?.trim().to_owned())
}

/// The entries of a directory in order of name; none if it cannot be read.
pub(crate) fn children(directory: &Path) -> Vec<PathBuf> {
    let entries = uncounted(|| fs::read_dir(directory)).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The entry called `name` in any letter case. Searching the listing, rather than joining the
/// name to the path, also keeps a name such as `..` inside the directory.
pub(crate) fn child(directory: &Path, name: &str) -> Option<PathBuf> {
    children(directory).into_iter().find(|path| file_name(path).eq_ignore_ascii_case(name))
}

pub(crate) fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
