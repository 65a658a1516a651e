//! Matching the two ends of each message, whichever comes first.

use super::Reason;
use super::ledger::{Claim, Ledger, Start};
use super::pending::{Pending, Weight};
use crate::Clocks;
use std::hash::{Hash, Hasher};

/// What both ends know a message by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Envelope {
    pub communicator: u64,
    pub world: u32,
    pub source: u32,
    pub destination: u32,
    pub tag: i32,
    pub sequence: u32,
}

impl Hash for Envelope {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let both = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        let ranks = both(self.source, self.destination);
        state.write_u64(self.communicator ^ both(self.world, 0));
        state
            .write_u128(u128::from(ranks) << 64 | u128::from(both(self.tag as u32, self.sequence)));
    }
}

#[derive(Clone, Copy)]
enum End {
    /// With its time, if it may have waited for its receive, or else 0.
    Send(Start, u64),
    Receive(Claim),
}

impl Weight for End {
    fn weight(&self) -> usize {
        1
    }
}

impl Weight for Claim {
    fn weight(&self) -> usize {
        1
    }
}

#[derive(Default)]
pub struct Messages {
    ends: Pending<Envelope, End>,
    /// Apart, since a receive of the same message follows.
    probes: Pending<Envelope, Claim>,
    has_probes: bool,
}

impl Messages {
    #[inline]
    pub fn send(
        &mut self,
        envelope: Envelope,
        (send, held_ns): (Start, u64),
        ledger: &mut Ledger,
        clocks: &Clocks,
    ) {
        if let Some(probe) = self.has_probes.then(|| self.probes.take(&envelope)).flatten() {
            ledger.settle(probe, Reason::LateSender, send, clocks);
        }
        self.meet(envelope, End::Send(send, held_ns), ledger, clocks);
    }

    #[inline]
    pub fn receive(
        &mut self,
        envelope: Envelope,
        claim: Claim,
        ledger: &mut Ledger,
        clocks: &Clocks,
    ) {
        self.meet(envelope, End::Receive(claim), ledger, clocks);
    }

    pub fn probe(
        &mut self,
        envelope: Envelope,
        claim: Claim,
        ledger: &mut Ledger,
        clocks: &Clocks,
    ) {
        if let Some(&End::Send(send, _)) = self.ends.get(&envelope) {
            ledger.settle(claim, Reason::LateSender, send, clocks);
        } else if self.probes.get(&envelope).is_some() {
            // Only the first probe that finds a message can have waited for it.
            ledger.waive(claim, clocks);
        } else {
            self.has_probes = true;
            self.probes.put(envelope, claim);
        }
    }

    #[inline]
    fn meet(&mut self, envelope: Envelope, end: End, ledger: &mut Ledger, clocks: &Clocks) {
        match (self.ends.take(&envelope), end) {
            (Some(End::Send(send, held_ns)), End::Receive(claim))
            | (Some(End::Receive(claim)), End::Send(send, held_ns)) => {
                if held_ns > 0 {
                    ledger.charge_receiver(send, held_ns, claim, clocks);
                }
                ledger.matching.messages += 1;
                ledger.matching.reversed += u64::from(ledger.is_before(claim, send, clocks));
                ledger.settle(claim, Reason::LateSender, send, clocks);
            }
            (twin, _) => {
                ledger.matching.alone += u64::from(twin.is_some());
                if let Some(End::Receive(claim)) = twin {
                    ledger.waive(claim, clocks);
                }
                self.ends.put(envelope, end);
            }
        }
    }

    /// Gives up the oldest ends if there are over `most`, and tells of each one's world and peer.
    pub fn trim(
        &mut self,
        most: usize,
        ledger: &mut Ledger,
        clocks: &Clocks,
        mut given_up: impl FnMut((u32, u32)),
    ) {
        self.probes.trim(most, |_, claim| ledger.waive(claim, clocks));
        self.ends.trim(most, |envelope, end| {
            given_up(peer(&envelope, &end));
            if let End::Receive(claim) = end {
                ledger.waive(claim, clocks);
            }
        });
    }

    /// The world and the peer of each end that has not met its other.
    pub fn unmatched(&self) -> impl Iterator<Item = (u32, u32)> {
        self.ends.iter().map(|(envelope, end)| peer(envelope, end))
    }
}

fn peer(envelope: &Envelope, end: &End) -> (u32, u32) {
    match end {
        End::Send(..) => (envelope.world, envelope.destination),
        End::Receive(_) => (envelope.world, envelope.source),
    }
}
