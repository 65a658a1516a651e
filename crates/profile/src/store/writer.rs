//! Saving one collector's part as the job runs.

use super::draft::Draft;
use super::log::{self, Batch};
use super::{Error, RunDir};
use crate::{FileKey, Process, Profile, Run, Site, SiteId};
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

/// Compacting only after this much growth keeps its total cost linear in what is appended.
const GROWTH_BEFORE_REWRITE: u64 = 4;
const LEAST_BYTES_TO_COMPACT: u64 = 1 << 20;
/// A run this long can afford an `fsync` before its log is replaced. NFS reports a full disk no
/// earlier than that.
pub(super) const LONG_RUN_NS: u64 = 10_000_000_000;

/// What differs from the last save. Each entry replaces the earlier one of the same id or key.
#[derive(Default)]
#[allow(missing_docs)]
pub struct Changes<'a> {
    pub processes: Vec<Process>,
    pub files: Vec<(&'a FileKey, &'a crate::File)>,
    pub sites: Vec<(&'a SiteId, &'a Site)>,
    pub removed_files: Vec<FileKey>,
    pub stacks: crate::Stacks,
    pub timeline: Option<crate::Timeline>,
}

/// The only writer of one part. It keeps no descriptor open between saves.
#[derive(Debug)]
pub struct PartWriter {
    directory: RunDir,
    path: PathBuf,
    /// The length of the log's sound frames.
    length: u64,
    length_at_rewrite: u64,
    /// The log lacks changes that later appends will not repeat.
    behind: bool,
}

impl PartWriter {
    pub(super) fn new(directory: RunDir, path: PathBuf) -> Self {
        Self { directory, path, length: 0, length_at_rewrite: 0, behind: false }
    }

    /// Saves what changed. `run` replaces the last.
    pub fn append(&mut self, run: &Run, changes: &Changes) -> Result<(), Error> {
        let outcome = self.directory.restore().and_then(|()| {
            let log = self.open_log()?;
            let fill = |batch: &mut Batch<&File>| {
                batch.remove_files(changes.removed_files.iter())?;
                let (files, sites) = (changes.files.iter().copied(), changes.sites.iter().copied());
                batch.upsert(&changes.processes, files, sites)?;
                batch.timelines(&changes.timeline)?;
                batch.stacks(&changes.stacks)
            };
            self.extend(&log, run, !self.behind, fill)
        });
        self.behind |= outcome.is_err();
        outcome
    }

    /// Whether the next save should be a [`rewrite`](Self::rewrite): an append failed, the log was
    /// deleted, or it has grown to several times its size at the last rewrite.
    pub fn wants_rewrite(&self) -> bool {
        let limit = (self.length_at_rewrite * GROWTH_BEFORE_REWRITE).max(LEAST_BYTES_TO_COMPACT);
        self.behind
            || self.length > limit
            || fs::metadata(&self.path).map_or(0, |log| log.len()) != self.length
            || !self.directory.has_manifest()
    }

    /// Replaces the log with a compact copy of `profile`, atomically. Where a copy does not fit,
    /// it appends only what the log lacks. If that fails too, the log stays as it was.
    pub fn rewrite(&mut self, profile: &Profile) -> Result<(), Error> {
        self.behind = true;
        self.directory.restore()?;
        if let Err(cause) = self.replace(profile) {
            self.catch_up(profile).map_err(|_| Error::writing(self.directory.path())(cause))?;
        }
        self.behind = false;
        self.length_at_rewrite = self.length;
        Ok(())
    }

    fn replace(&mut self, profile: &Profile) -> io::Result<()> {
        let copy = Draft::of(&self.path)?;
        let mut batch = Batch::begin(&copy.file, &profile.run)?;
        batch.whole(profile)?;
        let length = batch.finish(true)?;
        if profile.run.wall_ns >= LONG_RUN_NS {
            copy.file.sync_data()?;
        }
        copy.publish()?;
        self.length = length;
        Ok(())
    }

    /// Reads the log back, so that the usual path need not remember what it has saved.
    fn catch_up(&mut self, profile: &Profile) -> Result<(), Error> {
        let log = self.open_log()?;
        let saved = log::replay(&self.path)?;
        self.extend(&log, &profile.run, true, |batch| batch.difference(&saved, profile))
    }

    /// Opens the log just after its last sound frame, or afresh if it was deleted or cut.
    fn open_log(&mut self) -> Result<File, Error> {
        let failure = Error::writing(self.directory.path());
        let log = File::options().append(true).create(true).open(&self.path).map_err(&failure)?;
        let found = log.metadata().map_err(&failure)?.len();
        if found < self.length {
            (self.length, self.behind) = (0, true);
        }
        if found != self.length {
            log.set_len(self.length).map_err(&failure)?;
        }
        Ok(log)
    }

    fn extend(
        &mut self,
        log: &File,
        run: &Run,
        up_to_date: bool,
        fill: impl FnOnce(&mut Batch<&File>) -> io::Result<()>,
    ) -> Result<(), Error> {
        let outcome = Batch::begin(log, run).and_then(|mut batch| {
            fill(&mut batch)?;
            batch.finish(up_to_date)
        });
        // A torn frame is taken back at once: on a full disk the program needs the room.
        self.length += outcome
            .inspect_err(|_| drop(log.set_len(self.length)))
            .map_err(Error::writing(self.directory.path()))?;
        Ok(())
    }
}
