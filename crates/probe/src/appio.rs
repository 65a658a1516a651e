//! The appio events, if the run asks for any: one more tally for each thread.

use crate::fork_local::LOCAL;
use crate::session::Session;
use crate::thread::Thread;
use crate::{process, tls};
use core::cell::Cell;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU32, AtomicU64};
use nonius_appio::{Counting, Host, Needs, TALLY_WORDS, Tally, opened, streams};
use nonius_intercept::hooks;
use nonius_intercept::symbols::Object;
use nonius_wire::record::{AppioTally, ClosedForOther};
use nonius_wire::{Block, Header};

static NEEDS: AtomicU32 = AtomicU32::new(0);

pub type Appio = Counting<Run>;

pub struct Run;

/// A thread's part of the shared memory.
#[derive(Clone, Copy)]
struct Share {
    tally: &'static Tally,
    open_files: &'static AtomicU64,
    block: &'static Block,
    /// The thread's serial, which is the token of each file that it opens.
    thread: u64,
}

/// Empty until the thread's first call.
pub struct Account(Cell<Option<Share>>);

impl Account {
    /// For a new thread or process, which must not touch the block.
    pub fn abandon(&self) {
        self.0.set(None);
    }

    /// For a thread that is gone.
    pub fn retire(&self) {
        self.0.take().inspect(|share| share.block.release());
    }
}

/// Returns false if the streams could not be hooked.
///
/// # Safety
/// `library` must be the C library, and this may be called only once.
pub unsafe fn start(header: &Header, library: &Object) -> bool {
    let needs = header.appio_needs.load(Relaxed);
    if needs == 0 {
        return true;
    }
    NEEDS.store(needs, Relaxed);
    start_process();
    // SAFETY: the caller's promise.
    unsafe { hooks::streams::chain::<Appio>(library) }.is_some()
}

/// A forked child has opened nothing, and has none of the threads that were inside a stream.
pub fn start_process() {
    if Run::is_counting() {
        opened::start_afresh();
        streams::start_afresh();
    }
}

/// The system calls that a seccomp filter must allow beside the probe's usual ones.
pub fn extra_syscalls() -> &'static [core::ffi::c_long] {
    if Run::is_counting() { nonius_appio::EXTRA_SYSCALLS } else { &[] }
}

fn share() -> Option<Share> {
    let known = |thread: &Thread| thread.appio.0.get();
    tls::get().filter(|_| LOCAL.announced.load(Relaxed)).and_then(known).or_else(new_share)
}

#[cold]
fn new_share() -> Option<Share> {
    let mut session = Session::enter()?;
    let account = &session.thread().appio.0;
    // A signal handler may have been quicker.
    if account.get().is_none() {
        let (block, words) = session.log.start_words(&AppioTally {}, &[0; TALLY_WORDS + 1], &[])?;
        let (tally, rest) = words.split_first_chunk()?;
        let thread = session.log.owner.thread;
        account.set(Some(Share { tally, open_files: rest.first()?, block, thread }));
    }
    account.get()
}

impl Host for Run {
    #[inline(always)]
    fn is_counting() -> bool {
        NEEDS.load(Relaxed) != 0
    }

    fn is_allowed() -> bool {
        process::is_measured()
    }

    fn needs() -> Needs {
        Needs(NEEDS.load(Relaxed))
    }

    fn each_tally(add: impl Fn(&Tally)) {
        share().inspect(|share| add(share.tally));
    }

    fn note_opened() -> u64 {
        share()
            .inspect(|share| _ = share.open_files.fetch_add(1, Relaxed))
            .map_or(0, |it| it.thread)
    }

    fn note_closed(opener: u64) {
        if let Some(share) = share().filter(|share| share.thread == opener) {
            share.open_files.fetch_sub(1, Relaxed);
        } else if let Some(mut session) = Session::enter() {
            session.log.write(&ClosedForOther { opener });
        }
    }
}
