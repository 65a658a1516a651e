//! Communicators with their groups, and the windows on them.

use super::names::Strings;
use super::records::{Definition, GroupType};
use super::system::LOCATIONS_GROUP;
use crate::timeline::Members;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

pub struct Group {
    id: u32,
    /// By rank in the world.
    pub positions: HashMap<u32, u32>,
}

/// A communicator as one of its ranks sees it.
#[derive(Clone)]
pub struct View {
    pub id: u32,
    /// The group in which it names peers.
    pub peers: Rc<Group>,
    /// The size of its own group.
    pub own_size: usize,
    pub is_between_groups: bool,
    /// Its members are not known, so it stands for the whole world.
    pub is_stand_in: bool,
}

#[derive(Default)]
pub struct Communicators {
    /// By the world's first rank, and the members.
    groups: HashMap<u32, HashMap<Vec<u32>, Rc<Group>>>,
    whole_worlds: HashMap<u32, Rc<Group>>,
    /// By the id in the trace, and the groups.
    ids: HashMap<(u64, u32, Option<u32>), u32>,
    /// By communicator.
    windows: HashMap<u32, u32>,
    /// Those of groups, of communicators and of windows.
    pub definitions: [Vec<Definition>; 3],
}

impl Communicators {
    /// The communicator that the trace calls `id`, in the world that has these numbers.
    pub fn view(
        &mut self,
        strings: &mut Strings,
        world: &Range<u32>,
        id: u64,
        members: Option<&Members>,
    ) -> View {
        // A group may have ranks of another world, which the trace does not name.
        let is_inside = |it: &&Members| {
            it.ranks.iter().chain(&it.remote).all(|&rank| rank < world.end - world.start)
        };
        let members = members.filter(is_inside);
        let own = match members {
            Some(members) => self.group(world, &members.ranks),
            None => self.whole(world),
        };
        let remote =
            members.filter(|it| !it.remote.is_empty()).map(|it| self.group(world, &it.remote));
        let (group, second) = match &remote {
            Some(remote) => (own.id.min(remote.id), Some(own.id.max(remote.id))),
            None => (own.id, None),
        };
        let is_world = id == nonius_trace::Communicator::WORLD;
        let next = self.ids.len() as u32;
        let reference = *self.ids.entry((id, group, second)).or_insert_with(|| {
            let name = strings.id(&match members {
                _ if is_world => "MPI_COMM_WORLD".to_owned(),
                Some(_) => format!("communicator {next}"),
                None => format!("communicator {next}, of unknown members"),
            });
            self.definitions[1].push(Definition::Communicator { id: next, name, group, second });
            next
        });
        let (is_between_groups, is_stand_in) = (remote.is_some(), members.is_none() && !is_world);
        View {
            id: reference,
            own_size: own.positions.len(),
            peers: remote.unwrap_or(own),
            is_between_groups,
            is_stand_in,
        }
    }

    fn whole(&mut self, world: &Range<u32>) -> Rc<Group> {
        if !self.whole_worlds.contains_key(&world.start) {
            let group = self.group(world, &Vec::from_iter(0..world.end - world.start));
            self.whole_worlds.insert(world.start, group);
        }
        self.whole_worlds[&world.start].clone()
    }

    fn group(&mut self, world: &Range<u32>, ranks: &[u32]) -> Rc<Group> {
        let known = self.groups.entry(world.start).or_default();
        if !known.contains_key(ranks) {
            let id = LOCATIONS_GROUP + 1 + self.definitions[0].len() as u32;
            let members = ranks.iter().map(|rank| u64::from(world.start + rank)).collect();
            // String 0 is empty.
            self.definitions[0].push(Definition::Group {
                id,
                name: 0,
                kind: GroupType::Ranks,
                members,
            });
            let positions = ranks.iter().copied().zip(0..).collect();
            known.insert(ranks.to_vec(), Rc::new(Group { id, positions }));
        }
        known[ranks].clone()
    }

    pub fn window(&mut self, strings: &mut Strings, communicator: u32) -> u32 {
        let id = self.windows.len() as u32;
        *self.windows.entry(communicator).or_insert_with(|| {
            let name = strings.id(&format!("window {id}"));
            self.definitions[2].push(Definition::Window { id, name, communicator });
            id
        })
    }
}
