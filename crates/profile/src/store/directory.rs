//! Making, opening and loading one run's directory.

use super::manifest::{FILE_NAME, Manifest, unix_ns};
use super::ranks::Seat;
use super::{Error, PartWriter, draft, location, log};
use crate::Profile;
use crate::merge::HostSpans;
use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};
use std::time::SystemTime;

pub(super) const PART_EXTENSION: &str = "nonius-part";
pub(super) const REPEAT_PREFIX: &str = "repeat-";

/// The directory of one run.
#[derive(Clone, Debug)]
pub struct RunDir {
    path: PathBuf,
    /// Saving must go on if this process changes its working directory.
    pub(super) absolute: PathBuf,
    pub(super) manifest: Manifest,
    /// If this process has joined it as a rank.
    pub(super) seat: Option<Seat>,
    /// Its parent is Nonius's own, and is hidden from git when it is made.
    in_default_parent: bool,
}

impl RunDir {
    /// Claims `path` for a new run, making it and its parents if need be. It may hold other
    /// files, but not another run.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let run = Self::new(path, Manifest::starting_at(SystemTime::now()), false)?;
        let is_new = !path.exists();
        fs::create_dir_all(path).map_err(Error::writing(path))?;
        // Logs without their manifest would be merged into the new run.
        if run.parts().is_ok_and(|parts| !parts.is_empty()) {
            return Err(Error::Occupied { path: path.to_owned() });
        }
        run.manifest.claim(path).inspect_err(|_| drop(is_new.then(|| fs::remove_dir(path))))?;
        Ok(run)
    }

    /// Makes a new directory under `parent`, named for the local time and the program.
    pub fn create_in(parent: impl AsRef<Path>, program_name: &str) -> Result<Self, Error> {
        let parent = parent.as_ref();
        let manifest = Manifest::starting_at(SystemTime::now());
        create_ignored(parent).map_err(Error::writing(parent))?;
        let name = location::run_name(manifest.start_unix_ns, program_name);
        let mut path = parent.join(&name);
        for number in 2u64.. {
            if create_if_absent(&path).map_err(Error::writing(parent))? {
                break;
            }
            path = parent.join(format!("{name}-{number}"));
        }
        manifest.claim(&path).inspect_err(|_| drop(fs::remove_dir(&path)))?;
        Self::new(&path, manifest, true)
    }

    /// Gives up the claim of a run that never started, and removes its directory if that is empty.
    /// That of a parallel job stays, for the other ranks.
    pub fn discard(self) {
        if self.is_shared() {
            return;
        }
        let _ = fs::remove_file(self.absolute.join(FILE_NAME));
        let _ = fs::remove_dir(&self.absolute);
    }

    /// Removes the copy that a dead collector was making of its log. No other may be at work here.
    pub fn remove_drafts(&self) {
        for part in self.parts().unwrap_or_default() {
            let _ = fs::remove_file(part.with_extension(draft::EXTENSION));
        }
    }

    /// Opens a run, which may be unfinished.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::new(path, Manifest::read(path)?.check_format(path)?, false)
    }

    pub(super) fn new(
        path: &Path,
        manifest: Manifest,
        in_default_parent: bool,
    ) -> Result<Self, Error> {
        let absolute = path::absolute(path).map_err(Error::writing(path))?;
        Ok(Self { path: path.to_owned(), absolute, manifest, seat: None, in_default_parent })
    }

    /// The path as it was given, for showing to the user.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// When the directory was claimed, since the Unix epoch.
    pub fn start_unix_ns(&self) -> u64 {
        self.manifest.start_unix_ns
    }

    /// Reads and merges all parts. The profile is not `complete` if one is missing, cut short or
    /// damaged.
    pub fn load(&self) -> Result<Profile, Error> {
        let paths = self.parts().map_err(Error::reading(&self.path))?;
        let mut failure = None;
        let mut spans = HostSpans::default();
        let mut parts = paths
            .iter()
            .map_while(|path| log::replay(path).map_err(|e| failure = Some(e)).ok())
            .inspect(|part| spans.add(part));
        let mut profile = parts.next().unwrap_or_default();
        profile.merge_all(parts);
        if let Some(job) = self.manifest.job {
            profile.run.wall_ns = spans.longest_ns();
            let size = job.size.or_else(|| profile.world_size());
            profile.run.complete &= size.is_none_or(|size| paths.len() >= size as usize);
        }
        if profile.run.start_unix_ns == 0 {
            profile.run.start_unix_ns = self.manifest.start_unix_ns;
        }
        if self.manifest.has_totals_only() {
            profile.run.totals_only = true;
            let threads = profile.processes.iter_mut().flat_map(|process| &mut process.threads);
            threads.for_each(|thread| thread.totals_only = true);
        }
        failure.map_or(Ok(profile), Err)
    }

    /// Where the run of this number goes if the command is repeated. The first is this one.
    pub fn path_of_repeat(&self, number: u32) -> PathBuf {
        self.path.join(format!("{REPEAT_PREFIX}{number}"))
    }

    /// This run and those that repeat it, in order.
    pub fn repeats(&self) -> Result<Vec<Self>, Error> {
        let entries = fs::read_dir(&self.absolute).map_err(Error::reading(&self.path))?;
        let number = |entry: fs::DirEntry| {
            entry.file_name().to_str()?.strip_prefix(REPEAT_PREFIX)?.parse().ok()
        };
        let numbers: BTreeSet<u32> = entries.flatten().filter_map(number).collect();
        let paths = numbers.into_iter().map(|number| self.path_of_repeat(number));
        let later = paths.filter(|path| path.join(FILE_NAME).exists()).map(Self::open);
        [Ok(self.clone())].into_iter().chain(later).collect()
    }

    /// A writer for a new part. It touches the disk only when it first saves.
    pub fn writer(&self, host: &str) -> PartWriter {
        if let Some(seat) = self.seat {
            return PartWriter::new(self.clone(), self.part_of(seat.rank));
        }
        let host = location::safe_name(host);
        let (pid, now) = (std::process::id(), unix_ns(SystemTime::now()));
        let path = self.absolute.join(format!("{host}-{pid}-{now:x}.{PART_EXTENSION}"));
        PartWriter::new(self.clone(), path)
    }

    pub(super) fn has_manifest(&self) -> bool {
        self.absolute.join(FILE_NAME).exists()
    }

    /// Puts back the directory and manifest, which a `make clean` or `git clean` may have deleted.
    pub(super) fn restore(&self) -> Result<(), Error> {
        match Manifest::read(&self.absolute) {
            Ok(manifest) if manifest == self.manifest => return Ok(()),
            // A rank that started after the deletion has made it anew.
            Ok(Manifest { job: Some(job), .. }) if Some(job) == self.manifest.job => return Ok(()),
            Ok(_) => return Err(Error::Occupied { path: self.path.clone() }),
            Err(_) => {}
        }
        if let Some(parent) = self.absolute.parent().filter(|_| self.in_default_parent) {
            create_ignored(parent).map_err(Error::writing(parent))?;
        }
        fs::create_dir_all(&self.absolute).map_err(Error::writing(&self.path))?;
        match self.manifest.claim(&self.absolute) {
            Err(_) if Manifest::read(&self.absolute).is_ok_and(|it| it == self.manifest) => Ok(()),
            outcome => outcome,
        }
    }

    /// Whether a file of a run has the name of a collector's log.
    pub fn is_part(path: &Path) -> bool {
        path.extension() == Some(PART_EXTENSION.as_ref())
    }

    pub(super) fn parts(&self) -> io::Result<Vec<PathBuf>> {
        let mut parts = Vec::new();
        for entry in fs::read_dir(&self.absolute)? {
            let path = entry?.path();
            if Self::is_part(&path) && path.is_file() {
                parts.push(path);
            }
        }
        parts.sort();
        Ok(parts)
    }
}

/// Makes a directory that git ignores. One that exists is the user's, and is left as it is.
pub(super) fn create_ignored(path: &Path) -> io::Result<()> {
    if let Some(parent) = path.parent() {
        fs::create_dir_all(parent)?;
    }
    if create_if_absent(path)? {
        fs::write(path.join(".gitignore"), "*\n")?;
    }
    Ok(())
}

fn create_if_absent(path: &Path) -> io::Result<bool> {
    match fs::create_dir(path) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(false),
        outcome => outcome.map(|()| true),
    }
}
