//! Calls, bytes and time for each function and rank.

use crate::{Actor, Analysis, Batch, Figures, Merge, Results, Table};
use nonius_profile::Text;
use nonius_trace::{Kind, Subject};
use serde::{Deserialize, Serialize};

/// In one row. A program may make up the names of its regions as it goes.
const MOST_FUNCTIONS: usize = 1 << 14;
/// The name of those that found no room.
const OTHER: &str = "(other)";

/// The results.
pub type Calls = Table<Actor, Table<Function, Figures>>;

/// What was called.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Function {
    /// By its name in C.
    Mpi(String),
    /// By its operation.
    Posix(String),
    /// By its name.
    Region(Text),
    /// A region that the compiler has marked, by its site.
    Marked(u64),
}

impl Function {
    fn of(subject: &Subject) -> Option<Self> {
        Some(match subject {
            Subject::Mpi { function, .. } => Self::Mpi(function.clone()),
            Subject::Posix { operation, .. } => Self::Posix(operation.clone()),
            Subject::Leave { name, site: site @ 1.. } if name.is_empty() => Self::Marked(*site),
            Subject::Leave { name, .. } => Self::Region(name[..].into()),
            _ => return None,
        })
    }

    fn other(&self) -> Self {
        match self {
            Self::Mpi(_) => Self::Mpi(OTHER.into()),
            Self::Posix(_) => Self::Posix(OTHER.into()),
            Self::Region(_) | Self::Marked(_) => Self::Region(OTHER.into()),
        }
    }
}

/// The analysis.
#[derive(Default)]
pub struct Profiler {
    calls: Calls,
    by_subject: Vec<Figures>,
}

impl Analysis for Profiler {
    fn kinds(&self) -> &[Kind] {
        &[Kind::Mpi, Kind::Posix, Kind::Region]
    }

    fn take(&mut self, &Batch { pack, actor, .. }: &Batch) {
        self.by_subject.clear();
        self.by_subject.resize(pack.subjects.len(), Figures::default());
        for event in &pack.events {
            let (count, bytes, ns) = (event.calls.into(), event.bytes, event.duration_ns);
            self.by_subject[event.subject as usize].merge(Figures { count, bytes, ns });
        }
        for transfer in &pack.transfers {
            self.by_subject[transfer.subject as usize].bytes.merge(transfer.bytes);
        }
        let row = self.calls.entry(actor.clone()).or_default();
        let used = pack.subjects.iter().zip(&self.by_subject).filter(|it| !it.1.is_empty());
        for (function, &figures) in used.filter_map(|it| Some((Function::of(it.0)?, it.1))) {
            let has_room = row.len() < MOST_FUNCTIONS || row.contains_key(&function);
            row.add(if has_room { function } else { function.other() }, figures);
        }
    }

    fn report(&self, results: &mut Results) {
        results.profile = self.calls.clone();
    }
}
