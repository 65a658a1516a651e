//! Counting each byte of a stream once.
//!
//! `fread` and `fwrite` count when they are called. The rest of stdio, much of which is inlined,
//! counts when the buffer is filled or flushed. This keeps the two apart where a program mixes them.

use crate::descriptors::{self, Entry};
use core::ffi::c_int;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use nonius_intercept::Stream;

const MOST_UNCOUNTED: u32 = (1 << 27) - 1;

/// Numbers the stretches of time in which every call was observed.
static RUN: AtomicU32 = AtomicU32::new(0);

/// The state of a stream's reading. It changes in one step, since we do not hold the stream's lock.
#[derive(Clone, Copy, Default)]
struct Reading {
    /// The unread bytes at the last look, if they have not been counted. Whatever of them is gone
    /// at the next look was taken by a call that we do not see.
    uncounted: u32,
    /// The buffer was counted when it was filled.
    is_counted: bool,
    /// The calls of `fread` and `fseek` that are under way.
    callers: u8,
    /// Tells this state from an equal one before it.
    changes: u8,
}

impl Reading {
    /// What was written in an earlier run is void, since calls have gone unobserved in between.
    fn unpack(word: u64, run: u32) -> Self {
        let changes = (word >> 36) as u8;
        if word >> 44 != u64::from(run) {
            return Self { changes, ..Self::default() };
        }
        let (is_counted, callers) = (word >> 27 & 1 == 1, (word >> 28) as u8);
        Self { uncounted: word as u32 & MOST_UNCOUNTED, is_counted, callers, changes }
    }

    fn pack(self, run: u32) -> u64 {
        u64::from(self.uncounted)
            | u64::from(self.is_counted) << 27
            | u64::from(self.callers) << 28
            | u64::from(self.changes.wrapping_add(1)) << 36
            | u64::from(run) << 44
    }

    /// The uncounted bytes that have been taken since the last look.
    fn taken(self, stream: Stream) -> u64 {
        stream.unread().map_or(0, |unread| u64::from(self.uncounted).saturating_sub(unread))
    }

    fn looked(self, stream: Stream) -> Self {
        let is_ours = self.callers == 0 && !self.is_counted;
        let unread = stream.unread().filter(|_| is_ours).unwrap_or(0);
        Self { uncounted: unread.min(MOST_UNCOUNTED.into()) as u32, ..self }
    }
}

/// Applies `change`, which may run again, and returns what it gave beside the new state.
fn update<T>(entry: &Entry, change: impl Fn(Reading) -> (Reading, T)) -> T {
    let run = RUN.load(Relaxed) % (1 << 20);
    loop {
        let word = entry.reading.load(Acquire);
        let (next, result) = change(Reading::unpack(word, run));
        if entry.reading.compare_exchange(word, next.pack(run), AcqRel, Relaxed).is_ok() {
            return result;
        }
    }
}

/// What was found when `fread` or `fseek` began.
#[derive(Clone, Copy, Default)]
pub(crate) struct Entered {
    /// Bytes that other calls have taken, to be counted now.
    pub taken: u64,
    /// Unread bytes that have been counted already.
    pub counted: u64,
}

pub(crate) fn enter(stream: Stream) -> Entered {
    let Some(entry) = descriptors::get_or_add(stream.descriptor()) else {
        return Entered::default();
    };
    update(entry, |state| {
        let counted = stream.unread().filter(|_| state.is_counted).unwrap_or(0);
        let next = Reading { uncounted: 0, callers: state.callers.saturating_add(1), ..state };
        (next, Entered { taken: state.taken(stream), counted })
    })
}

pub(crate) fn leave(stream: Stream) {
    if let Some(entry) = descriptors::get(stream.descriptor()) {
        update(entry, |state| {
            (Reading { callers: state.callers.saturating_sub(1), ..state }.looked(stream), ())
        });
    }
}

/// The buffer is empty, and about to be filled. Returns the bytes that other calls have taken, or
/// `None` if the fill is for `fread` or `fseek` and so does not count.
pub(crate) fn fill(fd: c_int) -> Option<u64> {
    let Some(entry) = descriptors::get_or_add(fd) else { return Some(0) };
    update(entry, |state| {
        let is_counted = state.callers == 0;
        (
            Reading { uncounted: 0, is_counted, ..state },
            is_counted.then_some(state.uncounted.into()),
        )
    })
}

/// The buffer is about to be dropped. Returns the bytes that other calls have taken from it.
pub(crate) fn settle(stream: Stream) -> u64 {
    let Some(entry) = descriptors::get(stream.descriptor()) else { return 0 };
    update(entry, |state| {
        (Reading { uncounted: 0, is_counted: false, ..state }, state.taken(stream))
    })
}

/// The stream is writing, which drops what it had fetched.
pub(crate) fn stop_reading(fd: c_int) {
    if let Some(entry) = descriptors::get(fd) {
        update(entry, |state| (Reading { uncounted: 0, ..state }, ()));
    }
}

/// Notes bytes that `fwrite` counts, so that no flush does.
pub(crate) fn add_credit(fd: c_int, bytes: u64) {
    if let Some(entry) = descriptors::get_or_add(fd) {
        entry.credit.fetch_add(bytes, Relaxed);
    }
}

/// Takes back up to `bytes` of them, and returns how many.
#[inline(always)]
pub(crate) fn take_credit(fd: c_int, bytes: u64) -> u64 {
    let less = |credit: u64| (credit != 0).then(|| credit.saturating_sub(bytes));
    let had = descriptors::get(fd).map(|entry| entry.credit.fetch_update(Relaxed, Relaxed, less));
    had.and_then(Result::ok).unwrap_or(0).min(bytes)
}

pub(crate) fn close(fd: c_int) {
    if let Some(entry) = descriptors::get(fd) {
        entry.reading.store(0, Relaxed);
        entry.credit.store(0, Relaxed);
    }
}

/// Forgets what is known of the read buffers, after a time in which no call was observed. Threads
/// that begin the same `run` at once all call this, and only the first has any effect.
pub fn begin_run(run: u32) {
    RUN.fetch_max(run, Relaxed);
}

/// Does the same for a forked child, which has one thread.
pub fn start_afresh() {
    RUN.fetch_add(1, Relaxed);
}
