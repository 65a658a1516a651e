//! The sink that sends a stream to an analyzer.

use super::link::{Link, State, Step};
use super::{Address, MOST_FRAME_BYTES, MOST_TALLY_BYTES, Token, frame_bytes};
use crate::{Descriptor, Sink, frame};
use nonius_profile::store::snapshot;
use nonius_profile::{Gap, Profile};
use std::cell::Cell;
use std::os::unix::process::parent_id;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// At the end of a run that may lose events, an analyzer is given up when it is silent so long.
const SILENCE: Duration = Duration::from_secs(2);
/// Packs that have not left by then are dropped.
const BACKLOG: Duration = Duration::from_secs(3);
const LONGEST_END: Duration = Duration::from_secs(5);
/// One that was given up may yet wake, so its last tallies get this long to leave.
const PARTING: Duration = Duration::from_millis(100);
const LOOK: Duration = Duration::from_millis(50);
/// Snapshots are spaced so that making them takes no more than this share of the time.
const TIME_PER_SNAPSHOT_COST: u32 = 50;
/// And so that an analyzer, which writes a file for each, gets about this many a second of one job.
const SNAPSHOTS_PER_SECOND: u32 = 200;

/// The analyzer, and how to treat it.
pub struct Destination {
    /// Where it listens.
    pub address: Address,
    /// What it asks for.
    pub token: Token,
    /// Where the token is from, for messages.
    pub token_place: String,
    /// How many of the job's streams go there, if that is known.
    pub share: Option<u32>,
    /// If not, it reads them from the run's directory.
    pub takes_tallies: bool,
    /// The run is to wait for it in place of dropping events.
    pub is_lossless: bool,
    /// Tells the user of trouble as it happens.
    pub say: Box<dyn Fn(&str) + Send + Sync>,
}

/// Holds a bounded queue, which threads of its own empty.
pub struct StreamSender {
    link: Arc<Link>,
    /// The process that made it, and that the user waits for.
    front: u32,
    snapshot_due: Instant,
    has_told_of_waiting: Cell<bool>,
    /// After the flush: the events that were dropped, and whether the analyzer answered.
    outcome: Option<(u64, bool)>,
}

impl StreamSender {
    /// It connects when it is opened, which may be in a child of this process.
    pub fn new(destination: Destination) -> Self {
        let link = Arc::new(Link::new(destination));
        Self {
            link,
            front: std::process::id(),
            snapshot_due: Instant::now(),
            has_told_of_waiting: Cell::new(false),
            outcome: None,
        }
    }

    /// Waiting ends when nobody is left to wait for the result, as after a second Ctrl-C.
    fn waits(&self, state: &State) -> bool {
        let is_awaited = || [std::process::id(), parent_id()].contains(&self.front);
        self.link.destination.is_lossless && !state.has_ended && !state.is_absent && is_awaited()
    }

    fn tell_of_waiting(&self) {
        let Destination { address, say, .. } = &self.link.destination;
        if !self.has_told_of_waiting.replace(true) {
            say(&format!(
                "--lossless is waiting for the analyzer at {address}; once the program has ended, \
                 Ctrl-C gives up on it"
            ));
        }
    }

    /// Returns whether `is_done` came to hold.
    fn wait_for(&self, is_done: impl Fn(&State) -> bool) -> bool {
        let began = Instant::now();
        self.link.update(|state| state.is_hurried = true);
        let mut state = self.link.state();
        while !is_done(&state) {
            let silence = state.last_heard.map_or(began, |heard| heard.max(began)).elapsed();
            if !self.waits(&state) {
                let has_failed = state.has_ended || state.failed_try.is_some_and(|it| it >= began);
                if has_failed || silence > SILENCE || began.elapsed() > LONGEST_END {
                    return false;
                } else if began.elapsed() > BACKLOG && state.outbox.has_waiting() {
                    state.outbox.drop_waiting();
                    self.link.change.notify_all();
                }
            } else if silence > SILENCE {
                self.tell_of_waiting();
            }
            state = self.link.wait(state, LOOK);
        }
        true
    }

    /// `None` if it is past the limit.
    fn snapshot_of(&self, profile: &Profile) -> Option<(Arc<[u8]>, bool)> {
        let snapshot = snapshot::encode(profile).filter(|it| it.len() <= MOST_TALLY_BYTES);
        if snapshot.is_none() {
            self.link.explain("the tallies have grown too large to stream; the local run has them");
        }
        Some((snapshot?.into(), false))
    }
}

impl Sink for StreamSender {
    fn open(&mut self, descriptor: &Descriptor) {
        let (link, opening) = (self.link.clone(), frame::of_descriptor(descriptor));
        let thread = std::thread::Builder::new().name("nonius-stream".to_owned());
        if let Err(cause) = thread.spawn(move || link.keep(&opening)) {
            self.link.state().has_ended = true;
            self.link.explain(&format!("nothing is streamed, for want of a thread: {cause}"));
        }
    }

    fn has_room(&self) -> bool {
        let state = self.link.state();
        if state.outbox.has_room() || !self.link.destination.is_lossless {
            return state.outbox.has_room();
        }
        let waits = self.waits(&state);
        if waits && state.last_heard.is_none_or(|heard| heard.elapsed() > SILENCE) {
            self.tell_of_waiting();
        }
        !waits
    }

    fn pack(&mut self, frame: &[u8], events: u64) {
        let fits = frame_bytes(frame).is_some_and(|(_, payload)| payload <= MOST_FRAME_BYTES);
        self.link.update(|state| {
            // A collector that waits may have a few more in hand when it finds no room.
            let is_kept =
                fits && !state.has_ended && (state.outbox.has_room() || self.waits(state));
            state.outbox.offer(is_kept.then_some(frame), events);
        });
    }

    fn wants_tallies(&self) -> bool {
        let state = self.link.state();
        let is_cut_off = !state.is_connected && state.failed_try.is_some();
        self.link.destination.takes_tallies && !is_cut_off && self.snapshot_due <= Instant::now()
    }

    fn shows_saved_tallies(&self) -> bool {
        !self.link.destination.takes_tallies
    }

    fn tallies(&mut self, profile: &Profile) {
        if !self.wants_tallies() {
            return;
        }
        let began = Instant::now();
        let snapshot = self.snapshot_of(profile);
        let turn = Duration::from_secs(self.link.destination.share.unwrap_or(1).into());
        let pause = (began.elapsed() * TIME_PER_SNAPSHOT_COST).max(turn / SNAPSHOTS_PER_SECOND);
        self.snapshot_due = began + pause;
        self.link.update(|state| state.tallies = snapshot.or(state.tallies.take()));
    }

    fn flush(&mut self) {
        self.link.update(|state| state.save = Step::Wanted);
        let has_answered = self.wait_for(|state| {
            state.save == Step::Answered || state.is_connected && state.outbox.is_settled()
        });
        self.outcome = Some(self.link.update(|state| {
            state.outbox.drop_waiting();
            (state.outbox.unconfirmed(), has_answered)
        }));
    }

    fn dropped(&self) -> (Gap, u64) {
        let so_far = || self.link.state().outbox.lost();
        (Gap::EventsNotStreamed, self.outcome.map_or_else(so_far, |(dropped, _)| dropped))
    }

    fn close(&mut self, descriptor: &Descriptor, profile: &Profile) -> Option<String> {
        if self.outcome.is_none() {
            self.flush();
        }
        let (dropped, has_answered) = self.outcome?;
        let is_in_reach = has_answered || self.link.state().is_connected;
        let is_wanted = is_in_reach && self.link.destination.takes_tallies;
        let snapshot = is_wanted.then(|| self.snapshot_of(profile)).flatten();
        self.link.update(|state| {
            state.tallies = snapshot.or(state.tallies.take());
            (state.closing, state.close) = (frame::of_descriptor(descriptor), Step::Wanted);
        });
        let is_closed = has_answered && self.wait_for(|state| state.close == Step::Answered);
        if is_in_reach && !has_answered {
            std::thread::sleep(PARTING);
        }
        let (offered, was_explained) = self.link.update(|state| {
            state.has_ended = true;
            (state.outbox.offered(), state.has_explained)
        });
        let Destination { address, is_lossless, say, .. } = &self.link.destination;
        let remedy = if was_explained || *is_lossless { "" } else { "; --lossless waits for it" };
        let lack = match (dropped, is_closed) {
            (0, _) if is_closed || was_explained && !has_answered => return None,
            (0, _) => "has not confirmed the last tallies".to_owned(),
            (_, true) => format!("lacks {dropped} of {offered} events"),
            (_, false) => format!("has not confirmed {dropped} of {offered} events"),
        };
        // Of many ranks, only some are to speak.
        say(&format!("the analyzer at {address} {lack}{remedy}. The local run is exact"));
        None
    }
}
