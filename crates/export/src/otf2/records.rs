//! OTF2's records, and the numbers that it gives their fields. A `u32` refers to a definition.

/// In place of a reference, or of a collective's root.
pub const NONE: u32 = u32::MAX;
/// The root of a collective between two groups is this rank, or another of its group.
pub const ROOT_SELF: u32 = NONE - 1;
pub const ROOT_IN_GROUP: u32 = NONE - 2;

#[derive(Clone, Copy)]
pub enum Paradigm {
    User = 1,
    Compiler = 2,
    Mpi = 4,
    None = 22,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RegionRole {
    Function = 1,
    Code = 4,
    Barrier = 15,
    OneToAll = 23,
    AllToOne = 24,
    AllToAll = 25,
    OtherCollective = 26,
    FileIo = 27,
    PointToPoint = 28,
    OneSided = 29,
    FileMetadata = 38,
}

#[derive(Clone, Copy)]
pub enum Operation {
    Barrier,
    Broadcast,
    Gather,
    GatherV,
    Scatter,
    ScatterV,
    AllGather,
    AllGatherV,
    AllToAll,
    AllToAllV,
    AllToAllW,
    AllReduce,
    Reduce,
    ReduceScatter,
    Scan,
    ExclusiveScan,
    ReduceScatterBlock,
    CreateHandle,
    DestroyHandle,
}

#[derive(Clone, Copy)]
pub enum ValueType {
    Number = 4,
    String = 11,
    Source = 20,
}

#[derive(Clone, Copy)]
pub enum Value {
    Number(u64),
    String(u32),
    Source(u32),
}

#[derive(Clone, Copy)]
pub enum Domain {
    Machine,
    SharedMemory,
}

#[derive(Clone, Copy)]
pub enum GroupType {
    /// The location of each rank.
    Locations = 4,
    /// Indices into those.
    Ranks = 5,
}

/// A peer is a rank of the communicator.
#[derive(Clone, Copy)]
pub struct Message {
    pub peer: u32,
    pub communicator: u32,
    pub tag: u32,
    pub bytes: u64,
}

/// `number` ties it to its end.
#[derive(Clone, Copy)]
pub struct Access {
    pub window: u32,
    pub peer: u32,
    pub bytes: u64,
    pub number: u64,
}

#[derive(Clone, Copy)]
pub enum Record {
    Enter(u32),
    Leave(u32),
    Send(Message),
    Receive(Message),
    BeginCollective,
    EndCollective { operation: Operation, communicator: u32, root: u32, sent: u64, received: u64 },
    Put(Access),
    Get(Access),
    EndAccess(Access),
}

pub enum Definition {
    /// Times are nanoseconds from 0, which is `origin_ns` after the Unix epoch.
    Clock {
        length_ns: u64,
        origin_ns: u64,
    },
    Mpi {
        name: u32,
    },
    Attribute {
        id: u32,
        name: u32,
        meaning: u32,
        kind: ValueType,
    },
    Node {
        id: u32,
        name: u32,
        class: u32,
        parent: u32,
        domain: Domain,
    },
    Process {
        id: u32,
        name: u32,
        node: u32,
    },
    Thread {
        id: u64,
        name: u32,
        events: u64,
        process: u32,
    },
    Region {
        id: u32,
        name: u32,
        about: u32,
        role: RegionRole,
        paradigm: Paradigm,
        file: u32,
        line: u32,
    },
    Source {
        id: u32,
        file: u32,
        line: u32,
    },
    Group {
        id: u32,
        name: u32,
        kind: GroupType,
        members: Vec<u64>,
    },
    /// With a second group, it is between the two.
    Communicator {
        id: u32,
        name: u32,
        group: u32,
        second: Option<u32>,
    },
    Window {
        id: u32,
        name: u32,
        communicator: u32,
    },
}
