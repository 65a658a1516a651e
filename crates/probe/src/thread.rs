//! A thread's state: how it is made, ended and reused.

use crate::events::Events;
use crate::files::{FdTable, Slot};
use crate::fork_local::LOCAL;
use crate::log::{Log, TallyWords};
use crate::memory::Zeroed;
use crate::pool::Pool;
use crate::process::{self, Membership};
use crate::regions::Regions;
use crate::session::Session;
use crate::sites::Sites;
use crate::workspace::Workspace;
use crate::{appio, arena, counters, tls, usage};
use core::cell::{Cell, UnsafeCell};
use core::ffi::c_void;
use core::ptr::{from_ref, null_mut};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU32};
use nonius_intercept::{Word, next};
use nonius_kernel::{gettid, signals};
use nonius_wire::record::ThreadStart;
use nonius_wire::{KernelIo, MAX_TAIL_BYTES, Owner};

/// How many times the C library goes round the destructors of thread-specific data.
const DESTRUCTOR_ROUNDS: usize = 4;
/// How many ended threads are asked after before a new state is made.
const REUSE_TRIES: usize = 4;

/// The key whose destructor tells of a thread's end, plus one. 0 if there is none.
static END_KEY: AtomicU32 = AtomicU32::new(0);

/// What every process touches comes first, to share a page with the probe's other variables.
#[repr(C)]
pub struct Thread {
    /// Bytes that the probe has read and not yet declared.
    pub own_reads: Cell<u64>,
    /// A session has `state`.
    pub taken: AtomicBool,
    has_served: Cell<bool>,
    tid: AtomicU32,
    pub sync: crate::sync::Account,
    pub state: UnsafeCell<State>,
    /// These two outlast the thread and serve the next, or a forked child.
    pub sites: Sites,
    pub pool: Pool,
    pub regions: Regions,
    pub events: Events,
    pub slots: FdTable<Slot>,
    pub appio: appio::Account,
    pub mpi: crate::mpi::Account,
    /// For a thread being created: its function and argument.
    pub routine: Cell<[Word; 2]>,
    /// The state that serves this thread's `vfork` children, one after another.
    pub vfork_child: Cell<Option<&'static Thread>>,
    /// In such a state: what the parent had before.
    pub vfork_parent: Cell<VforkParent>,
    /// How many of the process's restrictions this thread made. A `vfork` child's end with it.
    pub restrictions: Cell<u32>,
    pub workspace: Workspace,
    next_ended: Cell<Option<&'static Thread>>,
}

#[derive(Clone, Copy)]
pub struct VforkParent {
    pub thread: Option<&'static Thread>,
    pub membership: Membership,
    pub signal_mask: u64,
}

// SAFETY: the compiler checks this when it evaluates `ZERO` for the main thread.
unsafe impl Zeroed for Thread {}
// SAFETY: one thread uses it at a time. It passes on only before that thread starts or once the
// kernel has finished with it.
unsafe impl Sync for Thread {}

#[repr(C)]
pub struct State {
    pub log: Log,
    pub membership: Membership,
    pub tid: u32,
    /// The I/O totals of the children that were reaped so far.
    pub reaped_io: Option<KernelIo>,
    /// The serial under which the collector has its counters.
    pub counters: u64,
    /// It has started a tally of transfers.
    pub has_transfers: bool,
    pub scratch: [u8; MAX_TAIL_BYTES],
    pub words: TallyWords,
}

impl State {
    /// The caller came from a raw `clone` and shares this state with the thread that made it.
    pub fn is_guest(&self) -> bool {
        gettid() != self.tid
    }
}

impl Thread {
    /// A state that no thread has.
    pub fn obtain() -> Option<&'static Self> {
        LOCAL.threaded.store(true, Relaxed);
        Self::reuse().or_else(Self::leak_new)
    }

    /// Makes this the state of the calling thread, forgetting what it held, and announces the
    /// thread after whatever `introduce` writes. Returns its serial. Signals must be blocked.
    pub fn bind(&'static self, membership: Membership, introduce: impl FnOnce(&mut State)) -> u64 {
        // One that has never served is spared the page faults.
        if self.has_served.replace(true) {
            self.slots.entries().for_each(|(_, slot)| slot.abandon());
            self.appio.abandon();
            self.mpi.end(false);
            self.regions.abandon();
            self.workspace.reclaim();
        }
        self.events.begin();
        self.own_reads.set(0);
        self.taken.store(false, Relaxed);
        tls::set(Some(self));
        // SAFETY: no other thread has this state, and no session of this one is open.
        let state = unsafe { &mut *self.state.get() };
        let thread = arena::header().map_or(0, |header| header.next_serial());
        state.log =
            Log::new(Owner { process: membership.process, image: membership.image, thread });
        (state.membership, state.tid, state.has_transfers) = (membership, gettid(), false);
        state.reaped_io = (membership.origin != process::Origin::Exec).then(KernelIo::default);
        self.tid.store(state.tid, Relaxed);
        state.counters = thread;
        introduce(state);
        state.log.write(&ThreadStart { tid: state.tid });
        self.sync.open(&mut state.log);
        thread
    }

    /// Offers the state for reuse once its thread is gone. Until then the thread may go on with
    /// it, as other destructors and signal handlers do.
    pub fn offer(&'static self) {
        let mut first = LOCAL.ended.load(Relaxed);
        loop {
            // SAFETY: states are never freed.
            self.next_ended.set(unsafe { first.as_ref() });
            match LOCAL.ended.compare_exchange(first, from_ref(self).cast_mut(), Release, Relaxed) {
                Ok(_) => return,
                Err(current) => first = current,
            }
        }
    }

    fn reuse() -> Option<&'static Self> {
        // Taking the whole list spares us the hazards of removing from a shared one.
        // SAFETY: states are never freed.
        let list = Cell::new(unsafe { LOCAL.ended.swap(null_mut(), Acquire).as_ref() });
        let mut links = core::iter::successors(Some(&list), |link| Some(&link.get()?.next_ended))
            .take(REUSE_TRIES);
        let found = links
            .find(|link| link.get().is_some_and(Self::is_vacant))
            .and_then(|link| link.replace(link.get()?.next_ended.get()));
        if let Some(rest) = list.get() {
            rest.put_back();
        }
        found.inspect(|thread| thread.hand_in_blocks())
    }

    fn is_vacant(&self) -> bool {
        let tid = self.tid.load(Relaxed);
        tid == 0 || signals::thread_is_gone(process::membership().pid, tid)
    }

    /// Makes this list, which may be long, the list of ended threads again.
    fn put_back(&'static self) {
        // SAFETY: states are never freed.
        let mut newer = unsafe {
            LOCAL
                .ended
                .swap(from_ref(self).cast_mut(), core::sync::atomic::Ordering::AcqRel)
                .as_ref()
        };
        while let Some(thread) = newer {
            newer = thread.next_ended.get();
            thread.offer();
        }
    }

    fn hand_in_blocks(&self) {
        self.slots.entries().for_each(|(_, slot)| slot.retire());
        self.appio.retire();
        self.sync.retire();
        self.mpi.end(true);
        self.regions.retire();
        self.events.seal();
        // SAFETY: the state's thread is gone, and the caller took it off the list.
        unsafe { &mut *self.state.get() }.log.close();
        self.tid.store(0, Relaxed);
    }
}

/// Takes on the calling thread, which is not its process's first. Signals must be blocked.
pub fn adopt(thread: &'static Thread) -> &'static Thread {
    counters::start(thread.bind(process::membership(), |_| {}));
    watch_for_end(1);
    thread
}

/// Must come before the program makes keys: storing under a high one would allocate.
pub fn create_end_key() {
    type Destructor = extern "C" fn(*mut c_void);
    let mut key = 0;
    // SAFETY: this is the function's type.
    if unsafe { next!(pthread_key_create: fn(*mut u32, Destructor) -> i32)(&mut key, on_end) } == 0
    {
        END_KEY.store(key + 1, Relaxed);
    }
}

pub fn watch_for_end(round: usize) {
    if let Some(key) = END_KEY.load(Relaxed).checked_sub(1) {
        // SAFETY: this is the function's type, and the key is ours.
        unsafe { next!(pthread_setspecific: fn(u32, usize) -> i32)(key, round) };
    }
}

/// Waits for the last round, so that the program's own destructors are measured.
extern "C" fn on_end(round: *mut c_void) {
    if (round as usize) < DESTRUCTOR_ROUNDS {
        return watch_for_end(round as usize + 1);
    }
    if let Some(mut session) = Session::enter() {
        usage::record_own_thread(&mut session, true);
        session.thread().regions.end_thread();
        session.thread().offer();
    }
}
