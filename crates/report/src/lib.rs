//! Nonius profiles as text, JSON and CSV.

#![forbid(unsafe_code)]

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
