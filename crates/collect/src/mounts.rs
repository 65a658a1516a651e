//! The mount points that hold the job's paths.

use nonius_profile::{Mount, Text};
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

type Table = BTreeMap<Vec<u8>, Mount>;

/// The collector's own mounts, which are read when the first path is seen.
pub struct Mounts {
    all: LazyCell<Table>,
    used: BTreeSet<Mount>,
}

impl Default for Mounts {
    fn default() -> Self {
        let read = || parse(&std::fs::read("/proc/self/mountinfo").unwrap_or_default());
        Self { all: LazyCell::new(read), used: BTreeSet::new() }
    }
}

impl Mounts {
    /// Notes the mount point that holds `path`, if it is absolute.
    pub fn note(&mut self, path: &Text) {
        let path = path.as_bytes();
        if !path.starts_with(b"/") {
            return;
        }
        let ends = (0..=path.len()).rev().filter(|&at| path.get(at).is_none_or(|&c| c == b'/'));
        let mount = ends.into_iter().find_map(|end| self.all.get(&path[..end.max(1)]));
        if let Some(mount) = mount.filter(|mount| !self.used.contains(mount)) {
            self.used.insert(mount.clone());
        }
    }

    pub fn used(&self) -> BTreeSet<Mount> {
        self.used.clone()
    }
}

/// Of several mounts at one path, the last is on top.
fn parse(mountinfo: &[u8]) -> Table {
    let mount = |line: &[u8]| {
        let mut fields = line.split(|&byte| byte == b' ');
        let path = unescape(fields.nth(4)?);
        let mut last = fields.skip_while(|&field| field != b"-").skip(1).map(unescape);
        let [filesystem, source] = [last.next()?, last.next()?].map(|it| Text::from(&*it));
        Some((path.clone(), Mount { path: Text::from(&*path), filesystem, source }))
    };
    mountinfo.split(|&byte| byte == b'\n').filter_map(mount).collect()
}

/// The kernel writes white space and backslashes as three octal digits after a backslash.
fn unescape(field: &[u8]) -> Vec<u8> {
    let mut pieces = field.split(|&byte| byte == b'\\');
    let mut bytes = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at(piece.len().min(3));
        bytes.extend(str::from_utf8(digits).ok().and_then(|it| u8::from_str_radix(it, 8).ok()));
        bytes.extend(rest);
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    const MOUNTINFO: &[u8] = b"1 0 8:1 / / rw shared:1 master:2 - ext4 /dev/sda1 rw\n\
        2 1 0:2 / /home rw - autofs map rw\n\
        3 2 0:3 / /home rw - nfs4 filer:/home rw\n\
        4 1 0:4 / /my\\040disk\\134 rw - tmpfs  rw\n\
        5 1 0:5 / /homeless rw - proc proc rw\n";

    #[test]
    fn only_the_topmost_and_deepest_mounts_of_the_paths_are_kept() {
        let mut mounts = Mounts { all: LazyCell::new(|| parse(MOUNTINFO)), used: BTreeSet::new() };
        for path in ["pipe:[1]", "/home/me/a", "/my disk\\"] {
            mounts.note(&path.into());
        }
        let expected = [["/home", "nfs4", "filer:/home"], ["/my disk\\", "tmpfs", ""]].map(|it| {
            let [path, filesystem, source] = it.map(Text::from);
            Mount { path, filesystem, source }
        });
        assert_eq!(mounts.used(), expected.into());
    }
}
