//! What can go wrong with a run directory.

use super::manifest::{FILE_NAME, FORMAT};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// A failure to save or open a run. Each message names the path, the cause and the next step.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error("{path:?} already holds a run; name another directory with -o, or delete this one")]
    Occupied { path: PathBuf },
    #[error("cannot write {path:?}: {cause}; {}", remedy_for_writing(cause))]
    Write { path: PathBuf, cause: io::Error },
    #[error("cannot read {path:?}: {cause}; check its permissions, or copy the run again")]
    Read { path: PathBuf, cause: io::Error },
    #[error("{path:?} does not exist; give the directory that `nonius run` named when it ended")]
    Missing { path: PathBuf },
    #[error(
        "{path:?} is not a run directory: it has no {FILE_NAME}; give the directory that \
         `nonius run` named when it ended"
    )]
    Foreign { path: PathBuf },
    #[error(
        "{path:?} has format {format}, and this Nonius reads up to {FORMAT}; install a newer one"
    )]
    Newer { path: PathBuf, format: u64 },
    #[error(
        "cannot understand {path:?}: {cause}; open it with the Nonius that wrote it, or copy the \
         run again"
    )]
    Malformed { path: PathBuf, cause: serde_json::Error },
    #[error(
        "no run found in {parent:?} or the working directory; make one with \
         `nonius run -- COMMAND`, or name a run's directory"
    )]
    NoRun { parent: PathBuf },
}

impl Error {
    pub(super) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::Write { path: path.to_owned(), cause }
    }

    /// For a file that is created exclusively in the run's directory at `path`.
    pub(super) fn claiming(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| match cause.kind() {
            ErrorKind::AlreadyExists => Self::Occupied { path: path.to_owned() },
            _ => Self::writing(path)(cause),
        }
    }

    pub(super) fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::Read { path: path.to_owned(), cause }
    }
}

fn remedy_for_writing(cause: &io::Error) -> &'static str {
    match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            "free some space, or save elsewhere with -o DIR"
        }
        ErrorKind::FileTooLarge => "raise the limit on file size (`ulimit -f`)",
        _ if cause.raw_os_error() == Some(rustix::io::Errno::MFILE.raw_os_error()) => {
            "raise the limit on descriptors (`ulimit -n`)"
        }
        _ => "name a writable directory with -o DIR or NONIUS_DIR",
    }
}
