//! A directory that the ranks of a job share. No rank waits for another or lists the others' files.

use super::directory::{PART_EXTENSION, create_ignored};
use super::manifest::{JobId, Manifest};
use super::{Error, RunDir, location};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// A rank's place in the directory.
#[derive(Clone, Copy, Debug)]
pub(super) struct Seat {
    pub rank: u32,
    is_founder: bool,
}

impl RunDir {
    /// Claims `path` for `job` unless another of its ranks has, and takes the place of `rank` in
    /// it. It may hold other files, but not another run.
    pub fn join(path: impl AsRef<Path>, job: JobId, rank: u32) -> Result<Self, Error> {
        Self::new(path.as_ref(), Manifest::of_job(job), false)?.enter(rank)
    }

    /// Joins `parent/name`. Jobs of the same name go on to `name-2` and so forth: each rank finds
    /// its place taken in those of the earlier ones.
    pub fn join_in(parent: &Path, name: &str, job: JobId, rank: u32) -> Result<Self, Error> {
        create_ignored(parent).map_err(Error::writing(parent))?;
        Self::join_free(&parent.join(location::safe_name(name)), job, rank, true)
    }

    /// Likewise, at `first` or after it, in a directory that is the user's.
    pub fn join_from(first: &Path, job: JobId, rank: u32) -> Result<Self, Error> {
        Self::join_free(first, job, rank, false)
    }

    fn join_free(first: &Path, job: JobId, rank: u32, is_ours: bool) -> Result<Self, Error> {
        let (mut path, mut number) = (first.as_os_str().to_owned(), 1u64);
        loop {
            match Self::new(path.as_ref(), Manifest::of_job(job), is_ours)?.enter(rank) {
                Err(Error::Occupied { .. }) => number += 1,
                outcome => return outcome,
            }
            path = first.into();
            path.push(format!("-{number}"));
        }
    }

    fn enter(mut self, rank: u32) -> Result<Self, Error> {
        fs::create_dir_all(self.path()).map_err(Error::writing(self.path()))?;
        let occupied = || Error::Occupied { path: self.path().to_owned() };
        // Logs without their manifest would be merged into the new run.
        if !self.has_manifest() && self.parts().is_ok_and(|parts| parts.is_empty()) {
            match self.manifest.claim(self.path()) {
                Ok(()) | Err(Error::Occupied { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        let own = self.manifest;
        self.manifest = match Manifest::read_shared(self.path()) {
            Ok(found) if found.job == self.manifest.job => found,
            Err(error @ Error::Read { .. }) => return Err(error),
            _ => return Err(occupied()),
        };
        File::create_new(self.part_of(rank)).map_err(Error::claiming(self.path()))?;
        self.seat = Some(Seat { rank, is_founder: self.manifest == own });
        Ok(self)
    }

    /// Whether this process has joined it as a rank.
    pub fn is_shared(&self) -> bool {
        self.seat.is_some()
    }

    /// Whether this rank made the directory, and rank 0 is not in it.
    pub fn stands_in_for_first(&self) -> bool {
        self.seat.is_some_and(|seat| seat.is_founder) && !self.part_of(0).exists()
    }

    /// Whether fewer than `size` ranks have joined it. Only the one that made the directory looks.
    pub fn lacks_ranks(&self, size: u32) -> bool {
        self.seat.is_some_and(|seat| seat.is_founder)
            && self.parts().is_ok_and(|parts| parts.len() < size as usize)
    }

    /// Says, once, that this rank has saved all it will. Of `size` ranks, exactly one gets `true`:
    /// the last, however close they are.
    ///
    /// They meet in pairs, as in a knockout. The first of a pair leaves a mark, and the second
    /// takes it away and goes on to the next round for both.
    pub fn is_last_to_leave(&self, size: u32) -> Result<bool, Error> {
        let (mut place, mut places) = (self.seat.map_or(0, |seat| seat.rank), size);
        while places > 1 {
            let mark = self.absolute.join(format!("{}-of-{places}.nonius-mark", place / 2));
            if place ^ 1 < places {
                match File::create_new(&mark) {
                    Ok(_) => return Ok(false),
                    Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
                        let _ = fs::remove_file(&mark);
                    }
                    Err(cause) => return Err(Error::writing(self.path())(cause)),
                }
            }
            (place, places) = (place / 2, places.div_ceil(2));
        }
        Ok(true)
    }

    /// Logs are merged in the order of their names, and the first gives the command.
    pub(super) fn part_of(&self, rank: u32) -> PathBuf {
        self.absolute.join(format!("rank-{rank:06}.{PART_EXTENSION}"))
    }
}
