//! Rules that say what held a job back.
//!
//! Each estimates how much of the wall time mending its fault could save at most, and keeps silent
//! unless that is about a tenth. Faults overlap, so those times do not add up.

mod counters;
mod io;
mod memory;
mod mpi;
mod processes;
mod threads;

pub use io::IoFault;
pub use memory::{Pages, Paging};
pub use mpi::{LateSender, MpiPlace, SmallMessages, UnevenRanks, is_late_for_want_of_a_cpu};
pub use processes::ShortProcesses;
pub use threads::{Crowd, UnevenThreads};

use crate::{JobEvent, Ranks, Sites, TimeSplit, workers};
use nonius_profile::{Process, Profile};
use std::cmp::Reverse;

const LEAST_SHARE: f64 = 0.1;
/// For the rules that rest on counts of calls, which no noise makes up.
const LEAST_COUNTED_NS: u64 = 1_000_000;
/// For those that rest on times alone. Less may be the scheduler's doing.
const LEAST_TIMED_NS: u64 = 20_000_000;

/// Something that held the job back.
#[derive(Clone, Debug)]
pub struct Finding<'a> {
    /// The most wall time that mending it could save.
    pub stake_ns: u64,
    /// What was seen.
    pub fault: Fault<'a>,
}

/// A fault, with its evidence.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Fault<'a> {
    SmallIo(IoFault<'a>),
    MetadataHeavy(IoFault<'a>),
    FsyncHeavy(IoFault<'a>),
    RankImbalance(UnevenRanks<'a>),
    ThreadImbalance(UnevenThreads<'a>),
    LateSender(LateSender<'a>),
    SmallMessages(SmallMessages<'a>),
    Oversubscribed(Crowd<'a>),
    Paging(Paging<'a>),
    ShortProcesses(ShortProcesses<'a>),
    LowIpc {
        instructions: f64,
        cycles: f64,
    },
    /// `share` is that of the cycles which they cost.
    BranchMisses {
        misses: f64,
        branches: Option<f64>,
        share: f64,
    },
}

/// What the rules look at.
struct Job<'a, 'j> {
    profile: &'a Profile,
    ranks: &'j Ranks<'a>,
    sites: &'j Sites<'a>,
    events: &'j [JobEvent<'a>],
    workers: Vec<&'a Process>,
    /// How many threads were active at once, on average. At least 1.
    parallelism: f64,
}

type Rule = for<'a, 'j> fn(&Job<'a, 'j>) -> Option<Finding<'a>>;

const RULES: [Rule; 12] = [
    io::small,
    io::metadata,
    io::syncs,
    mpi::imbalance,
    threads::imbalance,
    mpi::late_sender,
    mpi::small_messages,
    threads::oversubscribed,
    memory::paging,
    processes::short,
    counters::low_ipc,
    counters::branch_misses,
];

/// A job's findings, the one with most at stake first.
pub fn findings<'a>(
    profile: &'a Profile,
    ranks: &Ranks<'a>,
    sites: &Sites<'a>,
    events: &[JobEvent<'a>],
) -> Vec<Finding<'a>> {
    let active_ns = TimeSplit::of(profile, ranks).map_or(0, |split| split.total_ns());
    let parallelism = (active_ns as f64 / profile.run.wall_ns.max(1) as f64).max(1.0);
    let job = Job { profile, ranks, sites, events, workers: workers(profile), parallelism };
    let mut found: Vec<_> = RULES.iter().filter_map(|rule| rule(&job)).collect();
    found.iter_mut().for_each(|it| it.stake_ns = it.stake_ns.min(profile.run.wall_ns));
    found.sort_by_key(|finding| Reverse(finding.stake_ns));
    found
}

/// Whether so much is worth telling, of a stretch that took `of_ns`.
fn matters(stake_ns: u64, of_ns: u64, least_ns: u64) -> bool {
    stake_ns >= least_ns && stake_ns as f64 >= LEAST_SHARE * of_ns as f64
}

impl<'a> Job<'a, '_> {
    fn finding(&self, stake_ns: u64, least_ns: u64, fault: Fault<'a>) -> Option<Finding<'a>> {
        matters(stake_ns, self.profile.run.wall_ns, least_ns).then_some(Finding { stake_ns, fault })
    }

    /// The wall time of `ns`, which threads or processes shared in these proportions. They are taken
    /// to have overlapped as far as the job's threads did.
    fn in_wall_time(&self, ns: u64, shares: impl Iterator<Item = u64>) -> u64 {
        let add =
            |(sum, most): (f64, f64), share: u64| (sum + share as f64, most.max(share as f64));
        let (sum, most) = shares.fold((0.0, 1.0), add);
        (ns as f64 / (sum / most).clamp(1.0, self.parallelism)) as u64
    }
}

fn total(values: impl Iterator<Item = u64>) -> u64 {
    values.fold(0, u64::saturating_add)
}
