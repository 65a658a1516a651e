//! Writing a file so that no reader sees half of it.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

/// How the name of a file starts while it is being written.
pub const DRAFT_PREFIX: &str = ".tmp";

/// Puts a new file at `path`, with `mode` less the umask.
///
/// A process that runs or has mapped the old file keeps it unchanged.
pub fn replace(path: &Path, content: &[u8], mode: u32) -> io::Result<()> {
    draft(path, content, mode)?.persist(path)?;
    Ok(())
}

/// Likewise, but fails if there is one. Over NFS, another host would lose a file that it has mapped.
pub fn create(path: &Path, content: &[u8], mode: u32) -> io::Result<()> {
    draft(path, content, mode)?.persist_noclobber(path)?;
    Ok(())
}

fn draft(path: &Path, content: &[u8], mode: u32) -> io::Result<tempfile::NamedTempFile> {
    let directory = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    let mut file = tempfile::Builder::new()
        .prefix(DRAFT_PREFIX)
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(directory)?;
    file.as_file_mut().write_all(content)?;
    // Network file systems report a full disk only now.
    file.as_file().sync_data()?;
    Ok(file)
}

/// Like [`replace`], for a symbolic link to `target`.
pub fn replace_with_link(path: &Path, target: &str) -> io::Result<()> {
    let directory = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    let link = tempfile::Builder::new().make_in(directory, |link| symlink(target, link))?;
    Ok(link.persist(path)?)
}
