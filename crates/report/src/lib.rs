//! Nonius profiles as text, JSON, CSV and HTML.

#![forbid(unsafe_code)]

mod analyses;
mod csv;
mod errno;
mod escape;
pub mod html;
mod json;
mod metrics;
mod misuse;
pub mod papiex;
mod ranks;
mod text;
mod units;
mod wording;

pub use csv::write_csv;
pub use json::write_json;
pub use text::{Style, saved_line, summary, write_text};

/// The words that reports use, for other outputs to agree with.
pub mod words {
    pub use crate::errno::name as errno;
    pub use crate::escape::{command, name, printable};
    pub use crate::units::{counted, exact, size};
    pub use crate::wording::{ending_fields, file_kind, lower_bounds, offset, operation_name};
}
