//! Breakpoints: `mem:ADDRESS[/LENGTH][:ACCESS]`.

use super::parse_number;
use crate::Event;
use crate::formula::{Formula, Part, Place};
use nonius_perf::{Access, Attr};

const DATA_LENGTH: u64 = 4;
/// The only length that the kernel takes for an instruction.
const INSTRUCTION_LENGTH: u64 = if cfg!(target_arch = "x86_64") { 8 } else { 4 };

/// Parses what follows `mem:`.
pub(super) fn parse(specification: &str) -> Result<Event, String> {
    let (range, access) = specification.split_once(':').unwrap_or((specification, "rw"));
    let (access, default_length) = match access {
        "r" => (Access::Read, DATA_LENGTH),
        "w" => (Access::Write, DATA_LENGTH),
        "rw" | "wr" => (Access::ReadWrite, DATA_LENGTH),
        "x" => (Access::Execute, INSTRUCTION_LENGTH),
        _ => return Err(format!("`{access}` is not an access; use r, w, rw or x")),
    };
    let number = |text| {
        parse_number(text)
            .ok_or_else(|| format!("`{text}` is not a number; write it as in mem:0x404028/8:w"))
    };
    let attr = match range.split_once('/') {
        Some((address, length)) => Attr::breakpoint(number(address)?, number(length)?, access),
        None => Attr::breakpoint(number(range)?, default_length, access),
    };
    Ok(Event::new(Ok(Formula::sum([Part::new(attr, Place::Thread)]))))
}
