//! From a rank in a communicator or window to the rank in the world.
//!
//! Each is translated when it is first used, so a job of many ranks pays only for its own peers.

use super::call::Call;
use super::library::{Library, Question, out};
use super::registry::Registry;
use crate::memory::Zeroed;
use crate::session::Session;
use crate::{clock, events};
use core::cell::Cell;
use core::sync::atomic::Ordering::Relaxed;
use nonius_intercept::Word;
use nonius_wire::mpi::{NOBODY, OUTSIDE};
use nonius_wire::record::MpiGroupEnd;
use nonius_wire::spool::NO_CONTEXT;

/// What ranks count in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Group {
    pub handle: Word,
    pub is_window: bool,
}

impl Group {
    #[inline(always)]
    pub fn communicator(handle: Word) -> Self {
        Self { handle, is_window: false }
    }

    #[inline(always)]
    pub fn window(handle: Word) -> Self {
        Self { handle, is_window: true }
    }

    /// No handle has the highest bit.
    #[inline(always)]
    fn key(self) -> usize {
        self.handle | usize::from(self.is_window) << (usize::BITS - 1)
    }
}

/// The groups that are known to exist.
pub struct Groups {
    /// How many peers each has.
    sizes: Registry<u32>,
}

/// A thread's memory of one rank in one group.
pub struct Route {
    world_rank: Cell<u32>,
    /// One more than the count of frees, when it was last known to hold.
    checked: Cell<u32>,
    /// When its group was entered.
    group_time: Cell<u64>,
}

// SAFETY: numbers.
unsafe impl Zeroed for Route {}

impl Groups {
    pub fn forget(&'static self, group: Group) {
        while let Some(entry) = self.sizes.find(group.key()) {
            let context = entry.time();
            entry.remove();
            if let Some(mut session) = events::are_wanted().then(Session::enter).flatten() {
                session.log.write(&MpiGroupEnd { context });
            }
        }
    }

    /// What events call it: the time at which it was entered.
    #[inline(always)]
    pub fn context(&'static self, group: Group) -> u64 {
        self.sizes.find(group.key()).map_or(NO_CONTEXT, |entry| entry.time())
    }

    /// Whether it is the one that had its handle at the time `then`.
    pub fn has_lasted(&'static self, group: Group, then: u64) -> bool {
        self.sizes.find(group.key()).is_some_and(|entry| entry.time() <= then)
    }
}

impl Library {
    /// Calls `with` on the group of peers.
    ///
    /// # Safety
    /// `group` must be valid.
    unsafe fn with_peers<R>(
        &self,
        group: Group,
        with: impl FnOnce(Word) -> Option<R>,
    ) -> Option<R> {
        // SAFETY: the caller's promise.
        unsafe {
            let question = match group.is_window {
                true => Question::Win_get_group,
                false if self.ask(Question::Comm_test_inter, group.handle)? != 0 => {
                    Question::Comm_remote_group
                }
                false => Question::Comm_group,
            };
            self.with_group(self.ask(question, group.handle)?, with)
        }
    }

    /// Calls `with` on the group of the world, if MPI is running.
    pub fn with_world<R>(&self, with: impl FnOnce(Word) -> Option<R>) -> Option<R> {
        let mut group = 0;
        // SAFETY: the world and the session are valid while the state has them.
        unsafe {
            match (self.state.world_size.load(Relaxed), self.state.session.load(Relaxed)) {
                (0, 0) => return None,
                (0, session) => {
                    let arguments =
                        [session, c"mpi://WORLD".as_ptr() as Word, out(&mut group), 0, 0];
                    self.ask_with(Question::Group_from_session_pset, arguments)?;
                }
                _ => group = self.ask(Question::Comm_group, self.handles.comm_world)?,
            }
            self.with_group(group, with)
        }
    }

    /// # Safety
    /// `group` must be ours to free.
    pub unsafe fn with_group<R>(&self, mut group: Word, with: impl FnOnce(Word) -> R) -> R {
        let result = with(group);
        // SAFETY: the caller's promise.
        unsafe { self.ask_with(Question::Group_free, [out(&mut group), 0, 0, 0, 0]) };
        result
    }

    /// Notes that `group` exists since the time `since`, or longer if it `is_late`.
    ///
    /// # Safety
    /// It must be valid.
    pub unsafe fn enter_group(&'static self, group: Group, since: u64, is_late: bool) {
        let sizes = &self.state.groups.sizes;
        // SAFETY: the caller's promise.
        let size = || unsafe { self.with_peers(group, |it| self.ask(Question::Group_size, it)) };
        if let Some(size) = sizes.find(group.key()).is_none().then(size).flatten() {
            if events::are_wanted() {
                // SAFETY: likewise.
                unsafe { self.announce_group(group, since, is_late) };
            }
            sizes.enter(group.key(), since, size as u32);
        }
    }

    /// # Safety
    /// `group` must be valid, and `rank` in it.
    unsafe fn translate(&self, group: Group, mut rank: i32) -> Option<u32> {
        let mut found = 0i32;
        // SAFETY: the caller's promise.
        unsafe {
            self.with_peers(group, |peers| {
                self.with_world(|world| {
                    let arguments = [peers, 1, out(&mut rank), world, out(&mut found)];
                    self.ask_with(Question::Group_translate_ranks, arguments)
                })
            })?;
        }
        Some(u32::try_from(found).unwrap_or(OUTSIDE))
    }
}

impl Call {
    /// The world's rank for `rank`, or [`NOBODY`] if it or the group is not known to be valid.
    #[inline(always)]
    pub fn peer(&self, group: Group, rank: i32) -> u32 {
        let (library, Ok(rank)) = (self.library, u32::try_from(rank)) else { return NOBODY };
        if group == Group::communicator(library.handles.comm_world) {
            return if rank < library.state.world_size.load(Relaxed) { rank } else { NOBODY };
        }
        let checked = library.state.frees.count().wrapping_add(1);
        match self.account().routes.get((group.key(), rank as usize)) {
            Some(route) if route.checked.get() == checked => route.world_rank.get(),
            _ => self.copy().find_route(group, rank, checked).unwrap_or(NOBODY),
        }
    }

    /// The same after the library has accepted both, given what was known `before`.
    #[inline(always)]
    pub fn accepted_peer(&self, group: Group, rank: i32, before: u32) -> u32 {
        if before != NOBODY {
            return before;
        }
        self.accept(group);
        self.peer(group, rank)
    }

    /// The library has accepted `group`.
    #[inline(always)]
    pub fn accept(&self, group: Group) {
        if group != Group::communicator(self.library.handles.comm_world) {
            self.copy().enter_if_kept(group);
        }
    }

    #[inline(never)]
    fn enter_if_kept(&self, group: Group) {
        if self.has_kept(group.handle) {
            // SAFETY: the library has accepted it, and has not freed it.
            unsafe { self.library.enter_group(group, self.start, true) };
        }
    }

    /// A callback that the library runs as it frees the communicator may enter it once more.
    pub fn free_communicator(&mut self) {
        let (group, state) = (self.handle_behind(0).map(Group::communicator), self.library.state);
        self.run();
        if let Some(group) = group.filter(|&group| state.groups.has_lasted(group, self.end())) {
            state.groups.forget(group);
            state.frees.note(group.handle);
        }
    }

    #[cold]
    #[inline(never)]
    fn find_route(&self, group: Group, rank: u32, checked: u32) -> Option<u32> {
        let entry = self.library.state.groups.sizes.find(group.key());
        let time = entry.filter(|entry| rank < entry.value.get())?.time();
        let (routes, key) = (&self.account().routes, (group.key(), rank as usize));
        let route = routes.get(key).or_else(|| routes.enter(key, &Session::enter()?.thread().pool));
        let world_rank = match route.filter(|route| route.group_time.get() == time) {
            Some(route) => route.world_rank.get(),
            // SAFETY: the group has not been freed, and has that rank.
            None => unsafe { self.library.translate(group, rank as i32) }?,
        };
        if let Some(route) = route {
            route.world_rank.set(world_rank);
            route.group_time.set(time);
            route.checked.set(checked);
        }
        Some(world_rank)
    }

    /// Knowing a group from its start lets the first call on it, which may hang, name its peer.
    pub fn make_group(&mut self, group: fn(Word) -> Group) {
        if self.run()
            && let Some(handle) = self.handle_behind(self.last())
            && handle != self.library.handles.comm_null
        {
            // SAFETY: the library has just made it.
            unsafe { self.library.enter_group(group(handle), clock::now(), false) };
        }
    }
}
