//! Which processes only start ranks.

use crate::parents;
use nonius_profile::file_name;
use nonius_profile::{Process, Profile};

/// Launchers and their daemons, without what follows a dot, as in `mpirun.mpich`.
const NAMES: &str = "mpirun mpiexec orterun orted prterun prted prte oshrun hydra_pmi_proxy \
    hydra_bstrap_proxy pmi_proxy mpirun_rsh mpispawn srun aprun jsrun";
/// Open MPI starts one of these for a program that no launcher started.
const HELPERS: &str = "orted prte prted";
/// What those use to reach another host.
const REMOTE_SHELLS: &str = "ssh rsh qrsh blaunch";

/// A job's processes as a tree. All lists are in the order of the profile's.
pub(super) struct Family {
    pub parents: Vec<Option<usize>>,
    pub is_launcher: Vec<bool>,
    /// The outermost launcher that is known by name, at or above each process.
    pub origins: Vec<Option<usize>>,
}

fn is_among(names: &str, process: &Process) -> bool {
    let Some(program) = process.argv.first() else { return false };
    let stem = file_name(program.as_bytes()).split(|&byte| byte == b'.').next();
    // The first test is much faster, and is asked of every process.
    let stem = stem.and_then(|it| str::from_utf8(it).ok());
    stem.is_some_and(|stem| names.contains(stem) && names.split(' ').any(|name| name == stem))
}

fn is_mpi_rank(process: &Process) -> bool {
    process.mpi.as_ref().is_some_and(|mpi| mpi.world.is_some())
}

impl Family {
    /// `None` if nothing in the job has to do with ranks.
    ///
    /// A launcher is a process that gave its child a rank, or one that is known by name, or one that
    /// lies between those. Other ancestors, such as a job's script, may do work of their own.
    pub fn of(profile: &Profile) -> Option<Self> {
        let all = &profile.processes;
        let is_involved =
            |it: &Process| it.placement.is_some() || it.mpi.is_some() || is_among(NAMES, it);
        if !all.iter().any(is_involved) {
            return None;
        }
        let mut family =
            Self { parents: parents(all), is_launcher: Vec::new(), origins: Vec::new() };
        for (index, process) in all.iter().enumerate() {
            let parent = family.parents[index];
            let is_named = is_among(NAMES, process) && !is_mpi_rank(process);
            let is_remote_shell = is_among(REMOTE_SHELLS, process)
                && parent.is_some_and(|parent| {
                    family.origins[parent].is_some() && all[parent].placement == process.placement
                });
            let origin = parent.and_then(|parent| family.origins[parent]);
            family.origins.push(origin.or(is_named.then_some(index)));
            family.is_launcher.push(is_named || is_remote_shell);
        }
        for (index, process) in all.iter().enumerate().rev() {
            let Some(parent) = family.parents[index] else { continue };
            let is_placed_anew =
                process.placement.is_some() && process.placement != all[parent].placement;
            let is_between = family.is_launcher[index]
                && family.origins[parent].is_some_and(|it| all[it].placement == process.placement);
            family.is_launcher[parent] |=
                (is_placed_anew || is_between) && !is_mpi_rank(&all[parent]);
        }
        Some(family)
    }

    /// The launchers that were asked for ranks, and under which nothing else was seen.
    pub fn barren<'a>(&self, profile: &'a Profile) -> Vec<&'a Process> {
        let mut is_barren: Vec<_> =
            self.origins.iter().enumerate().map(|(index, &it)| it == Some(index)).collect();
        for (origin, _) in self.origins.iter().zip(&self.is_launcher).filter(|it| !it.1) {
            origin.iter().for_each(|&origin| is_barren[origin] = false);
        }
        let only_asks = |launcher: &Process| {
            let questions: [&[u8]; 5] = [b"--version", b"-version", b"-V", b"--help", b"-h"];
            launcher.argv.get(1).is_none_or(|first| questions.contains(&first.as_bytes()))
        };
        let all = &profile.processes;
        let only_helps = |index: usize| {
            is_among(HELPERS, &all[index])
                && self.parents[index].is_some_and(|parent| all[parent].mpi.is_some())
        };
        let barren = (0..all.len()).filter(|&index| is_barren[index] && !only_helps(index));
        barren.map(|index| &all[index]).filter(|launcher| !only_asks(launcher)).collect()
    }
}
