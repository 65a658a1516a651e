//! MPI calls as events: their transfers, and the members of their communicators.

use super::account::Site;
use super::call::Call;
use super::library::{Library, Question, out};
use super::peers::Group;
use crate::session::Session;
use nonius_intercept::Word;
use nonius_wire::mpi::NOBODY;
use nonius_wire::record::{MpiGroup, MpiMembers};
use nonius_wire::spool::{Entry, NO_CONTEXT, Role, WORLD_CONTEXT};

const RANKS_AT_ONCE: usize = 256;

/// What tells one stream of messages between two ranks from the others.
#[derive(Clone, Copy)]
pub struct Envelope {
    pub context: u64,
    pub tag: i32,
}

impl Envelope {
    pub const NONE: Self = Self { context: NO_CONTEXT, tag: 0 };
}

/// What a call moves in one direction, or waits for.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub role: Role,
    pub peer: u32,
    pub envelope: Envelope,
    pub bytes: u64,
    pub ticks: u64,
}

impl Transfer {
    #[inline(always)]
    pub fn of_data(bytes: u64) -> Self {
        Self { role: Role::Data, peer: NOBODY, envelope: Envelope::NONE, bytes, ticks: 0 }
    }
}

impl Call {
    /// For a `group` that the library has accepted. It is looked up only if events are recorded.
    #[inline(always)]
    pub fn envelope(&self, group: Group, tag: i32) -> Envelope {
        let context = match self.has_events() {
            false => NO_CONTEXT,
            true if group == Group::communicator(self.library.handles.comm_world) => WORLD_CONTEXT,
            true => self.library.state.groups.context(group),
        };
        Envelope { context, tag }
    }

    /// `site` is that which gets its bytes.
    #[inline(always)]
    pub fn record_transfer(&self, site: &Site, transfer: Transfer) {
        if self.has_events() {
            let Transfer { role, peer, envelope, bytes, ticks } = transfer;
            let address = u64::from(peer) << 32 | u64::from(envelope.tag as u32);
            let words = [address, envelope.context, bytes, ticks];
            self.thread.events.add(Entry::Transfer, role as u32, site.id.get(), words);
        }
    }
}

impl Library {
    /// Tells the collector which ranks of the world make `group`, by which all of them know it.
    ///
    /// # Safety
    /// It must be valid.
    #[cold]
    pub unsafe fn announce_group(&self, group: Group, context: u64, is_late: bool) -> Option<()> {
        // SAFETY: the caller's promise.
        unsafe {
            let list = |question, is_remote| {
                self.with_group(self.ask(question, group.handle)?, |members| {
                    self.with_world(|world| self.list_members(members, world, context, is_remote))
                })
            };
            list(
                if group.is_window { Question::Win_get_group } else { Question::Comm_group },
                false,
            )?;
            if !group.is_window && self.ask(Question::Comm_test_inter, group.handle)? != 0 {
                list(Question::Comm_remote_group, true)?;
            }
        }
        Session::enter()?.log.write(&MpiGroup { context, is_window: group.is_window, is_late });
        Some(())
    }

    /// # Safety
    /// Both groups must be valid.
    unsafe fn list_members(
        &self,
        group: Word,
        world: Word,
        context: u64,
        is_remote: bool,
    ) -> Option<()> {
        // SAFETY: the caller's promise.
        let size = unsafe { self.ask(Question::Group_size, group) }?;
        for first in (0..size).step_by(RANKS_AT_ONCE) {
            let mut own: [_; RANKS_AT_ONCE] = core::array::from_fn(|nth| (first + nth) as i32);
            let (mut found, count) = ([0u32; RANKS_AT_ONCE], RANKS_AT_ONCE.min(size - first));
            let arguments = [group, count, out(&mut own), world, out(&mut found)];
            // SAFETY: likewise, and the first `count` ranks are in the group.
            unsafe { self.ask_with(Question::Group_translate_ranks, arguments) }?;
            let found = found.map(u32::to_le_bytes);
            let members = MpiMembers { context, is_remote };
            Session::enter()?.log.write_with(&members, found.get(..count)?.as_flattened());
        }
        Some(())
    }
}
