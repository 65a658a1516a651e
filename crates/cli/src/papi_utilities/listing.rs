//! What several listings of events have in common.

use super::Out;
use nonius_papi::tools::{self, EventInfo};
use std::io;

/// The heading over rows of available events.
pub const SHORT_HEADING: &str = "    Name        Code    Deriv Description (Note)";
pub const LONG_HEADING: &str = "    Name        Code    Avail Deriv Description (Note)";

pub fn described(codes: impl IntoIterator<Item = i32>) -> impl Iterator<Item = Box<EventInfo>> {
    codes.into_iter().filter_map(|code| tools::describe(code).ok())
}

/// The event that the user named.
pub fn named(name: &str) -> anyhow::Result<Box<EventInfo>> {
    tools::code_of(name).and_then(tools::describe).map_err(|code| anyhow::anyhow!(why(code)))
}

/// The cause and remedy where they are known.
pub fn why(code: tools::Code) -> String {
    code.cause().unwrap_or_else(|| code.to_string())
}

pub fn is_available(event: &EventInfo) -> bool {
    tools::query(event.event_code).is_ok()
}

pub fn is_derived(event: &EventInfo) -> bool {
    !["", "NOT_DERIVED", "DERIVED_CMPD"].contains(&event.derived.to_string().as_str())
}

pub fn operands(event: &EventInfo) -> impl Iterator<Item = (i32, String)> {
    let all = event.code.into_iter().zip(event.name.iter().map(ToString::to_string));
    all.take(event.count as usize)
}

/// A row under one of the headings. What keeps an event from counting is often the same for all,
/// so only an available one shows its note.
pub fn print_row(out: Out, event: &EventInfo, available: Option<bool>) -> io::Result<()> {
    let word = |holds| if holds { "Yes" } else { "No" };
    write!(out, "{:<12} {:#x}  ", event.symbol, event.event_code)?;
    if let Some(available) = available {
        write!(out, "{:<6}", word(available))?;
    }
    write!(out, "{:<5}{}", word(is_derived(event)), event.long_descr)?;
    match event.note.to_string() {
        note if note.is_empty() || available == Some(false) => writeln!(out),
        note => writeln!(out, " ({note})"),
    }
}

pub struct Qualifier {
    /// `None` for one that chooses a mode.
    pub code: Option<i32>,
    /// With its colon.
    pub name: String,
    pub description: String,
}

/// The unit masks of a native event, and the modes that can be asked of it.
pub fn qualifiers(event: &EventInfo) -> Vec<Qualifier> {
    const MODES: [(&str, &str); 2] =
        [(":u=0", "count in user mode"), (":k=0", "count in kernel mode")];
    let after = |text: String, mark| text.rsplit(mark).next().unwrap_or_default().to_owned();
    let mask = |mask: Box<EventInfo>| Qualifier {
        code: Some(mask.event_code),
        name: format!(":{}", after(mask.symbol.to_string(), ":")),
        description: after(mask.long_descr.to_string(), "masks:"),
    };
    let mode = |(name, description): (&str, &str)| Qualifier {
        code: None,
        name: name.to_owned(),
        description: description.to_owned(),
    };
    let has_modes = event.component_index == 0 && !tools::is_tracepoint(event.event_code);
    let modes = MODES.into_iter().filter(|_| has_modes).map(mode);
    described(tools::masks(event.event_code)).map(mask).chain(modes).collect()
}
