//! A thread's MPI tallies: one for each site, one for each peer, and the call that it is in.

use super::handlers;
use super::hooks::{Hook, Hooks, Role};
use super::library::SizeCache;
use super::peers::Route;
use super::stubs::Frame;
use crate::memory::{Mapping, Zeroed};
use crate::pool::{Table, spread};
use crate::session::Session;
use crate::sites::{UNLOADS, loaded};
use core::cell::Cell;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use nonius_intercept::symbols;
use nonius_mpi::Function;
use nonius_wire::mpi::{PEER_WORDS, SITE_WORDS, THREAD_WORDS};
use nonius_wire::record::{Kind, MpiPeer, MpiSite, MpiThread};
use nonius_wire::tally::BASIC_WORDS;
use nonius_wire::{Block, tally};

/// A return address below the number of the stub that it called.
#[derive(Clone, Copy)]
pub struct SiteKey(usize);

impl SiteKey {
    const ADDRESS_BITS: u32 = 48;

    #[inline(always)]
    pub fn new(return_address: usize, stub: usize) -> Self {
        Self(stub << Self::ADDRESS_BITS | return_address)
    }

    fn parts(self) -> (usize, usize) {
        (self.0 & ((1 << Self::ADDRESS_BITS) - 1), self.0 >> Self::ADDRESS_BITS)
    }
}

/// Whose call a site makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// New, or from before a library was unloaded.
    Unexamined = 0,
    /// The library's, a binding's or a tool's own, unless it passes on one of the program's.
    Inner,
    /// That of a tool that does not hide it from other tools. It may pass one on too.
    Tool,
    /// The program's, unless the module is only ever called by the library.
    Unproven,
    Program,
}

/// How many sites and peers are found at once.
const RECENT: usize = 512;
const RECENT_PEERS: usize = 64;

/// Words in shared memory, in a block that stays open for them.
struct Share<const N: usize> {
    words: Cell<Option<&'static [AtomicU64; N]>>,
    block: Cell<Option<&'static Block>>,
}

impl<const N: usize> Share<N> {
    /// Returns all `count` words.
    fn start(
        &self,
        session: &mut Session,
        record: &impl Kind,
        count: usize,
    ) -> Option<&'static [AtomicU64]> {
        static ZEROS: [u64; SITE_WORDS] = [0; _];
        let (block, words) = session.log.start_words(record, ZEROS.get(..count)?, &[])?;
        self.block.set(Some(block));
        self.words.set(words.first_chunk());
        Some(words)
    }

    fn end(&self, releases: bool) {
        self.words.set(None);
        self.block.take().filter(|_| releases).inspect(|block| block.release());
    }
}

pub struct Site {
    pub key: Cell<SiteKey>,
    pub hook: Cell<Option<&'static Hook>>,
    pub origin: Cell<Origin>,
    /// Its number in the thread's records, from 1.
    pub id: Cell<u32>,
    share: Share<BASIC_WORDS>,
    /// The same tally, if it has a histogram.
    pub with_sizes: Cell<Option<&'static [AtomicU64; SITE_WORDS]>>,
    pub size: SizeCache,
    /// The module's identity, and the site's place as the collector knows it.
    module: Cell<usize>,
    place: Cell<[u64; 2]>,
}

// SAFETY: numbers, `None` and the first variant.
unsafe impl Zeroed for Site {}
// SAFETY: zero is `None`.
unsafe impl<const N: usize> Zeroed for Share<N> {}

impl Site {
    #[inline(always)]
    pub fn tally(&self) -> Option<&'static tally::Basic> {
        self.share.words.get()
    }

    #[inline(always)]
    pub fn function(&self) -> Option<&'static Function> {
        Some(self.hook.get()?.function)
    }
}

/// The call that the thread is in, if `site` is any.
pub struct Open {
    pub site: Cell<Option<&'static Site>>,
    pub frame: Cell<Frame>,
    pub returns_to: Cell<usize>,
}

type PeerWords = &'static [AtomicU64; PEER_WORDS];

#[repr(C)]
pub struct Account {
    unloads: Cell<u32>,
    site_count: Cell<u32>,
    latest: Share<THREAD_WORDS>,
    /// The site of a call that has reached a binding or a tool, and not yet the library.
    pub pending: Cell<Option<&'static Site>>,
    pub open: Open,
    sites: Table<Site>,
    peers: Table<Share<PEER_WORDS>>,
    pub routes: Table<Route>,
    /// Room for long lists of requests, unless a call has it.
    pub room: Cell<Option<Mapping>>,
    recent_sites: [Cell<Option<&'static Site>>; RECENT],
    recent_peers: [Cell<(u32, Option<PeerWords>)>; RECENT_PEERS],
}

impl Account {
    /// The site if it was used lately, and its calls need no more than their handler does.
    #[inline(always)]
    pub fn recent(&self, key: SiteKey) -> Option<&'static Site> {
        let site = self.place_of(key).get()?;
        (site.key.get().0 == key.0 && self.unloads.get() == UNLOADS.load(Relaxed)).then_some(site)
    }

    #[inline(always)]
    fn place_of(&self, key: SiteKey) -> &Cell<Option<&'static Site>> {
        &self.recent_sites[spread((key.0, 0), RECENT) % RECENT]
    }

    /// The site, with a tally unless it is [`Origin::Inner`].
    #[inline(never)]
    pub fn site(&self, key: SiteKey) -> Option<&'static Site> {
        let is_current = |site: &&Site| {
            site.origin.get() != Origin::Unexamined && self.unloads.get() == UNLOADS.load(Relaxed)
        };
        let site = self.sites.get((key.0, 0)).filter(is_current).or_else(|| self.examine(key))?;
        if !site.function()?.effect.frees() {
            self.place_of(key).set(Some(site));
        }
        Some(site)
    }

    #[cold]
    #[inline(never)]
    fn examine(&self, key: SiteKey) -> Option<&'static Site> {
        let found = Session::enter().and_then(|mut session| self.examine_in(key, &mut session));
        if found.is_none() {
            super::note_lost();
        }
        found
    }

    fn examine_in(&self, key: SiteKey, session: &mut Session) -> Option<&'static Site> {
        let (thread, hooks, unloads) = (session.thread(), Hooks::get()?, UNLOADS.load(Relaxed));
        if self.unloads.replace(unloads) != unloads {
            thread.sites.notice_unloads();
            self.sites.for_each(|site| site.origin.set(Origin::Unexamined));
            self.recent_sites.iter().for_each(|place| place.set(None));
        }
        let site = self.sites.enter((key.0, 0), &thread.pool)?;
        let (return_address, stub) = key.parts();
        let (hook, address) = (hooks.at(stub)?, return_address.wrapping_sub(1));
        let module = loaded::containing(address).map_or(usize::MAX, |loaded| loaded.identity());
        let origin = origin(hooks, module, hook);
        if origin != Origin::Inner {
            if self.latest().is_none() {
                self.latest.start(session, &MpiThread {}, THREAD_WORDS)?;
            }
            let place = thread.sites.place(address, session)?;
            // An old tally's block stays open, since a call may still be about to add to it.
            if site.place.replace(place) != place || site.tally().is_none() {
                self.start_tally(site, hook.function, session)?;
            }
        }
        site.key.set(key);
        site.hook.set(Some(hook));
        site.module.set(module);
        site.origin.set(origin);
        Some(site)
    }

    fn start_tally(&self, site: &Site, function: &Function, session: &mut Session) -> Option<()> {
        let (id, [module, offset]) = (self.site_count.get() + 1, site.place.get());
        let has_sizes = !handlers::is_plain(function);
        let record = MpiSite { id, function: function.number.into(), module, offset, has_sizes };
        site.with_sizes.set(site.share.start(session, &record, record.words())?.first_chunk());
        site.id.set(id);
        self.site_count.set(id);
        Some(())
    }

    /// Settles whether the calls of an [`Origin::Unproven`] site are the program's.
    #[cold]
    pub fn prove(&self, site: &Site, hooks: &'static Hooks, is_nested: bool) -> bool {
        let has_role = hooks.role(site.module.get()).is_some();
        if !has_role && !is_nested {
            hooks.roles.enter(site.module.get(), 0, Role::Caller);
        }
        if has_role || !is_nested {
            site.origin.set(Origin::Program);
        }
        has_role || !is_nested
    }

    #[inline(always)]
    pub fn latest(&self) -> Option<&'static [AtomicU64; THREAD_WORDS]> {
        self.latest.words.get()
    }

    #[inline(always)]
    pub fn peer(&self, rank: u32) -> Option<PeerWords> {
        let place = &self.recent_peers[rank as usize % self.recent_peers.len()];
        match place.get() {
            (recent, Some(words)) if recent == rank => Some(words),
            _ => self.find_peer(rank).inspect(|&words| place.set((rank, Some(words)))),
        }
    }

    #[inline(never)]
    fn find_peer(&self, rank: u32) -> Option<PeerWords> {
        let key = (rank as usize, 0);
        let found = self.peers.get(key).and_then(|share| share.words.get()).or_else(|| {
            let mut session = Session::enter()?;
            let share = self.peers.enter(key, &session.thread().pool)?;
            share.start(&mut session, &MpiPeer { rank }, PEER_WORDS)?.first_chunk()
        });
        if found.is_none() {
            super::note_lost();
        }
        found
    }

    /// Takes the tallies away for a new thread or process, and if `releases` lets the collector
    /// have their blocks.
    #[inline]
    pub fn end(&self, releases: bool) {
        if self.sites.len() != 0 {
            self.end_all(releases);
        }
    }

    #[cold]
    fn end_all(&self, releases: bool) {
        self.sites.for_each(|site| {
            site.origin.set(Origin::Unexamined);
            site.share.end(releases);
            site.with_sizes.set(None);
        });
        self.recent_sites.iter().for_each(|place| place.set(None));
        self.recent_peers.iter().for_each(|place| place.set((0, None)));
        self.peers.for_each(|share| share.end(releases));
        self.latest.end(releases);
        self.site_count.set(0);
        self.pending.set(None);
        self.open.site.set(None);
    }
}

fn origin(hooks: &'static Hooks, module: usize, hook: &Hook) -> Origin {
    // A function that we have called may end by jumping to another.
    let is_probe =
        symbols::own_object().is_some_and(|own| core::ptr::from_ref(own) as usize == module);
    match hooks.role(module) {
        _ if is_probe => Origin::Inner,
        Some(Role::Library) => Origin::Inner,
        Some(Role::Tool) if hook.is_profiling_name => Origin::Inner,
        Some(Role::Tool) => Origin::Tool,
        Some(Role::Caller) => Origin::Program,
        None => Origin::Unproven,
    }
}
