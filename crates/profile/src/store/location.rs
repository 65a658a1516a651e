//! Where runs go by default, what they are called, and finding them again.

use super::directory::REPEAT_PREFIX;
use super::manifest::Manifest;
use super::{Error, RunDir};
use std::path::{Path, PathBuf};
use std::{env, fs};
use tz::{DateTime, TimeZone};

/// The directory that holds runs made without `-o`: `$NONIUS_DIR`, or else `.nonius`.
pub fn default_parent() -> PathBuf {
    env::var_os("NONIUS_DIR").filter(|path| !path.is_empty()).unwrap_or(".nonius".into()).into()
}

/// The run that started last among those directly under `parent`, `working_directory` itself and
/// those directly under it. A run stands for its repeats.
pub fn newest(parent: &Path, working_directory: &Path) -> Result<RunDir, Error> {
    let listings = [parent, working_directory].into_iter().flat_map(fs::read_dir);
    let children = listings.flatten().flatten().map(|entry| entry.path());
    let is_repeat = |path: &PathBuf| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(REPEAT_PREFIX.as_bytes()))
            && path.parent().is_some_and(|run| Manifest::read(run).is_ok())
    };
    let (_, path) = children
        .filter(|path| !is_repeat(path))
        .chain([working_directory.to_owned()])
        .filter_map(|path| Some((Manifest::read(&path).ok()?.start_unix_ns, path)))
        .max()
        .ok_or_else(|| Error::NoRun { parent: parent.to_owned() })?;
    RunDir::open(path)
}

/// `2026-03-01-142501-make`, in local time.
pub(super) fn run_name(start_unix_ns: u64, program: &str) -> String {
    let zone = env::var("TZ").map_or_else(|_| TimeZone::local(), |tz| TimeZone::from_posix_tz(&tz));
    let stamp = time_stamp(start_unix_ns, &zone.unwrap_or_else(|_| TimeZone::utc()));
    format!("{stamp}-{}", safe_name(program.rsplit('/').next().unwrap_or(program)))
}

fn time_stamp(unix_ns: u64, zone: &TimeZone) -> String {
    let seconds = (unix_ns / 1_000_000_000) as i64;
    let Ok(time) = DateTime::from_timespec(seconds, 0, zone.as_ref()) else {
        return seconds.to_string();
    };
    let date = format!("{}-{:02}-{:02}", time.year(), time.month(), time.month_day());
    format!("{date}-{:02}{:02}{:02}", time.hour(), time.minute(), time.second())
}

/// A short piece of a file name that needs no quoting in a shell.
pub(super) fn safe_name(text: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "+-._".contains(c);
    let name: String = text.chars().take(40).map(|c| if is_safe(c) { c } else { '_' }).collect();
    if name.is_empty() { "unnamed".to_owned() } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stamp_is_in_the_given_zone() {
        let tokyo = TimeZone::from_posix_tz("JST-9").unwrap();
        assert_eq!(time_stamp(1_700_000_000_000_000_000, &tokyo), "2023-11-15-071320");
    }
}
