//! One thread's entries, and the pack that they are filling.

use super::envelopes::Envelopes;
use super::stream::Stream;
use crate::clock::Calibration;
use crate::ledger::Ledger;
use nonius_trace::{Event, PACK_EVENTS, PACK_TRANSFERS, Pack, Role, Subject, Transfer};
use nonius_wire::record::Record;
use nonius_wire::spool::{self, Entry, Head, Label, MOST_WORDS};
use nonius_wire::{Owner, mpi};
use rustc_hash::FxHashMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// A pack is sent once it has this many transfers, or names of this many bytes.
const ENOUGH_TRANSFERS: usize = 4 * PACK_EVENTS;
const ENOUGH_NAME_BYTES: usize = 4 << 20;

/// What an entry names: its kind and its id.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(u64);

impl Key {
    #[inline]
    pub fn new(entry: Entry, id: u32) -> Self {
        Self(u64::from(id) << 8 | entry as u64)
    }
}

/// What a thread's records say that its events need.
pub enum Definition {
    /// [`Subject::None`] hides the probe's own.
    Subject(Key, Subject),
    /// The subject has the name of a caliper's point until that has a label.
    Caliper(Key, Subject, u32),
    /// No later entry has the key.
    Retired(Key),
    /// An event of its own.
    Fact(Subject),
    /// A record about a communicator, with its tail.
    Group(Record, Vec<u8>),
}

impl Definition {
    /// The key that it gives a meaning.
    pub fn key(&self) -> Option<Key> {
        match *self {
            Self::Subject(key, _) | Self::Caliper(key, ..) => Some(key),
            _ => None,
        }
    }
}

#[derive(Default)]
struct Known {
    subject: Subject,
    caliper: Option<u32>,
    /// The time of all its events so far. Each is rounded so that they add up to the tally's.
    ticks: u64,
    ns: u64,
    /// The last pack that listed it, from 1, and where.
    listed: (u64, u32),
}

#[derive(Default)]
pub struct Track {
    pub owner: Owner,
    known: FxHashMap<Key, Known>,
    /// Each with the round in which that was learned.
    retired: Vec<(u64, Key)>,
    /// They go before the next event.
    facts: Vec<Subject>,
    /// The transfers of a call that is yet to come.
    pending: Vec<[u64; MOST_WORDS]>,
    pub next_buffer: u64,
    position: usize,
    /// Its last buffer was sealed with room to spare, as when its thread has ended.
    is_left: bool,
    /// The last round in which some of its entries were left for later.
    pub behind_in: Option<u64>,
    pack: Pack,
    packs: u64,
    name_bytes: usize,
    pub held_since_ns: u64,
    world_size: u32,
    last_end_ns: u64,
}

impl Track {
    pub fn new(owner: Owner) -> Self {
        Self { owner, packs: 1, ..Self::default() }
    }

    pub fn define(&mut self, definition: Definition, round: u64) {
        let mut know = |key, subject, caliper| {
            self.known.insert(key, Known { subject, caliper, ..Known::default() });
        };
        match definition {
            Definition::Subject(key, subject) => know(key, subject, None),
            Definition::Caliper(key, subject, point) => know(key, subject, Some(point)),
            Definition::Retired(key) => self.retired.push((round, key)),
            Definition::Fact(subject) => self.facts.push(subject),
            Definition::Group(..) => {}
        }
    }

    /// Forgets what no entry can name any more, and returns whether the thread is done with.
    pub fn forget_retired(&mut self, round: u64, ledger: &Ledger) -> bool {
        if self.behind_in == Some(round) {
            return false;
        }
        // Entries from just before a retirement are first seen in the round after it.
        let count = self.retired.partition_point(|&(then, _)| then < round);
        self.retired.drain(..count).for_each(|(_, key)| _ = self.known.remove(&key));
        self.known.is_empty()
            && self.position == 0
            && (self.is_left || ledger.has_ended(self.owner))
    }

    pub fn leave_buffer(&mut self, has_room: bool) {
        self.is_left = has_room;
        (self.next_buffer, self.position) = (self.next_buffer.wrapping_add(1), 0);
    }

    /// Takes the `words` of a buffer that are new, and returns whether there were any.
    pub fn read(
        &mut self,
        label: Label,
        words: &[AtomicU64],
        envelopes: &mut Envelopes,
        stream: &mut Stream,
        (ledger, now): (&Ledger, &Calibration),
    ) -> bool {
        let Some(mut rest @ [_, ..]) = words.get(self.position..) else { return false };
        if self.position == 0 && label.follows_loss {
            self.pending.clear();
            envelopes.has_lost_count = true;
        }
        self.position = words.len();
        self.place(ledger, stream);
        while let Some(first) = rest.first() {
            let head = Head::of(first.load(Relaxed));
            let Some(entry) = rest.split_off(..head.entry.words()) else { break };
            let word = |at: usize| entry.get(at).map_or(0, |word| word.load(Relaxed));
            match head.entry {
                Entry::Invalid => break,
                Entry::Cpu => self.facts.push(Subject::Cpu { cpu: head.id }),
                Entry::Transfer if self.pending.len() < PACK_TRANSFERS - ENOUGH_TRANSFERS => {
                    self.pending.push(std::array::from_fn(word));
                }
                Entry::Transfer => envelopes.has_lost_count = true,
                _ => {
                    let words = [word(1), word(2), word(3)];
                    if self.add(head, words, envelopes, stream, (ledger, now)).is_none() {
                        stream.lose(1);
                    }
                }
            }
        }
        true
    }

    /// A process learns its rank as it goes, and a pack has only one.
    fn place(&mut self, ledger: &Ledger, stream: &mut Stream) {
        let is_first = self.pack.locus.thread == 0;
        let tid = Some(self.pack.locus.tid).filter(|&tid| tid != 0);
        let Some((locus, world_size)) = ledger.locus(self.owner, tid) else { return };
        if locus != self.pack.locus {
            self.flush(stream);
        }
        (self.pack.locus, self.world_size) = (locus, world_size);
        if is_first && locus.pid == locus.tid {
            let value = ledger.command_of(self.owner).to_vec();
            self.facts.insert(0, Subject::Fact { key: "command".to_owned(), value });
        }
    }

    /// `None` if the entry names nothing known.
    #[inline]
    fn add(
        &mut self,
        Head { entry, number, id }: Head,
        [end, ticks, bytes]: [u64; 3],
        envelopes: &mut Envelopes,
        stream: &mut Stream,
        (ledger, now): (&Ledger, &Calibration),
    ) -> Option<()> {
        let end_ns = stream.start_ns().saturating_add(now.moment_ns(end)).max(self.last_end_ns);
        let mut pending =
            if entry == Entry::Mpi { std::mem::take(&mut self.pending) } else { vec![] };
        for words in &pending {
            envelopes.communicator(words[2], 0, (self.owner.thread, &mut self.facts));
        }
        if !self.facts.is_empty() {
            let start_ns = end_ns.saturating_sub(now.duration_ns(ticks));
            self.add_facts(start_ns.max(self.last_end_ns), stream, now);
        }
        self.make_room(stream, now);
        let known = self.known.get_mut(&Key::new(entry, id))?;
        if matches!(known.subject, Subject::None) {
            return Some(());
        }
        known.ticks = known.ticks.wrapping_add(ticks);
        let before = std::mem::replace(&mut known.ns, now.duration_ns(known.ticks));
        let duration_ns = known.ns.saturating_sub(before).min(end_ns);
        let subject = match known.listed {
            (pack, index) if pack == self.packs => index,
            _ => self.list(Key::new(entry, id), ledger)?,
        };
        let transfers = self.pack.transfers.len();
        for &words in &pending {
            self.add_transfer(words, (ticks, duration_ns), envelopes, (ledger, now));
        }
        self.last_end_ns = end_ns;
        self.pack.events.push(Event {
            time_ns: end_ns - duration_ns,
            duration_ns,
            bytes,
            subject,
            calls: if entry == Entry::Enter { 1 } else { number },
            transfers: (self.pack.transfers.len() - transfers) as u32,
        });
        if entry == Entry::Mpi {
            pending.clear();
            self.pending = pending;
        }
        Some(())
    }

    fn add_transfer(
        &mut self,
        [head, address, context, bytes, ticks]: [u64; MOST_WORDS],
        (call_ticks, call_ns): (u64, u64),
        envelopes: &mut Envelopes,
        (ledger, now): (&Ledger, &Calibration),
    ) -> Option<()> {
        let head = Head::of(head);
        let listener = (self.owner.thread, &mut self.facts);
        let is_abandoned = head.number == spool::Role::Abandoned as u32;
        let mut transfer = Transfer {
            role: if is_abandoned {
                Role::Receive
            } else {
                Role::numbered(head.number.into()).ok()?
            },
            communicator: envelopes.communicator(context, self.world_size, listener),
            subject: self.list(Key::new(Entry::Mpi, head.id), ledger)?,
            peer: Some((address >> 32) as u32).filter(|&peer| peer < mpi::OUTSIDE),
            tag: address as i32,
            sequence: None,
            bytes,
            ns: if ticks == call_ticks { call_ns } else { now.duration_ns(ticks) },
        };
        transfer.sequence = envelopes.sequence(context, &transfer);
        match is_abandoned {
            // It takes some message, and with a wildcard there is no telling which.
            true => envelopes.has_lost_count |= transfer.peer.is_none() || transfer.tag < 0,
            false => self.pack.transfers.push(transfer),
        }
        Some(())
    }

    /// The subject's index in the pack.
    fn list(&mut self, key: Key, ledger: &Ledger) -> Option<u32> {
        let known = self.known.get_mut(&key)?;
        if known.listed.0 != self.packs {
            let label = known.caliper.and_then(|it| ledger.regions.label_of(self.owner.thread, it));
            if let Subject::Enter { name, .. }
            | Subject::Leave { name, .. }
            | Subject::Posix { path: name, .. } = &mut known.subject
            {
                label.inspect(|label| label.as_bytes().clone_into(name));
                self.name_bytes += name.len();
            }
            known.listed = (self.packs, self.pack.subjects.len() as u32);
            self.pack.subjects.push(known.subject.clone());
        }
        Some(known.listed.1)
    }

    #[cold]
    fn add_facts(&mut self, time_ns: u64, stream: &mut Stream, now: &Calibration) {
        for fact in std::mem::take(&mut self.facts) {
            self.make_room(stream, now);
            if let Subject::Members { ranks, remote, .. } = &fact {
                self.name_bytes += ranks.len() + remote.len();
            }
            let subject = self.pack.subjects.len() as u32;
            self.pack.subjects.push(fact);
            self.pack.events.push(Event { time_ns, subject, calls: 1, ..Event::default() });
        }
    }

    #[inline]
    fn make_room(&mut self, stream: &mut Stream, now: &Calibration) {
        if self.pack.events.len() == PACK_EVENTS
            || self.pack.transfers.len() >= ENOUGH_TRANSFERS
            || self.name_bytes >= ENOUGH_NAME_BYTES
        {
            self.flush(stream);
        }
        if self.pack.events.is_empty() {
            self.held_since_ns = now.elapsed_ns;
        }
    }

    pub fn flush(&mut self, stream: &mut Stream) {
        if !self.pack.events.is_empty() {
            stream.send(&mut self.pack);
            self.pack.clear();
            (self.packs, self.name_bytes) = (self.packs + 1, 0);
        }
    }
}
