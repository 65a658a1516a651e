//! The table of files, which stays bounded however many pipes and sockets come and go.

use super::Subject;
use crate::mounts::Mounts;
use nonius_profile::{File, FileKey, FileKind, MOST_CLOSED_CHANNELS};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

#[derive(Default)]
pub struct Files {
    pub(super) rows: BTreeMap<FileKey, File>,
    pub mounts: Mounts,
    /// Keys whose row in the last save is out of date.
    changed: HashSet<FileKey>,
    /// The pipes and sockets that may be folded.
    channels: HashMap<FileKey, Channel>,
    /// Those that no tally can add to, by their bytes.
    closed: BTreeSet<(u64, FileKey)>,
    /// Those closed in this scan, and in the last. A block that a scan missed may have their `close`.
    closing: [Vec<FileKey>; 2],
    /// Keys that were folded after a save listed them.
    removed: Vec<FileKey>,
    folded: u64,
}

#[derive(Default)]
struct Channel {
    open_tallies: usize,
    /// Its bytes when it was last closed.
    bytes: u64,
    is_saved: bool,
}

impl Files {
    /// A tally for `key` has started.
    pub fn open(&mut self, key: &FileKey) {
        if overflow_name(key).is_some() {
            let channel = self.channels.entry(key.clone()).or_default();
            channel.open_tallies += 1;
            self.closed.remove(&(channel.bytes, key.clone()));
        }
    }

    /// A tally for `key` has been read for the last time.
    pub fn close(&mut self, key: FileKey) {
        let channel = overflow_name(&key).and_then(|_| self.channels.get_mut(&key));
        let Some(channel) = channel.filter(|channel| channel.open_tallies > 0) else { return };
        channel.open_tallies -= 1;
        if channel.open_tallies == 0 {
            let io = self.rows.get(&key).map(File::io).unwrap_or_default();
            channel.bytes = io.read_bytes.saturating_add(io.write_bytes);
            self.closing[0].push(key);
        }
    }

    pub fn add(&mut self, subject: &Subject, mut more: File) {
        let key = self.row_for(subject).clone();
        more.socket.clone_from(&subject.socket);
        self.mounts.note(&key.path);
        self.changed.insert(key.clone());
        self.rows.entry(key).and_modify(|file| file.merge(&more)).or_insert(more);
    }

    fn row_for<'a>(&'a self, subject: &'a Subject) -> &'a FileKey {
        let next = subject.is_kind_assumed.then(|| self.rows.range(&subject.key..).next());
        let is_same =
            |key: &&FileKey| key.path == subject.key.path && key.kind != FileKind::Unknown;
        next.flatten().map(|(key, _)| key).filter(is_same).unwrap_or(&subject.key)
    }

    /// Folds the closed pipes and sockets that moved least, until the rest are within the cap.
    pub fn trim(&mut self) {
        self.closing.swap(0, 1);
        for key in self.closing[0].drain(..) {
            let channel = self.channels.get(&key).filter(|channel| channel.open_tallies == 0);
            self.closed.extend(channel.map(|channel| (channel.bytes, key)));
        }
        while self.closed.len() > MOST_CLOSED_CHANNELS
            && let Some((_, key)) = self.closed.pop_first()
        {
            let is_saved = self.channels.remove(&key).is_some_and(|channel| channel.is_saved);
            if let Some((file, name)) = self.rows.remove(&key).zip(overflow_name(&key)) {
                self.add(&Subject::new(name.as_bytes(), key.kind), file);
                self.folded += 1;
                self.changed.remove(&key);
                self.removed.extend(is_saved.then_some(key));
            }
        }
    }

    pub fn folded(&self) -> u64 {
        self.folded
    }

    /// The keys whose rows differ from the last save, and those that have been folded since.
    pub fn take_changes(&mut self) -> (Vec<FileKey>, Vec<FileKey>) {
        let mut changed = Vec::from_iter(std::mem::take(&mut self.changed));
        changed.sort_unstable();
        for key in changed.iter().filter(|key| overflow_name(key).is_some()) {
            self.channels.get_mut(key).into_iter().for_each(|channel| channel.is_saved = true);
        }
        (changed, std::mem::take(&mut self.removed))
    }
}

/// The row into which `file` may be folded, if it is a pipe or socket that has no path.
fn overflow_name(file: &FileKey) -> Option<&'static str> {
    match file.kind {
        _ if file.path.as_bytes().starts_with(b"/") => None,
        FileKind::Pipe => Some("(other pipes)"),
        FileKind::Socket => Some("(other sockets)"),
        _ => None,
    }
}
