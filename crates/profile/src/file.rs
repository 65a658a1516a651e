//! Files, pipes and sockets, and every call that was made on them.

use crate::{Histogram, Io, SiteId, Text};
use serde::{Deserialize, Serialize};

/// How many closed pipes and sockets keep a row of their own in one collector's part.
pub const MOST_CLOSED_CHANNELS: usize = 10_000;

/// What identifies a file, pipe or socket within a job.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileKey {
    /// An absolute path, or a name for what has none, such as `pipe:[4711]` or `tcp:[::1]:80`.
    pub path: Text,
    /// What lies behind the path.
    pub kind: FileKind,
}

/// What lies behind a descriptor or a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileKind {
    /// A regular file.
    File,
    /// A pipe, named or not.
    Pipe,
    /// A socket.
    Socket,
    /// A character or block device, terminals included.
    Device,
    /// A directory.
    Directory,
    /// Anything else, such as an eventfd, and the rows whose names are in parentheses.
    Other,
    /// Nothing is known, because the calls in this row are those that named the path and failed.
    Unknown,
}

/// All that was done with one file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct File {
    /// In order of `key`, with each key once.
    calls: Vec<Calls>,
    /// The reads that did not fail, if there were any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reads: Option<Box<Transfers>>,
    /// The writes that did not fail, if there were any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writes: Option<Box<Transfers>>,
    /// For a socket, what is at its ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub socket: Option<Box<Socket>>,
}

/// The calls of one kind, from one site, that had one result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Calls {
    /// What they did.
    pub operation: Operation,
    /// The `errno` with which they failed, or 0.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub errno: u16,
    /// Where the program made them.
    pub site: SiteId,
    /// How many there were.
    pub count: u64,
    /// The bytes that they moved or, for [`Operation::Map`], mapped.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub bytes: u64,
    /// The time spent in them.
    pub ns: u64,
}

/// A kind of call, whichever function made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Operation {
    Read,
    Write,
    Open,
    Close,
    Stat,
    Seek,
    /// `fsync`, `fdatasync` and `sync_file_range`.
    Sync,
    /// Charged to the old name.
    Rename,
    Unlink,
    Map,
    Connect,
    Accept,
    Select,
    Poll,
    Epoll,
}

impl Operation {
    /// What reports and events call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Open => "open",
            Self::Close => "close",
            Self::Stat => "stat",
            Self::Seek => "seek",
            Self::Sync => "fsync",
            Self::Rename => "rename",
            Self::Unlink => "unlink",
            Self::Map => "map",
            Self::Connect => "connect",
            Self::Accept => "accept",
            Self::Select => "select",
            Self::Poll => "poll",
            Self::Epoll => "epoll",
        }
    }
}

/// The shape of a file's reads, or of its writes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Transfers {
    /// Calls that moved fewer bytes than they asked for. A read at the end of the file is not one.
    #[serde(skip_serializing_if = "is_zero")]
    pub short: u64,
    /// Calls that did not start where the thread's last on that descriptor had ended.
    #[serde(skip_serializing_if = "is_zero")]
    pub random: u64,
    /// The bytes that each call moved.
    pub sizes: Histogram,
    /// The nanoseconds that each call took.
    pub latencies: Histogram,
}

/// The ends of a socket.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Socket {
    /// Such as `tcp`, `udp`, `unix` or `netlink`.
    pub protocol: String,
    /// The other end's IP address or, for a Unix socket, its path. `None` if it has no name.
    pub peer: Option<Text>,
    /// The other end's port.
    pub port: Option<u16>,
}

fn is_zero<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Operation {
    /// Those that neither read nor write, in order.
    pub const OTHERS: [Self; 13] = {
        use Operation::*;
        [Open, Close, Stat, Seek, Sync, Rename, Unlink, Map, Connect, Accept, Select, Poll, Epoll]
    };

    /// It reads or writes.
    pub fn is_transfer(self) -> bool {
        matches!(self, Self::Read | Self::Write)
    }

    /// It waits for another program, so its time is not the file's cost.
    pub fn is_wait(self) -> bool {
        matches!(self, Self::Connect | Self::Accept | Self::Select | Self::Poll | Self::Epoll)
    }
}

impl Calls {
    fn key(&self) -> (Operation, u16, SiteId) {
        (self.operation, self.errno, self.site)
    }

    /// What these calls add to a total.
    pub fn io(&self) -> Io {
        let failed_calls = if self.errno == 0 { 0 } else { self.count };
        let (Self { count, bytes, ns, .. }, rest) = (*self, Io { failed_calls, ..Io::default() });
        match self.operation {
            Operation::Read => Io { read_calls: count, read_bytes: bytes, read_ns: ns, ..rest },
            Operation::Write => Io { write_calls: count, write_bytes: bytes, write_ns: ns, ..rest },
            other if other.is_wait() => Io { wait_calls: count, wait_ns: ns, ..rest },
            _ => Io { metadata_calls: count, metadata_ns: ns, ..rest },
        }
    }
}

impl File {
    /// Its calls, ordered by operation, then `errno`, then site.
    pub fn calls(&self) -> &[Calls] {
        &self.calls
    }

    /// The sum of its calls.
    pub fn io(&self) -> Io {
        self.calls.iter().map(Calls::io).sum()
    }

    /// Counts more calls.
    pub fn add(&mut self, more: Calls) {
        match self.calls.binary_search_by_key(&more.key(), Calls::key) {
            Ok(index) => {
                let calls = &mut self.calls[index];
                calls.count = calls.count.saturating_add(more.count);
                calls.bytes = calls.bytes.saturating_add(more.bytes);
                calls.ns = calls.ns.saturating_add(more.ns);
            }
            Err(index) => self.calls.insert(index, more),
        }
    }

    /// Adds all that was done with `other`.
    pub fn merge(&mut self, other: &Self) {
        other.calls.iter().for_each(|&calls| self.add(calls));
        for (ours, theirs) in [(&mut self.reads, &other.reads), (&mut self.writes, &other.writes)] {
            if let Some(theirs) = theirs {
                ours.get_or_insert_default().merge(theirs);
            }
        }
        if other.socket > self.socket {
            self.socket.clone_from(&other.socket);
        }
    }
}

/// A file of which only the totals of reads and writes are known, as in the first format.
impl From<Io> for File {
    fn from(io: Io) -> Self {
        let sides = [
            (Operation::Read, io.read_calls, io.read_bytes, io.read_ns),
            (Operation::Write, io.write_calls, io.write_bytes, io.write_ns),
        ];
        let used = sides.into_iter().filter(|&(_, count, bytes, ns)| count | bytes | ns != 0);
        let (errno, site) = (0, SiteId::UNKNOWN);
        let calls =
            |(operation, count, bytes, ns)| Calls { operation, errno, site, count, bytes, ns };
        Self { calls: used.map(calls).collect(), ..Self::default() }
    }
}

impl Transfers {
    /// Adds the calls of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.short = self.short.saturating_add(other.short);
        self.random = self.random.saturating_add(other.random);
        self.sizes.merge(&other.sizes);
        self.latencies.merge(&other.latencies);
    }
}
