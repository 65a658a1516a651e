//! Which causes of waits matter.

use super::{Reason, Spot, Wait, Waits};
use crate::{Merge, Table};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A rank is named if it holds another up for one part in so many of their world's time,
const SHARE: u64 = 10;
/// and for longer than the scheduler would.
const LEAST_NS: u64 = 10_000_000;

/// A rank that holds others up, by its messages or at collectives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Culprit<'a> {
    /// Its call that caused most of that.
    pub cause: &'a Spot,
    /// For how long it held up the rank that suffered most, less its own waits of the same sort.
    pub delay_ns: u64,
    /// Its own waits of the other sort, which may be why it was late.
    pub excuse_ns: u64,
}

/// A world, a rank, and whether it is about messages.
type Party = (u32, u32, bool);

fn party(spot: &Spot) -> Party {
    (spot.world, spot.rank, matches!(spot.reason, Reason::LateSender | Reason::LateReceiver))
}

impl Waits {
    /// The worst first. Ranks that wait for each other in turn, as balanced ones do, are not.
    pub fn culprits(&self) -> Vec<Culprit<'_>> {
        let waited: Table<Party, u64> =
            self.waiters.iter().map(|it| (party(it.0), it.1.ns)).collect();
        let waited_by = |party: Party| waited.get(&party).copied().unwrap_or(0);
        let sufferers: Table<_, u64> = waited.keys().map(|it| ((it.0, it.2), 1)).collect();
        let mut caused = BTreeMap::<Party, Vec<(&Spot, &Wait)>>::new();
        self.causes.iter().for_each(|it| caused.entry(party(it.0)).or_default().push(it));

        let judge = |(party @ (world, rank, by_message), causes): (Party, Vec<(_, &Wait)>)| {
            let pairs =
                causes.iter().filter_map(|it| self.pairs.get(it.0)).flat_map(|it| it.iter());
            let by_rank: Table<u32, u64> = pairs.map(|(waiter, &ns)| (waiter.rank, ns)).collect();
            // The mean is a lower bound that holds when pairs have found no room.
            let mut all_ns = 0;
            causes.iter().for_each(|it| all_ns.merge(it.1.ns));
            let mean_ns = all_ns.checked_div(*sufferers.get(&(world, by_message))?)?;
            let delay_ns = by_rank.values().fold(mean_ns, |most, &ns| most.max(ns));
            let delay_ns = delay_ns.saturating_sub(waited_by(party));
            let span = self.spans.get(&world)?;
            let least_ns = LEAST_NS.max(span.to_ns.saturating_sub(span.from_ns) / SHARE);
            let &(cause, _) = causes.iter().max_by_key(|it| it.1.ns)?;
            let excuse_ns = waited_by((world, rank, !by_message));
            (delay_ns >= least_ns).then_some(Culprit { cause, delay_ns, excuse_ns })
        };
        let mut culprits: Vec<_> = caused.into_iter().filter_map(judge).collect();
        culprits.sort_by_key(|it| Reverse((it.delay_ns.saturating_sub(it.excuse_ns), it.delay_ns)));
        culprits
    }
}
