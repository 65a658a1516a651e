//! The ranks of a parallel job, with or without MPI, and the launchers that started them.

mod launchers;
mod notes;
mod ranges;
mod worlds;

pub use notes::RankNote;
pub use ranges::Ranges;
pub use worlds::World;

use crate::{Metric, sum};
use launchers::Family;
use nonius_profile::{Event, Mpi, Process, Profile};

/// One rank: a process, the script that started it, and what it started itself.
#[derive(Clone, Debug)]
pub struct Rank<'a> {
    /// Its number in its world.
    pub number: u32,
    /// The process that used MPI or, without one, the one that used most CPU.
    pub process: &'a Process,
    /// All its processes, in order of start.
    pub processes: Vec<&'a Process>,
}

/// How a job's processes divide into ranks and launchers.
#[derive(Clone, Debug, Default)]
pub struct Ranks<'a> {
    /// In order of start.
    pub worlds: Vec<World<'a>>,
    /// The launchers under which no rank was seen at all.
    pub barren: Vec<&'a Process>,
    /// In the order of the profile's processes, or empty.
    is_launcher: Vec<bool>,
}

/// The processes that the job's statistics are about: all but launchers, unless there is no other.
pub fn workers(profile: &Profile) -> Vec<&Process> {
    let is_launcher = Family::of(profile).map(|family| family.is_launcher).unwrap_or_default();
    let all = profile.processes.iter();
    match is_launcher.contains(&false) {
        true => all.zip(is_launcher).filter(|it| !it.1).map(|it| it.0).collect(),
        false => all.collect(),
    }
}

/// A process's MPI and its place there, if it was initialised and measured.
pub(crate) fn measured(process: &Process) -> Option<(&Mpi, nonius_profile::World)> {
    let mpi = process.mpi.as_deref().filter(|mpi| mpi.interface.is_measured())?;
    Some((mpi, mpi.world?))
}

impl<'a> Ranks<'a> {
    /// Those of a job. One that is not parallel has no world.
    pub fn of(profile: &'a Profile) -> Self {
        let Some(family) = Family::of(profile) else { return Self::default() };
        let all = &profile.processes;
        let (mut ranks, mut rank_of) = (Vec::<(Rank, _)>::new(), Vec::<Option<usize>>::new());
        for (index, process) in all.iter().enumerate() {
            let world = measured(process).map(|(_, world)| world);
            let parent = family.parents[index].filter(|&parent| {
                process.placement.is_none() || process.placement == all[parent].placement
            });
            let inherited = parent.and_then(|parent| rank_of[parent]);
            let inherited =
                inherited.filter(|&at| world.is_none() || measured(ranks[at].0.process).is_none());
            let number = world.map(|it| it.rank).or(process.placement.as_ref().map(|it| it.rank));
            rank_of.push(match (inherited, number) {
                _ if family.is_launcher[index] => None,
                (Some(at), _) => {
                    ranks[at].0.add(process);
                    Some(at)
                }
                (None, Some(number)) => {
                    let rank = Rank { number, process, processes: vec![process] };
                    ranks.push((rank, family.origins[index]));
                    Some(ranks.len() - 1)
                }
                (None, None) => None,
            });
        }
        let barren = family.barren(profile);
        Self { worlds: worlds::gather(ranks), barren, is_launcher: family.is_launcher }
    }

    /// Whether the profile's process at this index only starts ranks.
    pub fn is_launcher(&self, index: usize) -> bool {
        self.is_launcher.get(index) == Some(&true)
    }

    /// Whether every rank ran under a collector.
    pub fn are_all_seen(&self) -> bool {
        self.barren.is_empty() && self.worlds.iter().all(|world| world.missing().is_empty())
    }

    /// How many ranks loaded an MPI.
    pub fn with_mpi(&self) -> usize {
        self.all().filter(|(_, rank)| rank.process.mpi.is_some()).count()
    }

    /// Every rank, with the index of its world.
    pub fn all(&self) -> impl Iterator<Item = (usize, &Rank<'a>)> + Clone {
        let worlds = self.worlds.iter().enumerate();
        worlds.flat_map(|(index, world)| world.ranks.iter().map(move |rank| (index, rank)))
    }

    /// The index of the world that stands for the job: of those with MPI, if there are any, the one
    /// whose ranks ran longest in all.
    pub fn main(&self) -> Option<usize> {
        let weight = |&index: &usize| {
            let ranks = &self.worlds[index].ranks;
            let with_mpi = sum(ranks.iter().map(|rank| Some(rank.mpi()?.elapsed_ns)));
            (with_mpi, sum(ranks.iter().map(|rank| Some(rank.process.wall_ns))))
        };
        (0..self.worlds.len()).rev().max_by_key(weight)
    }
}

impl<'a> Rank<'a> {
    fn add(&mut self, process: &'a Process) {
        let claim = |it: &Process| (measured(it).is_some(), it.mpi.is_some(), it.usage.cpu_ns);
        if claim(process) > claim(self.process) {
            self.process = process;
            self.number = measured(process).map_or(self.number, |(_, world)| world.rank);
        }
        self.processes.push(process);
    }

    /// The sum over its processes or, for wall time and memory, the highest.
    pub fn value(&self, metric: &Metric) -> Option<u64> {
        metric.over(self.processes.iter().copied())
    }

    /// Whether it has a [`value`](Self::value) that is only a lower bound.
    pub fn is_lower_bound(&self, metric: &Metric) -> bool {
        metric.is_lower_bound_over(self.processes.iter().copied()) && self.value(metric).is_some()
    }

    /// An event's value over its threads, if all of them were counted.
    pub fn count(&self, event: &Event) -> Option<u64> {
        crate::events::over(event, self.processes.iter().flat_map(|process| &process.threads))
    }
}
