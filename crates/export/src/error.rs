//! Why an export failed.

use std::io;
use std::path::{Path, PathBuf};

/// Why an export failed. It has then left nothing behind.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error(
        "the run in {run:?} has no trace; record one with `nonius run --trace`, or export the \
         profile with --format parquet"
    )]
    NoTrace { run: PathBuf },
    #[error("the run in {run:?} has no call stacks; sample them with `nonius run --sample`")]
    NoSamples { run: PathBuf },
    #[error("{path:?} exists already; remove it, or give -o another name")]
    Exists { path: PathBuf },
    #[error("cannot write {path:?}: {cause}; give -o a place that you may write to, with room")]
    Writing { path: PathBuf, cause: io::Error },
    #[error(
        "cannot load OTF2 3.0 or later: {cause}; install it (on Debian, otf2-tools), load its \
         module, or give the library's path in NONIUS_LIBOTF2"
    )]
    NoLibrary { cause: String },
    #[error(
        "the run lacks {missing} of its ranks, and OTF2 needs files for each; the limit is {limit}, \
         so export it with --format perfetto or parquet"
    )]
    MissingRanks { missing: u64, limit: u64 },
    #[error("the export was interrupted")]
    Interrupted,
    #[error(transparent)]
    Profile(#[from] nonius_profile::store::Error),
    #[error(transparent)]
    Trace(#[from] nonius_trace::Error),
}

/// What ends a format's writer, which knows only the name of the draft.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error(transparent)]
    Writing(#[from] io::Error),
    #[error(transparent)]
    Other(#[from] Error),
}

impl Stop {
    pub fn at(self, path: &Path) -> Error {
        match self {
            Self::Writing(cause) => Error::Writing { path: path.to_owned(), cause },
            Self::Other(error) => error,
        }
    }
}
