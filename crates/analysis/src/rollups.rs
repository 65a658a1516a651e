//! Files summed by directory, by mount point and by peer.

use crate::ranking::ranked;
use crate::tree::{fold_upwards, parent};
use crate::{Activity, Load};
use nonius_profile::{File, FileKey, FileKind, Mount, Profile, Text};
use std::collections::{BTreeMap, HashMap};

/// A directory is busy with this fraction of the job's I/O on paths.
const PARTS_OF_A_BUSY_DIRECTORY: u8 = 20;

/// The calls on many files.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rollup {
    /// How many there are. Paths on which every call failed are not counted, though the calls are.
    pub files: usize,
    /// The calls on them all.
    pub activity: Activity,
}

/// A socket's protocol and its peer's address or path, as far as they are known.
pub type Peer<'a> = (Option<&'a str>, Option<&'a Text>);

impl Rollup {
    fn add(&mut self, key: &FileKey, file: &File) {
        self.files += usize::from(key.kind != FileKind::Unknown);
        self.activity.add_file(key, file);
    }

    fn merge(&mut self, other: Self) {
        self.files += other.files;
        self.activity.merge(&other.activity);
    }
}

fn in_directories(profile: &Profile) -> impl Iterator<Item = (&[u8], Rollup)> {
    profile.files.iter().filter_map(|(key, file)| {
        let (directory, mut rollup) = (parent(key.path.as_bytes())?, Rollup::default());
        rollup.add(key, file);
        Some((directory, rollup))
    })
}

fn without_slash(directory: &[u8]) -> &[u8] {
    &directory[..(directory.len() - 1).max(1)]
}

/// Every directory above a path of the job, with its subdirectories included, in order of path.
pub fn directories(profile: &Profile) -> Vec<(&[u8], Rollup)> {
    let mut all = Vec::new();
    fold_upwards(in_directories(profile), Rollup::merge, |directory, rollup| {
        all.push((without_slash(directory), rollup.clone()));
        rollup
    });
    all.sort_by_key(|entry| entry.0);
    all
}

/// The deepest directories that stand out, the one that took most work first. Each includes the
/// subdirectories that are not listed, and the root has all that is left.
pub fn busy_directories(profile: &Profile) -> Vec<(&[u8], Rollup)> {
    let named = profile.files.iter().filter(|(key, _)| key.path.as_bytes().starts_with(b"/"));
    let whole: Load = named.map(|(key, file)| Load::of_file(key.kind, file)).sum();
    let mut busy = Vec::new();
    fold_upwards(in_directories(profile), Rollup::merge, |directory, rollup| {
        let load = &rollup.activity.load;
        let is_busy = directory == b"/" || load.stands_out_in(&whole, PARTS_OF_A_BUSY_DIRECTORY);
        if !is_busy || rollup == Rollup::default() {
            return rollup;
        }
        busy.push((without_slash(directory), rollup));
        Rollup::default()
    });
    ranked(busy, |entry| entry.1.activity.load)
}

/// The mount points that hold paths of the job, the one that took most work first. Where hosts
/// differ in what is mounted at a path, one of them stands for all.
pub fn mounts(profile: &Profile) -> Vec<(&Mount, Rollup)> {
    let known: HashMap<_, _> = profile.run.mounts.iter().map(|m| (m.path.as_bytes(), m)).collect();
    let above = |directory: &[u8]| {
        let ends = (0..directory.len()).rev().filter(|&at| directory[at] == b'/');
        ends.into_iter().find_map(|end| known.get(&directory[..end.max(1)]))
    };
    let mut used: BTreeMap<&Mount, Rollup> = BTreeMap::new();
    let mut last = (&b""[..], None);
    for (key, file) in &profile.files {
        let Some(directory) = parent(key.path.as_bytes()) else { continue };
        if directory != last.0 {
            last = (directory, above(directory));
        }
        if let Some(mount) = known.get(key.path.as_bytes()).or(last.1) {
            used.entry(mount).or_default().add(key, file);
        }
    }
    ranked(used.into_iter().collect(), |entry| entry.1.activity.load)
}

/// The sockets by protocol and peer, whatever the port, those that took most work first.
pub fn peers(profile: &Profile) -> Vec<(Peer<'_>, Rollup)> {
    let mut peers: BTreeMap<Peer, Rollup> = BTreeMap::new();
    for (key, file) in profile.files.iter().filter(|(key, _)| key.kind == FileKind::Socket) {
        let socket = file.socket.as_deref();
        let protocol = socket.map(|socket| &*socket.protocol).filter(|name| !name.is_empty());
        let peer = socket.and_then(|socket| socket.peer.as_ref());
        peers.entry((protocol, peer)).or_default().add(key, file);
    }
    ranked(peers.into_iter().collect(), |entry| entry.1.activity.load)
}
