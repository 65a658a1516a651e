//! What a process did through MPI, and its place in a parallel job.

use crate::{Histogram, SiteId, Text};
use serde::{Deserialize, Serialize};

/// What a launcher told a process through its environment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Placement {
    /// The variable that held the rank, such as `PMI_RANK`.
    pub variable: String,
    /// The rank.
    pub rank: u32,
    /// The number of ranks.
    pub size: Option<u32>,
}

/// The MPI of a process that loaded one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mpi {
    /// The file that defines the functions.
    pub library: Text,
    /// How they are called, or why they are not measured.
    pub interface: MpiInterface,
    /// `None` until `MPI_Init` has returned, as in a launcher that only loads the library.
    pub world: Option<World>,
    /// All its threads' calls, in order of function and site.
    pub calls: Vec<MpiCalls>,
    /// Its traffic with each rank that it had any with, in order of rank.
    pub peers: Vec<Peer>,
}

/// A binary interface of MPI.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MpiInterface {
    /// It is none of those below, so no call was measured.
    #[default]
    Unknown,
    /// The program holds the library itself, so no call was measured.
    Static,
    /// The kernel or another wrapper kept the probe from the library, so no call was measured.
    Refused,
    /// Open MPI's.
    OpenMpi,
    /// That of MPICH, Intel MPI, MVAPICH and Cray's.
    Mpich,
    /// That of the MPI 5 standard.
    Standard,
}

/// A process's time between `MPI_Init` and `MPI_Finalize`, and its place in `MPI_COMM_WORLD`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct World {
    /// Its rank.
    pub rank: u32,
    /// The number of ranks.
    pub size: u32,
    /// `MPI_Comm_spawn` started it, so this is not the world of the process that called that.
    pub is_spawned: bool,
    /// Its level of threading lets only one thread be in MPI at a time.
    pub takes_turns: bool,
    /// When `MPI_Init` returned, since the Unix epoch.
    pub start_unix_ns: u64,
    /// From then until `MPI_Finalize` was called or, if it was not, the process was last seen.
    pub wall_ns: u64,
    /// It called `MPI_Finalize`.
    pub is_finalized: bool,
}

/// The calls of one function from one site.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MpiCalls {
    /// Its name in C.
    pub function: String,
    /// Where they were made.
    pub site: SiteId,
    /// How many have returned.
    pub calls: u64,
    /// The bytes that they moved. A request's belong to the call that started it.
    pub bytes: u64,
    /// Their time.
    pub ns: u64,
    /// The sizes of their transfers. `MPI_Sendrecv` makes two, and `MPI_Barrier` none.
    #[serde(default)]
    pub sizes: Histogram,
}

/// A process's point-to-point and one-sided traffic with one rank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Peer {
    /// That rank in `MPI_COMM_WORLD`. `None` stands for all processes outside it.
    pub rank: Option<u32>,
    /// What it sent there or put there. The time is that of those calls, and of waiting for them.
    pub sent: Traffic,
    /// What it received from there, which the other side has as sent. The time is that of
    /// receiving, probing and waiting.
    pub received: Traffic,
    /// What it got from that rank's windows, which the other side knows nothing of.
    pub fetched: Traffic,
}

/// Messages in one direction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct Traffic {
    pub messages: u64,
    pub bytes: u64,
    pub ns: u64,
}

/// The MPI calls that have returned in a thread or a region.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct MpiTotals {
    /// How many there are.
    pub calls: u64,
    /// The bytes that they moved.
    pub bytes: u64,
    /// Their time, without that of starting and ending MPI.
    pub ns: u64,
    /// The part of that time in barriers and in waits for requests.
    pub sync_ns: u64,
}

/// One thread's use of MPI.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ThreadMpi {
    /// The calls that have returned.
    pub totals: MpiTotals,
    /// The call that it was in when it ended or was last seen. No other figure includes it.
    pub open: Option<OpenCall>,
    /// If it was in none and did not live to call `MPI_Finalize`, the last that it had made. A rank
    /// that polls is between two calls half of the time.
    pub last: Option<OpenCall>,
}

/// One MPI call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenCall {
    /// The function's name in C.
    pub function: String,
    /// Where it was made.
    pub site: SiteId,
    /// The time from its start until the thread ended or was last seen.
    pub ns: u64,
    /// The rank in `MPI_COMM_WORLD` that it names, if it names one.
    pub peer: Option<u32>,
}

impl MpiInterface {
    /// Whether the calls through it were measured.
    pub fn is_measured(self) -> bool {
        self >= Self::OpenMpi
    }
}

impl MpiTotals {
    /// Whether there is nothing to tell.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl std::ops::AddAssign for MpiTotals {
    fn add_assign(&mut self, other: Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.ns = self.ns.saturating_add(other.ns);
        self.sync_ns = self.sync_ns.saturating_add(other.sync_ns);
    }
}

impl std::ops::AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.messages = self.messages.saturating_add(other.messages);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.ns = self.ns.saturating_add(other.ns);
    }
}
