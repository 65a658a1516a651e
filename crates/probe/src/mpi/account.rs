//! A thread's MPI tallies: one for each site, one for each peer, and the call that it is in.

use super::hooks::{Hook, Hooks, Role};
use super::library::SizeCache;
use super::peers::Route;
use super::stubs::Frame;
use crate::memory::{Mapping, Zeroed};
use crate::pool::Table;
use crate::session::Session;
use crate::sites::{UNLOADS, loaded};
use core::cell::Cell;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use nonius_intercept::symbols;
use nonius_mpi::{Effect, Function};
use nonius_wire::mpi::{PEER_WORDS, SITE_WORDS, THREAD_WORDS};
use nonius_wire::record::{Kind, MpiPeer, MpiSite, MpiThread};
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

/// Words in shared memory, in a block that stays open for them.
struct Share(Cell<Option<(&'static Block, &'static [AtomicU64])>>);

impl Share {
    #[inline(always)]
    fn words<const N: usize>(&self) -> Option<&'static [AtomicU64; N]> {
        self.0.get()?.1.first_chunk()
    }

    fn start(&self, session: &mut Session, record: &impl Kind, words: usize) -> Option<()> {
        static ZEROS: [u64; SITE_WORDS] = [0; _];
        self.0.set(Some(session.log.start_words(record, ZEROS.get(..words)?, &[])?));
        Some(())
    }

    fn end(&self, releases: bool) {
        self.0.take().filter(|_| releases).inspect(|(block, _)| block.release());
    }
}

pub struct Site {
    pub origin: Cell<Origin>,
    /// Its number in the thread's records, from 1.
    pub id: Cell<u32>,
    pub key: Cell<SiteKey>,
    share: Share,
    pub size: SizeCache,
    /// The module's identity, and the site's place as the collector knows it.
    module: Cell<usize>,
    place: Cell<[u64; 2]>,
}

// SAFETY: numbers, `None` and the first variant.
unsafe impl Zeroed for Site {}
// SAFETY: zero is `None`.
unsafe impl Zeroed for Share {}

impl Site {
    #[inline(always)]
    pub fn tally(&self) -> Option<&'static tally::Basic> {
        self.share.words()
    }

    #[inline(always)]
    pub fn tally_with_sizes(&self) -> Option<&'static [AtomicU64; SITE_WORDS]> {
        self.share.words()
    }
}

/// A call of the program that has reached a binding or a tool, and not yet the library.
#[derive(Clone, Copy)]
pub struct Pending {
    pub site: &'static Site,
    pub function: &'static Function,
    /// When it began, or 0 if it has not been timed.
    pub start: u64,
}

/// The call that the thread is in.
#[derive(Clone, Copy)]
pub struct Open {
    pub frame: Frame,
    pub returns_to: usize,
    pub site: &'static Site,
    pub function: &'static Function,
}

#[repr(C)]
pub struct Account {
    sites: Table<Site>,
    unloads: Cell<u32>,
    site_count: Cell<u32>,
    latest: Share,
    pub pending: Cell<Option<Pending>>,
    pub open: Cell<Option<Open>>,
    peers: Table<Share>,
    pub routes: Table<Route>,
    /// Room for long lists of requests, unless a call has it.
    pub room: Cell<Option<Mapping>>,
}

impl Account {
    /// The site, with a tally unless it is [`Origin::Inner`].
    #[inline(always)]
    pub fn site(&self, key: SiteKey) -> Option<&'static Site> {
        let is_current = |site: &&Site| {
            site.origin.get() != Origin::Unexamined && self.unloads.get() == UNLOADS.load(Relaxed)
        };
        self.sites.get((key.0, 0)).filter(is_current).or_else(|| self.examine(key))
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
        }
        let site = self.sites.enter((key.0, 0), &thread.pool)?;
        let (return_address, stub) = key.parts();
        let (hook, address) = (hooks.by_stub.get(stub)?.get(), return_address.wrapping_sub(1));
        let module = loaded::containing(address).map_or(usize::MAX, |loaded| loaded.identity());
        let origin = origin(hooks, module, &hook);
        if origin != Origin::Inner {
            if self.latest.0.get().is_none() {
                self.latest.start(session, &MpiThread {}, THREAD_WORDS)?;
            }
            let place = thread.sites.place(address, session)?;
            // An old tally's block stays open, since a call may still be about to add to it.
            if site.place.replace(place) != place || site.tally().is_none() {
                self.start_tally(site, hook.function?, session)?;
            }
        }
        site.key.set(key);
        site.module.set(module);
        site.origin.set(origin);
        Some(site)
    }

    fn start_tally(&self, site: &Site, function: &Function, session: &mut Session) -> Option<()> {
        let (id, [module, offset]) = (self.site_count.get() + 1, site.place.get());
        let has_sizes = !matches!(function.effect, Effect::None | Effect::Clock);
        let record = MpiSite { id, function: function.number.into(), module, offset, has_sizes };
        site.share.start(session, &record, record.words())?;
        site.id.set(id);
        self.site_count.set(id);
        Some(())
    }

    /// Settles whether the calls of an [`Origin::Unproven`] site are the program's.
    #[cold]
    pub fn prove(&self, site: &Site, hooks: &Hooks, is_nested: bool) -> bool {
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
        self.latest.words()
    }

    #[inline(always)]
    pub fn peer(&self, rank: u32) -> Option<&'static [AtomicU64; PEER_WORDS]> {
        let known = self.peers.get((rank as usize, 0)).and_then(Share::words);
        known.or_else(|| self.add_peer(rank))
    }

    #[cold]
    #[inline(never)]
    fn add_peer(&self, rank: u32) -> Option<&'static [AtomicU64; PEER_WORDS]> {
        let added = Session::enter().and_then(|mut session| {
            let share = self.peers.enter((rank as usize, 0), &session.thread().pool)?;
            share.start(&mut session, &MpiPeer { rank }, PEER_WORDS)?;
            share.words()
        });
        if added.is_none() {
            super::note_lost();
        }
        added
    }

    /// Takes the tallies away for a new thread or process, and if `releases` lets the collector
    /// have their blocks.
    #[inline]
    pub fn end(&self, releases: bool) {
        if self.site_count.get() != 0 {
            self.end_all(releases);
        }
    }

    #[cold]
    fn end_all(&self, releases: bool) {
        self.sites.for_each(|site| {
            site.origin.set(Origin::Unexamined);
            site.share.end(releases);
        });
        self.peers.for_each(|share| share.end(releases));
        self.latest.end(releases);
        self.site_count.set(0);
        self.pending.set(None);
        self.open.set(None);
    }
}

fn origin(hooks: &Hooks, module: usize, hook: &Hook) -> Origin {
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
