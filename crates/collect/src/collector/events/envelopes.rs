//! Naming a process's communicators, and numbering its messages, as every other rank does.
//!
//! No rank may ask another. But the members of a communicator make it together, so each knows it as
//! the same one in the series of those with these members.

use nonius_trace::{Communicator, Role, Subject, Transfer};
use nonius_wire::hash;
use nonius_wire::record::{MpiGroup, MpiMembers, Record};
use nonius_wire::spool::WORLD_CONTEXT;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::rc::Rc;

/// Past this many kinds of message, as when each has a new tag, new kinds are not numbered.
const MOST_SERIES: usize = 1 << 20;

/// A request may outlive its communicator, so the last to be freed are remembered.
const FREED_KEPT: usize = 4096;

/// By peer, tag and role.
type Sequences = FxHashMap<(u32, i32, Role), u32>;
/// The local group, and the remote one.
type Members = [Vec<u32>; 2];

struct Group {
    communicator: Communicator,
    members: Rc<Members>,
    /// The threads whose packs have listed those.
    told: Vec<u64>,
    sequences: Sequences,
}

#[derive(Default)]
pub struct Envelopes {
    /// These two are by context.
    arriving: FxHashMap<u64, Members>,
    groups: FxHashMap<u64, Group>,
    /// By a hash of the members: how many groups have had them.
    series: FxHashMap<u64, (u64, Rc<Members>)>,
    /// Contexts, each with the round in which its end was learned.
    freed: VecDeque<(u64, u64)>,
    world: Sequences,
    /// How many all the communicators have.
    sequence_count: usize,
    /// Events were lost, so what follows cannot be numbered.
    pub has_lost_count: bool,
}

impl Envelopes {
    pub fn enter(&mut self, record: Record, tail: &[u8], round: u64) {
        match record {
            Record::MpiMembers(members) => self.add_members(members, tail),
            Record::MpiGroup(group) => self.add_group(group),
            Record::MpiGroupEnd(end) => self.freed.push_back((end.context, round)),
            _ => {}
        }
    }

    /// All entries from before this `round` must have been read.
    pub fn forget_freed(&mut self, round: u64) {
        while self.freed.len() > FREED_KEPT
            && let Some((context, _)) = self.freed.pop_front_if(|(_, then)| *then < round)
        {
            self.sequence_count -= self.groups.remove(&context).map_or(0, |it| it.sequences.len());
        }
    }

    fn add_members(&mut self, MpiMembers { context, is_remote }: MpiMembers, tail: &[u8]) {
        let ranks = tail.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        self.arriving.entry(context).or_default()[usize::from(is_remote)].extend(ranks);
    }

    fn add_group(&mut self, MpiGroup { context, is_window, is_late }: MpiGroup) {
        let members = self.arriving.remove(&context).unwrap_or_default();
        let [local, remote] =
            members.each_ref().map(|it| it.iter().map(|&rank| rank.into()).fold(1, hash::combine));
        let words = [local.min(remote), local.max(remote), is_window.into(), is_late.into()];
        let key = words.into_iter().fold(0, hash::combine);
        let (count, members) = self.series.entry(key).or_insert((0, Rc::new(members)));
        *count += 1;
        // Readers in other languages may hold it as a double.
        let id = hash::combine(key, *count) >> 11 | 2;
        let communicator = Communicator { id, size: (members[0].len() + members[1].len()) as u32 };
        let (members, (told, sequences)) = (members.clone(), Default::default());
        self.groups.insert(context, Group { communicator, members, told, sequences });
    }

    /// The communicator of `context`. Its members go to `facts` the first time that `thread` asks.
    #[inline]
    pub fn communicator(
        &mut self,
        context: u64,
        world_size: u32,
        (thread, facts): (u64, &mut Vec<Subject>),
    ) -> Communicator {
        if context == WORLD_CONTEXT {
            return Communicator { id: Communicator::WORLD, size: world_size };
        }
        let Some(group) = self.groups.get_mut(&context) else { return Communicator::default() };
        if !group.told.contains(&thread) {
            group.told.push(thread);
            let [ranks, remote] = (*group.members).clone();
            facts.push(Subject::Members { communicator: group.communicator.id, ranks, remote });
        }
        group.communicator
    }

    #[inline]
    pub fn sequence(&mut self, context: u64, transfer: &Transfer) -> Option<u32> {
        let key = match transfer.role {
            _ if self.has_lost_count => return None,
            Role::Collective => (0, 0, Role::Collective),
            Role::Send => (transfer.peer?, transfer.tag, Role::Send),
            Role::Receive | Role::Probe => (transfer.peer?, transfer.tag, Role::Receive),
            _ => return None,
        };
        let sequences = match context {
            WORLD_CONTEXT => &mut self.world,
            _ => &mut self.groups.get_mut(&context)?.sequences,
        };
        let count = match self.sequence_count < MOST_SERIES {
            true => sequences.entry(key).or_insert_with(|| {
                self.sequence_count += 1;
                0
            }),
            false => sequences.get_mut(&key)?,
        };
        Some(std::mem::replace(count, count.wrapping_add((transfer.role != Role::Probe).into())))
    }
}
