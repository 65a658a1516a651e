//! Harnesses that feed arbitrary input to the parsers of Nonius, and panic if one misbehaves.
//!
//! The test `seeded` and libFuzzer run the same ones, from the inputs in `seeds`.

mod allocator;
mod binary;
mod events;
mod formulas;
mod mutate;
mod run;
mod script;
mod stream;

pub use mutate::mutate;

/// One harness.
pub struct Target {
    /// That of its directory of seeds.
    pub name: &'static str,
    /// Returns whether the input was accepted, so that seeds cannot go stale unnoticed.
    pub run: fn(&[u8]) -> bool,
}

/// All of them.
pub const TARGETS: [Target; 11] = [
    Target { name: "event_list", run: events::list },
    Target { name: "event_formula", run: events::formula },
    Target { name: "events_file", run: events::file },
    Target { name: "metric", run: formulas::metric },
    Target { name: "fail_above", run: formulas::fail_above },
    Target { name: "pack", run: binary::pack },
    Target { name: "frame", run: binary::frame },
    Target { name: "run", run: run::directory },
    Target { name: "trace", run: run::directory },
    Target { name: "stream", run: stream::frames },
    Target { name: "request", run: stream::request },
];

impl Target {
    /// Panics if there is none.
    pub fn named(name: &str) -> &'static Self {
        let found = TARGETS.iter().find(|target| target.name == name);
        found.unwrap_or_else(|| panic!("there is no target {name:?}"))
    }
}

/// In memory if possible, since a disk would set the pace.
fn scratch() -> tempfile::TempDir {
    tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap()
}
