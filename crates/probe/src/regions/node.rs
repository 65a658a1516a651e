//! One region at one place in a thread's tree.

use super::Regions;
use super::meters::Meters;
use crate::clock;
use crate::files::Amount;
use crate::memory::Zeroed;
use crate::pool::{Table, spread};
use crate::session::Session;
use core::cell::Cell;
use core::ptr::from_ref;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Relaxed, Release};
use nonius_wire::record::Region;
use nonius_wire::region::{self, FIXED_WORDS, Mark};
use nonius_wire::spool::Entry;
use nonius_wire::{Block, MAX_COUNTERS, Operation, hash};

const RECENT: usize = 64;

pub type Words = [AtomicU64; FIXED_WORDS];
pub type Link = Cell<Option<&'static Node>>;

/// It outlasts its thread, and serves the next one with a new tally.
pub struct Node {
    pub parent: Link,
    /// A function's address, a caliper's point, or 0.
    pub number: Cell<usize>,
    /// With a final zero. `None` unless it is marked by name.
    name: Cell<Option<&'static [u8]>>,
    /// `None` unless the present thread has entered it.
    tally: Cell<Option<&'static Words>>,
    /// For each meter, its sum and its reading when the open call began.
    sums: Cell<Option<&'static [AtomicU64]>>,
    starts: Cell<Option<&'static [Cell<u64>]>>,
    /// Its number in the thread's records, from 1.
    id: Cell<u32>,
    block: Cell<Option<&'static Block>>,
    /// The last before it that has a tally.
    earlier: Link,
}

// SAFETY: numbers and `None`s.
unsafe impl Zeroed for Node {}
// SAFETY: a number.
unsafe impl Zeroed for Cell<u64> {}

/// How a node differs from its siblings.
#[derive(Clone, Copy)]
pub struct Identity<'a> {
    pub mark: Mark,
    pub number: usize,
    pub name: &'a [u8],
}

#[repr(C)]
pub struct Nodes {
    /// By parent and the address of a name or function, which only suggests a node.
    recent: [Link; RECENT],
    all: Table<Node>,
    /// The last that was given a tally.
    latest: Link,
}

impl Node {
    #[inline(always)]
    pub fn name(&self) -> &'static [u8] {
        self.name.get().unwrap_or_default()
    }

    /// Its name without the zero.
    pub fn text(&self) -> &'static [u8] {
        self.name().split_last().map_or(&[], |(_, text)| text)
    }

    /// It and the nodes around it, from the inside out.
    pub fn outward(&'static self) -> impl Iterator<Item = &'static Self> {
        core::iter::successors(Some(self), |node| node.parent.get())
    }

    #[inline(always)]
    pub fn begin(&self, Regions { meters, events, .. }: &Regions) {
        if meters.are_used() {
            self.read_starts(meters);
        }
        if let Some(tally) = self.tally.get() {
            let now = clock::now();
            tally[region::BEGAN].store(now, Relaxed);
            if let Some(events) = events.get() {
                events.add(Entry::Enter, 0, self.id.get(), [now]);
            }
        }
    }

    /// Ends the open call at the time `now`. If it `goes_on`, another begins at the same moment.
    #[inline(always)]
    pub fn end(&self, now: u64, Regions { meters, events, .. }: &Regions, goes_on: bool) {
        if meters.are_used() {
            self.add_counts(meters);
        }
        let Some(tally) = self.tally.get() else { return };
        let get = |word: usize| tally[word].load(Relaxed);
        let ticks = now.saturating_sub(get(region::BEGAN));
        tally[region::BEGAN].store(if goes_on { now } else { 0 }, Relaxed);
        tally[region::TICKS].store(get(region::TICKS).wrapping_add(ticks), Relaxed);
        tally[region::NOT_SHORTEST].store(get(region::NOT_SHORTEST).max(!ticks), Relaxed);
        tally[region::LONGEST].store(get(region::LONGEST).max(ticks), Relaxed);
        tally[region::CALLS].store(get(region::CALLS).wrapping_add(1), Release);
        if let Some(events) = events.get() {
            events.add(Entry::Leave, 1, self.id.get(), [now, ticks]);
            if goes_on {
                events.add(Entry::Enter, 0, self.id.get(), [now]);
            }
        }
    }

    #[inline(never)]
    fn read_starts(&self, meters: &Meters) {
        let starts = self.starts.get().unwrap_or_default();
        self.measure(meters, |index, count| _ = starts.get(index).map(|start| start.set(count)));
    }

    #[inline(never)]
    fn add_counts(&self, meters: &Meters) {
        let (sums, starts) =
            (self.sums.get().unwrap_or_default(), self.starts.get().unwrap_or_default());
        self.measure(meters, |index, count| {
            if let Some((sum, start)) = sums.get(index).zip(starts.get(index)) {
                let grown = count.saturating_sub(start.replace(count));
                sum.store(sum.load(Relaxed).wrapping_add(grown), Relaxed);
            }
        });
    }

    #[inline(always)]
    fn measure(&self, meters: &Meters, each: impl FnMut(usize, u64)) {
        if let Some(tally) = self.tally.get().filter(|_| meters.read(each).is_none()) {
            tally[region::UNCOUNTED].store(1, Relaxed);
        }
    }

    #[inline(always)]
    pub fn tally(&self) -> Option<&'static Words> {
        self.tally.get()
    }

    /// Forgets the calls so far.
    pub fn clear(&self) {
        let all = self.tally.get().into_iter().flatten().chain(self.sums.get().unwrap_or_default());
        all.for_each(|word| word.store(0, Relaxed));
    }
}

#[inline(always)]
pub fn add_io(tally: &Words, operation: Operation, has_failed: bool, amount: Amount) {
    if let Some(words) = tally.get(region::io_word(operation)..).and_then(|rest| rest.get(..3)) {
        amount.add_to(words, 0);
    }
    if has_failed {
        tally[region::FAILED_CALLS].fetch_add(1, Relaxed);
    }
}

#[inline(always)]
pub fn add_mpi(tally: &Words, amounts: [u64; 4]) {
    for (word, amount) in tally[region::MPI..].iter().zip(amounts) {
        word.store(word.load(Relaxed).wrapping_add(amount), Relaxed);
    }
}

fn address(node: Option<&Node>) -> usize {
    node.map_or(0, |node| from_ref(node) as usize)
}

impl Nodes {
    /// The child of `parent` that `is` accepts, if it was last found by the same `hint`.
    #[inline(always)]
    pub fn recent(
        &self,
        parent: Option<&Node>,
        hint: usize,
        is: impl FnOnce(&Node) -> bool,
    ) -> Option<&'static Node> {
        let node = self.recent.get(spread((address(parent), hint), RECENT))?.get()?;
        (address(node.parent.get()) == address(parent) && is(node)).then_some(node)
    }

    /// The child of `parent`, with a tally. `None` for want of memory.
    #[inline(never)]
    pub fn child(
        &self,
        parent: Option<&'static Node>,
        hint: usize,
        identity: Identity,
        meters: &Meters,
    ) -> Option<&'static Node> {
        let seed = hash::combine(identity.mark as u64, identity.number as u64);
        let key = (address(parent), hash::of_bytes(seed, identity.name) as usize);
        let node = match self.all.get(key).filter(|node| node.tally.get().is_some()) {
            Some(node) => node,
            None => self.introduce(key, parent, identity, meters.count())?,
        };
        self.recent.get(spread((address(parent), hint), RECENT))?.set(Some(node));
        Some(node)
    }

    #[cold]
    fn introduce(
        &self,
        key: (usize, usize),
        parent: Option<&'static Node>,
        Identity { mark, number, name }: Identity,
        meters: usize,
    ) -> Option<&'static Node> {
        static ZEROS: [u64; FIXED_WORDS + MAX_COUNTERS + 1] = [0; _];
        let mut session = Session::enter()?;
        let thread = session.thread();
        let node = self.all.enter(key, &thread.pool)?;
        if number == 0 && node.name.get().is_none() {
            node.name.set(Some(thread.pool.keep_with_zero(name)?));
        }
        if node.starts.get().unwrap_or_default().len() < meters {
            node.starts.set(Some(thread.pool.take(meters)?));
        }
        node.parent.set(parent);
        node.number.set(number);

        let [module, offset] = match mark {
            Mark::Function => thread.sites.place(number, &mut session)?,
            _ => [0, number as u64],
        };
        let id = self.latest.get().map_or(0, |latest| latest.id.get()) + 1;
        let parent = parent.map_or(0, |parent| parent.id.get());
        let record = Region { id, parent, mark, module, offset, counts: meters as u32 };
        let zeros = ZEROS.get(..FIXED_WORDS + meters)?;
        let (block, words) = session.log.start_words(&record, zeros, name)?;
        let (tally, sums) = words.split_first_chunk()?;
        node.id.set(id);
        node.block.set(Some(block));
        node.sums.set(Some(sums));
        node.tally.set(Some(tally));
        node.earlier.set(self.latest.replace(Some(node)));
        Some(node)
    }

    /// Takes every node's tally away, and if `releases` lets the collector have the blocks.
    pub fn end(&self, releases: bool) {
        let Some(latest) = self.latest.take() else { return };
        self.recent.iter().for_each(|link| link.set(None));
        for node in core::iter::successors(Some(latest), |node| node.earlier.get()) {
            node.tally.set(None);
            node.sums.set(None);
            node.block.take().filter(|_| releases).inspect(|block| block.release());
        }
    }
}
