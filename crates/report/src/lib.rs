//! Nonius profiles as text, JSON, CSV and HTML.

#![forbid(unsafe_code)]

mod analyses;
mod caveats;
mod csv;
mod diff;
mod endings;
mod errno;
mod escape;
mod fields;
mod findings;
mod hotspots;
pub mod html;
mod json;
mod metrics;
mod misuse;
pub mod papiex;
mod places;
mod ranks;
mod repeats;
mod text;
mod trees;
mod units;
mod wording;

pub use csv::write_csv;
pub use diff::{Diff, Side};
pub use json::{write_diff as write_diff_json, write_json};
pub use text::{Style, saved_line, summary, write_diff, write_text};

/// The words that reports use, for other outputs to agree with.
pub mod words {
    pub use crate::errno::name as errno;
    pub use crate::escape::{command, name, printable};
    pub use crate::fields::{ending_fields, file_kind, lower_bounds};
    pub use crate::hotspots::sample_notes;
    pub use crate::places::offset;
    pub use crate::units::{counted, duration, exact};
}
