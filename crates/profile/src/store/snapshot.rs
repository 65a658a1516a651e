//! A part's whole log in memory: how tallies travel to an analyzer, and how it saves them.

use super::directory::{PART_EXTENSION, create_ignored};
use super::log::{self, Batch};
use super::manifest::{JobId, Manifest};
use super::writer::LONG_RUN_NS;
use super::{Error, RunDir};
use crate::{Profile, Run};
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The most that a snapshot's frames hold together.
const MOST_PAYLOAD_BYTES: u64 = 512 << 20;

/// The log that holds just `profile`, unless that is too large.
pub fn encode(profile: &Profile) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut batch = Batch::begin(&mut bytes, &profile.run).ok()?;
    batch.whole(profile).ok()?;
    batch.finish(true).ok()?;
    (payload_bytes(&bytes)? <= MOST_PAYLOAD_BYTES).then_some(bytes)
}

/// `None` unless it is whole, sound and not too large.
pub fn decode(bytes: &[u8]) -> Option<Profile> {
    payload_bytes(bytes).filter(|&total| total <= MOST_PAYLOAD_BYTES)?;
    let (profile, is_whole) = log::replay_from(bytes, Path::new("")).ok()?;
    is_whole.then_some(profile)
}

/// As the headers claim.
fn payload_bytes(mut frames: &[u8]) -> Option<u64> {
    let mut total = 0;
    while let Some((header, rest)) = frames.split_first_chunk::<12>() {
        let [stored, payload] = [1, 2].map(|word| u32::from_le_bytes(header.as_chunks().0[word]));
        (frames, total) = (rest.get(stored as usize..)?, total + u64::from(payload));
    }
    Some(total)
}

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

    /// Replaces the part of `stream` with a snapshot that [`decode`] has found to be of `run`.
    pub fn save_snapshot(
        &self,
        (rank, stream): (Option<u32>, u64),
        snapshot: &[u8],
        run: &Run,
    ) -> Result<(), Error> {
        self.restore()?;
        let owner = rank.map_or("stream".to_owned(), |rank| format!("rank-{rank:06}"));
        let path = self.absolute.join(format!("{owner}-{stream:016x}.{PART_EXTENSION}"));
        let draft = path.with_extension("nonius-copy");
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
