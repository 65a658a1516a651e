//! The rules on the ranks of the world that stands for the job.

use super::{Fault, Finding, Job, LEAST_COUNTED_NS, LEAST_TIMED_NS, matters, total};
use crate::mpi::{Efficiency, Imbalance};
use crate::{Ranges, Rank, Statistics, World};
use nonius_mpi::{Function, Group};
use nonius_profile::{MpiCalls, Site, Traffic};

const SMALL_BYTES: u64 = 1024;
const MANY_MESSAGES: u64 = 1000;
/// A small message that takes longer has waited for its sender, even on a slow network.
const LONGEST_MESSAGE_NS: u64 = 10_000;
/// Likewise for each byte of a large one.
const LONGEST_BYTE_NS: u64 = 2;

/// An MPI function, and where it is called.
pub type MpiPlace<'a> = (&'a str, &'a Site);

/// Ranks that have more work than the others.
#[derive(Clone, Debug)]
pub struct UnevenRanks<'a> {
    /// The slowest, and those that are nearly as slow.
    pub slow: Ranges,
    /// The slowest's time outside MPI or, in a job without MPI, its whole time.
    pub slowest_ns: u64,
    /// The mean of that over the others.
    pub others_ns: u64,
    /// Where those wait.
    pub waiting_in: Option<MpiPlace<'a>>,
    /// The job uses MPI.
    pub has_mpi: bool,
}

/// A rank that waits for another's messages.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct LateSender<'a> {
    pub sender: u32,
    pub receiver: u32,
    /// With the receiver's time.
    pub received: Traffic,
    /// The sender's commonest send.
    pub sent_from: Option<MpiPlace<'a>>,
    /// The receiver's longest receive or wait.
    pub waiting_in: Option<MpiPlace<'a>>,
}

/// The small transfers of the rank that makes most from one place.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct SmallMessages<'a> {
    pub rank: u32,
    pub transfers: u64,
    /// The limit of the commonest size at `place`.
    pub most_bytes: u64,
    /// Where it makes most of them.
    pub place: MpiPlace<'a>,
}

impl<'a, 'j> Job<'a, 'j> {
    fn world(&self) -> Option<&'j World<'a>> {
        Some(&self.ranks.worlds[self.ranks.main()?]).filter(|world| world.ranks.len() > 1)
    }

    /// The call of a rank that has most of `measure`, if any has some.
    fn leading(&self, rank: &Rank<'a>, measure: impl Fn(&MpiCalls) -> u64) -> Option<&'a MpiCalls> {
        let calls = rank.mpi()?.record.calls.iter();
        calls.max_by_key(|&calls| measure(calls)).filter(|&calls| measure(calls) > 0)
    }

    fn place(&self, calls: &'a MpiCalls) -> MpiPlace<'a> {
        (&calls.function, self.sites.site(calls.site))
    }
}

fn is_in(calls: &MpiCalls, groups: &[Group]) -> bool {
    Function::named(&calls.function).is_some_and(|function| groups.contains(&function.group))
}

fn sends(calls: &MpiCalls) -> bool {
    calls.function.to_ascii_lowercase().contains("send")
}

/// The part of a stretch of a rank's time in which it had no CPU, which is no work of its own.
fn without_cpu_ns(rank: &Rank, stretch_ns: u64) -> u64 {
    let busiest = rank.process.threads.iter().max_by_key(|thread| thread.usage.cpu_ns);
    let share =
        busiest.and_then(|it| Some(it.usage.cpu_wait_ns? as f64 / it.wall_ns.max(1) as f64));
    (stretch_ns as f64 * share.unwrap_or(0.0).min(1.0)) as u64
}

fn work_without_cpu_ns(rank: &Rank) -> Option<u64> {
    Some(without_cpu_ns(rank, rank.mpi()?.outside_ns()))
}

/// How far a rank fell behind `other` by having no CPU while it had work.
fn handicap_ns(rank: &Rank, other: &Rank) -> u64 {
    work_without_cpu_ns(rank).unwrap_or(0).saturating_sub(work_without_cpu_ns(other).unwrap_or(0))
}

/// Whether the scheduler, and not its work, explains that a rank held others up for so long.
pub fn is_late_for_want_of_a_cpu(world: &World, rank: u32, delay_ns: u64) -> bool {
    let luckiest = world.ranks.iter().min_by_key(|it| work_without_cpu_ns(it).unwrap_or(u64::MAX));
    let handicap_ns =
        world.rank(rank).zip(luckiest).map_or(0, |(it, other)| handicap_ns(it, other));
    let elapsed_ns = Efficiency::of(world).map_or(0, |it| it.elapsed_ns);
    handicap_ns > 0 && !matters(delay_ns.saturating_sub(handicap_ns), elapsed_ns, LEAST_TIMED_NS)
}

pub(super) fn imbalance<'a>(job: &Job<'a, '_>) -> Option<Finding<'a>> {
    let world = job.world()?;
    let efficiency = Efficiency::of(world);
    let work_ns = |rank: &Rank| match efficiency {
        Some(_) => Some(rank.mpi()?.outside_ns()),
        None => Some(rank.process.wall_ns),
    };
    let all = world.ranks.iter().filter_map(|rank| Some((rank, work_ns(rank)?)));
    let lead_ns = |spread: Statistics| spread.max.saturating_sub(spread.mean as u64);
    let spread = Statistics::of(all.clone().map(|(_, ns)| ns)).filter(|it| it.count > 1)?;
    let own =
        Statistics::of(all.clone().map(|(it, ns)| ns.saturating_sub(without_cpu_ns(it, ns))))?;
    let of_ns = efficiency.map_or(spread.max, |it| it.elapsed_ns);
    let is_uneven = |it| matters(lead_ns(it), of_ns, LEAST_TIMED_NS);
    if !(is_uneven(spread) && is_uneven(own)) {
        return None;
    }
    let Imbalance { slow, others_ns, waiting_in } = match &efficiency {
        Some(efficiency) => Imbalance::of(world, efficiency, job.sites)?,
        None => Imbalance {
            slow: all.filter(|it| it.1 == spread.max).take(1).map(|it| it.0.number).collect(),
            others_ns: (spread.sum - spread.max) / (spread.count as u64 - 1),
            waiting_in: None,
        },
    };
    let (slowest_ns, has_mpi) = (spread.max, efficiency.is_some());
    let uneven = UnevenRanks { slow, slowest_ns, others_ns, waiting_in, has_mpi };
    Some(Finding { stake_ns: lead_ns(spread), fault: Fault::RankImbalance(uneven) })
}

/// A rank that only passes a delay on, or that had no CPU, is not blamed for it.
pub(super) fn late_sender<'a>(job: &Job<'a, '_>) -> Option<Finding<'a>> {
    let world = job.world()?;
    let elapsed_ns = Efficiency::of(world)?.elapsed_ns;
    let pairs = world.ranks.iter().flat_map(|receiver| {
        let peers = receiver.mpi().into_iter().flat_map(|mpi| &mpi.record.peers);
        peers.filter(|peer| peer.received.ns >= LEAST_TIMED_NS).map(move |peer| (receiver, peer))
    });
    let delays = pairs.filter_map(|(receiver, peer)| {
        let (sender, Traffic { messages, bytes, ns }) = (world.rank(peer.rank?)?, peer.received);
        let excuses = [
            messages.saturating_mul(LONGEST_MESSAGE_NS),
            bytes.saturating_mul(LONGEST_BYTE_NS),
            sender.mpi()?.inside_ns,
            without_cpu_ns(sender, ns).max(handicap_ns(sender, receiver)),
        ];
        Some((ns.saturating_sub(total(excuses.into_iter())), sender, receiver, peer.received))
    });
    let (stake_ns, sender, receiver, received) = delays.max_by_key(|delay| delay.0)?;
    let sent_from = job.leading(sender, |it| if sends(it) { it.calls } else { 0 });
    let waiting_in = job.leading(receiver, |it| {
        if is_in(it, &[Group::PointToPoint, Group::Completion]) { it.ns } else { 0 }
    });
    let [sent_from, waiting_in] = [sent_from, waiting_in].map(|calls| Some(job.place(calls?)));
    let (sender, receiver) = (sender.number, receiver.number);
    let fault = Fault::LateSender(LateSender { sender, receiver, received, sent_from, waiting_in });
    matters(stake_ns, elapsed_ns, LEAST_TIMED_NS).then_some(Finding { stake_ns, fault })
}

pub(super) fn small_messages<'a>(job: &Job<'a, '_>) -> Option<Finding<'a>> {
    let world = job.world()?;
    let small_sizes = |calls: &MpiCalls| {
        let buckets = calls.sizes.buckets().filter(|(sizes, _)| *sizes.end() < SMALL_BYTES);
        Vec::from_iter(buckets.map(|(sizes, count)| (count, *sizes.end())))
    };
    let small = |calls: &MpiCalls| match calls.calls > 0 && calls.bytes > 0 {
        true => total(small_sizes(calls).into_iter().map(|bucket| bucket.0)),
        false => 0,
    };
    let costs = world.ranks.iter().filter_map(|rank| {
        let mpi = rank.mpi()?;
        let transfers =
            Some(total(mpi.record.calls.iter().map(small))).filter(|&it| it >= MANY_MESSAGES)?;
        // Large transfers and waits of other kinds take the rest of its time in MPI.
        let is_small = |it: &&MpiCalls| small(it) > 0 || is_in(it, &[Group::Completion]);
        let ns = total(mpi.record.calls.iter().filter(is_small).map(|calls| calls.ns));
        Some((ns.min(transfers.saturating_mul(LONGEST_MESSAGE_NS)), transfers, rank))
    });
    let costs = Vec::from_iter(costs);
    let stake_ns = costs.iter().map(|cost| cost.0).max()?;
    // Each message is received too, but it is mended where it is sent.
    let blame = |it: &MpiCalls| small(it).saturating_mul(1 + u64::from(sends(it)));
    let places = costs
        .iter()
        .filter_map(|&(_, transfers, rank)| Some((job.leading(rank, blame)?, transfers, rank)));
    let (calls, transfers, rank) = places.max_by_key(|place| blame(place.0))?;
    let (_, most_bytes) = small_sizes(calls).into_iter().max()?;
    let messages =
        SmallMessages { rank: rank.number, transfers, most_bytes, place: job.place(calls) };
    matters(stake_ns, Efficiency::of(world)?.elapsed_ns, LEAST_COUNTED_NS)
        .then_some(Finding { stake_ns, fault: Fault::SmallMessages(messages) })
}
