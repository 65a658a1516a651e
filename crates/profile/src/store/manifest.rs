//! The small file that claims a directory for a run and states its format.

use super::Error;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub const FILE_NAME: &str = "nonius-run.json";
pub const FORMAT: u64 = 3;
const MAX_BYTES: u64 = 1 << 16;
const NAP: Duration = Duration::from_millis(10);
const NAPS: u32 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    format: u64,
    /// When the directory was claimed. It also tells this run from a later one at the same path.
    #[serde(default)]
    pub start_unix_ns: u64,
    /// The job whose ranks share the directory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<JobId>,
}

/// What the ranks of one parallel job have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobId {
    /// A hash of what the launcher calls it, if it calls it anything.
    pub key: Option<u64>,
    /// The number of ranks, if the launcher tells.
    pub size: Option<u32>,
}

impl Manifest {
    pub fn starting_at(time: SystemTime) -> Self {
        Self { format: FORMAT, start_unix_ns: unix_ns(time), job: None }
    }

    pub fn of_job(job: JobId) -> Self {
        Self { job: Some(job), ..Self::starting_at(SystemTime::now()) }
    }

    /// Of several runs that claim one directory at once, exactly one succeeds.
    pub fn claim(&self, directory: &Path) -> Result<(), Error> {
        let path = directory.join(FILE_NAME);
        // Some file systems have no hard links.
        if self.job.is_some() && self.link(&path).is_ok() {
            return Ok(());
        }
        self.write(&path).map_err(Error::claiming(directory))
    }

    /// The other ranks read the file at once, so it must appear with its content.
    fn link(&self, path: &Path) -> io::Result<()> {
        let token = RandomState::new().hash_one(std::process::id());
        let draft = path.with_extension(format!("{token:x}.{}", super::draft::EXTENSION));
        self.write(&draft)?;
        let outcome = fs::hard_link(&draft, path);
        let _ = fs::remove_file(&draft);
        outcome
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        let text = format!("{}\n", serde_json::json!(self));
        File::create_new(path)?
            .write_all(text.as_bytes())
            .inspect_err(|_| drop(fs::remove_file(path)))
    }

    /// Reads one that another rank may be writing in place, for want of hard links.
    pub fn read_shared(directory: &Path) -> Result<Self, Error> {
        let is_empty = || fs::metadata(directory.join(FILE_NAME)).is_ok_and(|it| it.len() == 0);
        for _ in (0..NAPS).take_while(|_| is_empty()) {
            std::thread::sleep(NAP);
        }
        Self::read(directory)
    }

    pub fn read(directory: &Path) -> Result<Self, Error> {
        let path = directory.join(FILE_NAME);
        let metadata = match fs::metadata(&path) {
            Ok(metadata) if metadata.is_file() => metadata,
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => {
                return Err(Error::reading(directory)(cause));
            }
            _ if directory.exists() => return Err(Error::Foreign { path: directory.to_owned() }),
            _ => return Err(Error::Missing { path: directory.to_owned() }),
        };
        if metadata.len() == 0 {
            // The run was killed between creating the manifest and writing it.
            return Ok(Self::starting_at(metadata.modified().unwrap_or(UNIX_EPOCH)));
        }
        let mut bytes = Vec::new();
        File::open(&path)
            .and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes))
            .map_err(Error::reading(&path))?;
        serde_json::from_slice(&bytes).map_err(|cause| Error::Malformed { path, cause })
    }

    pub fn has_totals_only(self) -> bool {
        self.format < 2
    }

    pub fn check_format(self, directory: &Path) -> Result<Self, Error> {
        if self.format > FORMAT {
            return Err(Error::Newer { path: directory.to_owned(), format: self.format });
        }
        Ok(self)
    }
}

pub fn unix_ns(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}
