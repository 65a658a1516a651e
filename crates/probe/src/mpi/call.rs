//! One of the program's calls: its arguments, timing it, and adding to its tallies.

use super::account::{Account, Open, Site};
use super::library::{Library, Status, StatusRoom, out};
use super::stubs::{self, Frame};
use crate::clock;
use crate::thread::Thread;
use core::mem::MaybeUninit;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use nonius_intercept::Word;
use nonius_kernel::signals::is_readable;
use nonius_mpi::{Effect, Function};
use nonius_wire::mpi::{self, Latest, NOBODY};
use nonius_wire::tally::{BYTES, CALLS, TICKS};

/// Whoever makes one promises that its frame holds the arguments of `function`, which `next` is.
/// A pointer among them is read only once the library has accepted it, or where the library would
/// read it first of all.
pub struct Call {
    pub frame: Frame,
    pub next: usize,
    pub function: &'static Function,
    pub library: &'static Library,
    pub thread: &'static Thread,
    pub site: &'static Site,
    /// When it began, or 0 if it has not yet.
    pub start: u64,
    /// Its time belongs to the call whose callback makes it.
    pub is_nested: bool,
    /// 0 if it does only a part of the program's call.
    pub calls: u64,
    /// These two are known once it has run.
    pub ticks: u64,
    pub result: Word,
}

/// Only this thread writes the counter, and MPI may not be called from a signal handler.
#[inline(always)]
pub fn add(counter: &AtomicU64, amount: u64) {
    counter.store(counter.load(Relaxed).wrapping_add(amount), Relaxed);
}

#[inline(always)]
fn count(thread: &Thread, site: &Site, function: &Function, calls: u64, ticks: u64) {
    if let Some(tally) = site.tally() {
        add(&tally[TICKS], ticks);
        add(&tally[CALLS], calls);
    }
    if thread.regions.is_used() {
        thread.regions.add_mpi_calls(function, calls, ticks);
    }
}

/// For a call whose return was not seen.
#[cold]
pub fn count_untimed(thread: &Thread, site: &Site, function: &Function) {
    count(thread, site, function, 1, 0);
}

/// Whether a call at `frame` comes from inside another. An exception or `longjmp` may have left
/// that one, and then its return address is likely to be gone.
#[inline(always)]
pub fn is_nested(thread: &Thread, frame: Frame) -> bool {
    let Some(outer) = thread.mpi.open.get() else { return false };
    let is_inside = frame.address() < outer.frame.address()
        && is_readable(outer.frame.return_place() as usize)
        && outer.frame.return_address() == outer.returns_to;
    if !is_inside {
        thread.mpi.open.set(None);
        count_untimed(thread, outer.site, outer.function);
    }
    is_inside
}

impl Call {
    #[inline(always)]
    pub fn account(&self) -> &'static Account {
        &self.thread.mpi
    }

    #[inline(always)]
    pub fn word(&self, index: usize) -> Word {
        self.frame.argument(index).get()
    }

    #[inline(always)]
    pub fn last(&self) -> usize {
        usize::from(self.function.arguments).saturating_sub(1)
    }

    #[inline(always)]
    pub fn int(&self, index: usize) -> i32 {
        self.word(index) as i32
    }

    #[inline(always)]
    pub fn handle(&self, index: usize) -> Word {
        self.library.handle(self.word(index))
    }

    /// The handle that an argument points to.
    #[inline(always)]
    pub fn handle_behind(&self, index: usize) -> Option<Word> {
        let place = Some(self.word(index)).filter(|&place| place != 0)?;
        // SAFETY: the type's promise.
        Some(unsafe { self.library.handle_at(place, 0) })
    }

    /// The `int` that an argument points to, at `offset`.
    #[inline(always)]
    pub fn int_behind(&self, index: usize, offset: usize) -> i32 {
        // SAFETY: the type's promise.
        unsafe { *(self.word(index) as *const i32).add(offset) }
    }

    #[inline(always)]
    pub fn count(&self, index: usize) -> u64 {
        let count =
            if self.function.is_large { self.word(index) as i64 } else { self.int(index).into() };
        count.max(0) as u64
    }

    /// The count at `offset` in the array that an argument points to.
    #[inline(always)]
    pub fn count_behind(&self, index: usize, offset: usize) -> u64 {
        let count = match self.function.is_large {
            // SAFETY: the type's promise.
            true => unsafe { *(self.word(index) as *const i64).add(offset) },
            false => self.int_behind(index, offset).into(),
        };
        count.max(0) as u64
    }

    /// The bytes of `count` items, once the call has succeeded. No items may have any datatype.
    #[inline(always)]
    pub fn bytes_of(&self, count: u64, datatype: Word) -> u64 {
        match count {
            0 => 0,
            // SAFETY: the library has accepted the datatype.
            _ => count.wrapping_mul(unsafe { self.site.size.size(self.library, datatype) }),
        }
    }

    /// Likewise for the count at `index` and the datatype after it.
    #[inline(always)]
    pub fn bytes(&self, index: usize) -> u64 {
        self.bytes_of(self.count(index), self.handle(index + 1))
    }

    /// The last argument, which becomes `room` if the program wants no status.
    #[inline(always)]
    pub fn status(&self, room: &mut MaybeUninit<StatusRoom>) -> Status {
        let argument = self.frame.argument(self.last());
        if argument.get() == self.library.abi.status_ignore {
            argument.set(out(room.write([0; _])));
        }
        Status(argument.get() as *const i32)
    }

    /// Makes the call, counts it, and says whether it succeeded.
    #[inline(always)]
    pub fn run(&mut self) -> bool {
        self.run_with(NOBODY)
    }

    /// Likewise, for a call that names the world's rank `peer`.
    #[inline(never)]
    pub fn run_with(&mut self, peer: u32) -> bool {
        let (account, count) = (self.account(), self.function.arguments.into());
        if self.is_nested {
            self.start = clock::now();
            self.forward(count);
        } else {
            let latest = Latest { site: self.site.id.get(), peer, is_open: true };
            let words = account.latest();
            let (frame, site, function) = (self.frame, self.site, self.function);
            let returns_to = frame.return_address();
            account.open.set(Some(Open { frame, returns_to, site, function }));
            if self.start == 0 {
                self.start = clock::now();
            }
            if let Some(words) = words {
                words[mpi::BEGAN].store(self.start, Relaxed);
                words[mpi::LATEST].store(latest.word(), Relaxed);
            }
            self.forward(count);
            self.ticks = clock::now().saturating_sub(self.start);
            account.open.set(None);
            // A forked child that returns from here has no tallies.
            if let Some(words) = account.latest() {
                words[mpi::LATEST].store(Latest { is_open: false, ..latest }.word(), Relaxed);
            }
        }
        self.count_call();
        self.result as i32 == 0
    }

    #[inline(always)]
    pub fn forward(&mut self, count: usize) {
        // SAFETY: the type's promise.
        self.result = unsafe {
            match self.function.effect {
                Effect::Clock => stubs::read_clock(self.next),
                _ => self.frame.forward(self.next, count),
            }
        };
    }

    #[inline(always)]
    pub fn count_call(&self) {
        count(self.thread, self.site, self.function, self.calls, self.ticks);
    }

    /// When it returned.
    #[inline(always)]
    pub fn end(&self) -> u64 {
        self.start.wrapping_add(self.ticks)
    }

    #[inline(always)]
    pub fn count_transfer(&self, site: &Site, bytes: u64) {
        if let Some(tally) = site.tally_with_sizes() {
            add(&tally[BYTES], bytes);
            add(&tally[mpi::size_word(bytes)], 1);
        }
        if self.thread.regions.is_used() {
            self.thread.regions.add_mpi_bytes(bytes);
        }
    }

    /// Adds to the traffic with `peer` in one `direction`: a message if there are `bytes`.
    #[inline(always)]
    pub fn count_traffic(&self, peer: u32, direction: usize, bytes: Option<u64>, ticks: u64) {
        let words = (peer != NOBODY).then(|| self.account().peer(peer)).flatten();
        if let Some([messages, sum, time, ..]) = words.and_then(|words| words.get(direction..)) {
            add(messages, bytes.is_some().into());
            add(sum, bytes.unwrap_or(0));
            add(time, ticks);
        }
    }

    /// A transfer that is also a message.
    #[inline(always)]
    pub fn count_message(&self, peer: u32, direction: usize, bytes: u64, ticks: u64) {
        self.count_transfer(self.site, bytes);
        self.count_traffic(peer, direction, Some(bytes), ticks);
    }
}
