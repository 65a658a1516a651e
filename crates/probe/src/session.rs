//! Sole use of a thread's state, with every signal blocked.

use crate::thread::{self, State, Thread};
use crate::{books, process, tls};
use core::ops::{Deref, DerefMut};
use core::sync::atomic::Ordering::{Acquire, Release};
use nonius_kernel::signals;

/// Nothing that can block for long, be cancelled or call the program may run during one, but for a
/// thread's one wait for copies of its counters.
pub struct Session {
    thread: &'static Thread,
    mask: u64,
}

impl Session {
    /// Starts the probe, notices a fork and takes on a new thread, as needed. `None` if this
    /// process is not being measured or has no memory to spare.
    pub fn enter() -> Option<Self> {
        Self::enter_with(Thread::obtain)
    }

    /// Likewise, but a new thread gets its state from `obtain`.
    pub fn enter_with(obtain: impl FnOnce() -> Option<&'static Thread>) -> Option<Self> {
        process::start_once();
        if !process::is_measured() {
            return None;
        }
        let mask = signals::block_all();
        process::notice_fork();
        // Only a guest, which shares the thread's variables, can find the state taken.
        let thread = tls::get()
            .or_else(|| obtain().map(thread::adopt))
            .filter(|thread| !thread.taken.swap(true, Acquire));
        if thread.is_none() {
            signals::restore(mask);
        }
        Some(Self { thread: thread?, mask })
    }

    pub fn thread(&self) -> &'static Thread {
        self.thread
    }
}

impl Deref for Session {
    type Target = State;

    fn deref(&self) -> &State {
        // SAFETY: the session has taken the state.
        unsafe { &*self.thread.state.get() }
    }
}

impl DerefMut for Session {
    fn deref_mut(&mut self) -> &mut State {
        // SAFETY: the session has taken the state.
        unsafe { &mut *self.thread.state.get() }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        books::declare_own_reads(self);
        self.thread.taken.store(false, Release);
        signals::restore(self.mask);
    }
}
