//! The table of files, which stays bounded however many pipes and sockets come and go.

use nonius_profile::{FileKey, FileKind, Io, MOST_CLOSED_CHANNELS};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Files {
    entries: BTreeMap<FileKey, Entry>,
    /// Anonymous pipes and sockets that no tally can add to, by their bytes.
    closed: BTreeSet<(u64, FileKey)>,
    /// Keys whose row in the last save is out of date.
    changed: BTreeSet<FileKey>,
    /// Keys that were folded after a save listed them.
    removed: Vec<FileKey>,
    folded: u64,
}

#[derive(Default)]
struct Entry {
    io: Io,
    open_tallies: usize,
    is_saved: bool,
}

impl Files {
    /// A tally for `file` has started.
    pub fn open(&mut self, file: &FileKey) {
        if overflow_name(file).is_some() {
            let entry = self.entries.entry(file.clone()).or_default();
            entry.open_tallies += 1;
            self.closed.remove(&(bytes(entry.io), file.clone()));
        }
    }

    /// A tally for `file` has been read for the last time.
    pub fn close(&mut self, file: FileKey) {
        let Some(entry) = self.entries.get_mut(&file).filter(|entry| entry.open_tallies > 0) else {
            return;
        };
        entry.open_tallies -= 1;
        if entry.open_tallies == 0 && entry.io == Io::default() {
            self.entries.remove(&file);
        } else if entry.open_tallies == 0 {
            self.closed.insert((bytes(entry.io), file));
        }
    }

    pub fn add(&mut self, file: &FileKey, io: Io) {
        match self.entries.get_mut(file) {
            Some(entry) => entry.io += io,
            None => drop(self.entries.insert(file.clone(), Entry { io, ..Entry::default() })),
        }
        if !self.changed.contains(file) {
            self.changed.insert(file.clone());
        }
    }

    /// Folds the closed pipes and sockets that moved least, until the rest are within the cap.
    pub fn trim(&mut self) {
        while self.closed.len() > MOST_CLOSED_CHANNELS
            && let Some((_, file)) = self.closed.pop_first()
            && let Some((entry, name)) = self.entries.remove(&file).zip(overflow_name(&file))
        {
            self.add(&FileKey { path: name.into(), kind: file.kind }, entry.io);
            self.folded += 1;
            self.changed.remove(&file);
            if entry.is_saved {
                self.removed.push(file);
            }
        }
    }

    pub fn folded(&self) -> u64 {
        self.folded
    }

    pub fn totals(&self) -> BTreeMap<FileKey, Io> {
        let used = self.entries.iter().filter(|(_, entry)| entry.io != Io::default());
        used.map(|(file, entry)| (file.clone(), entry.io)).collect()
    }

    /// The totals that differ from the last save, and the files that have been folded since.
    pub fn take_changes(&mut self) -> (Vec<(FileKey, Io)>, Vec<FileKey>) {
        let save = |file| {
            let entry = self.entries.get_mut(&file)?;
            entry.is_saved = true;
            Some((file, entry.io))
        };
        let totals = std::mem::take(&mut self.changed).into_iter().filter_map(save).collect();
        (totals, std::mem::take(&mut self.removed))
    }
}

/// The row into which `file` may be folded, if it is an anonymous pipe or socket.
fn overflow_name(file: &FileKey) -> Option<&'static str> {
    match file.kind {
        _ if file.path.as_bytes().starts_with(b"/") => None,
        FileKind::Pipe => Some("(other pipes)"),
        FileKind::Socket => Some("(other sockets)"),
        _ => None,
    }
}

fn bytes(io: Io) -> u64 {
    io.read_bytes.saturating_add(io.write_bytes)
}
