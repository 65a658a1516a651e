//! How the probe starts in a program, and in each copy that the program makes of itself.

use crate::environment::{self, Strings};
use crate::files::Probe;
use crate::fork_local::{self, LOCAL};
use crate::memory::Zeroed;
use crate::session::Session;
use crate::thread::{self, Thread};
use crate::{appio, arena, books, clock, counters, tls, usage};
use core::cell::Cell;
use core::ffi::{c_char, c_int};
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};
use nonius_intercept::symbols::{self, Object};
use nonius_intercept::{Word, shortcut, stdio};
use nonius_kernel::injection::PRELOAD_VARIABLE;
use nonius_kernel::{getpid, getppid, rusage, signals};
use nonius_wire::record::{Forked, Identity, Image};
use nonius_wire::{Handoff, Maybe};

/// The process that a thread belongs to. The child of `vfork` shares our variables, so each
/// thread has a copy.
#[derive(Clone, Copy)]
pub struct Membership {
    pub process: u64,
    pub image: u64,
    pub pid: u32,
    pub namespace: u64,
    pub origin: Origin,
    /// The kernel's figure for peak memory when the image began.
    pub first_rss_bytes: Maybe,
}

/// Where an image came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Exec,
    Fork,
    Vfork,
}

struct Shared(Cell<Membership>);
// SAFETY: it is written only while the process has one thread.
unsafe impl Sync for Shared {}
// SAFETY: numbers, an `Option` of one, and the first variant of `Origin`.
unsafe impl Zeroed for Shared {}

static MEMBERSHIP: Shared = Shared::ZERO;
#[unsafe(link_section = ".main_thread")]
static MAIN_THREAD: Thread = Thread::ZERO;
static STARTED: AtomicBool = AtomicBool::new(false);
static RUNNING: AtomicBool = AtomicBool::new(false);
/// How many restrictions, made or being made, might forbid the probe's system calls.
pub static RESTRICTIONS: AtomicU32 = AtomicU32::new(0);
/// The C library's `__libc_single_threaded`, which also knows of the threads that it starts itself.
static SINGLE_THREADED: AtomicPtr<AtomicBool> = AtomicPtr::new(core::ptr::null_mut());

pub fn membership() -> Membership {
    MEMBERSHIP.0.get()
}

pub fn is_measured() -> bool {
    RUNNING.load(Relaxed)
        && RESTRICTIONS.load(SeqCst) == 0
        && arena::header().is_some_and(|header| !header.is_abandoned())
}

/// Whether the process may ever have had a second thread.
pub fn may_be_threaded() -> bool {
    // SAFETY: the pointer is null or to the library's flag.
    let flag = unsafe { SINGLE_THREADED.load(Relaxed).as_ref() };
    LOCAL.threaded.load(Relaxed) || flag.is_some_and(|single| !single.load(Relaxed))
}

/// Left until the first transfer, wait or thread, so that a process with none pays nothing for it.
pub fn open_shortcut() {
    // SAFETY: the pointer is null or to the library's flag.
    if let Some(flag) = unsafe { SINGLE_THREADED.load(Relaxed).as_ref() } {
        shortcut::consider(flag, || {
            // SAFETY: the environment is a valid list.
            unsafe { Strings::new(environment::current()) }.values(PRELOAD_VARIABLE).count() > 0
        });
    }
}

/// Starts the probe.
///
/// # Safety
/// For the loader to call, with the program's argument count and vector.
pub unsafe extern "C" fn constructor(count: c_int, arguments: *const *const c_char) {
    if !STARTED.swap(true, Relaxed) {
        let errno = nonius_intercept::errno();
        // SAFETY: the kernel puts the environment after the arguments' final null.
        unsafe {
            if let Some(handoff) =
                environment::take_handoff(arguments.add(count as usize + 1).cast_mut())
            {
                start(&handoff, Strings::new(arguments));
            }
        }
        nonius_intercept::set_errno(errno);
    }
}

/// Starts the probe if a wrapper is called before the constructor, as happens when another
/// library also asks to be initialised first.
pub fn start_once() {
    unsafe extern "C" {
        static __libc_stack_end: *const usize;
    }
    if !STARTED.load(Relaxed) {
        // SAFETY: the loader points this at the argument count that the kernel put on the stack.
        unsafe { constructor(*__libc_stack_end as c_int, __libc_stack_end.add(1).cast()) };
    }
}

/// # Safety
/// No other thread may run.
unsafe fn start(handoff: &Handoff, arguments: Strings) -> Option<()> {
    let header = arena::attach(handoff).filter(|header| !header.is_abandoned())?;
    if header.slow_clock.load(Relaxed) != 0 {
        clock::use_monotonic_clock();
    }
    if handoff.is_filtered {
        crate::regions::note_filter();
    }
    let library = symbols::c_library()?;
    fork_local::wipe_at_fork();
    // SAFETY: the caller's promise.
    let sees_stdio = unsafe { stdio::hook::<Probe>(library) & appio::start(header, library) };
    // SAFETY: the caller's promise.
    unsafe { crate::sync::start(header) };
    register_handlers(library);

    let identity = identify(handoff.process, handoff.namespace);
    let membership = Membership::new(handoff.process, header.next_serial(), identity, Origin::Exec);
    MEMBERSHIP.0.set(membership);
    // A thread keeps its counters through `exec`.
    let has_counters = handoff.pid == identity.pid;
    let serial = MAIN_THREAD.bind(membership, |state| {
        if has_counters {
            state.counters = handoff.counters;
        }
        state.log.write(&Image {
            identity,
            name: rusage::own_name(),
            sees_stdio,
            inherited_rss_bytes: membership.first_rss_bytes,
        });
        state.log.write_arguments(handoff.process, arguments.with_zeros(), &mut state.scratch);
    });
    // SAFETY: no session can be open yet.
    books::open(unsafe { &mut *MAIN_THREAD.state.get() });
    if !has_counters {
        counters::start(serial);
    }
    thread::watch_for_end(1);
    LOCAL.announced.store(true, Relaxed);
    RUNNING.store(true, Relaxed);
    // SAFETY: the caller's promise.
    unsafe { crate::mpi::start() };
    Some(())
}

/// Registered before the program's own, our fork handler runs first and our exit handler last.
/// They go to the C library itself: a sanitizer's versions are not ready this early.
fn register_handlers(library: &Object) {
    type OnExit = unsafe extern "C" fn(extern "C" fn(c_int, Word), Word) -> c_int;
    type AtFork = unsafe extern "C" fn(extern "C" fn(), Word, extern "C" fn(), Word) -> c_int;
    extern "C" fn on_exit(code: c_int, _: Word) {
        usage::record_exit(code);
    }
    extern "C" fn before_fork() {
        crate::exports::real_execve();
        // The child of a raw `clone` must be known before its own child.
        if !LOCAL.announced.load(Relaxed) {
            Session::enter();
        }
    }
    // SAFETY: these are the functions' types. Neither allocates for its first handlers.
    unsafe {
        if let Some(address) = library.symbol(b"on_exit") {
            core::mem::transmute::<usize, OnExit>(address)(on_exit, 0);
        }
        if let Some(address) = library.symbol(b"__register_atfork") {
            core::mem::transmute::<usize, AtFork>(address)(before_fork, 0, after_fork, 0);
        }
    }
    SINGLE_THREADED.store(library.symbol(b"__libc_single_threaded").unwrap_or(0) as _, Relaxed);
    thread::create_end_key();
}

/// Announces a new child at once. One that comes from a raw system call is announced when it first
/// does something that is measured.
pub extern "C" fn after_fork() {
    if is_measured() {
        let mask = signals::block_all();
        if getpid() != membership().pid {
            fork_local::wipe();
            notice_fork();
        }
        signals::restore(mask);
    }
}

/// Signals must be blocked.
pub fn notice_fork() {
    if !LOCAL.announced.swap(true, Relaxed) {
        // The other threads did not come along, so the main thread's state is free if need be.
        let thread = tls::get().unwrap_or(&MAIN_THREAD);
        MEMBERSHIP.0.set(announce_child(thread, membership(), Origin::Fork));
        appio::start_process();
    }
}

/// Makes `thread` the one thread of a new child of `parent`. Signals must be blocked.
pub fn announce_child(thread: &'static Thread, parent: Membership, origin: Origin) -> Membership {
    let serial = arena::header().map_or(0, |header| header.next_serial());
    let identity = identify(serial, parent.namespace);
    let membership = Membership::new(serial, serial, identity, origin);
    let forked =
        Forked { identity, parent: parent.process, borrows_memory: origin == Origin::Vfork };
    counters::start(thread.bind(membership, |state| state.log.write(&forked)));
    membership
}

fn identify(serial: u64, inherited_namespace: u64) -> Identity {
    let ppid = getppid();
    // Only a process that has entered another PID namespace cannot see its parent.
    Identity {
        pid: getpid(),
        ppid,
        namespace: if ppid == 0 { serial } else { inherited_namespace },
    }
}

impl Membership {
    fn new(process: u64, image: u64, identity: Identity, origin: Origin) -> Self {
        let first_rss_bytes = rusage::of(libc::RUSAGE_SELF).max_rss_bytes;
        Self {
            process,
            image,
            pid: identity.pid,
            namespace: identity.namespace,
            origin,
            first_rss_bytes,
        }
    }
}
