//! The small file that claims a directory for a run and states its format.

use super::Error;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

pub const FILE_NAME: &str = "nonius-run.json";
pub const FORMAT: u64 = 2;
const MAX_BYTES: u64 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    format: u64,
    /// When the directory was claimed. It also tells this run from a later one at the same path.
    #[serde(default)]
    pub start_unix_ns: u64,
}

impl Manifest {
    pub fn starting_at(time: SystemTime) -> Self {
        Self { format: FORMAT, start_unix_ns: unix_ns(time) }
    }

    /// Of several runs that claim one directory at once, exactly one succeeds.
    pub fn claim(&self, directory: &Path) -> Result<(), Error> {
        let path = directory.join(FILE_NAME);
        let mut file = File::create_new(&path).map_err(|cause| match cause.kind() {
            ErrorKind::AlreadyExists => Error::Occupied { path: directory.to_owned() },
            _ => Error::writing(directory)(cause),
        })?;
        file.write_all(format!("{}\n", serde_json::json!(self)).as_bytes()).map_err(|cause| {
            let _ = fs::remove_file(&path);
            Error::writing(directory)(cause)
        })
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
