//! A file that takes another's place once it is whole.

use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

pub const EXTENSION: &str = "nonius-copy";
const DESCRIPTORS: &str = "/proc/self/fd";

/// Where the file system allows, it has no name while it is written, so a kill leaves nothing.
pub struct Draft<'a> {
    pub file: File,
    target: &'a Path,
    name: Option<PathBuf>,
}

impl<'a> Draft<'a> {
    pub fn of(target: &'a Path) -> io::Result<Self> {
        // One that could not be removed earlier would block every later one.
        let name = target.with_extension(EXTENSION);
        let _ = fs::remove_file(&name);
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let directory = target.parent().filter(|_| Path::new(DESCRIPTORS).exists());
        if let Some(Ok(file)) = directory.map(|it| open(it, flags, Mode::from_raw_mode(0o666))) {
            return Ok(Self { file: file.into(), target, name: None });
        }
        Ok(Self { file: File::create_new(&name)?, target, name: Some(name) })
    }

    pub fn publish(mut self) -> io::Result<()> {
        let name = self.target.with_extension(EXTENSION);
        if self.name.is_none() {
            match self.link(self.target) {
                // Only a file with a name can replace another.
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => self.link(&name)?,
                outcome => return outcome,
            }
        }
        fs::rename(self.name.insert(name), self.target)?;
        self.name = None;
        Ok(())
    }

    fn link(&self, path: &Path) -> io::Result<()> {
        let own = format!("{DESCRIPTORS}/{}", self.file.as_raw_fd());
        Ok(linkat(CWD, own, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        self.name.iter().for_each(|name| drop(fs::remove_file(name)));
    }
}
