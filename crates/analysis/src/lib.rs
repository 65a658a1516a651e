//! Statistics and rankings over a Nonius profile.
//!
//! What was not measured is `None`, never zero. Sums saturate, since the figures come from memory
//! that the measured program can write over.

#![forbid(unsafe_code)]

mod activity;
mod balance;
pub mod comparison;
pub mod derived;
mod events;
mod failures;
mod files;
pub mod findings;
mod hosts;
mod likeness;
mod load;
mod metrics;
pub mod mpi;
mod notes;
mod parents;
mod pattern;
mod program_name;
mod programs;
mod ranking;
mod ranks;
mod regions;
mod rollups;
pub mod samples;
mod sites;
mod statistics;
mod time_split;
mod timeline;
mod totals;
mod tree;

pub use activity::{Activity, Tally, waits_in_vain};
pub use balance::Unattributed;
pub use events::{JobEvent, Status, coverage, instructions_per_cycle, job_events};
pub use failures::{Failure, failures};
pub use files::{FileGroup, file_groups, own_file_groups, ranked_by_metadata, ranked_files};
pub use load::Load;
pub use metrics::{METRICS, Metric, Quantity, Unit};
pub use notes::{Note, Processes, notes};
pub use parents::parents;
pub use pattern::{Bucket, Pattern};
pub use program_name::program_name;
pub use programs::{Program, ThreadGroup, ThreadKind, programs};
pub use ranking::cut;
pub use ranks::{Ranges, Rank, RankNote, Ranks, World, workers};
pub use regions::{LEAST_COSTS, RegionRow, Regions, identify as identify_region};
pub use rollups::{Peer, Rollup, busy_directories, directories, mounts, peers};
pub use sites::{SiteUse, Sites};
pub use statistics::Statistics;
pub use time_split::TimeSplit;
pub use timeline::Steps;
pub use totals::{Totals, sum, threads};
