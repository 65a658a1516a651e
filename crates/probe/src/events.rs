//! Recording events, when the run asks for them. A tally never depends on this.

use crate::session::Session;
use crate::{arena, regions};
use core::cell::Cell;
use core::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicU8, compiler_fence};
use nonius_kernel::syscall;
use nonius_wire::BlockState;
use nonius_wire::spool::{Buffer, Entry, Head, Label, MOST_WORDS, Spool};

/// How many entries signal handlers can make during one append.
const MOST_DEFERRED: usize = 16;
const NAP: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 1_000_000 };

/// A thread's way into the spool.
#[repr(C)]
pub struct Events {
    is_on: Cell<bool>,
    /// A transfer was lost, so its call must be too.
    is_torn: Cell<bool>,
    has_lost: Cell<bool>,
    deferred_count: AtomicU8,
    used: Cell<u32>,
    buffer: Cell<Option<&'static Buffer>>,
    /// Where on the stack an append is under way, which a signal handler may have interrupted, or 0.
    busy_at: Cell<usize>,
    buffers: Cell<u64>,
    /// The last that was recorded, plus one.
    cpu: Cell<u32>,
    deferred: [Cell<[u64; MOST_WORDS]>; MOST_DEFERRED],
}

fn spool() -> Option<&'static Spool> {
    Some(&arena::header()?.spool).filter(|spool| spool.buffers.load(Relaxed) != 0)
}

pub fn are_wanted() -> bool {
    spool().is_some()
}

impl Events {
    #[inline(always)]
    pub fn are_on(&self) -> bool {
        self.is_on.get()
    }

    /// Starts anew for another thread. What it held may be a parent process's.
    pub fn begin(&self) {
        if are_wanted() {
            self.buffer.set(None);
            self.buffers.set(0);
            self.busy_at.set(0);
            self.cpu.set(0);
            self.deferred_count.store(0, Relaxed);
            self.is_torn.set(false);
            self.has_lost.set(false);
            self.is_on.set(true);
        }
    }

    /// Lets the collector have the last buffer.
    pub fn seal(&self) {
        self.buffer.take().inspect(|buffer| buffer.set_state(BlockState::Sealed));
    }

    /// `words` must be as many as the `entry` has after its head.
    #[inline(always)]
    pub fn add<const N: usize>(&self, entry: Entry, number: u32, id: u32, words: [u64; N]) {
        let (head, anchor) = (Head { entry, number, id }, core::mem::MaybeUninit::<u8>::uninit());
        let here = anchor.as_ptr() as usize;
        let earlier = self.busy_at.replace(here);
        compiler_fence(SeqCst);
        let used = self.used.get() as usize;
        if earlier == 0
            && let Some(buffer) = self.buffer.get()
            && let Some([first, rest @ ..]) = buffer.words.get(used..used + 1 + N)
        {
            first.store(head.word(), Relaxed);
            // Not a loop, which would stay one in a build for size.
            let put = |at: usize| {
                _ = rest.get(at).zip(words.get(at)).map(|it| it.0.store(*it.1, Relaxed))
            };
            let _ = (put(0), put(1), put(2), put(3));
            self.used.set((used + 1 + N) as u32);
            buffer.used.store((used + 1 + N) as u32, Release);
            compiler_fence(SeqCst);
            self.busy_at.set(0);
            if self.deferred_count.load(Relaxed) != 0 {
                self.add_deferred(here);
            }
        } else {
            let word = |at: usize| words.get(at).copied().unwrap_or(0);
            self.add_slowly([head.word(), word(0), word(1), word(2), word(3)], here, earlier);
        }
    }

    #[cold]
    #[inline(never)]
    fn add_slowly(&self, words: [u64; MOST_WORDS], here: usize, earlier: usize) {
        if earlier != 0 && regions::is_interrupting(here, earlier) {
            let has_room = |count| (usize::from(count) < MOST_DEFERRED).then_some(count + 1);
            match self.deferred_count.fetch_update(Relaxed, Relaxed, has_room) {
                Ok(at) => {
                    note_deferred(1);
                    self.deferred.get(usize::from(at)).inspect(|place| place.set(words));
                }
                Err(_) => note_lost(1),
            }
            compiler_fence(SeqCst);
            return self.busy_at.set(earlier);
        }
        self.write(words);
        self.add_deferred(here);
    }

    #[cold]
    #[inline(never)]
    fn add_deferred(&self, here: usize) {
        // A handler can add one more between any two of these steps.
        let mut written = 0;
        loop {
            self.busy_at.set(here);
            compiler_fence(SeqCst);
            while self.deferred_count.compare_exchange(written, 0, SeqCst, SeqCst).is_err() {
                self.deferred.get(usize::from(written)).inspect(|words| self.write(words.get()));
                note_deferred(-1);
                written += 1;
            }
            self.busy_at.set(0);
            compiler_fence(SeqCst);
            if self.deferred_count.load(Relaxed) == 0 {
                return;
            }
            written = 0;
        }
    }

    fn write(&self, words: [u64; MOST_WORDS]) {
        let entry = Head::of(words[0]).entry;
        let words = words.get(..entry.words()).unwrap_or_default();
        let is_torn = self.is_torn.get() && matches!(entry, Entry::Mpi | Entry::Transfer);
        let is_written = !is_torn
            && self.put(words).or_else(|| self.renew().and_then(|()| self.put(words))).is_some();
        match entry {
            Entry::Transfer => self.is_torn.set(!is_written),
            Entry::Mpi => self.is_torn.set(false),
            _ => {}
        }
        if !is_written {
            // With no buffer every entry comes this way, and the next buffer tells of the loss.
            self.seal();
            self.has_lost.set(true);
            note_lost((entry != Entry::Transfer).into());
        }
    }

    fn put(&self, words: &[u64]) -> Option<()> {
        let (buffer, used) = (self.buffer.get()?, self.used.get() as usize);
        let room = buffer.words.get(used..used + words.len())?;
        room.iter().zip(words).for_each(|(place, &word)| place.store(word, Relaxed));
        self.used.set((used + words.len()) as u32);
        buffer.used.store(self.used.get(), Release);
        Some(())
    }

    fn renew(&self) -> Option<()> {
        self.seal();
        let spool = spool()?;
        let numbers = 1..spool.buffers.load(Relaxed).saturating_add(1);
        loop {
            // A session takes two system calls, which a thread that is losing events is spared.
            if !spool.shelf.is_empty(numbers.clone()) {
                let session = Session::enter()?;
                let buffers = arena::spool_buffers()?;
                let find = |number: u32| buffers.get(number.checked_sub(1)? as usize);
                if let Some(buffer) = spool.shelf.take(numbers.clone(), find) {
                    return self.open(buffer, &session);
                }
            }
            if spool.is_lossless.load(Relaxed) == 0 || !crate::process::is_measured() {
                return None;
            }
            // SAFETY: the kernel only reads the time.
            let _ = unsafe { syscall!(SYS_nanosleep, core::ptr::from_ref(&NAP), 0) };
        }
    }

    fn open(&self, buffer: &'static Buffer, session: &Session) -> Option<()> {
        let serial = self.buffers.replace(self.buffers.get() + 1);
        buffer.open(Label { owner: session.log.owner, serial, follows_loss: self.has_lost.take() });
        self.used.set(0);
        self.buffer.set(Some(buffer));
        let mut cpu = 0u32;
        if !regions::is_filtered()
            // SAFETY: the kernel writes one number.
            && unsafe { syscall!(SYS_getcpu, &raw mut cpu, 0, 0) }.is_ok()
            && self.cpu.replace(cpu + 1) != cpu + 1
        {
            self.put(&[Head { entry: Entry::Cpu, number: 0, id: cpu }.word()])?;
        }
        Some(())
    }
}

/// Adds to the count of lost events, if any are being recorded.
#[cold]
pub fn note_lost(more: u64) {
    spool().inspect(|spool| _ = spool.lost.fetch_add(more, Relaxed));
}

fn note_deferred(more: i64) {
    spool().inspect(|spool| _ = spool.deferred.fetch_add(more as u64, Relaxed));
}
