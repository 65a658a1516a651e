//! Calls that may have waited, and the books in which their waits are charged.

use super::{Matching, Reason, Spot, Wait, Waits};
use crate::{Clocks, Merge, Moment, Table};
use foldhash::HashMap;
use nonius_mpi::Function;

const MOST_CALLERS: usize = 1 << 20;
const MOST_PAIRS: usize = 1 << 16;

/// One rank's calls of one function from one site.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Caller {
    pub world: u32,
    pub rank: u32,
    pub function: u16,
    pub site: u64,
}

/// The start of a call.
#[derive(Clone, Copy)]
pub struct Start {
    pub ns: u64,
    pub clock: u32,
    /// The index of its [`Caller`].
    pub caller: u32,
}

impl Start {
    #[inline]
    pub fn unix_ns(self, clocks: &Clocks) -> u64 {
        clocks.unix_ns(Moment { clock: self.clock, ns: self.ns })
    }
}

/// A share in a call that is waiting. Each must be settled once.
#[derive(Clone, Copy)]
pub struct Claim(u32);

/// A call, until the starts of all that it needed are known.
struct Waiting {
    start: Start,
    duration_ns: u64,
    claims: u32,
    /// The latest so far, and by how much.
    cause: Option<(Reason, Start)>,
    late_ns: u64,
}

#[derive(Default)]
pub struct Ledger {
    pub matching: Matching,
    callers: Vec<Caller>,
    index_of: HashMap<Caller, u32>,
    waiting: Vec<Waiting>,
    vacant: Vec<u32>,
    /// By cause and waiter. When it is full, a wait goes in twice, each time with only one of them.
    books: HashMap<(Reason, Option<u32>, Option<u32>), Wait>,
}

impl Ledger {
    /// Its index, if there is room.
    pub fn enrol(&mut self, caller: Caller) -> Option<u32> {
        self.index_of.get(&caller).copied().or_else(|| {
            let index = (self.callers.len() < MOST_CALLERS).then_some(self.callers.len() as u32)?;
            self.callers.push(caller);
            self.index_of.insert(caller, index);
            Some(index)
        })
    }

    pub fn rank(&self, start: Start) -> u32 {
        self.callers[start.caller as usize].rank
    }

    /// A call that needs so many others to have started.
    #[inline]
    pub fn open(&mut self, start: Start, duration_ns: u64, claims: u32) -> Claim {
        let waiting = Waiting { start, duration_ns, claims, cause: None, late_ns: 0 };
        let index = self.vacant.pop().unwrap_or(self.waiting.len() as u32);
        match self.waiting.get_mut(index as usize) {
            Some(place) => *place = waiting,
            None => self.waiting.push(waiting),
        }
        Claim(index)
    }

    /// A send that lasted `duration_ns` has been received by the call of `claim`.
    #[inline]
    pub fn charge_receiver(
        &mut self,
        send: Start,
        duration_ns: u64,
        claim: Claim,
        clocks: &Clocks,
    ) {
        let receive = self.waiting[claim.0 as usize].start;
        if receive.unix_ns(clocks) < send.unix_ns(clocks).saturating_add(duration_ns) {
            let own = self.open(send, duration_ns, 1);
            self.settle(own, Reason::LateReceiver, receive, clocks);
        }
    }

    /// When the call ended, since the Unix epoch, and on which clock that was read.
    #[inline]
    pub fn end(&self, claim: Claim, clocks: &Clocks) -> (u64, u32) {
        let Waiting { start, duration_ns, .. } = self.waiting[claim.0 as usize];
        (start.unix_ns(clocks).saturating_add(duration_ns), start.clock)
    }

    /// Whether it ended before `cause` started. A call from inside another has no end of its own.
    #[inline]
    pub fn is_before(&self, claim: Claim, cause: Start, clocks: &Clocks) -> bool {
        self.waiting[claim.0 as usize].duration_ns > 0
            && self.end(claim, clocks).0 < cause.unix_ns(clocks)
    }

    /// One of the calls that it needed started then.
    #[inline]
    pub fn settle(&mut self, claim: Claim, reason: Reason, cause: Start, clocks: &Clocks) {
        let own = self.waiting[claim.0 as usize].start;
        let late_ns = cause.unix_ns(clocks).saturating_sub(own.unix_ns(clocks));
        if late_ns > self.waiting[claim.0 as usize].late_ns && self.rank(cause) != self.rank(own) {
            let waiting = &mut self.waiting[claim.0 as usize];
            (waiting.cause, waiting.late_ns) = (Some((reason, cause)), late_ns);
        }
        self.waive(claim, clocks);
    }

    /// One of them will never be known, or was not needed.
    #[inline]
    pub fn waive(&mut self, claim: Claim, clocks: &Clocks) {
        let waiting = &mut self.waiting[claim.0 as usize];
        waiting.claims -= 1;
        if waiting.claims > 0 {
            return;
        }
        self.vacant.push(claim.0);
        let (own, ns) = (waiting.start, waiting.late_ns.min(waiting.duration_ns));
        let Some((reason, cause)) = waiting.cause.filter(|_| ns > 0) else { return };
        let is_sure = clocks.error_between(own.clock, cause.clock).is_some_and(|error| ns > error);
        let wait = Wait { count: 1, ns, doubtful_ns: if is_sure { 0 } else { ns }, longest_ns: ns };
        let pair = (reason, Some(cause.caller), Some(own.caller));
        if self.books.len() < MOST_PAIRS || self.books.contains_key(&pair) {
            self.books.entry(pair).or_default().merge(wait);
        } else {
            self.books.entry((reason, pair.1, None)).or_default().merge(wait);
            self.books.entry((reason, None, pair.2)).or_default().merge(wait);
        }
    }

    /// What has been charged so far.
    pub fn waits(&self) -> Waits {
        let mut waits = Waits { matching: self.matching, ..Waits::default() };
        for (&(reason, cause, waiter), &wait) in &self.books {
            let spot = |index: u32| {
                let Caller { world, rank, function, site } = self.callers[index as usize];
                let function = Function::all()[usize::from(function)].name().to_owned();
                Spot { reason, world, rank, function, site }
            };
            let (cause, waiter) = (cause.map(spot), waiter.map(spot));
            if let Some((cause, waiter)) = cause.clone().zip(waiter.clone()) {
                waits.pairs.add(cause, Table::from_iter([(waiter, wait.ns)]));
            }
            cause.into_iter().for_each(|spot| waits.causes.add(spot, wait));
            waiter.into_iter().for_each(|spot| waits.waiters.add(spot, wait));
        }
        waits
    }
}
