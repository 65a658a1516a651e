//! Which ranks were started together.

use super::{Ranges, Rank, measured};
use crate::program_name;
use nonius_profile::Text;
use std::collections::{BTreeMap, HashSet};

/// Ranks come in order of start, so only so many of the latest worlds can still be gaining any.
const MOST_STARTING_AT_ONCE: usize = 256;

/// The ranks of one launch, or of one `MPI_Comm_spawn`: with MPI, one `MPI_COMM_WORLD`.
#[derive(Clone, Debug)]
pub struct World<'a> {
    /// How many ranks it has, if MPI or the launcher said.
    pub size: Option<u32>,
    /// `MPI_Comm_spawn` started it.
    pub is_spawned: bool,
    /// Those that were seen, in order.
    pub ranks: Vec<Rank<'a>>,
}

impl<'a> World<'a> {
    /// How many ranks it has, as far as is known.
    pub fn extent(&self) -> u32 {
        let seen = self.ranks.last().map_or(0, |rank| rank.number.saturating_add(1));
        self.size.unwrap_or(0).max(seen)
    }

    /// Each measured rank's time in an MPI function, with its number.
    pub fn times_in(&self, function: &str) -> Vec<(u64, u32)> {
        let time = |rank: &Rank| {
            let own = rank.mpi()?.record.calls.iter().filter(|it| it.function == function);
            Some((own.map(|it| it.ns).fold(0, u64::saturating_add), rank.number))
        };
        self.ranks.iter().filter_map(time).collect()
    }

    /// The ranks that ran where no collector was.
    pub fn missing(&self) -> Ranges {
        let seen: Ranges = self.ranks.iter().map(|rank| rank.number).collect();
        seen.complement(self.size.or(self.ranks.last().map(|rank| rank.number)).unwrap_or(0))
    }

    /// The rank with this number, if it was seen.
    pub fn rank(&self, number: u32) -> Option<&Rank<'a>> {
        self.ranks.binary_search_by_key(&number, |rank| rank.number).ok().map(|at| &self.ranks[at])
    }

    /// Its programs with their ranks, in order of rank.
    pub fn programs(&self) -> Vec<(Text, Ranges)> {
        let mut by_name: BTreeMap<Text, Vec<u32>> = BTreeMap::new();
        for rank in &self.ranks {
            by_name.entry(program_name(rank.process)).or_default().push(rank.number);
        }
        let mut programs = Vec::from_iter(by_name);
        programs.sort_by_key(|(_, ranks)| ranks[0]);
        programs.into_iter().map(|(name, ranks)| (name, Ranges::from_iter(ranks))).collect()
    }
}

struct Gathering<'a> {
    world: World<'a>,
    numbers: HashSet<u32>,
    /// The launcher of its first rank.
    origin: Option<usize>,
}

/// Each rank, which comes with its launcher, joins the latest world that is of its kind and lacks
/// its number. Two launchers on one host start two worlds; on two hosts they may be parts of one.
pub(super) fn gather<'a>(mut ranks: Vec<(Rank<'a>, Option<usize>)>) -> Vec<World<'a>> {
    ranks.sort_by_key(|(rank, _)| rank.process.start_unix_ns);
    let mut all: Vec<Gathering> = Vec::new();
    for (rank, origin) in ranks {
        let (size, is_spawned) = match measured(rank.process) {
            Some((_, world)) => (Some(world.size), world.is_spawned),
            None => (rank.processes.iter().find_map(|it| it.placement.as_ref()?.size), false),
        };
        let latest = (0..all.len()).rev().take(MOST_STARTING_AT_ONCE);
        let mut open = latest.filter(|&at| {
            let Gathering { world, numbers, .. } = &all[at];
            (world.size, world.is_spawned) == (size, is_spawned) && !numbers.contains(&rank.number)
        });
        let related = open.clone().find(|&at| all[at].origin == origin);
        let elsewhere = |&at: &usize| all[at].world.ranks[0].process.host != rank.process.host;
        let at = related.or_else(|| open.find(elsewhere)).unwrap_or(all.len());
        if at == all.len() {
            let world = World { size, is_spawned, ranks: Vec::new() };
            all.push(Gathering { world, numbers: HashSet::new(), origin });
        }
        all[at].numbers.insert(rank.number);
        all[at].world.ranks.push(rank);
    }
    all.iter_mut().for_each(|it| it.world.ranks.sort_by_key(|rank| rank.number));
    all.into_iter().map(|it| it.world).collect()
}
