//! The run directories in which an analyzer saves the snapshots of its streams.

use super::directory::{PART_EXTENSION, create_ignored};
use super::manifest::{JobId, Manifest};
use super::writer::LONG_RUN_NS;
use super::{Error, RunDir, draft};
use crate::Run;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Makes a directory for runs, which git ignores if it is new.
pub fn create_parent(path: &Path) -> io::Result<()> {
    create_ignored(path)
}

fn path_of(parent: &Path, job: u64) -> PathBuf {
    parent.join(format!("job-{job:016x}"))
}

/// The stream of each rank of `job` that has a part under `parent`.
pub fn saved_ranks(parent: &Path, job: u64) -> HashMap<u32, u64> {
    let owner = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let (rank, rest) = name.strip_prefix("rank-")?.split_once('-')?;
        Some((rank.parse().ok()?, u64::from_str_radix(rest.split('.').next()?, 16).ok()?))
    };
    fs::read_dir(path_of(parent, job)).into_iter().flatten().flatten().filter_map(owner).collect()
}

impl RunDir {
    /// The directory under `parent` for the streams of `job`, which another analyzer or an earlier
    /// one may have made. `ranks` is for a job that has a collector for each.
    pub fn for_streams(parent: &Path, job: u64, ranks: Option<JobId>) -> Result<Self, Error> {
        let path = path_of(parent, job);
        fs::create_dir_all(&path).map_err(Error::writing(&path))?;
        let now = || Manifest::starting_at(SystemTime::now());
        match ranks.map_or_else(now, Manifest::of_job).claim(&path) {
            Ok(()) | Err(Error::Occupied { .. }) => {}
            Err(error) => return Err(error),
        }
        Self::new(&path, Manifest::read_shared(&path)?.check_format(&path)?, false)
    }

    /// Replaces the part of `stream` with a snapshot that [`decode`](super::snapshot::decode) has found to be of `run`.
    pub fn save_snapshot(
        &self,
        (rank, stream): (Option<u32>, u64),
        snapshot: &[u8],
        run: &Run,
    ) -> Result<(), Error> {
        self.restore()?;
        let owner = rank.map_or("stream".to_owned(), |rank| format!("rank-{rank:06}"));
        let path = self.absolute.join(format!("{owner}-{stream:016x}.{PART_EXTENSION}"));
        let draft = path.with_extension(draft::EXTENSION);
        let replace = || -> io::Result<()> {
            let mut file = File::create(&draft)?;
            file.write_all(snapshot)?;
            if run.complete && run.wall_ns >= LONG_RUN_NS {
                file.sync_data()?;
            }
            fs::rename(&draft, &path)
        };
        replace()
            .inspect_err(|_| drop(fs::remove_file(&draft)))
            .map_err(Error::writing(self.path()))
    }
}
