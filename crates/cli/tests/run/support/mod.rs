//! What the tests share.

pub mod document;
mod job;
pub mod mpi;
mod process;
mod report;
pub mod strace;

pub use job::{Job, NONIUS, header, source};
pub use process::{Finished, Running, descendants, finish, send, state, wait_until};
pub use report::{Io, Process, Report, Site};

use std::io::Write;

/// Says that the calling test cannot run here. In CI only hardware may be missing, so it fails.
pub fn skip(missing: &str) {
    assert!(!std::env::var("CI").is_ok_and(|value| value == "true"), "CI needs {missing}");
    skip_for_hardware(missing);
}

/// The skip that CI allows.
pub fn skip_for_hardware(missing: &str) {
    let test = std::thread::current();
    // Unlike eprintln, this is not captured by the test harness.
    let _ = writeln!(std::io::stderr(), "SKIPPED {}: needs {missing}", test.name().unwrap_or(""));
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.to_lowercase().contains(&part.to_lowercase()), "no {part:?} in:\n{text}");
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// The whitespace-separated numbers of a line that a test program printed.
pub fn numbers<const N: usize>(line: &str) -> [u64; N] {
    let numbers: Option<Vec<u64>> = line.split_whitespace().map(|n| n.parse().ok()).collect();
    numbers.and_then(|all| all.try_into().ok()).unwrap_or_else(|| panic!("not {N} numbers: {line}"))
}
