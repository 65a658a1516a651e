//! What a thread knows of one descriptor.
//!
//! A slot is stamped with the descriptor's generation, a number that the process raises whenever
//! the descriptor may have changed its meaning. On a mismatch the thread asks the kernel for the
//! name and starts new tallies. So inherited, duplicated and received descriptors need no special
//! case, and threads share nothing that they write.

use super::name;
use super::open_tallies::OpenTallies;
use crate::events::Events;
use crate::fork_local::{GENERATIONS, LOCAL};
use crate::memory::Zeroed;
use crate::pool::{Growing, Pool};
use crate::regions::Regions;
use crate::session::Session;
use crate::sites::Route;
use crate::thread::Thread;
use crate::{arena, process, tls};
use core::cell::Cell;
use core::ffi::c_int;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use nonius_kernel::{Errno, file_status};
use nonius_wire::record::Named;

/// A slot's number. The first few belong to no descriptor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Index(u32);

impl Index {
    /// For calls by path, which bring their own names.
    pub const PATHS: Self = Self(0);
    pub const NOTHING: Self = Self(1);
    pub const BAD_PATH: Self = Self(2);
    /// For a descriptor that is not open.
    pub const BAD: Self = Self(3);

    #[inline(always)]
    pub fn of(fd: c_int) -> Self {
        Self((fd.max(-1) as u32).wrapping_add(Self::BAD.0 + 1))
    }
}

/// What a transfer needs comes first, in two cache lines.
#[repr(C, align(64))]
pub struct Slot {
    /// The generation plus one. A generation is made odd before it is used, so neither an empty
    /// slot nor a wiped generation gives a match.
    stamp: Cell<u32>,
    /// A copy of the header's.
    pub tick_rate: Cell<u32>,
    /// The descriptor's position, as far as this thread has seen.
    pub position: Cell<u64>,
    /// Where the last transfer ended.
    pub end: Cell<u64>,
    /// A tally is being added to, which a signal handler may have interrupted.
    pub busy: Cell<bool>,
    /// Each call may name another peer.
    pub has_many_peers: Cell<bool>,
    /// Counts the calls that are not direct, and wraps.
    pub indirect_calls: Cell<u16>,
    /// The address of the tally that was last added to, which may be gone.
    pub last_tally: Cell<usize>,
    pub tallies: OpenTallies,
    /// The thread's, once it has marked any.
    pub regions: Cell<Option<&'static Regions>>,
    /// The thread's, if they are recorded.
    pub events: Cell<Option<&'static Events>>,
    /// The last few by which calls have come, the latest first.
    pub routes: [Cell<Option<&'static Route>>; 4],
    /// The last page of the program's that was found readable, plus one.
    pub readable_page: Cell<usize>,
    name_room: Growing<Cell<u8>>,
    name_bytes: Cell<Option<u16>>,
    pub named: Cell<Named>,
    /// The file type bits of `st_mode`.
    pub kind: Cell<u32>,
    inode: Cell<u64>,
}

// SAFETY: zero is a number, false, `None` or the first variant.
unsafe impl Zeroed for Slot {}
// SAFETY: any byte is a byte.
unsafe impl Zeroed for Cell<u8> {}

/// Where a call is to be counted.
#[derive(Clone, Copy)]
pub enum Account {
    Slot(&'static Slot),
    /// In the run's "other" tallies.
    Other,
}

impl Account {
    /// Starts to fetch what the count will need, while the clock is being read. A system call
    /// leaves none of it in the cache.
    #[inline(always)]
    pub fn prefetch(self) {
        if let Self::Slot(slot) = self {
            slot.regions.get().inspect(|regions| prefetch(regions.tally_address()));
            prefetch(slot.tallies.address());
            prefetch(slot.last_tally.get());
        }
    }

    /// `None` if the process is not being measured.
    #[inline(always)]
    pub fn of(index: Index) -> Option<Self> {
        known(index).map(Self::Slot).or_else(|| learn(index))
    }
}

#[inline(always)]
fn prefetch(address: usize) {
    // SAFETY: a hint, which never faults.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        core::arch::asm!("prefetcht0 [{}]", in(reg) address, options(nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        core::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, preserves_flags));
    }
}

#[inline(always)]
pub fn known(index: Index) -> Option<&'static Slot> {
    known_in(tls::get()?, index)
}

#[inline(always)]
fn known_in(thread: &'static Thread, Index(index): Index) -> Option<&'static Slot> {
    let slot = thread.slots.get(index)?;
    (slot.stamp.get() == generation(index).load(Relaxed).wrapping_add(1)).then_some(slot)
}

#[inline(always)]
fn generation(index: u32) -> &'static AtomicU32 {
    &LOCAL.generations[index as usize % GENERATIONS]
}

/// The calling thread, if it is being measured, at the cost of a few loads.
#[inline(always)]
pub fn measured_thread() -> Option<&'static Thread> {
    Account::of(Index::NOTHING).and_then(|_| tls::get())
}

/// Likewise, but `None` also if the thread has yet to be looked at.
#[inline(always)]
pub fn known_thread() -> Option<&'static Thread> {
    tls::get().filter(|thread| known_in(thread, Index::NOTHING).is_some())
}

/// A number that changes whenever the program may have closed or replaced `fd`.
pub fn watch(fd: c_int) -> u32 {
    take_generation(Index::of(fd).0)
}

fn take_generation(index: u32) -> u32 {
    LOCAL.named_end.fetch_max(index + 1, SeqCst);
    generation(index).fetch_or(1, SeqCst) | 1
}

/// Makes every thread learn these descriptors anew.
pub fn forget(first: u32, last: u32) {
    let index = |fd: u32| fd.saturating_add(Index::of(0).0);
    raise(index(first), index(last));
}

/// Sends every thread's next call the long way.
pub fn forget_all() {
    raise(0, u32::MAX);
}

fn raise(first: u32, last: u32) {
    let end = LOCAL.named_end.load(SeqCst).min(last.saturating_add(1));
    for index in (first..end).take(GENERATIONS) {
        generation(index).fetch_add(2, SeqCst);
    }
}

/// The first call of this thread on this descriptor since it was opened.
#[cold]
#[inline(never)]
fn learn(index: Index) -> Option<Account> {
    let Some(mut session) = Session::enter() else {
        return process::is_measured().then_some(Account::Other);
    };
    Some(fill(index, &mut session).map_or(Account::Other, Account::Slot))
}

fn fill(Index(index): Index, session: &mut Session) -> Option<&'static Slot> {
    let thread = session.thread();
    // Taken before the name, so that a change in between shows as a mismatch.
    let stamp = take_generation(index).wrapping_add(1);
    thread.sites.notice_unloads();
    let fd = index.checked_sub(Index::of(0).0).map(|fd| fd as c_int);
    let status = match fd.map(file_status) {
        Some(Err(Errno(libc::EBADF))) => {
            return known(Index::BAD).or_else(|| fill(Index::BAD, session));
        }
        status => status.transpose().ok()?,
    };
    let slot = thread.slots.enter(index)?;
    slot.retire();
    slot.regions.set(Some(&thread.regions).filter(|regions| regions.is_used()));
    slot.events.set(Some(&thread.events).filter(|events| events.are_on()));
    slot.tick_rate.set(arena::header()?.tick_rate.load(Relaxed));
    // A generation also changes for reasons that leave the file as it was, such as a `dlclose`.
    let inode = status.as_ref().map_or(0, |status| status.inode);
    if slot.inode.replace(inode) != inode {
        slot.rewind();
    }
    slot.kind.set(status.as_ref().map_or(0, |status| status.kind));
    let name = match fd.zip(status) {
        Some((fd, status)) => name::of_descriptor(fd, &status, &mut session.scratch),
        None => Some(name::Name::none(match Index(index) {
            Index::PATHS => Named::Path,
            Index::NOTHING => Named::Nothing,
            Index::BAD_PATH => Named::BadPath,
            _ => Named::BadDescriptor,
        })),
    };
    slot.rename(name, &thread.pool);
    // A guest has descriptors of its own, so what it learns must not serve the thread.
    if !session.is_guest() {
        slot.stamp.set(stamp);
    }
    Some(slot)
}

impl Slot {
    /// Lets the collector fold the slot's tallies in.
    pub fn end_tallies(&self) {
        // An interrupted call will still add to one, so then the blocks stay open.
        self.tallies.end(!self.busy.replace(false));
    }

    /// Empties the slot.
    pub fn retire(&self) {
        self.end_tallies();
        self.stamp.set(0);
        self.routes.iter().for_each(|route| route.set(None));
        self.readable_page.set(0);
    }

    pub fn rewind(&self) {
        self.position.set(0);
        self.end.set(0);
    }

    /// Empties a slot whose tallies are another process's.
    pub fn abandon(&self) {
        self.tallies.end(false);
        self.inode.set(0);
        self.retire();
    }

    /// The name, which stays as it is until the session ends. `None` if it could not be had.
    pub fn name(&self, _: &Session) -> Option<&'static [u8]> {
        let cells = self.name_room.get().get(..self.name_bytes.get()?.into())?;
        // SAFETY: a cell has the layout of its byte, and only a session writes these.
        Some(unsafe { &*(core::ptr::from_ref(cells) as *const [u8]) })
    }

    fn rename(&self, name: Option<name::Name>, pool: &Pool) -> Option<()> {
        self.name_bytes.set(None);
        self.has_many_peers.set(name.as_ref().is_some_and(|name| name.has_many_peers));
        let name::Name { named, bytes, .. } = name?;
        if bytes.len() > self.name_room.get().len() {
            self.name_room.set(pool.take(bytes.len().next_power_of_two())?);
        }
        self.name_room.get().iter().zip(bytes).for_each(|(to, &from)| to.set(from));
        self.named.set(named);
        self.name_bytes.set(Some(bytes.len() as u16));
        Some(())
    }
}
