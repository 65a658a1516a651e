//! The time in locks, barriers and semaphores, if the run asks for it.
//!
//! The probe exports none of these names. It redirects the loader's bindings, so that other runs
//! pay nothing for a lock.

use crate::clock::Stopwatch;
use crate::fork_local::LOCAL;
use crate::log::Log;
use crate::{process, tls};
use core::cell::Cell;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU64};
use nonius_intercept::hooks::{self, Hook};
use nonius_intercept::{Word, cancellable, symbols};
use nonius_wire::record::SyncTally;
use nonius_wire::{Block, Header, extra};

static IS_TIMED: AtomicBool = AtomicBool::new(false);

macro_rules! define_hooks {
    ($($name:ident)*) => {
        $(mod $name {
            use super::*;

            pub static HOOK: Hook = Hook::new(stringify!($name), enter as *const ());

            cancellable! {
                fn enter(a: Word, b: Word, c: Word, d: Word) -> Word {
                    // SAFETY: the program's own arguments.
                    unsafe { timed(a, b, c, d, &HOOK) }
                }
            }
        })*

        static HOOKS: &[&Hook] = &[$(&$name::HOOK),*];
    };
}

define_hooks! {
    pthread_barrier_wait pthread_mutex_lock pthread_mutex_timedlock
    omp_set_lock omp_set_nest_lock ompc_barrier semop semtimedop
}

/// # Safety
/// The arguments must suit the hook's function. None takes more than four words.
unsafe fn timed(a: Word, b: Word, c: Word, d: Word, hook: &Hook) -> Word {
    type Next = cancellable!(fn(Word, Word, Word, Word) -> Word);
    let watch = process::is_measured().then(Stopwatch::start);
    // SAFETY: the caller's promise, and a hook has its next function before any call arrives.
    let result = unsafe { core::mem::transmute::<usize, Next>(hook.next())(a, b, c, d) };
    // Another thread may have turned the timestamp counter off meanwhile.
    if let Some(watch) = watch.filter(|_| process::is_measured() && LOCAL.announced.load(Relaxed))
        && let Some((_, ticks)) = tls::get().and_then(|thread| thread.sync.0.get())
    {
        ticks.fetch_add(watch.ticks(), Relaxed);
    }
    result
}

/// A thread's tally. The collector takes one that is missing to mean "not measured".
pub struct Account(Cell<Option<(&'static Block, &'static AtomicU64)>>);

impl Account {
    /// For a new thread or process, which must not touch the block that was here.
    pub fn open(&self, log: &mut Log) {
        let started = IS_TIMED.load(Relaxed).then(|| log.start_words(&SyncTally {}, &[0], &[]));
        self.0.set(started.flatten().and_then(|(block, words)| Some((block, words.first()?))));
    }

    /// For a thread that is gone.
    pub fn retire(&self) {
        self.0.take().inspect(|(block, _)| block.release());
    }
}

/// # Safety
/// It may be called only once, and no other thread may run.
pub unsafe fn start(header: &Header) {
    // A sanitizer wraps the calls that walk the loader's list, and is not ready this early.
    let is_sanitizer = |it: &symbols::Object| it.symbol(b"__interceptor_pthread_create").is_some();
    if header.extras.load(Relaxed) & extra::SYNC_TIME != 0
        && !symbols::all_objects().any(is_sanitizer)
    {
        // SAFETY: the caller's promise, and the probe is never unloaded.
        IS_TIMED.store(unsafe { hooks::install_at_start(HOOKS) }.is_ok(), Relaxed);
    }
}
