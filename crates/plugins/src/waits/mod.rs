//! Wait states, charged to the rank and the call site that caused them.

mod collectives;
mod culprits;
mod found;
mod ledger;
mod messages;
mod pending;

pub use culprits::Culprit;
pub use found::{Matching, Reason, Span, Spot, Wait, Waits};

use crate::{Analysis, Batch, Clocks, Merge, Results, Table, mpi_function};
use collectives::{Arrival, Collectives, Occasion, Rule};
use foldhash::{HashMap, HashSet};
use ledger::{Caller, Ledger, Start};
use messages::{Envelope, Messages};
use nonius_profile::Profile;
use nonius_trace::{Event, Kind, PACK_EVENTS, Role, Subject, Transfer};
use std::ops::RangeInclusive;

/// So many ends are sure to be kept until their others come: a pack's worth for each rank, within
/// these bounds. They leave room for a pack more in a hash table that is seven eighths full.
const PENDING: RangeInclusive<usize> = 400_000..=3_500_000;

const LEAST_HELD_BYTES: u64 = 1024;

/// The analysis.
#[derive(Default)]
pub struct WaitFinder {
    ledger: Ledger,
    messages: Messages,
    collectives: Collectives,
    present: Present,
    spans: Table<u32, Span>,
    /// The caller of each subject of the pack at hand, once it is needed.
    callers: Vec<Option<u32>>,
    rules: Vec<Rule>,
}

/// The ranks whose events come here.
#[derive(Default)]
struct Present {
    ranks: HashSet<(u32, u32)>,
    count_in: HashMap<u32, u32>,
}

impl Present {
    fn has_enough_for(&self, occasion: Occasion) -> bool {
        self.count_in.get(&occasion.world).is_some_and(|&count| count >= occasion.size)
    }
}

fn is_waited_for(transfer: &Transfer) -> bool {
    matches!(transfer.role, Role::Receive | Role::Probe | Role::Collective)
}

/// Whether a send may wait for its receive. Libraries buffer small messages unless told not to.
fn may_be_held(subject: &Subject, send: &Transfer) -> bool {
    let Subject::Mpi { function, .. } = subject else { return false };
    match function.strip_suffix("_c").unwrap_or(function) {
        "MPI_Send" => send.bytes >= LEAST_HELD_BYTES,
        other => other == "MPI_Ssend",
    }
}

fn is_an_end(transfer: &Transfer) -> bool {
    matches!(transfer.role, Role::Send | Role::Receive | Role::Collective)
}

impl WaitFinder {
    fn caller(&mut self, batch: &Batch, subject: u32) -> Option<u32> {
        let known = &mut self.callers[subject as usize];
        if known.is_none() {
            let ((world, rank), subject) =
                (batch.actor.rank()?, &batch.pack.subjects[subject as usize]);
            let (function, site) = (mpi_function(subject)?.number, subject.site());
            *known = self.ledger.enrol(Caller { world, rank, function, site });
        }
        *known
    }

    fn call(&mut self, batch: &Batch, event: &Event, transfers: &[Transfer]) {
        let Some((caller, (world, rank))) =
            self.caller(batch, event.subject).zip(batch.actor.rank())
        else {
            let ends = transfers.iter().filter(|it| is_an_end(it));
            return self.ledger.matching.overflowed += ends.count() as u64;
        };
        let (ledger, clocks) = (&mut self.ledger, batch.clocks);
        let start = Start { ns: event.time_ns, clock: batch.clock, caller };
        let claims = transfers.iter().filter(|it| is_waited_for(it)).count() as u32;
        let claim = (claims > 0).then(|| ledger.open(start, event.duration_ns, claims));
        for transfer in transfers {
            let Transfer { role, peer, tag, communicator, .. } = *transfer;
            let (communicator, size) = (communicator.id, communicator.size);
            let sequence = transfer.sequence.filter(|_| communicator != 0);
            let claim = claim.filter(|_| is_waited_for(transfer));
            let envelope = |source, destination, sequence| Envelope {
                communicator,
                world,
                source,
                destination,
                tag,
                sequence,
            };
            match (role, peer, sequence, claim) {
                (Role::Send, Some(peer), Some(sequence), _) => {
                    let subject = &batch.pack.subjects[event.subject as usize];
                    let held_ns =
                        if may_be_held(subject, transfer) { event.duration_ns } else { 0 };
                    self.messages.send(
                        envelope(rank, peer, sequence),
                        (start, held_ns),
                        ledger,
                        clocks,
                    );
                }
                (Role::Receive, Some(peer), Some(sequence), Some(claim)) => {
                    self.messages.receive(envelope(peer, rank, sequence), claim, ledger, clocks);
                }
                (Role::Probe, Some(peer), Some(sequence), Some(claim)) => {
                    self.messages.probe(envelope(peer, rank, sequence), claim, ledger, clocks);
                }
                (Role::Collective, root, Some(sequence), Some(claim)) => {
                    let occasion = Occasion { communicator, world, sequence, size };
                    let (rule, arrival) =
                        (self.rules[transfer.subject as usize], Arrival { start, claim, root });
                    self.collectives.arrive((occasion, rule), arrival, ledger, clocks);
                }
                _ => {
                    let count = match (role, peer) {
                        (Role::Send | Role::Receive, None) => &mut ledger.matching.elsewhere,
                        _ => &mut ledger.matching.unnumbered,
                    };
                    *count += u64::from(is_an_end(transfer));
                    claim.into_iter().for_each(|claim| ledger.waive(claim, clocks));
                }
            }
        }
    }

    /// Gives up the oldest ends if there are over `most`. Returns how many had their peers
    /// elsewhere, and how many here.
    fn trim(&mut self, most: usize, clocks: &Clocks) -> [u64; 2] {
        let (mut counts, ledger, present) = ([0; 2], &mut self.ledger, &self.present);
        self.messages.trim(most, ledger, clocks, |peer| {
            counts[usize::from(present.ranks.contains(&peer))] += 1;
        });
        self.collectives.trim(most, ledger, clocks, |occasion, arrivals| {
            counts[usize::from(present.has_enough_for(occasion))] += arrivals as u64;
        });
        counts
    }
}

impl Analysis for WaitFinder {
    fn kinds(&self) -> &[Kind] {
        &[Kind::Mpi, Kind::Metadata]
    }

    fn take(&mut self, batch: &Batch) {
        let (pack, world) = (batch.pack, batch.pack.locus.world);
        if batch.actor.rank().is_some_and(|rank| self.present.ranks.insert(rank)) {
            *self.present.count_in.entry(world).or_default() += 1;
        }
        self.callers.clear();
        self.callers.resize(pack.subjects.len(), None);
        self.rules.clear();
        for subject in &pack.subjects {
            self.rules.push(mpi_function(subject).map_or(Rule::Unknown, Rule::of));
            if let Subject::Members { communicator, ranks, .. } = subject {
                self.collectives.learn(world, *communicator, ranks);
            }
        }
        let (mut from_ns, mut to_ns) = (u64::MAX, 0);
        for (event, transfers) in pack.iter().filter(|(_, transfers)| !transfers.is_empty()) {
            (from_ns, to_ns) = (from_ns.min(event.time_ns), to_ns.max(event.end_ns()));
            self.call(batch, event, transfers);
        }
        if from_ns <= to_ns && batch.actor.rank().is_some() {
            let alignment = batch.clocks.alignment(batch.clock);
            let [from_ns, to_ns] = [from_ns, to_ns].map(|ns| alignment.unix_ns(ns));
            self.spans.add(world, Span { from_ns, to_ns });
        }
        let most = (self.present.ranks.len() * PACK_EVENTS).clamp(*PENDING.start(), *PENDING.end());
        let [elsewhere, overflowed] = self.trim(most, batch.clocks);
        self.ledger.matching.merge(Matching { elsewhere, overflowed, ..Matching::default() });
    }

    /// A call that needed several others is charged to the latest of those that were seen.
    fn finish(&mut self, _: &Profile, clocks: &Clocks) {
        for _generation in 0..2 {
            let [elsewhere, alone] = self.trim(0, clocks);
            self.ledger.matching.merge(Matching { elsewhere, alone, ..Matching::default() });
        }
    }

    fn report(&self, results: &mut Results) {
        let mut counts = [0; 2];
        for peer in self.messages.unmatched() {
            counts[usize::from(self.present.ranks.contains(&peer))] += 1;
        }
        for (occasion, arrivals) in self.collectives.unmatched() {
            counts[usize::from(self.present.has_enough_for(occasion))] += arrivals as u64;
        }
        let [elsewhere, alone] = counts;
        results.waits = Waits { spans: self.spans.clone(), ..self.ledger.waits() };
        results.waits.matching.merge(Matching { elsewhere, alone, ..Matching::default() });
    }
}
