//! An output that gets its name only when it is whole, and never takes another's.

use crate::Error;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

pub struct Output<'a> {
    path: &'a Path,
    /// Beside it, and so on its file system. It is removed with whatever it holds.
    workshop: TempDir,
}

impl<'a> Output<'a> {
    pub fn prepare(path: &'a Path) -> Result<Self, Error> {
        if path.symlink_metadata().is_ok() {
            return Err(Error::Exists { path: path.to_owned() });
        }
        let parent = path.parent().unwrap_or(path).join(".");
        // Unlike that of `tempdir_in`, this error does not name the hidden directory.
        fs::metadata(&parent).map_err(failure(path))?;
        let workshop = tempfile::Builder::new().prefix(".nonius-export-").tempdir_in(parent);
        Ok(Self { path, workshop: workshop.map_err(failure(path))? })
    }

    /// Where to make the file or directory.
    pub fn draft(&self) -> PathBuf {
        self.workshop.path().join("draft")
    }

    /// The name is claimed first, because NFS and Lustre have no rename that refuses to replace.
    pub fn publish(self) -> Result<(), Error> {
        let (draft, path) = (self.draft(), self.path);
        let is_directory = draft.is_dir();
        let claimed =
            if is_directory { fs::create_dir(path) } else { File::create_new(path).map(drop) };
        claimed.map_err(failure(path))?;
        fs::rename(draft, path).map_err(failure(path)).inspect_err(|_| {
            let _ = if is_directory { fs::remove_dir(path) } else { fs::remove_file(path) };
        })
    }
}

fn failure(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| match cause.kind() {
        ErrorKind::AlreadyExists => Error::Exists { path: path.to_owned() },
        _ => Error::Writing { path: path.to_owned(), cause },
    }
}
