//! Calls, summed by what they did and how they ended.

use crate::Load;
use nonius_profile::{Calls, File, FileKey, FileKind, Operation, Profile, SiteId};
use std::collections::BTreeMap;

/// The calls of a file, of a site or of many, by operation and `errno`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Activity {
    /// Their totals.
    pub load: Load,
    /// In order of operation and `errno`.
    outcomes: Vec<((Operation, u16), Tally)>,
}

/// Some calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// How many there were.
    pub calls: u64,
    /// How many of them failed.
    pub failed: u64,
    /// The bytes that they moved or mapped.
    pub bytes: u64,
    /// The time spent in them.
    pub ns: u64,
}

impl Activity {
    /// Of all the calls on these files.
    pub fn of<'a>(files: impl IntoIterator<Item = (&'a FileKey, &'a File)>) -> Self {
        let mut activity = Self::default();
        files.into_iter().for_each(|(key, file)| activity.add_file(key, file));
        activity
    }

    /// Of calls that failed alike.
    pub fn of_failures(
        operation: Operation,
        errno: u16,
        Tally { calls, bytes, ns, .. }: Tally,
    ) -> Self {
        let (mut activity, site) = (Self::default(), SiteId::UNKNOWN);
        activity.add(FileKind::Unknown, &Calls { operation, errno, site, count: calls, bytes, ns });
        activity
    }

    pub(crate) fn add_file(&mut self, key: &FileKey, file: &File) {
        file.calls().iter().for_each(|calls| self.add(key.kind, calls));
    }

    pub(crate) fn add(&mut self, kind: FileKind, calls: &Calls) {
        self.load += Load::of_calls(kind, calls);
        self.count((calls.operation, calls.errno), calls.into());
    }

    /// Adds the calls of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.load += other.load;
        other.outcomes.iter().for_each(|&(outcome, tally)| self.count(outcome, tally));
    }

    fn count(&mut self, outcome: (Operation, u16), tally: Tally) {
        match self.outcomes.binary_search_by_key(&outcome, |entry| entry.0) {
            Ok(index) => self.outcomes[index].1 += tally,
            Err(index) => self.outcomes.insert(index, (outcome, tally)),
        }
    }

    /// The operations that were used, in order.
    pub fn operations(&self) -> impl Iterator<Item = (Operation, Tally)> {
        let alike = self.outcomes.chunk_by(|(a, _), (b, _)| a.0 == b.0);
        alike.map(|outcomes| (outcomes[0].0.0, outcomes.iter().map(|entry| entry.1).sum()))
    }

    /// The calls of one operation.
    pub fn operation(&self, wanted: Operation) -> Tally {
        self.outcomes.iter().filter(|entry| entry.0.0 == wanted).map(|entry| entry.1).sum()
    }

    /// The failed calls, by `errno` and then by operation.
    pub fn errors(&self) -> BTreeMap<u16, BTreeMap<Operation, Tally>> {
        let mut errors: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for &((operation, errno), tally) in self.outcomes.iter().filter(|entry| entry.0.1 != 0) {
            errors.entry(errno).or_default().insert(operation, tally);
        }
        errors
    }
}

/// The calls of `select`, `poll` and `epoll` that timed out or were interrupted.
pub fn waits_in_vain(profile: &Profile) -> Activity {
    let key = FileKey { path: "(nothing ready)".into(), kind: FileKind::Other };
    Activity::of(profile.files.get_key_value(&key))
}

impl From<&Calls> for Tally {
    fn from(&Calls { errno, count, bytes, ns, .. }: &Calls) -> Self {
        Self { calls: count, failed: if errno == 0 { 0 } else { count }, bytes, ns }
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.failed = self.failed.saturating_add(other.failed);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.ns = self.ns.saturating_add(other.ns);
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        parts.for_each(|part| total += part);
        total
    }
}
