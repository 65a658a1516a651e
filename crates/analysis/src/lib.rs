//! Statistics and rankings over a Nonius profile.
//!
//! What was not measured is `None`, never zero. Sums saturate, since the figures come from memory
//! that the measured program can write over.

#![forbid(unsafe_code)]

mod events;
mod files;
mod hosts;
mod metrics;
mod notes;
mod program_name;
mod programs;
mod statistics;
mod totals;

pub use events::{JobEvent, Status, coverage, instructions_per_cycle, job_events};
pub use files::{FileGroup, file_groups, ranked_files};
pub use metrics::{METRICS, Metric, Quantity, Unit};
pub use notes::{Note, Processes, notes};
pub use program_name::program_name;
pub use programs::{Program, ThreadGroup, ThreadKind, programs};
pub use statistics::Statistics;
pub use totals::{Totals, sum, threads};
