//! The probe library that this binary carries, as a file that the loader can preload.

use crate::atomic_file;
use anyhow::{Context, ensure};
use rustix::fs::{StatVfsMountFlags, statvfs};
use rustix::process::{Resource, geteuid, getrlimit};
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};
use std::{env, fs};

/// The probe library.
pub const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libnonius-probe.so"));

/// Named by its content, so that an upgrade never changes the file under a running job.
const FILE_NAME: &str = concat!("libnonius-probe-", env!("NONIUS_PROBE_HASH"), ".so");

/// A file whose content has been compared gets this in its time of modification, which any write
/// changes. That saves each later run a twentieth of its start.
const SEAL_NS: u32 = 123_456_700;

/// Where `nonius install` puts the library.
pub fn installed_in(prefix: &Path) -> PathBuf {
    prefix.join("lib/nonius").join(FILE_NAME)
}

/// Returns the absolute path of a file that holds [`LIBRARY`] and can be preloaded.
///
/// A cached copy is never deleted: another job may be running, which opens it at each `exec`.
pub fn locate() -> anyhow::Result<PathBuf> {
    if let Some(path) = installed() {
        return Ok(path);
    }
    let mut tried = String::new();
    for directory in cache_directories() {
        match cached_in(&directory) {
            Ok(path) => return Ok(path),
            Err(cause) => write!(tried, "{} ({cause:#}), ", directory.display())?,
        }
    }
    anyhow::bail!(
        "the probe library cannot be stored: tried {tried}and no installed copy is usable. Set \
         XDG_CACHE_HOME to a directory of yours from which programs can run, or use `nonius \
         install --prefix DIR` and run DIR/bin/nonius"
    )
}

/// Fails with the reason if the loader would refuse a preload from `directory`.
pub fn check_loadable_from(directory: &Path) -> anyhow::Result<()> {
    // The loader splits LD_PRELOAD at spaces and colons, and expands names such as $LIB.
    let splits = directory.as_os_str().as_bytes().iter().any(|byte| b" :$".contains(byte));
    ensure!(!splits, "its path has a space, colon or dollar sign");
    let flags = statvfs(nearest_existing(directory)).map_err(std::io::Error::from)?.f_flag;
    ensure!(!flags.contains(StatVfsMountFlags::NOEXEC), "it is mounted noexec");
    Ok(())
}

fn installed() -> Option<PathBuf> {
    let path = installed_in(env::current_exe().ok()?.parent()?.parent()?);
    (holds_library(&path) && check_loadable_from(path.parent()?).is_ok()).then_some(path)
}

/// The places for a cached copy, the best first.
fn cache_directories() -> Vec<PathBuf> {
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let user = geteuid().as_raw();
    // Under sudo, HOME may be another user's, where root should leave nothing.
    let is_own =
        |path: &PathBuf| fs::metadata(nearest_existing(path)).is_ok_and(|m| m.uid() == user);
    let own = [absolute("XDG_CACHE_HOME"), absolute("HOME").map(|home| home.join(".cache"))];
    let own = own.into_iter().flatten().filter(is_own).map(|cache| cache.join("nonius"));
    let shared = ["/tmp", "/var/tmp", "/dev/shm"].map(PathBuf::from);
    let shared = absolute("TMPDIR").filter(|path| !shared.contains(path)).into_iter().chain(shared);
    own.chain(shared.map(|parent| parent.join(format!("nonius-{user}")))).collect()
}

fn cached_in(directory: &Path) -> anyhow::Result<PathBuf> {
    check_loadable_from(directory)?;
    fs::DirBuilder::new().recursive(true).mode(0o755).create(directory)?;
    // Whoever can replace the file can run code in every program that this user measures.
    let metadata = fs::symlink_metadata(directory)?;
    ensure!(metadata.is_dir(), "it is a symbolic link");
    ensure!(metadata.uid() == geteuid().as_raw(), "it belongs to another user");
    ensure!(metadata.mode() & 0o022 == 0, "other users can write to it");

    let path = directory.join(FILE_NAME);
    if !holds_library(&path) {
        let limit = getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX);
        ensure!(limit >= LIBRARY.len() as u64, "`ulimit -f` is too low");
        // Another run may finish first. Its file is replaced only if it is wrong.
        if atomic_file::create(&path, LIBRARY, 0o644).is_err() && !holds_library(&path) {
            atomic_file::replace(&path, LIBRARY, 0o644).context("writing failed")?;
        }
        remove_drafts(directory);
    }
    Ok(path)
}

/// A run that was killed while it wrote the library leaves that to the next.
fn remove_drafts(directory: &Path) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        if entry.file_name().as_bytes().starts_with(atomic_file::DRAFT_PREFIX.as_bytes()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn holds_library(path: &Path) -> bool {
    let fits = |file: &fs::Metadata| file.is_file() && file.len() == LIBRARY.len() as u64;
    let Some(status) = fs::metadata(path).ok().filter(fits) else { return false };
    let Ok(file) = fs::File::open(path) else { return false };
    if status.mtime_nsec() == i64::from(SEAL_NS) {
        return true;
    }
    let is_equal = starts_with_library(&file);
    if is_equal && let Ok(seconds) = status.mtime().try_into() {
        let _ = file.set_modified(UNIX_EPOCH + Duration::new(seconds, SEAL_NS));
    }
    is_equal
}

/// By pieces, since fresh memory for the whole would cost each run a millisecond.
fn starts_with_library(mut file: impl std::io::Read) -> bool {
    let mut buffer = [0; 1 << 14];
    LIBRARY.chunks(buffer.len()).all(|expected| {
        let found = &mut buffer[..expected.len()];
        file.read_exact(found).is_ok() && found == expected
    })
}

fn nearest_existing(path: &Path) -> &Path {
    path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(path)
}
