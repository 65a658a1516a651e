//! The rule on page faults.

use super::{Fault, Finding, Job, LEAST_TIMED_NS, total};
use nonius_profile::{Process, Thread};

/// A first start from disk takes fewer.
const MANY_MAJOR_FAULTS: u64 = 500;
const MANY_MINOR_FAULTS: u64 = 10_000;
/// A slow disk's seek, and the clearing of a page in a virtual machine.
const LONGEST_MAJOR_NS: u64 = 10_000_000;
const LONGEST_MINOR_NS: u64 = 4000;
const PAGE_BYTES: u64 = 4096;
/// With so many faults for each page of its peak, a process gives memory back and takes it again.
const LEAST_TOUCHES: u64 = 2;
/// A page's first touch is the price of using it, so those must be more and take half of the time.
const MANY_FIRST_TOUCHES: u64 = 50_000;

/// What the faults were for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pages {
    /// Pages that had to be read from a file or from swap.
    Stored,
    /// Memory that was given back and taken again.
    Retaken,
    /// Memory that was used for the first time.
    New,
}

/// Many page faults of one kind.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Paging<'a> {
    pub pages: Pages,
    pub faults: u64,
    /// An estimate of their time, over all threads.
    pub ns: u64,
    /// The process that had most.
    pub process: &'a Process,
}

pub(super) fn paging<'a>(job: &Job<'a, '_>) -> Option<Finding<'a>> {
    let new = of_kind(job, Pages::New).filter(|it| it.stake_ns >= job.profile.run.wall_ns / 2);
    let all = [new, of_kind(job, Pages::Retaken), of_kind(job, Pages::Stored)];
    all.into_iter().flatten().max_by_key(|it| it.stake_ns)
}

fn of_kind<'a>(job: &Job<'a, '_>, pages: Pages) -> Option<Finding<'a>> {
    let is_major = pages == Pages::Stored;
    let of_process = |&process: &&'a Process| {
        let (faults, least) = match pages {
            Pages::Stored => (process.usage.major_faults?, MANY_MAJOR_FAULTS),
            Pages::Retaken => {
                let peak = process.max_rss_bytes? / PAGE_BYTES;
                (process.usage.minor_faults?, MANY_MINOR_FAULTS.max(peak * LEAST_TOUCHES))
            }
            Pages::New => (process.usage.minor_faults?, MANY_FIRST_TOUCHES),
        };
        let costs = process.threads.iter().filter_map(|thread| cost_ns(thread, is_major));
        (faults >= least).then(|| (process, faults, Vec::from_iter(costs)))
    };
    let all: Vec<_> = job.workers.iter().filter_map(of_process).collect();
    let &(process, ..) = all.iter().max_by_key(|it| it.1)?;
    let costs = all.iter().flat_map(|it| &it.2).copied();
    let (faults, ns) = (total(all.iter().map(|it| it.1)), total(costs.clone()));
    let fault = Fault::Paging(Paging { pages, faults, ns, process });
    job.finding(job.in_wall_time(ns, costs), LEAST_TIMED_NS, fault)
}

/// Its time in the kernel, and for major faults asleep, that no measured call explains.
fn cost_ns(thread: &Thread, is_major: bool) -> Option<u64> {
    let usage = &thread.usage;
    let io = thread.io.unwrap_or_default();
    let busy_ns = total([io.read_ns, io.write_ns, io.metadata_ns].into_iter());
    Some(if is_major {
        let mpi_ns = thread.mpi.as_ref().map_or(0, |mpi| mpi.totals.ns);
        let known = [busy_ns, io.wait_ns, mpi_ns, usage.user_ns?, usage.cpu_wait_ns.unwrap_or(0)];
        let rest_ns = thread.wall_ns.saturating_sub(total(known.into_iter()));
        rest_ns.min(usage.major_faults?.saturating_mul(LONGEST_MAJOR_NS))
    } else {
        let rest_ns = usage.system_ns?.saturating_sub(busy_ns);
        rest_ns.min(usage.minor_faults?.saturating_mul(LONGEST_MINOR_NS))
    })
}
