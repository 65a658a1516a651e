//! The rules on files, pipes and sockets.

use super::{Fault, Finding, Job, LEAST_COUNTED_NS, LEAST_TIMED_NS};
use crate::mpi::is_incidental;
use crate::{Tally, tree};
use nonius_profile::{Calls, FileKey, FileKind, Io, Operation, Site};
use std::collections::{BTreeMap, HashMap};

/// Less than the C library's own buffers hold.
const SMALL_BYTES: u64 = 4096;
/// Fewer on one file may be all that it has to give.
const LEAST_SMALL_CALLS_ON_A_FILE: u64 = 100;
const MANY_CALLS: u64 = 1000;
/// On a slow file system fewer calls are many, if they take long enough.
const SOME_CALLS: u64 = 100;
const SLOW_NS: u64 = 200_000_000;
/// A program that syncs its few results once each has no choice.
const LEAST_SYNCS: u64 = 10;
const MANY_SYNCS: u64 = 20;
/// So many calls cost about as much again in the code around them, which is not timed.
const VERY_MANY_CALLS: u64 = 5000;
/// A call on a pipe, socket or terminal that takes longer has waited for the other end.
const LONGEST_CHANNEL_CALL_NS: u64 = 5000;

/// Calls of one sort.
#[derive(Clone, Debug)]
pub struct IoFault<'a> {
    /// All of them.
    pub all: Tally,
    /// Their time, less what went in waiting for the other end of a channel.
    cost_ns: u64,
    /// On how many paths they were made.
    pub paths: usize,
    /// The operation that took longest from one site.
    pub operation: Operation,
    /// That site.
    pub site: &'a Site,
    /// The path on which it took longest, in the directory where it did.
    pub path: &'a FileKey,
    /// On how many paths it was made from there.
    pub paths_of_site: usize,
}

pub(super) fn small<'a>(job: &Job<'a, '_>) -> Option<Finding<'a>> {
    let fault = gather(job, |kind, calls| {
        let is_small = calls.operation.is_transfer()
            && calls.errno == 0
            && calls.count >= LEAST_SMALL_CALLS_ON_A_FILE
            && calls.bytes / calls.count < SMALL_BYTES;
        let most_ns = match kind {
            FileKind::File => u64::MAX,
            FileKind::Other => return None,
            _ => calls.count.saturating_mul(LONGEST_CHANNEL_CALL_NS),
        };
        is_small.then_some(calls.ns.min(most_ns))
    });
    let fault = fault.filter(|it| it.all.calls >= MANY_CALLS)?;
    let stake_ns = stake(job, &fault, |io| io.read_calls.saturating_add(io.write_calls));
    matters(job, &fault, stake_ns, LEAST_COUNTED_NS)
        .then_some(Finding { stake_ns, fault: Fault::SmallIo(fault) })
}

pub(super) fn metadata<'a>(job: &Job<'a, '_>) -> Option<Finding<'a>> {
    use Operation::{Close, Open, Rename, Stat, Unlink};
    let fault = gather(job, |kind, calls| {
        let is_stored = matches!(kind, FileKind::File | FileKind::Directory | FileKind::Unknown);
        let is_wanted = matches!(calls.operation, Open | Close | Stat | Rename | Unlink);
        (is_stored && is_wanted).then_some(calls.ns)
    });
    let fault = fault.filter(|it| it.all.calls >= SOME_CALLS)?;
    let least_ns = if fault.all.calls >= MANY_CALLS { LEAST_COUNTED_NS } else { SLOW_NS };
    let stake_ns = stake(job, &fault, |io| io.metadata_ns);
    matters(job, &fault, stake_ns, least_ns)
        .then_some(Finding { stake_ns, fault: Fault::MetadataHeavy(fault) })
}

pub(super) fn syncs<'a>(job: &Job<'a, '_>) -> Option<Finding<'a>> {
    let fault = gather(job, |_, calls| (calls.operation == Operation::Sync).then_some(calls.ns));
    let fault = fault.filter(|it| it.all.calls >= LEAST_SYNCS)?;
    let least_ns = if fault.all.calls >= MANY_SYNCS { LEAST_COUNTED_NS } else { LEAST_TIMED_NS };
    job.finding(stake(job, &fault, |io| io.metadata_ns), least_ns, Fault::FsyncHeavy(fault))
}

fn matters(job: &Job, fault: &IoFault, stake_ns: u64, least_ns: u64) -> bool {
    let weight = if fault.all.calls >= VERY_MANY_CALLS { 2 } else { 1 };
    super::matters(stake_ns, job.profile.run.wall_ns / weight, least_ns)
}

/// Files do not say which thread made their calls, so `share` tells how the threads divide them.
fn stake(job: &Job, fault: &IoFault, share: fn(&Io) -> u64) -> u64 {
    let threads = job.workers.iter().flat_map(|process| &process.threads);
    job.in_wall_time(fault.cost_ns, threads.filter_map(|thread| thread.io.as_ref()).map(share))
}

/// The calls on the program's own files for which `cost_ns` has a value.
fn gather<'a>(
    job: &Job<'a, '_>,
    cost_ns: impl Fn(FileKind, &Calls) -> Option<u64>,
) -> Option<IoFault<'a>> {
    /// The time, the paths, the latest of them, and each directory's part.
    struct Use<'a>(u64, usize, &'a FileKey, HashMap<Option<&'a [u8]>, Part<'a>>);
    /// The time, and the path that took longest with its time.
    type Part<'a> = (u64, (u64, &'a FileKey));
    let (mut all, mut paths, mut uses) = (Tally::default(), 0, BTreeMap::new());
    let (mpi_ranks, mut all_cost_ns) = (job.ranks.with_mpi(), 0);
    for (key, file) in &job.profile.files {
        let costs = file.calls().iter().filter_map(|it| Some((it, cost_ns(key.kind, it)?)));
        let mut costs = costs.peekable();
        if costs.peek().is_none() || mpi_ranks > 0 && is_incidental((key, file), mpi_ranks) {
            continue;
        }
        paths += 1;
        for (calls, ns) in costs {
            all += calls.into();
            all_cost_ns = ns.saturating_add(all_cost_ns);
            let place = (job.sites.index(calls.site), calls.operation);
            let Use(sum_ns, paths, latest, parts) =
                uses.entry(place).or_insert_with(|| Use(0, 1, key, HashMap::new()));
            *paths += usize::from(std::mem::replace(latest, key) != key);
            *sum_ns = sum_ns.saturating_add(ns);
            let part = parts.entry(tree::parent(key.path.as_bytes())).or_insert((0, (0, key)));
            *part = (part.0.saturating_add(ns), part.1.max((ns, key)));
        }
    }
    let ((site, operation), Use(_, paths_of_site, _, parts)) =
        uses.into_iter().max_by_key(|(_, used)| used.0)?;
    let (_, (_, path)) = parts.into_values().max()?;
    Some(IoFault {
        all,
        cost_ns: all_cost_ns,
        paths,
        operation,
        site: job.sites.at(site),
        path,
        paths_of_site,
    })
}
