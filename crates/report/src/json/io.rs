//! The keys for files, sites, sockets and errors. The comments on them are the schema's
//! descriptions.

use super::place::Place;
use super::values::{Rows, hex_if_invalid, string};
use crate::errno;
use crate::fields::file_kind;
use nonius_analysis::{self as analysis, Activity, SiteUse, Sites};
use nonius_profile::{self as profile, FileKey, FileKind, Io, Operation, Profile};
#[cfg(test)]
use schemars::JsonSchema;
use serde::Serialize;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::iter::once;

/// Each list but `files` is null if the run's format has only the totals of reads and writes.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct JobIo<'a> {
    /// In order of path.
    files: Rows<'a, File<'a>>,
    /// The sites over all files, the one that took most work first.
    sites: Option<Rows<'a, JobSite<'a>>>,
    /// By protocol and peer, whatever the port. `files` has a row for each port.
    sockets: Option<Rows<'a, Peer<'a>>>,
    /// The calls of the whole job that neither read nor write, waits included.
    operations: Option<Operations>,
    waits: Option<Vec<Wait>>,
    errors: Option<Vec<Error>>,
    failed_opens: Option<Rows<'a, Failure<'a>>>,
    /// The other calls that named a path and failed, and those on a `(bad descriptor)`.
    failed_calls: Option<Rows<'a, Failure<'a>>>,
    /// Every directory above a path, with its subdirectories included, in order of path.
    directories: Option<Rows<'a, Directory<'a>>>,
    /// The mount points that hold a path, the one that took most work first.
    mounts: Option<Rows<'a, Mount<'a>>>,
}

impl<'a> JobIo<'a> {
    pub fn of(profile: &'a Profile, sites: &'a Sites<'a>) -> Self {
        let detailed = !profile.run.totals_only;
        let known = profile.files.iter().filter(|(key, _)| key.kind != FileKind::Unknown);
        let all = Activity::of(&profile.files);
        let failures = |opens: bool| {
            let wanted = move |f: &analysis::Failure| (f.operation == Operation::Open) == opens;
            Rows::new(analysis::failures(profile).filter(wanted).map(|f| Failure::of(f, sites)))
        };
        let job_sites = || sites.over(&profile.files).into_iter().map(JobSite::of);
        let peers = || analysis::peers(profile).into_iter().map(Peer::of);
        let directories = || analysis::directories(profile).into_iter().map(Directory::of);
        let mounts = || analysis::mounts(profile).into_iter().map(Mount::of);
        Self {
            files: Rows::new(known.map(move |row| File::of(row, detailed.then_some(sites)))),
            sites: detailed.then(|| Rows::made_by(job_sites)),
            sockets: detailed.then(|| Rows::made_by(peers)),
            operations: detailed.then(|| operations(&all)),
            waits: detailed.then(|| Wait::all(profile, &all)),
            errors: detailed.then(|| all.errors().into_iter().map(Error::of).collect()),
            failed_opens: detailed.then(|| failures(true)),
            failed_calls: detailed.then(|| failures(false)),
            directories: detailed.then(|| Rows::made_by(directories)),
            mounts: detailed.then(|| Rows::made_by(mounts)),
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Path<'a> {
    /// An absolute path, or a name for what has none, such as `pipe:[4711]` or `tcp:[::1]:80`.
    path: Cow<'a, str>,
    /// The bytes of the path in hexadecimal. Present only if it is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    path_hex: Option<String>,
}

impl<'a> Path<'a> {
    fn of(path: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self { path: string(path), path_hex: hex_if_invalid(path) }
    }
}

type Operations = BTreeMap<&'static str, Calls>;

/// The calls of one operation: `open`, `close`, `stat`, `seek`, `fsync`, `rename`, `unlink`, `map`,
/// `connect`, `accept`, `select`, `poll` or `epoll`.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Calls {
    calls: u64,
    ns: u64,
    /// How many of them failed. Absent if none did.
    #[serde(skip_serializing_if = "is_zero")]
    failed: u64,
    /// The bytes that they mapped. Absent if none.
    #[serde(skip_serializing_if = "is_zero")]
    bytes: u64,
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

fn operations(activity: &Activity) -> Operations {
    let others = activity.operations().filter(|(operation, _)| !operation.is_transfer());
    let row = |(operation, analysis::Tally { calls, failed, bytes, ns })| {
        (Operation::name(operation), Calls { calls, ns, failed, bytes })
    };
    others.map(row).collect()
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Figures {
    read_bytes: u64,
    write_bytes: u64,
    /// With those that failed.
    read_calls: u64,
    /// With those that failed.
    write_calls: u64,
    read_ns: u64,
    write_ns: u64,
    /// The other calls, by operation. Absent if there were none.
    #[serde(skip_serializing_if = "is_empty")]
    operations: Option<Operations>,
    /// The failed calls of every operation, by the name of their `errno`. Absent if none failed.
    #[serde(skip_serializing_if = "is_empty")]
    errors: Option<BTreeMap<Cow<'static, str>, u64>>,
}

fn is_empty<K, V>(map: &Option<BTreeMap<K, V>>) -> bool {
    map.as_ref().is_some_and(BTreeMap::is_empty)
}

impl Figures {
    fn of(activity: &Activity) -> Self {
        let Io { read_bytes, write_bytes, read_calls, write_calls, read_ns, write_ns, .. } =
            activity.load.io;
        let errors = activity.errors().into_iter().map(Error::of);
        Self {
            read_bytes,
            write_bytes,
            read_calls,
            write_calls,
            read_ns,
            write_ns,
            operations: Some(operations(activity)),
            errors: Some(errors.map(|error| (error.errno, error.calls)).collect()),
        }
    }
}

/// A file, pipe or socket, with the calls that reached the kernel, summed over the job.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct File<'a> {
    #[serde(flatten)]
    path: Path<'a>,
    /// `file`, `directory`, `pipe`, `socket`, `device` or `other`.
    kind: &'static str,
    /// Present only for a socket whose ends are known.
    #[serde(skip_serializing_if = "Option::is_none")]
    socket: Option<Socket<'a>>,
    #[serde(flatten)]
    figures: Figures,
    /// Absent if `read_calls` is 0, and null if only the totals are known.
    #[serde(skip_serializing_if = "Option::is_none")]
    reads: Option<Option<Transfers>>,
    /// Absent if `write_calls` is 0, and null if only the totals are known.
    #[serde(skip_serializing_if = "Option::is_none")]
    writes: Option<Option<Transfers>>,
    /// They add up to the file's figures. The one that took most work is first.
    sites: Option<Vec<Site<'a>>>,
}

impl<'a> File<'a> {
    fn of((key, file): (&'a FileKey, &'a profile::File), sites: Option<&Sites<'a>>) -> Self {
        let activity = Activity::of([(key, file)]);
        let mut figures = Figures::of(&activity);
        if sites.is_none() {
            (figures.operations, figures.errors) = (None, None);
        }
        let transfers = |operation| {
            let is_used = activity.operation(operation).calls > 0;
            is_used.then(|| analysis::Pattern::of(key, file, operation).map(Transfers::of))
        };
        Self {
            path: Path::of(&key.path),
            kind: file_kind(key.kind),
            socket: file.socket.as_deref().map(|socket| Socket {
                ends: Ends::of((Some(&socket.protocol), socket.peer.as_ref())),
                port: socket.port,
            }),
            figures,
            reads: transfers(Operation::Read),
            writes: transfers(Operation::Write),
            sites: sites.map(|sites| sites.over([(key, file)]).iter().map(Site::of).collect()),
        }
    }
}

/// The shape of a file's reads, or of its writes.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Transfers {
    /// Calls that moved fewer bytes than they asked for. A read at the end of the file is not one.
    short: u64,
    /// Calls that failed with `EINTR`.
    interrupted: u64,
    /// Calls that started where the thread's last on that descriptor had ended. Null unless this is
    /// a regular file or a device.
    sequential: Option<u64>,
    /// The other calls that did not fail. Null likewise.
    random: Option<u64>,
    /// The calls that did not fail, by bytes moved: `[least, most, calls]` for each power of two
    /// that has any.
    sizes: Vec<[u64; 3]>,
    /// The same calls, by their nanoseconds.
    latencies: Vec<[u64; 3]>,
}

pub fn rows_of(buckets: Vec<analysis::Bucket>) -> Vec<[u64; 3]> {
    buckets.into_iter().map(|bucket| [bucket.least, bucket.most, bucket.calls]).collect()
}

impl Transfers {
    fn of(pattern: analysis::Pattern) -> Self {
        Self {
            short: pattern.short,
            interrupted: pattern.interrupted,
            sequential: pattern.sequential,
            random: pattern.random,
            sizes: rows_of(pattern.sizes()),
            latencies: rows_of(pattern.latencies()),
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Ends<'a> {
    /// Such as `tcp`, `udp`, `unix` or `netlink`.
    protocol: Option<&'a str>,
    /// The other end's IP address or, for a Unix socket, its path. Null if it has no name.
    peer: Option<Cow<'a, str>>,
    /// Its bytes in hexadecimal. Present only if it is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    peer_hex: Option<String>,
}

impl<'a> Ends<'a> {
    fn of((protocol, peer): analysis::Peer<'a>) -> Self {
        Self { protocol, peer: peer.map(string), peer_hex: peer.and_then(hex_if_invalid) }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Socket<'a> {
    #[serde(flatten)]
    ends: Ends<'a>,
    /// The other end's port.
    port: Option<u16>,
}

/// The calls from one source line or, without debug information, from one function or address.
/// All five keys of the place are null for calls whose site was not recorded.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Site<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    #[serde(flatten)]
    figures: Figures,
}

impl<'a> Site<'a> {
    fn of(used: &SiteUse<'a>) -> Self {
        Self { place: Place::of(used.site), figures: Figures::of(&used.activity) }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct JobSite<'a> {
    #[serde(flatten)]
    site: Site<'a>,
    /// On how many files and paths it made calls.
    files: usize,
    /// The one of those that took most work.
    busiest: Path<'a>,
}

impl<'a> JobSite<'a> {
    fn of(used: SiteUse<'a>) -> Self {
        Self { site: Site::of(&used), files: used.files, busiest: Path::of(&used.busiest.path) }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Rollup {
    /// How many rows of `files` it sums. The calls that failed by path are in its figures too.
    files: usize,
    #[serde(flatten)]
    figures: Figures,
}

impl From<analysis::Rollup> for Rollup {
    fn from(rollup: analysis::Rollup) -> Self {
        Self { files: rollup.files, figures: Figures::of(&rollup.activity) }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Peer<'a> {
    #[serde(flatten)]
    ends: Ends<'a>,
    #[serde(flatten)]
    rollup: Rollup,
}

impl<'a> Peer<'a> {
    fn of((peer, rollup): (analysis::Peer<'a>, analysis::Rollup)) -> Self {
        Self { ends: Ends::of(peer), rollup: rollup.into() }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Directory<'a> {
    #[serde(flatten)]
    path: Path<'a>,
    #[serde(flatten)]
    rollup: Rollup,
}

impl<'a> Directory<'a> {
    fn of((path, rollup): (&'a [u8], analysis::Rollup)) -> Self {
        Self { path: Path::of(path), rollup: rollup.into() }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Mount<'a> {
    #[serde(flatten)]
    path: Path<'a>,
    /// The type, such as `ext4` or `nfs4`.
    filesystem: Cow<'a, str>,
    /// What is mounted, such as `/dev/sda1` or `server:/home`.
    source: Cow<'a, str>,
    #[serde(flatten)]
    rollup: Rollup,
}

impl<'a> Mount<'a> {
    fn of((mount, rollup): (&'a profile::Mount, analysis::Rollup)) -> Self {
        let (filesystem, source) = (string(&mount.filesystem), string(&mount.source));
        Self { path: Path::of(&mount.path), filesystem, source, rollup: rollup.into() }
    }
}

/// The calls of one kind that wait for another program.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Wait {
    #[cfg_attr(test, schemars(extend("enum" = ["connect", "accept", "select", "poll", "epoll"])))]
    operation: &'static str,
    calls: u64,
    ns: u64,
    /// How many of them timed out or were interrupted. They are in the row `(nothing ready)`.
    nothing_ready_calls: u64,
    nothing_ready_ns: u64,
}

impl Wait {
    fn all(profile: &Profile, all: &Activity) -> Vec<Self> {
        let in_vain = analysis::waits_in_vain(profile);
        let row = |(operation, analysis::Tally { calls, ns, .. })| Self {
            operation: Operation::name(operation),
            calls,
            ns,
            nothing_ready_calls: in_vain.operation(operation).calls,
            nothing_ready_ns: in_vain.operation(operation).ns,
        };
        all.operations().filter(|(operation, _)| operation.is_wait()).map(row).collect()
    }
}

/// The calls that failed for one reason.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Error {
    /// Such as `ENOENT`.
    errno: Cow<'static, str>,
    calls: u64,
    ns: u64,
    /// How many of them each operation made, `read` and `write` included.
    operations: BTreeMap<&'static str, u64>,
}

impl Error {
    fn of((number, by_operation): (u16, BTreeMap<Operation, analysis::Tally>)) -> Self {
        let analysis::Tally { calls, ns, .. } = by_operation.values().copied().sum();
        let operations = by_operation.iter().map(|(&op, tally)| (op.name(), tally.calls));
        Self { errno: errno::name(number), calls, ns, operations: operations.collect() }
    }
}

/// The calls of one operation on one path that failed for one reason.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Failure<'a> {
    #[serde(flatten)]
    path: Path<'a>,
    operation: &'static str,
    /// Such as `ENOENT`.
    errno: Cow<'static, str>,
    calls: u64,
    ns: u64,
    sites: Vec<Site<'a>>,
}

impl<'a> Failure<'a> {
    fn of(failure: analysis::Failure<'a>, sites: &Sites<'a>) -> Self {
        let analysis::Tally { calls, ns, .. } = failure.tally();
        let used = sites.over_calls(once((failure.key, failure.calls)));
        Self {
            path: Path::of(&failure.key.path),
            operation: failure.operation.name(),
            errno: errno::name(failure.errno),
            calls,
            ns,
            sites: used.iter().map(Site::of).collect(),
        }
    }
}
