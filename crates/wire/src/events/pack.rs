//! Events, and the packs that hold them.

use super::numbers::numbered;
use alloc::string::String;
use alloc::vec::Vec;

numbered! {
    /// What an event is of. Analyses subscribe by it.
    Kind {
        #[default]
        None "None",
        Metadata "Meta-Data",
        Mpi "MPI event",
        Posix "Posix event",
        /// Entering or leaving one.
        Region "Region event",
        Map "MAP Event",
    }
}

/// Events of one thread, in the order of their ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pack {
    /// Whose they are.
    pub locus: PackLocus,
    /// How many events its stream has had before it. A jump shows how many were lost.
    pub first_event: u64,
    /// What the events and transfers name by index.
    pub subjects: Vec<Subject>,
    /// At most [`PACK_EVENTS`](super::PACK_EVENTS).
    pub events: Vec<Event>,
    /// Those of the first event, then those of the second, and so on.
    pub transfers: Vec<Transfer>,
}

/// The process and the thread of a pack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PackLocus {
    /// The `id` of the process in the stream's tallies. Unlike a `pid`, it is never reused.
    pub process: u64,
    /// Likewise unique in the stream. A thread has a new one after an `exec`.
    pub thread: u64,
    /// The process's id, as it knows it.
    pub pid: u32,
    /// The thread's.
    pub tid: u32,
    /// The rank that the process is or belongs to.
    pub rank: Option<u32>,
    /// Tells apart the `MPI_COMM_WORLD`s of one job, from 0.
    pub world: u32,
}

/// What happened, as far as many events have it in common. A `site` is the id of a site in the
/// stream's tallies, or 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Subject {
    #[default]
    None,
    /// Metadata: `command` has the process's arguments, separated by zeros.
    Fact { key: String, value: Vec<u8> },
    /// Metadata: the world's ranks that make a communicator, in its order. It comes before the
    /// process first uses it. Only one between two groups has `remote` ranks.
    Members { communicator: u64, ranks: Vec<u32>, remote: Vec<u32> },
    /// A call, by its name in C.
    Mpi { function: String, site: u64 },
    /// A call, by the names that the tallies give its operation and its file.
    Posix { operation: String, path: Vec<u8>, errno: u32, site: u64 },
    /// A region begins. A function's has a `site` and no name.
    Enter { name: Vec<u8>, site: u64 },
    /// A region ends. The event spans all its time.
    Leave { name: Vec<u8>, site: u64 },
    /// Map: a module that has made a call lies at these addresses.
    Module { path: Vec<u8>, build_id: Vec<u8>, start: u64, end: u64 },
    /// Map: the thread runs on this CPU of the stream's host.
    Cpu { cpu: u32 },
}

/// One thing that happened in a thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Event {
    /// When it began, on its stream's clock.
    pub time_ns: u64,
    /// How long it took. An MPI call from inside another has no time of its own.
    pub duration_ns: u64,
    /// What a POSIX call moved. The bytes of MPI are in transfers.
    pub bytes: u64,
    /// The index of its subject.
    pub subject: u32,
    /// For a call or a leave, how many the tallies count for it: 1, or 0 for a part of another.
    pub calls: u32,
    /// How many transfers it has.
    pub transfers: u32,
}

numbered! {
    /// What a transfer is.
    Role {
        /// Bytes with no peer, as of MPI-IO.
        #[default]
        Data "data",
        /// The start of a message to the peer.
        Send "send",
        /// The arrival of one from the peer.
        Receive "receive",
        /// A probe has found one. It has no bytes, and the sequence of the receive that will follow.
        Probe "probe",
        /// A wait has ended a send. It has only time.
        Sent "sent",
        /// Bytes for the peer's window.
        Put "put",
        /// Bytes from it.
        Get "get",
        /// This rank's part in a collective. The peer is the root, if there is one.
        Collective "collective",
    }
}

/// What an MPI call moved, or waited for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Transfer {
    /// What it is.
    pub role: Role,
    /// The index of the call that the tallies give its bytes to: for a wait, that which made the
    /// request.
    pub subject: u32,
    /// A rank of `MPI_COMM_WORLD`.
    pub peer: Option<u32>,
    /// That of a message.
    pub tag: i32,
    /// That of a message or a collective.
    pub communicator: Communicator,
    /// For a message, how many have gone before it with the same sender, receiver, communicator
    /// and tag, so both ends have the same. For a collective, how many its communicator has had.
    /// It wraps round, and is `None` where the count has been lost.
    pub sequence: Option<u32>,
    /// Its size.
    pub bytes: u64,
    /// Its share of the call's time, as in the matrix.
    pub ns: u64,
}

/// A communicator, as all its ranks know it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Communicator {
    /// Unique in its world. `MPI_COMM_WORLD` has [`Self::WORLD`], and an unknown one 0.
    pub id: u64,
    /// How many ranks take part in its collectives.
    pub size: u32,
}

impl Communicator {
    /// The id of `MPI_COMM_WORLD`, whose members no event lists.
    pub const WORLD: u64 = 1;
}

impl Subject {
    /// That of its events.
    pub fn kind(&self) -> Kind {
        match self {
            Self::None => Kind::None,
            Self::Fact { .. } | Self::Members { .. } => Kind::Metadata,
            Self::Mpi { .. } => Kind::Mpi,
            Self::Posix { .. } => Kind::Posix,
            Self::Enter { .. } | Self::Leave { .. } => Kind::Region,
            Self::Module { .. } | Self::Cpu { .. } => Kind::Map,
        }
    }

    /// The id of its call site, or 0.
    pub fn site(&self) -> u64 {
        match *self {
            Self::Mpi { site, .. } | Self::Posix { site, .. } => site,
            Self::Enter { site, .. } | Self::Leave { site, .. } => site,
            _ => 0,
        }
    }
}

impl Event {
    /// When it ended.
    #[inline]
    pub fn end_ns(&self) -> u64 {
        self.time_ns.wrapping_add(self.duration_ns)
    }
}

impl Pack {
    /// Each event with its transfers. In a decoded pack every index is in range.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (&Event, &[Transfer])> {
        let mut rest = &self.transfers[..];
        self.events.iter().map(move |event| {
            (event, rest.split_off(..event.transfers as usize).unwrap_or_default())
        })
    }

    /// Empties it, and keeps its room.
    pub fn clear(&mut self) {
        self.subjects.clear();
        self.events.clear();
        self.transfers.clear();
    }
}
