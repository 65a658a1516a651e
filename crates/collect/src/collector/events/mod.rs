//! From the entries that threads write in the spool to the packs of a stream.

mod envelopes;
mod stream;
mod track;

pub use stream::Streaming;
pub use track::{Definition, Key};

use crate::clock::{Calibration, Clock};
use crate::ledger::Ledger;
use crate::os::arena::Arena;
use envelopes::Envelopes;
use nonius_profile::{Gap, Profile};
use nonius_wire::spool::{BUFFER_WORDS, Label, MOST_WORDS};
use nonius_wire::{BlockState, Owner};
use rustc_hash::FxHashMap;
use std::ffi::OsString;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use stream::Stream;
use track::Track;

/// With the pause between two rounds, this brings an event to its sink within a second.
const LONGEST_HOLD_NS: u64 = 400_000_000;

pub struct Recorder<'a> {
    arena: Option<&'a Arena>,
    stream: Stream,
    /// By thread serial.
    tracks: FxHashMap<u64, Track>,
    /// By image serial, each with the number of its tracks.
    images: FxHashMap<u64, (Envelopes, usize)>,
    round: u64,
    /// The last round left events in the spool, because a sink of a lossless run had no room.
    pub is_held_up: bool,
    /// How many the probes have said that they lost.
    lost_in_spool: u64,
}

/// A buffer as it was before the records were read, so that they define all that it names.
pub struct Look {
    label: Label,
    number: u32,
    used: usize,
    is_sealed: bool,
    has_owner_ended: bool,
}

impl<'a> Recorder<'a> {
    pub fn open(
        streaming: Streaming,
        arena: Option<&'a Arena>,
        (command, host, clock): (&[OsString], &str, &Clock),
    ) -> Self {
        let stream = Stream::open(streaming, command, host, clock);
        let (tracks, images) = Default::default();
        Self { arena, stream, tracks, images, round: 0, is_held_up: false, lost_in_spool: 0 }
    }

    /// The first step of a round. The second is to read the records, and the third [`Self::take`].
    pub fn look(&self, ledger: &Ledger) -> Vec<Look> {
        let Some(arena) = self.arena else { return Vec::new() };
        let buffers = arena.header().spool.shelf.used(1).zip(arena.spool_buffers());
        let looks = buffers.filter_map(|(number, buffer)| {
            let (label, is_sealed) = buffer.look()?;
            let (used, has_owner_ended) =
                (buffer.used.load(Acquire) as usize, ledger.has_ended(label.owner));
            Some(Look { label, number, used, is_sealed, has_owner_ended })
        });
        let mut looks: Vec<_> = looks.collect();
        // The oldest first, so that the threads' packs come roughly in order of time.
        looks.sort_by_key(|look| (look.label.serial, look.label.owner.thread));
        looks
    }

    pub fn define(&mut self, owner: Owner, definition: Definition) {
        let round = self.round;
        let (track, envelopes, _) = self.parts(owner);
        match definition {
            Definition::Group(record, tail) => envelopes.enter(record, &tail, round),
            other => track.define(other, round),
        }
    }

    fn parts(&mut self, owner: Owner) -> (&mut Track, &mut Envelopes, &mut Stream) {
        let track = self.tracks.entry(owner.thread).or_insert_with(|| {
            self.images.entry(owner.image).or_default().1 += 1;
            Track::new(owner)
        });
        let (envelopes, _) = self.images.entry(track.owner.image).or_default();
        (track, envelopes, &mut self.stream)
    }

    /// Makes packs of what the `looks` saw, and returns whether that was anything.
    pub fn take(&mut self, looks: Vec<Look>, ledger: &Ledger, now: &Calibration) -> bool {
        let Some(arena) = self.arena else { return false };
        let lost = arena.header().spool.lost.load(Relaxed).min(u64::MAX / 2);
        self.stream.lose(lost.saturating_sub(self.lost_in_spool));
        self.lost_in_spool = self.lost_in_spool.max(lost);

        // If each buffer is held by a thread of its own, no wait would free one.
        let held = looks.iter().filter(|look| !look.is_sealed && !look.has_owner_ended).count();
        let may_wait = self.stream.is_lossless && held < arena.spool_buffers().len();
        arena.header().spool.is_lossless.store(may_wait.into(), Relaxed);

        let (round, mut has_news, mut is_held_up) = (self.round, false, false);
        for look in looks {
            let (track, envelopes, stream) = self.parts(look.label.owner);
            // A scan can miss a buffer that is taken meanwhile, or see an earlier one unfinished.
            let is_next = look.label.serial == track.next_buffer || look.has_owner_ended;
            is_held_up = is_held_up || !stream.can_take();
            if !is_next || track.behind_in == Some(round) || is_held_up {
                (track.behind_in, has_news) = (Some(round), true);
                continue;
            }
            let buffer = &arena.spool_buffers()[look.number as usize - 1];
            let words = buffer.words.get(..look.used).unwrap_or_default();
            has_news |= track.read(look.label, words, envelopes, stream, (ledger, now));
            if look.is_sealed || look.has_owner_ended {
                track.leave_buffer(look.used + MOST_WORDS <= BUFFER_WORDS);
                buffer.set_state(BlockState::Free);
                arena.header().spool.shelf.give_back(look.number, buffer);
            }
        }
        self.tidy(ledger, now.elapsed_ns);
        (self.round, self.is_held_up) = (round + 1, is_held_up);
        has_news
    }

    fn tidy(&mut self, ledger: &Ledger, elapsed_ns: u64) {
        let Self { tracks, images, stream, round, .. } = self;
        if tracks.values().all(|track| track.behind_in != Some(*round)) {
            images.values_mut().for_each(|(envelopes, _)| envelopes.forget_freed(*round));
        }
        tracks.retain(|_, track| {
            let is_over = track.forget_retired(*round, ledger);
            if is_over || elapsed_ns >= track.held_since_ns + LONGEST_HOLD_NS && stream.can_take() {
                track.flush(stream);
            }
            if let Some((_, count)) = images.get_mut(&track.owner.image).filter(|_| is_over) {
                *count -= 1;
                if *count == 0 {
                    images.remove(&track.owner.image);
                }
            }
            !is_over
        });
    }

    /// No event follows.
    pub fn flush(&mut self) {
        let never_written = self.arena.map_or(0, |it| it.header().spool.deferred.load(Relaxed));
        self.stream.lose(never_written.min(u64::MAX / 2));
        for track in self.tracks.values_mut() {
            self.stream.wait_for_room();
            track.flush(&mut self.stream);
        }
        self.stream.flush();
    }

    pub fn gaps(&self) -> impl Iterator<Item = (Gap, u64)> {
        self.stream.gaps()
    }

    pub fn shows_saved_tallies(&self) -> bool {
        self.stream.shows_saved_tallies()
    }

    pub fn wants_tallies(&self) -> bool {
        self.stream.wants_tallies()
    }

    pub fn send_tallies(&mut self, profile: &Profile) {
        self.stream.send_tallies(profile);
    }

    /// Returns what the user should be told.
    pub fn close(self, profile: &Profile) -> String {
        self.stream.close(profile)
    }
}
