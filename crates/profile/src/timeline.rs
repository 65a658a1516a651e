//! How a job's totals grew as it ran.

use serde::{Deserialize, Serialize};

/// What one collector saw over time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timeline {
    /// The host's name.
    pub host: String,
    /// When the command started, since the Unix epoch.
    pub start_unix_ns: u64,
    /// In order of time.
    pub moments: Vec<Moment>,
}

/// The totals of one collector's processes so far. It is stored as a list, in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "[u64; 6]", into = "[u64; 6]")]
pub struct Moment {
    /// Since the command started.
    pub at_ns: u64,
    /// Time on a CPU.
    pub cpu_ns: u64,
    /// The sum of their resident memory just then, which is no total.
    pub resident_bytes: u64,
    /// By calls that have returned.
    pub read_bytes: u64,
    /// Likewise.
    pub write_bytes: u64,
    /// Time in MPI calls, those still open included.
    pub mpi_ns: u64,
}

impl From<[u64; 6]> for Moment {
    fn from([at_ns, cpu_ns, resident_bytes, read_bytes, write_bytes, mpi_ns]: [u64; 6]) -> Self {
        Self { at_ns, cpu_ns, resident_bytes, read_bytes, write_bytes, mpi_ns }
    }
}

impl From<Moment> for [u64; 6] {
    fn from(it: Moment) -> Self {
        [it.at_ns, it.cpu_ns, it.resident_bytes, it.read_bytes, it.write_bytes, it.mpi_ns]
    }
}

impl Timeline {
    /// Goes on with those moments of `newer` that come after its own.
    pub(crate) fn update(&mut self, newer: Self) {
        let last_ns = self.moments.last().map(|moment| moment.at_ns);
        (self.host, self.start_unix_ns) = (newer.host, newer.start_unix_ns);
        self.moments.extend(newer.moments.into_iter().filter(|it| Some(it.at_ns) > last_ns));
    }
}
