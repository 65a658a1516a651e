//! From a descriptor to its tally: the path that every transfer takes.
//!
//! Each thread keeps a slot per descriptor, stamped with the descriptor's generation, a number
//! that the process raises whenever the descriptor may have changed its meaning. On a mismatch the
//! thread asks the kernel for the name and starts a new tally. So inherited, duplicated and
//! received descriptors need no special case, and threads share nothing that they write.

use crate::clock::Stopwatch;
use crate::fork_local::{GENERATIONS, LOCAL};
use crate::memory::Zeroed;
use crate::session::Session;
use crate::{arena, gate, tls};
use core::cell::Cell;
use core::ffi::c_int;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU32, AtomicU64, compiler_fence};
use nonius_intercept::{Direction, Moved, Observer};
use nonius_kernel::{Errno, FileStatus, TextBuffer, file_status, read_link};
use nonius_wire::record::Asynchronous;
use nonius_wire::{Block, Tally};

/// What a thread knows of one descriptor.
pub struct Slot {
    /// The generation plus one. A generation is made odd before it is used, so neither an empty
    /// slot nor a wiped generation gives a match.
    stamp: Cell<u32>,
    /// A transfer is under way, which a signal handler may have interrupted.
    busy: Cell<bool>,
    /// `None` sends the calls to the run's "other" tally.
    tally: Cell<Option<&'static Tally>>,
    block: Cell<Option<&'static Block>>,
}

// SAFETY: zero is a number, false and two `None`s.
unsafe impl Zeroed for Slot {}

impl Slot {
    /// Ends the slot's tally, so that the collector can fold it in.
    pub fn retire(&self) {
        // An interrupted transfer will still add to the tally, so then the block stays open.
        if let Some(block) = self.block.get().filter(|_| !self.busy.get()) {
            block.release();
        }
        self.abandon();
    }

    /// Empties a slot whose tally is another process's.
    pub fn abandon(&self) {
        self.stamp.set(0);
        self.busy.set(false);
        self.tally.set(None);
        self.block.set(None);
    }
}

#[derive(Clone, Copy)]
pub struct Transfer {
    tally: Option<&'static Tally>,
    /// The slot to give back, unless an interrupted transfer has it.
    claimed: Option<&'static Slot>,
}

/// The probe as the wrappers see it.
pub struct Probe;

impl Observer for Probe {
    type Transfer = Transfer;
    type Creation = gate::Creation;
    type Stopwatch = Stopwatch;

    #[inline(always)]
    fn begin_transfer(fd: c_int) -> Option<Transfer> {
        if let Some(slot) = tls::get().and_then(|thread| thread.slots.get(fd as u32)) {
            let claimed = (!slot.busy.replace(true)).then_some(slot);
            compiler_fence(SeqCst);
            if slot.stamp.get() == generation(fd as u32).load(Relaxed).wrapping_add(1) {
                return Some(Transfer { tally: slot.tally.get(), claimed });
            }
            slot.busy.set(claimed.is_none());
        }
        begin_on_unknown(fd)
    }

    #[inline(always)]
    fn finish_transfer(transfer: Transfer, moved: Moved) {
        match transfer.tally {
            Some(tally) => add(tally, moved, add_in_own_thread),
            None => add_to_other(moved),
        }
        compiler_fence(SeqCst);
        if let Some(slot) = transfer.claimed {
            slot.busy.set(false);
        }
    }

    #[inline(always)]
    fn start_timing() -> Stopwatch {
        Stopwatch::start()
    }

    #[inline(always)]
    fn ticks_since(stopwatch: Stopwatch) -> u64 {
        stopwatch.ticks()
    }

    fn is_read_only(fd: c_int) -> bool {
        crate::process::is_measured() && nonius_kernel::is_read_only(fd)
    }

    fn note_asynchronous() {
        if !LOCAL.is_asynchronous.load(Relaxed)
            && let Some(mut session) = Session::enter()
        {
            session.log.write(&Asynchronous {});
            LOCAL.is_asynchronous.store(true, Relaxed);
        }
    }

    fn begin_creation() -> gate::Creation {
        gate::begin_creation()
    }

    fn finish_creation(creation: gate::Creation) {
        gate::finish_creation(creation);
    }

    fn forget(first: u32, last: u32) {
        let end = LOCAL.named_end.load(SeqCst).min(last.saturating_add(1));
        for fd in (first..end).take(GENERATIONS) {
            generation(fd).fetch_add(2, SeqCst);
        }
    }
}

#[inline(always)]
fn generation(fd: u32) -> &'static AtomicU32 {
    &LOCAL.generations[fd as usize % GENERATIONS]
}

#[inline(always)]
fn add(tally: &Tally, moved: Moved, add_one: impl Fn(&AtomicU64, u64)) {
    let first = if moved.direction == Direction::Read { 0 } else { 3 };
    add_one(&tally[first], moved.calls);
    add_one(&tally[first + 1], moved.bytes);
    add_one(&tally[first + 2], moved.ticks);
}

/// Adds in a way that a signal handler cannot split. No other thread writes the counter.
#[inline(always)]
fn add_in_own_thread(counter: &AtomicU64, amount: u64) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: one aligned read and write of a valid counter. It needs no `lock`, which is slow.
    unsafe {
        core::arch::asm!("add qword ptr [{}], {}", in(reg) counter.as_ptr(), in(reg) amount, options(nostack));
    }
    #[cfg(not(target_arch = "x86_64"))]
    counter.fetch_add(amount, Relaxed);
}

#[cold]
fn add_to_other(moved: Moved) {
    if let Some(header) = arena::header() {
        add(&header.other, moved, |counter, amount| _ = counter.fetch_add(amount, Relaxed));
    }
}

/// The first transfer of this thread on this descriptor since it was opened.
#[cold]
#[inline(never)]
fn begin_on_unknown(fd: c_int) -> Option<Transfer> {
    const UNNAMED: Transfer = Transfer { tally: None, claimed: None };
    let number = u32::try_from(fd).ok()?;
    let Some(mut session) = Session::enter() else {
        return crate::process::is_measured().then_some(UNNAMED);
    };

    crate::process::open_shortcut();
    // Taken before the name, so that a change in between shows as a mismatch.
    LOCAL.named_end.fetch_max(number + 1, SeqCst);
    let stamp = (generation(number).fetch_or(1, SeqCst) | 1).wrapping_add(1);
    let status = match file_status(fd) {
        Ok(status) => status,
        Err(Errno(libc::EBADF)) => return None,
        Err(_) => return Some(UNNAMED),
    };
    let Some(slot) = session.thread().slots.enter(number) else { return Some(UNNAMED) };
    slot.retire();

    let state = &mut *session;
    let started = name(number, &status, &mut state.scratch)
        .and_then(|name| state.log.start_tally(status.kind, name));
    slot.block.set(started.map(|(block, _)| block));
    slot.tally.set(started.map(|(_, tally)| tally));
    slot.busy.set(true);
    // A guest has descriptors of its own, so what it learns must not serve the thread.
    if !state.is_guest() {
        slot.stamp.set(stamp);
    }
    Some(Transfer { tally: slot.tally.get(), claimed: Some(slot) })
}

/// The kernel's name for the file, which has every symbolic link resolved.
fn name<'a>(fd: u32, status: &FileStatus, scratch: &'a mut [u8]) -> Option<&'a [u8]> {
    if status.kind == libc::S_IFSOCK {
        let name = TextBuffer::new(scratch).text(b"socket:[").number(status.inode).text(b"]");
        return Some(name.finish()?.to_bytes());
    }
    let mut buffer = [0; 40];
    // Not `self`, whose descriptors cannot be read once the main thread has ended.
    let link = TextBuffer::new(&mut buffer).text(b"/proc/thread-self/fd/").number(fd.into());
    let path = read_link(link.finish()?, scratch)?;
    Some(path.strip_suffix(b" (deleted)").filter(|_| status.unlinked).unwrap_or(path))
}
