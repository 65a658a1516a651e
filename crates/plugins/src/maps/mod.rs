//! Maps of rank against time, for calls, time and bytes.

mod strip;

pub use strip::{Axis, MOST_BINS, Strip};

use crate::{Actor, Analysis, Batch, Figures, Merge, Results, Table, mpi_function};
use foldhash::HashMap;
use nonius_trace::{Kind, Subject};
use serde::{Deserialize, Serialize};

/// The results.
pub type Maps = Table<Actor, Table<Group, Strip>>;

/// Calls that are mapped together. Regions are in none, since they hold the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Group {
    PointToPoint,
    /// The waits and tests for requests.
    Waits,
    Collectives,
    OneSided,
    MpiIo,
    OtherMpi,
    Io,
    /// `select`, `poll` and `epoll`, in which a program is idle.
    Polling,
}

impl Group {
    const ALL: [Self; 8] = {
        use Group::*;
        [PointToPoint, Waits, Collectives, OneSided, MpiIo, OtherMpi, Io, Polling]
    };

    fn of(subject: &Subject) -> Option<Self> {
        use nonius_mpi::Group as Mpi;
        Some(match subject {
            Subject::Mpi { .. } => match mpi_function(subject).map(|function| function.group) {
                Some(Mpi::PointToPoint) => Self::PointToPoint,
                Some(Mpi::Completion) => Self::Waits,
                Some(Mpi::Collective) => Self::Collectives,
                Some(Mpi::OneSided) => Self::OneSided,
                Some(Mpi::File) => Self::MpiIo,
                Some(Mpi::Life | Mpi::Local) | None => Self::OtherMpi,
            },
            Subject::Posix { operation, .. } => match operation.as_str() {
                "select" | "poll" | "epoll" => Self::Polling,
                _ => Self::Io,
            },
            _ => return None,
        })
    }
}

/// The bins that all these maps fit into, unless they are empty.
pub fn axis(maps: &Maps) -> Option<Axis> {
    maps.values().flat_map(|row| row.values()).filter_map(Strip::axis).reduce(Axis::join)
}

/// The analysis.
#[derive(Default)]
pub struct Mapper {
    rows: HashMap<Actor, [Strip; Group::ALL.len()]>,
    by_subject: Vec<Option<Group>>,
}

impl Analysis for Mapper {
    fn kinds(&self) -> &[Kind] {
        &[Kind::Mpi, Kind::Posix]
    }

    fn take(&mut self, &Batch { pack, actor, clocks, clock, .. }: &Batch) {
        self.by_subject.clear();
        self.by_subject.extend(pack.subjects.iter().map(Group::of));
        let (row, alignment) =
            (self.rows.entry(actor.clone()).or_default(), clocks.alignment(clock));
        let groups = &self.by_subject[..];
        for (event, transfers) in pack.iter() {
            let Some(group) = groups[event.subject as usize] else { continue };
            let start_ns = alignment.unix_ns(event.time_ns);
            let end_ns = start_ns.saturating_add(event.duration_ns);
            let mut bytes = event.bytes;
            for transfer in transfers {
                // As in the profile, a request's bytes are those of the call that made it.
                if transfer.bytes == 0 {
                    continue;
                }
                match groups[transfer.subject as usize] {
                    Some(maker) if maker != group => {
                        let figures = Figures { count: 0, bytes: transfer.bytes, ns: 0 };
                        row[maker as usize].add(start_ns, end_ns, figures);
                    }
                    _ => bytes.merge(transfer.bytes),
                }
            }
            let figures = Figures { count: event.calls.into(), bytes, ns: event.duration_ns };
            row[group as usize].add(start_ns, end_ns, figures);
        }
    }

    fn report(&self, results: &mut Results) {
        let used = |row: &[Strip]| {
            let strips = Group::ALL.into_iter().zip(row.iter().cloned());
            strips.filter(|(_, strip)| strip.axis().is_some()).collect()
        };
        results.maps = self.rows.iter().map(|(actor, row)| (actor.clone(), used(row))).collect();
    }
}
