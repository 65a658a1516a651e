//! Calls that named a path and failed.

use crate::{Load, Tally};
use nonius_profile::{Calls, FileKey, FileKind, Operation, Profile};

/// The calls of one operation on one path that failed for one reason.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Failure<'a> {
    /// The path, or `(bad descriptor)`.
    pub key: &'a FileKey,
    /// What they tried.
    pub operation: Operation,
    /// Why they failed.
    pub errno: u16,
    /// The calls, by site.
    pub calls: &'a [Calls],
}

impl Failure<'_> {
    /// The sum of its calls.
    pub fn tally(&self) -> Tally {
        self.calls.iter().map(Tally::from).sum()
    }

    /// The work that they took.
    pub fn load(&self) -> Load {
        self.calls.iter().map(|calls| Load::of_calls(self.key.kind, calls)).sum()
    }
}

/// The failed calls that have no file to be listed under, in order of path.
pub fn failures(profile: &Profile) -> impl Iterator<Item = Failure<'_>> + Clone {
    let unknown = profile.files.iter().filter(|(key, _)| key.kind == FileKind::Unknown);
    unknown.flat_map(|(key, file)| {
        let alike = file.calls().chunk_by(|a, b| (a.operation, a.errno) == (b.operation, b.errno));
        alike.map(move |calls| {
            let Calls { operation, errno, .. } = calls[0];
            Failure { key, operation, errno, calls }
        })
    })
}
