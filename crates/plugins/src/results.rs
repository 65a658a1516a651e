//! What the analyses of a job have found, and its file in the run directory.

use crate::events::Events;
use crate::maps::Maps;
use crate::merge::by_field;
use crate::profile::Calls;
use crate::topology::Topology;
use crate::waits::Waits;
use crate::{Merge, Output, Table};
use nonius_profile::store::frame;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const EXTENSION: &str = "nonius-analyses";
const MAGIC: &[u8; 8] = b"NONIUSAN";
const VERSION: u32 = 1;

/// One part for each analysis.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct Results {
    pub events: Events,
    pub profile: Calls,
    pub topology: Topology,
    pub maps: Maps,
    pub waits: Waits,
    /// The user's own, by name.
    pub plugins: Table<String, Output>,
}
by_field!(Results: events, profile, topology, maps, waits, plugins);

/// Why results cannot be saved or had.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("cannot write {path:?}: {cause}")]
    Writing { path: PathBuf, cause: io::Error },
    #[error("cannot read {path:?}: {cause}; check its permissions, or copy the run again")]
    Reading { path: PathBuf, cause: io::Error },
    #[error("{path:?} has analyses of version {version}; read it with a newer Nonius")]
    Newer { path: PathBuf, version: u32 },
    #[error("{path:?} is damaged; copy it again, or delete it")]
    Damaged { path: PathBuf },
    #[error(transparent)]
    Trace(#[from] nonius_trace::Error),
}

impl Results {
    /// Replaces this `part`'s file in a run's `directory`, atomically. Each [`Analyses`] that saves
    /// there needs a number of its own, such as a random one.
    ///
    /// [`Analyses`]: crate::Analyses
    pub fn save(&self, directory: &Path, part: u64) -> Result<(), Error> {
        let path = directory.join(format!("{part:016x}.{EXTENSION}"));
        let temporary = path.with_extension("nonius-copy");
        let write = || {
            let frame = frame::encode(&serde_json::to_vec(self)?)?;
            let mut file = File::create(&temporary)?;
            file.write_all(&[MAGIC, &VERSION.to_le_bytes()[..], &frame].concat())?;
            fs::rename(&temporary, &path)
        };
        write().map_err(|cause| {
            let _ = fs::remove_file(&temporary);
            Error::Writing { path, cause }
        })
    }

    /// The merge of all parts in a run's `directory`, if it has any.
    pub fn load(directory: &Path) -> Result<Option<Self>, Error> {
        let paths = fs::read_dir(directory).and_then(|all| all.map(|it| Ok(it?.path())).collect());
        let mut paths: Vec<PathBuf> =
            paths.map_err(|cause| Error::Reading { path: directory.to_owned(), cause })?;
        paths.retain(|path| path.extension() == Some(EXTENSION.as_ref()) && path.is_file());
        paths.sort();
        let mut all: Option<Self> = None;
        for path in paths {
            all.get_or_insert_default().merge(Self::read(path)?);
        }
        Ok(all)
    }

    fn read(path: PathBuf) -> Result<Self, Error> {
        let bytes =
            fs::read(&path).map_err(|cause| Error::Reading { path: path.clone(), cause })?;
        let Some((version, mut rest)) =
            bytes.strip_prefix(MAGIC).and_then(|it| it.split_first_chunk())
        else {
            return Err(Error::Damaged { path });
        };
        let version = u32::from_le_bytes(*version);
        if version > VERSION {
            return Err(Error::Newer { path, version });
        }
        let payload = frame::decode(&mut rest, frame::MAX_PAYLOAD_BYTES).ok().flatten();
        payload.and_then(|it| serde_json::from_slice(&it).ok()).ok_or(Error::Damaged { path })
    }
}
