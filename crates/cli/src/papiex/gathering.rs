//! papiex as one of many ranks. They save their parts in a directory for the job, and the last to
//! end makes the job's files from it.

use super::output::Output;
use super::{environment, warn};
use crate::rank::{self, Rank};
use nonius_profile::store::{self, RunDir};
use nonius_profile::{Process, Profile};
use nonius_report::papiex::{Settings, Writer};
use std::ffi::OsStr;
use std::fs;

pub struct Gathering<'a> {
    rank: &'a Rank,
    pub store: RunDir,
}

impl<'a> Gathering<'a> {
    /// Without one, the rank writes its files alone.
    pub fn join(rank: &'a Rank, output: &Output, program: &OsStr) -> Option<Self> {
        let Some(name) = &rank.job_name else {
            warn("nothing tells which job the ranks belong to, so each writes its files alone");
            return None;
        };
        if !rank::can_start(program) {
            return None;
        }
        let place = output.placed(format!("papiex.{}", name.label()).as_ref());
        let store = RunDir::join_from(place.as_ref(), rank.job(), rank.number);
        let store = store.inspect_err(|error| warn(format!("each rank writes alone: {error}")));
        Some(Self { rank, store: store.ok()? })
    }

    /// Writes this rank's files, and the job's if it is the last. Returns what there is to say.
    pub fn finish(
        &self,
        part: &Profile,
        saved: Result<(), store::Error>,
        output: &mut Output,
        settings: &Settings,
    ) -> String {
        let mut text = output.write(Writer::new(&without_mpi(part), settings).bundles());
        // They are all that there will be, if another rank never ends or runs without papiex.
        let writer = Writer::new(part, settings);
        let drafted = writer.bundles().try_for_each(|it| output.draft(self.store.path(), &it));
        let job = match self.rank.leave(&self.store, part) {
            Ok(true) => self.store.load().map(Some),
            left => left.map(|_| None),
        };
        match &job {
            Ok(Some(job)) => {
                let writer = Writer::new(job, settings);
                text += &output.write(writer.bundles().filter(|it| it.process.mpi.is_some()));
                if !output.has_failed {
                    let _ = fs::remove_dir_all(self.store.path());
                }
                environment::run_closing_command();
            }
            _ if part.world_size().is_some_and(|size| self.store.lacks_ranks(size)) => {
                let place = self.store.path().display();
                text += &format!("papiex: not every rank is measured; the files are in {place}\n");
            }
            _ => {}
        }
        let errors = saved.and(job).map_err(anyhow::Error::from).and(drafted).err();
        text + &errors.map(|error| format!("papiex: {error:#}\n")).unwrap_or_default()
    }
}

/// The processes that are no tasks of an MPI job. Their files owe nothing to the other ranks.
fn without_mpi(part: &Profile) -> Profile {
    let plain = part.processes.iter().filter(|process| process.mpi.is_none());
    let plain = plain.map(|process| Process { rank: None, placement: None, ..process.clone() });
    Profile { processes: plain.collect(), ..part.clone() }
}
