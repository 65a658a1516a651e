//! Naming a process's communicators, and numbering its messages, as every other rank does.
//!
//! No rank may ask another. But the members of a communicator make it together, so each knows it as
//! the same one in the series of those with these members.

use nonius_trace::{Communicator, Role, Subject, Transfer};
use nonius_wire::hash;
use nonius_wire::record::{MpiGroup, MpiMembers};
use nonius_wire::spool::WORLD_CONTEXT;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Past this many kinds of message, as when each has a new tag, new kinds are not numbered.
const MOST_SERIES: usize = 1 << 20;

/// The local group, and the remote one.
type Members = [Vec<u32>; 2];

struct Group {
    communicator: Communicator,
    members: Rc<Members>,
    /// The threads whose packs have listed those.
    told: Vec<u64>,
}

#[derive(Default)]
pub struct Envelopes {
    /// These two are by context.
    arriving: FxHashMap<u64, Members>,
    groups: FxHashMap<u64, Group>,
    /// By a hash of the members: how many groups have had them.
    series: FxHashMap<u64, (u64, Rc<Members>)>,
    /// By communicator, peer, tag and role.
    sequences: FxHashMap<(u64, u32, i32, Role), u32>,
    /// Events were lost, so what follows cannot be numbered.
    pub has_lost_count: bool,
}

impl Envelopes {
    pub fn add_members(&mut self, MpiMembers { context, is_remote }: MpiMembers, tail: &[u8]) {
        let ranks = tail.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        self.arriving.entry(context).or_default()[usize::from(is_remote)].extend(ranks);
    }

    pub fn add_group(&mut self, MpiGroup { context, is_window, is_late }: MpiGroup) {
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
        self.groups.insert(context, Group { communicator, members: members.clone(), told: vec![] });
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
    pub fn sequence(&mut self, transfer: &Transfer) -> Option<u32> {
        let (id, tag) = (transfer.communicator.id, transfer.tag);
        let key = match transfer.role {
            _ if id == 0 || self.has_lost_count => return None,
            Role::Collective => (id, 0, 0, Role::Collective),
            Role::Send => (id, transfer.peer?, tag, Role::Send),
            Role::Receive | Role::Probe => (id, transfer.peer?, tag, Role::Receive),
            _ => return None,
        };
        let count = match self.sequences.len() < MOST_SERIES {
            true => self.sequences.entry(key).or_default(),
            false => self.sequences.get_mut(&key)?,
        };
        Some(std::mem::replace(count, count.wrapping_add((transfer.role != Role::Probe).into())))
    }
}
