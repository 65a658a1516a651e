//! What a parallel job's figures leave out.

use super::{Ranges, Rank, Ranks};
use crate::{Processes, sum};
use nonius_profile::{MpiInterface, Profile, Text};

/// Only a launcher of MPI programs sets these.
const MPI_VARIABLES: [&str; 2] = ["OMPI_COMM_WORLD_RANK", "PMI_RANK"];

/// A note on ranks or launchers. `world` is an index, and `None` if the job has only one.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum RankNote {
    /// These ranks ran where no collector was.
    Missing { world: Option<usize>, ranks: Ranges, size: Option<u32> },
    /// So did all the ranks of these launchers.
    AllMissing(Processes),
    /// No call through this MPI was measured.
    Unmeasured { interface: MpiInterface, library: Text, processes: Processes },
    /// An MPI launcher started these, and no MPI library was seen in them.
    NoLibrary(Processes),
    /// `MPI_Init` never returned in these, though it did in others of their world.
    Uninitialised { world: Option<usize>, ranks: Ranges },
    /// These were started as ranks of one job, but each was alone in its `MPI_COMM_WORLD`.
    Alone(Processes),
    /// These are in none of the job's totals.
    Launchers { processes: Processes, cpu_ns: Option<u64> },
}

impl Ranks<'_> {
    /// The gravest first.
    pub(crate) fn notes(&self, profile: &Profile) -> Vec<RankNote> {
        let select = |is: &dyn Fn(&Rank) -> bool| {
            Processes::of(self.all().filter(|it| is(it.1)).map(|it| it.1.process))
        };
        let all_missing = Processes::of(self.barren.iter().copied());
        let mut notes = Vec::from_iter(all_missing.map(RankNote::AllMissing));
        for (index, it) in self.worlds.iter().enumerate() {
            let (world, ranks) = ((self.worlds.len() > 1).then_some(index), it.missing());
            if !ranks.is_empty() {
                notes.push(RankNote::Missing { world, ranks, size: it.size });
            }
            let without = it.ranks.iter().filter(|rank| rank.mpi().is_none());
            let ranks: Ranges = without.map(|rank| rank.number).collect();
            if (1..it.ranks.len()).contains(&ranks.len()) {
                notes.push(RankNote::Uninitialised { world, ranks });
            }
        }
        let of_kind = |is_launcher: bool| {
            let all = profile.processes.iter().enumerate();
            all.filter(move |it| self.is_launcher(it.0) == is_launcher).map(|it| it.1)
        };
        for interface in [MpiInterface::Unknown, MpiInterface::Static, MpiInterface::Refused] {
            let libraries = || {
                let all = of_kind(false).filter_map(|it| Some((it, it.mpi.as_ref()?)));
                all.filter(|(_, mpi)| mpi.interface == interface)
            };
            if let Some(processes) = Processes::of(libraries().map(|it| it.0))
                && let Some((_, mpi)) = libraries().next()
            {
                let library = mpi.library.clone();
                notes.push(RankNote::Unmeasured { interface, library, processes });
            }
        }
        let has_no_library = |rank: &Rank| {
            let variable = rank.process.placement.as_ref().map(|it| it.variable.as_str());
            rank.process.mpi.is_none() && variable.is_some_and(|it| MPI_VARIABLES.contains(&it))
        };
        notes.extend(select(&has_no_library).map(RankNote::NoLibrary));
        let is_alone = |rank: &Rank| {
            let placement = rank.process.placement.as_ref();
            let placement = placement.filter(|it| MPI_VARIABLES.contains(&&*it.variable));
            let world = super::measured(rank.process).map(|(_, world)| world);
            world.is_some_and(|it| it.size == 1 && !it.is_spawned)
                && placement.and_then(|it| it.size) > Some(1)
        };
        notes.extend(select(&is_alone).map(RankNote::Alone));
        if let Some(processes) = Processes::of(of_kind(true))
            && processes.count < profile.processes.len()
        {
            let cpu_ns = sum(of_kind(true).map(|launcher| launcher.usage.cpu_ns));
            notes.push(RankNote::Launchers { processes, cpu_ns });
        }
        notes
    }
}
