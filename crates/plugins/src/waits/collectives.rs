//! Gathering the ranks of each collective, and finding whom each of them waited for.

use super::Reason;
use super::ledger::{Claim, Ledger, Start};
use super::pending::{Pending, Weight};
use crate::Clocks;
use nonius_mpi::{Collective, Effect, Function};
use std::collections::HashMap;

/// Of communicators whose ranks are in another order than the world's.
const MOST_MEMBERS: usize = 1 << 20;

/// Whom a rank needs before it can leave.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    AllNeedAll,
    AllNeedRoot,
    RootNeedsAll,
    /// Each needs those before it in the communicator.
    Scan,
    /// Its neighbours, of whom the events do not tell.
    Unknown,
}

impl Rule {
    pub fn of(function: &Function) -> Self {
        use Collective::*;
        let is_scan = || function.name().contains("scan") || function.name().contains("Scan");
        match function.effect {
            Effect::Collective(Broadcast | Scatter | ScatterV) => Self::AllNeedRoot,
            Effect::Collective(Gather | GatherV | Reduce) => Self::RootNeedsAll,
            Effect::Collective(AllReduce) if is_scan() => Self::Scan,
            Effect::Collective(
                NeighborGather | NeighborGatherV | NeighborAllToAll | NeighborAllToAllV
                | NeighborAllToAllW,
            ) => Self::Unknown,
            _ => Self::AllNeedAll,
        }
    }
}

/// What all its ranks know a collective by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Occasion {
    pub communicator: u64,
    pub world: u32,
    pub sequence: u32,
    pub size: u32,
}

/// One rank's part in a collective.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub start: Start,
    pub claim: Claim,
    /// Between two groups, only the other group knows it.
    pub root: Option<u32>,
}

/// Each rank's place in a communicator.
struct Order(HashMap<u32, usize>);

impl Weight for Order {
    fn weight(&self) -> usize {
        self.0.len()
    }
}

#[derive(Default)]
pub struct Collectives {
    gathering: Pending<Occasion, Vec<Arrival>>,
    /// By world and communicator.
    orders: Pending<(u32, u64), Order>,
}

impl Collectives {
    pub fn learn(&mut self, world: u32, communicator: u64, ranks: &[u32]) {
        if !ranks.is_sorted() && self.orders.get(&(world, communicator)).is_none() {
            self.orders.trim(MOST_MEMBERS, |_, _| ());
            self.orders.put((world, communicator), Order(ranks.iter().copied().zip(0..).collect()));
        }
    }

    pub fn arrive(
        &mut self,
        (occasion, rule): (Occasion, Rule),
        arrival: Arrival,
        ledger: &mut Ledger,
        clocks: &Clocks,
    ) {
        let mut all = self.gathering.take(&occasion).unwrap_or_default();
        all.push(arrival);
        if all.len() < occasion.size as usize {
            return self.gathering.put(occasion, all);
        }
        ledger.matching.collectives += 1;
        let root = all.iter().find_map(|arrival| arrival.root);
        let root = all.iter().map(|it| it.start).find(|&start| Some(ledger.rank(start)) == root);
        if rule == Rule::Scan {
            let order = self.orders.get(&(occasion.world, occasion.communicator));
            let place = |rank: u32| (order.and_then(|it| it.0.get(&rank).copied()), rank);
            all.sort_unstable_by_key(|arrival| place(ledger.rank(arrival.start)));
        } else {
            all.sort_unstable_by_key(|arrival| arrival.start.unix_ns(clocks));
        }
        let mut latest_before = None;
        for &Arrival { start, claim, .. } in &all {
            let end = ledger.end(claim, clocks);
            let is_root = root.is_some_and(|root| root.caller == start.caller);
            let (reason, cause) = match rule {
                Rule::AllNeedAll => (Reason::LateArrival, last_before(&all, end, clocks)),
                Rule::AllNeedRoot => (Reason::LateRoot, root),
                Rule::RootNeedsAll if is_root => {
                    (Reason::LateContributor, last_before(&all, end, clocks))
                }
                Rule::Scan => (Reason::LateArrival, latest_before),
                Rule::RootNeedsAll | Rule::Unknown => (Reason::LateArrival, None),
            };
            match cause.filter(|&cause| may_precede(cause, end, clocks)) {
                Some(cause) => ledger.settle(claim, reason, cause, clocks),
                None => ledger.waive(claim, clocks),
            }
            if latest_before.is_none_or(|it: Start| it.unix_ns(clocks) < start.unix_ns(clocks)) {
                latest_before = Some(start);
            }
        }
    }

    /// Gives up the oldest if they have over `most` arrivals, and tells how many each had.
    pub fn trim(
        &mut self,
        most: usize,
        ledger: &mut Ledger,
        clocks: &Clocks,
        mut given_up: impl FnMut(Occasion, usize),
    ) {
        self.gathering.trim(most, |occasion, all| {
            given_up(occasion, all.len());
            all.iter().for_each(|arrival| ledger.waive(arrival.claim, clocks));
        });
    }

    /// Those that lack a rank, with how many they have.
    pub fn unmatched(&self) -> impl Iterator<Item = (Occasion, usize)> {
        self.gathering.iter().map(|(&occasion, all)| (occasion, all.len()))
    }
}

/// A rank that left before another came did not wait for it, as when there was nothing to exchange.
fn may_precede(cause: Start, (end_ns, clock): (u64, u32), clocks: &Clocks) -> bool {
    let error_ns = clocks.error_between(cause.clock, clock).unwrap_or(u64::MAX);
    cause.unix_ns(clocks) <= end_ns.saturating_add(error_ns)
}

/// The last of `all`, which are in order of start, that came before this `end`.
fn last_before(all: &[Arrival], end: (u64, u32), clocks: &Clocks) -> Option<Start> {
    let last = all.last().filter(|last| may_precede(last.start, end, clocks));
    let earlier = || all[..all.partition_point(|it| it.start.unix_ns(clocks) <= end.0)].last();
    last.or_else(earlier).map(|arrival| arrival.start)
}
