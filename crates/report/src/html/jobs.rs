//! The live page's list of jobs.

use super::table::bounded;
use crate::endings::outcome;
use crate::escape::command;
use nonius_analysis::{Ranks, Totals};
use nonius_profile::Profile;
use serde::Serialize;

/// Whether more is to come from a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    /// A collector is still sending.
    Running,
    /// Nothing is sending, whether the job ended or was lost.
    Saved,
}

/// One job in the list. It is small, so a server can keep it in place of the profile.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct JobRow {
    id: String,
    state: JobState,
    command: String,
    /// How it ended, in words.
    outcome: String,
    start_unix_ns: u64,
    wall_ns: u64,
    cpu_ns: Option<u64>,
    processes: usize,
    ranks: usize,
}

impl JobRow {
    /// The row of the job whose page is at `jobs/ID/page`.
    pub fn of(id: &str, state: JobState, profile: &Profile) -> Self {
        let totals = Totals::of(profile);
        let outcome = match state {
            JobState::Running => "running".to_owned(),
            JobState::Saved => outcome(totals.ending).0,
        };
        Self {
            id: id.to_owned(),
            state,
            command: bounded(command(&profile.run.command)),
            outcome,
            start_unix_ns: profile.run.start_unix_ns,
            wall_ns: profile.run.wall_ns,
            cpu_ns: totals.usage(|usage| usage.cpu_ns),
            processes: totals.processes.len(),
            ranks: Ranks::of(profile).worlds.iter().map(|world| world.ranks.len()).sum(),
        }
    }
}
