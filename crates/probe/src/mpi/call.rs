//! One of the program's calls: its arguments, timing it, and adding to its tallies.

use super::account::{Account, Site};
use super::hooks::Hook;
use super::library::{Library, Status, StatusRoom, out};
use super::recording::Transfer;
use super::stubs::{self, Frame};
use crate::clock::{self, Stopwatch};
use crate::thread::Thread;
use core::mem::MaybeUninit;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use nonius_intercept::Word;
use nonius_mpi::{Function, Mode};
use nonius_wire::mpi::{self, Latest, NOBODY};
use nonius_wire::spool::{Entry, Role};
use nonius_wire::tally::{BYTES, CALLS, TICKS};

/// How a call differs from the usual.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Manner {
    /// Its time belongs to the call whose callback makes it.
    pub is_nested: bool,
    /// It does only a part of the program's call, which is counted later.
    pub is_part: bool,
}

impl Manner {
    pub const WHOLE: Self = Self { is_nested: false, is_part: false };
}

/// What a handler may know of its calls beforehand, so that its code need not ask.
#[derive(Clone, Copy)]
pub struct Form {
    pub mode: Mode,
    pub arguments: u8,
    pub is_large: bool,
    /// `arguments` is a constant.
    pub is_known: bool,
    pub may_have_regions: bool,
    pub may_have_events: bool,
}

impl Form {
    #[inline(always)]
    pub fn of(&Function { mode, arguments, is_large, .. }: &Function) -> Self {
        let (may_have_regions, may_have_events) = (true, true);
        Self { mode, arguments, is_large, is_known: false, may_have_regions, may_have_events }
    }
}

/// Whoever makes one promises that its frame holds the arguments of the hook's function.
/// A pointer among them is read only once the library has accepted it, or where the library would
/// read it first of all.
#[derive(Clone, Copy)]
pub struct Call {
    pub frame: Frame,
    hook: &'static Hook,
    pub function: &'static Function,
    pub library: &'static Library,
    pub thread: &'static Thread,
    pub site: &'static Site,
    manner: Manner,
    pub form: Form,
    /// The count of freed handles before it ran.
    pub frees: u32,
    /// These three are known once it has run.
    pub start: u64,
    pub ticks: u64,
    pub result: Word,
}

/// Only this thread writes the counter, and MPI may not be called from a signal handler.
#[inline(always)]
pub fn add(counter: &AtomicU64, amount: u64) {
    counter.store(counter.load(Relaxed).wrapping_add(amount), Relaxed);
}

#[inline(always)]
fn count(thread: &Thread, site: &Site, calls: u64, ticks: u64, has_regions: bool) {
    if let Some(tally) = site.tally() {
        add(&tally[TICKS], ticks);
        add(&tally[CALLS], calls);
    }
    if has_regions && let Some(function) = site.function() {
        thread.regions.add_mpi_calls(function, calls, ticks);
    }
}

/// For a call whose return was not seen.
#[cold]
pub fn count_untimed(thread: &Thread, site: &Site) {
    count(thread, site, 1, 0, thread.regions.is_used());
    if thread.events.are_on() {
        thread.events.add(Entry::Mpi, 1, site.id.get(), [clock::now(), 0]);
    }
}

impl Call {
    #[inline(always)]
    pub fn new(
        frame: Frame,
        hook: &'static Hook,
        thread: &'static Thread,
        site: &'static Site,
        manner: Manner,
        form: Form,
    ) -> Self {
        let &Hook { function, library, .. } = hook;
        let frees = library.state.frees.count();
        Self {
            frame,
            hook,
            function,
            library,
            thread,
            site,
            manner,
            form,
            frees,
            start: 0,
            ticks: 0,
            result: 0,
        }
    }

    /// What is not inlined gets a copy, or the original would have to lie in memory throughout.
    #[inline(always)]
    pub fn copy(&self) -> Self {
        *self
    }

    #[inline(always)]
    pub fn account(&self) -> &'static Account {
        &self.thread.mpi
    }

    #[inline(always)]
    pub fn has_events(&self) -> bool {
        self.form.may_have_events && self.thread.events.are_on()
    }

    #[inline(always)]
    fn has_regions(&self) -> bool {
        self.form.may_have_regions && self.thread.regions.is_used()
    }

    #[inline(always)]
    pub fn word(&self, index: usize) -> Word {
        self.frame.argument(index).get()
    }

    #[inline(always)]
    pub fn last(&self) -> usize {
        usize::from(self.form.arguments).saturating_sub(1)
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
            if self.form.is_large { self.word(index) as i64 } else { self.int(index).into() };
        count.max(0) as u64
    }

    /// The count at `offset` in the array that an argument points to.
    #[inline(always)]
    pub fn count_behind(&self, index: usize, offset: usize) -> u64 {
        let count = match self.form.is_large {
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
            _ => count
                .wrapping_mul(unsafe { self.site.size.size(self.library, datatype, self.frees) }),
        }
    }

    /// Likewise for the count at `index` and the datatype after it.
    #[inline(always)]
    pub fn bytes(&self, index: usize) -> u64 {
        self.bytes_of(self.count(index), self.handle(index + 1))
    }

    /// Whether a handle that the library has accepted is still valid.
    pub fn has_kept(&self, handle: Word) -> bool {
        self.library.state.frees.have_spared(handle, self.frees)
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
    pub fn run(&mut self) -> bool {
        self.run_seldom(NOBODY)
    }

    /// Likewise, for a call that names the world's rank `peer`.
    #[inline(never)]
    pub fn run_seldom(&mut self, peer: u32) -> bool {
        self.run_with(peer)
    }

    /// The same, inlined.
    #[inline(always)]
    pub fn run_with(&mut self, peer: u32) -> bool {
        let (frame, hook, form) = (self.frame, self.hook, self.form);
        self.time(
            peer,
            #[inline(always)]
            // SAFETY: the type's promise.
            || unsafe {
                match form.is_known {
                    true => frame.forward_any(hook.next, form.arguments),
                    false => frame.forward(hook.next, hook.arguments),
                }
            },
        );
        self.result as i32 == 0
    }

    #[inline(always)]
    pub fn read_clock(&mut self) {
        let next = self.hook.next;
        // SAFETY: the type's promise.
        self.time(NOBODY, || unsafe { stubs::read_clock(next) });
    }

    #[inline(always)]
    fn time(&mut self, peer: u32, forward: impl FnOnce() -> Word) {
        let account = self.account();
        let latest = Latest { site: self.site.id.get(), peer, is_open: false };
        let stopwatch = Stopwatch::start();
        self.start = stopwatch.started();
        if !self.manner.is_nested {
            account.open.site.set(Some(self.site));
            account.open.frame.set(self.frame);
            account.open.returns_to.set(self.frame.return_address());
            if let Some(words) = account.latest() {
                words[mpi::BEGAN].store(self.start, Relaxed);
                words[mpi::LATEST].store(Latest { is_open: true, ..latest }.word(), Relaxed);
            }
        }
        self.result = forward();
        if !self.manner.is_nested {
            self.ticks = stopwatch.ticks();
            account.open.site.set(None);
            // A forked child that returns from here has no tallies.
            if let Some(words) = account.latest() {
                words[mpi::LATEST].store(latest.word(), Relaxed);
            }
        }
        count(
            self.thread,
            self.site,
            (!self.manner.is_part).into(),
            self.ticks,
            self.has_regions(),
        );
    }

    /// When it returned.
    #[inline(always)]
    pub fn end(&self) -> u64 {
        self.start.wrapping_add(self.ticks)
    }

    /// Counts what the call has moved or waited for. `site` gets the bytes.
    #[inline(always)]
    pub fn count_for(&self, site: &Site, transfer: Transfer) {
        let Transfer { role, peer, bytes, ticks, .. } = transfer;
        let has_bytes = !matches!(role, Role::Probe | Role::Sent);
        if has_bytes && let Some(tally) = site.with_sizes.get() {
            add(&tally[BYTES], bytes);
            add(&tally[mpi::size_word(bytes)], 1);
        }
        if has_bytes && self.has_regions() {
            self.thread.regions.add_mpi_bytes(bytes);
        }
        let direction = match role {
            Role::Send | Role::Sent | Role::Put => Some(mpi::SENT),
            Role::Receive | Role::Probe => Some(mpi::RECEIVED),
            Role::Get => Some(mpi::FETCHED),
            Role::Data | Role::Collective | Role::Abandoned => None,
        };
        if let Some(direction) = direction.filter(|_| peer != NOBODY && (has_bytes || ticks != 0))
            && let Some(words) = self.account().peer(peer)
            && let Some([messages, sum, time, ..]) = words.get(direction..)
        {
            if has_bytes {
                add(messages, 1);
                add(sum, bytes);
            }
            if ticks != 0 {
                add(time, ticks);
            }
        }
        self.record_transfer(site, transfer);
    }

    #[inline(always)]
    pub fn count_transfer(&self, transfer: Transfer) {
        self.count_for(self.site, transfer);
    }

    /// Its event follows those of its transfers.
    #[inline(always)]
    pub fn record(&self) {
        if self.has_events() {
            let (calls, id) = ((!self.manner.is_part).into(), self.site.id.get());
            self.thread.events.add(Entry::Mpi, calls, id, [self.end(), self.ticks]);
        }
    }
}
