//! Waits and tests.
//!
//! The library overwrites the handles that it completes, so they are copied first. Where the
//! program wants no statuses, it is given ours to fill.

use super::call::Call;
use super::library::{Status, StatusRoom};
use super::registry::Entry;
use super::requests::{self, Request, Work};
use crate::memory::Mapping;
use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::Relaxed;
use nonius_intercept::Word;
use nonius_mpi::{Effect, Mode};
use nonius_wire::mpi::NOBODY;

/// Longer lists are kept in the thread's own room.
const MOST_ON_STACK: usize = 32;
/// An error code of MPICH has its class in these bits.
const ERROR_CLASS: i32 = 0x7f;

impl Call {
    /// For a function of one request, which is `handle`.
    #[inline(always)]
    pub fn complete_one(&mut self, handle: Option<Word>) {
        let entry = handle.and_then(|handle| self.library.state.requests.find(handle));
        let (entry, mut room) =
            (entry.filter(|it| it.value.get().is_active), MaybeUninit::uninit());
        let status = self.status(&mut room);
        let has_succeeded = self.run_with(entry.as_ref().map_or(NOBODY, |it| it.value.get().peer));
        let Some(entry) = entry else { return };
        if !has_succeeded {
            if self.function.effect != Effect::Peek && self.handle_behind(0) != handle {
                requests::retire(entry).abandon();
            }
        } else if self.form.mode == Mode::Blocking || self.int_behind(1, 0) != 0 {
            self.finish(entry, status, self.ticks);
        }
    }

    /// For a function of a list of requests.
    #[inline(always)]
    pub fn complete_list(&mut self, effect: Effect) {
        let count = if self.word(1) == 0 { 0 } else { self.int(0).max(0) as usize };
        self.with_room(
            count,
            #[inline(always)]
            // SAFETY: that is room enough.
            move |call, room| unsafe { call.complete_in(effect, room, count) },
        );
    }

    /// Has `make` make the call, with room for `count` words and as many statuses, and one at least.
    #[inline(always)]
    pub fn with_room(&mut self, count: usize, make: impl Fn(&mut Self, *mut Word)) {
        let mut on_stack = MaybeUninit::<[(Word, StatusRoom); MOST_ON_STACK]>::uninit();
        if count <= MOST_ON_STACK {
            make(self, on_stack.as_mut_ptr().cast());
        } else {
            *self = self.copy().with_mapped_room(count, make);
        }
    }

    #[inline(never)]
    fn with_mapped_room(mut self, count: usize, make: impl Fn(&mut Self, *mut Word)) -> Self {
        let (kept, bytes) = (&self.account().room, count * size_of::<(Word, StatusRoom)>());
        let mapping = match kept.take() {
            Some(mapping) if mapping.bytes() >= bytes => Some(mapping),
            small => {
                small.into_iter().for_each(Mapping::unmap);
                Mapping::new(bytes.next_power_of_two())
            }
        };
        match &mapping {
            Some(mapping) => make(&mut self, mapping.start().cast()),
            None => _ = (super::note_lost(), self.run()),
        }
        kept.replace(mapping).into_iter().for_each(Mapping::unmap);
        self
    }

    /// # Safety
    /// `room` must be enough for `count` words and as many statuses, and for one at least.
    #[inline(always)]
    unsafe fn complete_in(&mut self, effect: Effect, room: *mut Word, count: usize) {
        let (library, argument) = (self.library, self.frame.argument(self.last()));
        // SAFETY: the caller's promise, and the library would read the list too.
        let handles = unsafe { library.copy_handles(self.word(1), room, count) };
        if argument.get() == library.abi.status_ignore {
            argument.set(room.wrapping_add(count) as Word);
        }
        let statuses = argument.get() as *const i32;
        let has_succeeded = self.run_with(self.awaited_peer(handles));

        let is_test = self.form.mode == Mode::Immediate;
        let is_partial =
            !has_succeeded && self.result as i32 & ERROR_CLASS == library.abi.err_in_status;
        // How many statuses there are, and the argument that says whose they are.
        let (done, indices) = match effect {
            _ if !has_succeeded && !is_partial => (0, None),
            Effect::CompleteAny => (usize::from(self.int_behind(2, 0) >= 0), Some(2)),
            Effect::CompleteSome => (self.int_behind(2, 0).max(0) as usize, Some(3)),
            _ if is_test && has_succeeded && self.int_behind(2, 0) == 0 => (0, None),
            _ => (count, None),
        };
        if done != 0 {
            self.finish_list(handles, statuses, done, indices, is_partial);
        }
        if !has_succeeded {
            self.copy().abandon_freed(handles);
        }
    }

    /// The rank that a wait for all is for, if its list is of one.
    #[inline(always)]
    fn awaited_peer(&self, handles: &[Word]) -> u32 {
        match handles {
            [only] if self.form.mode == Mode::Blocking => self
                .library
                .state
                .requests
                .find(*only)
                .map_or(NOBODY, |entry| entry.value.get().peer),
            _ => NOBODY,
        }
    }

    #[inline(always)]
    fn finish_list(
        &self,
        handles: &[Word],
        statuses: *const i32,
        done: usize,
        indices: Option<usize>,
        is_partial: bool,
    ) {
        let mut receives = 0u64;
        for nth in 0..if done > 1 { done } else { 0 } {
            if let Some(entry) = self.completed(handles, indices, nth) {
                receives += u64::from(entry.value.get().receives());
            }
        }
        let sharers = match receives {
            0 if done > 1 => self.copy().distinct_sends(handles, indices, done),
            _ => receives,
        };
        let share = if sharers > 1 { self.ticks / sharers } else { self.ticks };
        for nth in 0..done {
            let status = Status(statuses.wrapping_add(nth * self.library.abi.status_ints));
            // SAFETY: after that error the library has filled in each status's own.
            if !(is_partial && unsafe { self.library.error(status) } != 0)
                && let Some(entry) = self.completed(handles, indices, nth)
            {
                let has_share = receives == 0 || entry.value.get().receives();
                self.finish(entry, status, if has_share { share } else { 0 });
            }
        }
    }

    /// Sends that were over at once have one handle and one entry, and so one share of the time.
    #[inline(never)]
    fn distinct_sends(&self, handles: &[Word], indices: Option<usize>, done: usize) -> u64 {
        let shared = self.library.state.finished_send.load(Relaxed);
        let (mut own, mut has_shared) = (0, false);
        for entry in (0..done).filter_map(|nth| self.completed(handles, indices, nth)) {
            if entry.value.get().work == Work::Send {
                own += u64::from(entry.key != shared);
                has_shared |= entry.key == shared;
            }
        }
        own + u64::from(has_shared)
    }

    /// The request of the `nth` status.
    #[inline(always)]
    fn completed(
        &self,
        handles: &[Word],
        indices: Option<usize>,
        nth: usize,
    ) -> Option<Entry<Request>> {
        let index = indices.map_or(nth, |argument| self.int_behind(argument, nth) as usize);
        self.active(*handles.get(index)?)
    }

    /// After an error, ends the requests that the library has freed all the same.
    #[cold]
    #[inline(never)]
    fn abandon_freed(&self, handles: &[Word]) {
        for (index, &handle) in handles.iter().enumerate() {
            // SAFETY: the list is as long as its copy.
            if unsafe { self.library.handle_at(self.word(1), index) } != handle
                && let Some(entry) = self.active(handle)
            {
                requests::retire(entry).abandon();
            }
        }
    }
}
