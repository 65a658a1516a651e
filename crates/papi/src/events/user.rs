//! Events from the user's files. The nth that they define has the nth code.

use super::Known;
use crate::abi::numbers::UE_MASK;
use crate::code::{Code, Result};
use crate::library;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

static KNOWN: boxcar::Vec<Known> = boxcar::Vec::new();
static LOADS: AtomicUsize = AtomicUsize::new(0);

/// Reads the files that the environment names, if any, and prints what is wrong with them.
pub fn report_files() {
    library::machine().file_problems().iter().for_each(warn);
}

/// A broken line is printed, and the other lines still load.
pub fn load_file(path: &str) -> Result {
    let problems = library::machine().load_events(path);
    LOADS.fetch_add(1, Release);
    match problems.first().filter(|problem| problem.line.is_none()) {
        Some(unreadable) => Err(Code::EINVAL.because(unreadable)),
        None => {
            problems.iter().for_each(warn);
            Ok(())
        }
    }
}

fn warn(problem: &nonius_counters::FileProblem) {
    crate::c::warn(format_args!("{problem}"));
}

/// It changes whenever a name may have got a new meaning.
pub(super) fn generation() -> usize {
    LOADS.load(Acquire)
}

pub(super) fn get(index: usize) -> Option<&'static Known> {
    let name = library::machine().user_events().into_iter().nth(index)?.name;
    let known = KNOWN.iter().map(|(_, known)| known).find(|known| known.name == name);
    Some(known.unwrap_or_else(|| &KNOWN[KNOWN.push(Known::new(&name))]))
}

pub(super) fn code_of(name: &str) -> Option<i32> {
    let events = library::machine().user_events();
    Some(events.iter().position(|event| event.name.eq_ignore_ascii_case(name))? as i32 | UE_MASK)
}

pub(super) fn codes() -> impl Iterator<Item = i32> {
    (0..library::machine().user_events().len() as i32).map(|index| index | UE_MASK)
}
