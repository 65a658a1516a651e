//! The one table of launchers, by the variables that they give to a rank.

/// One way of telling a process its rank.
#[derive(Debug, PartialEq, Eq)]
pub struct Launcher {
    /// The variable that holds the rank.
    pub rank: &'static str,
    /// Those that may hold the number of ranks, the best first.
    pub sizes: &'static [&'static str],
    /// The variable that holds the rank among those of its host.
    pub local_rank: Option<&'static str>,
    /// Ways to tell the job from others, the best first. Each is a variable that must be set, and
    /// then those that add to it.
    pub names: &'static [&'static [&'static str]],
    /// The variable that holds the number of ranks on this host, if one process starts them all.
    pub local_size: Option<&'static str>,
    /// The rank's name is so common that it counts only beside this variable.
    pub beside: Option<&'static str>,
}

/// The [name](Launcher::names) of the tasks of one `srun`.
pub const SLURM_STEP: &[&str] =
    &["SLURM_STEP_ID", "SLURM_JOB_ID", "SLURM_RESTART_COUNT", "SLURM_CLUSTER_NAME"];
/// The namespace of Open MPI 4 has 16 bits for the launcher, but this is random.
const OPEN_MPI_KEY: &str = "OMPI_MCA_orte_precondition_transports";

const fn launcher(
    rank: &'static str,
    sizes: &'static [&'static str],
    local_rank: Option<&'static str>,
    names: &'static [&'static [&'static str]],
) -> Launcher {
    Launcher { rank, sizes, local_rank, names, local_size: None, beside: None }
}

/// A launcher comes before those that may have started it, whose variables its ranks inherit.
static LAUNCHERS: [Launcher; 9] = [
    Launcher {
        local_size: Some("LOCAL_WORLD_SIZE"),
        beside: Some("TORCHELASTIC_RUN_ID"),
        ..launcher(
            "RANK",
            &["WORLD_SIZE"],
            Some("LOCAL_RANK"),
            &[&["TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT", "SLURM_JOB_ID"]],
        )
    },
    launcher(
        "OMPI_COMM_WORLD_RANK",
        &["OMPI_COMM_WORLD_SIZE"],
        Some("OMPI_COMM_WORLD_LOCAL_RANK"),
        &[&["PMIX_NAMESPACE", OPEN_MPI_KEY], &[OPEN_MPI_KEY]],
    ),
    Launcher {
        beside: Some("WORLD_SIZE"),
        ..launcher("RANK", &["WORLD_SIZE"], Some("LOCAL_RANK"), &[&["MASTER_PORT", "MASTER_ADDR"]])
    },
    Launcher {
        local_size: Some("MPI_LOCALNRANKS"),
        ..launcher(
            "PMI_RANK",
            &["PMI_SIZE"],
            Some("MPI_LOCALRANKID"),
            &[&["I_MPI_HYDRA_UUID"], &["PALS_APID"], &["FLUX_JOB_ID"], SLURM_STEP, &["PMI_JOBID"]],
        )
    },
    launcher(
        "PMIX_RANK",
        &["SLURM_STEP_NUM_TASKS"],
        Some("SLURM_LOCALID"),
        &[SLURM_STEP, &["PMIX_NAMESPACE"]],
    ),
    launcher("PALS_RANKID", &[], Some("PALS_LOCAL_RANKID"), &[&["PALS_APID"]]),
    launcher("ALPS_APP_PE", &[], None, &[&["ALPS_APP_ID"]]),
    launcher("FLUX_TASK_RANK", &["FLUX_JOB_SIZE"], Some("FLUX_TASK_LOCAL_ID"), &[&["FLUX_JOB_ID"]]),
    launcher(
        "SLURM_PROCID",
        &["SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"],
        Some("SLURM_LOCALID"),
        &[SLURM_STEP],
    ),
];

/// What a launcher has told a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    /// The number of its [`Launcher`].
    pub launcher: u32,
    /// Its rank.
    pub rank: u32,
    /// The number of ranks.
    pub size: Option<u32>,
}

impl Launcher {
    /// The launcher that a [`Placement`] names.
    pub fn numbered(number: u32) -> Option<&'static Self> {
        LAUNCHERS.get(number as usize)
    }
}

impl Placement {
    /// Reads it from an environment. `value` gives that of a variable.
    pub fn find<V: AsRef<[u8]>>(value: impl Fn(&str) -> Option<V>) -> Option<Self> {
        let number = |name: &str| decimal(value(name)?.as_ref());
        (0..).zip(&LAUNCHERS).find_map(|(launcher, variables)| {
            let rank = number(variables.rank)?;
            let size = variables.sizes.iter().find_map(|name| number(name));
            let is_rank = size.is_none_or(|size| rank < size)
                && variables.beside.is_none_or(|name| value(name).is_some());
            (is_rank && !(variables.rank == "SLURM_PROCID" && is_slurm_script(&value)))
                .then_some(Self { launcher, rank, size })
        })
    }
}

/// Slurm calls a batch script, and the shell of an allocation, task 0 of the whole job.
fn is_slurm_script<V: AsRef<[u8]>>(value: impl Fn(&str) -> Option<V>) -> bool {
    const FIRST_SPECIAL_STEP: u32 = 0xffff_fff0;
    match value("SLURM_STEP_ID") {
        Some(step) => decimal(step.as_ref()).is_none_or(|step| step >= FIRST_SPECIAL_STEP),
        None => value("ENVIRONMENT").is_some_and(|kind| matches!(kind.as_ref(), b"BATCH")),
    }
}

fn decimal(digits: &[u8]) -> Option<u32> {
    digits.first()?;
    digits.iter().try_fold(0u32, |number, digit| {
        number.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(environment: &str) -> Option<(&'static str, u32, Option<u32>)> {
        let entries = environment.split(' ').filter_map(|entry| entry.split_once('='));
        let found = Placement::find(|name| Some(entries.clone().find(|it| it.0 == name)?.1))?;
        Some((Launcher::numbered(found.launcher)?.rank, found.rank, found.size))
    }

    #[test]
    fn the_innermost_launcher_gives_the_rank() {
        let slurm = "SLURM_PROCID=1 SLURM_NTASKS=2 SLURM_STEP_ID=0";
        assert_eq!(find(slurm), Some(("SLURM_PROCID", 1, Some(2))));
        assert_eq!(find("SLURM_PROCID=1 RANK=7 WORLD_SIZE=8"), Some(("RANK", 7, Some(8))));
        assert_eq!(find("PMI_RANK=3"), Some(("PMI_RANK", 3, None)));
        let both = "OMPI_COMM_WORLD_RANK=1 RANK=7 WORLD_SIZE=8";
        assert_eq!(find(both), Some(("OMPI_COMM_WORLD_RANK", 1, None)));
        let torchrun = "OMPI_COMM_WORLD_RANK=1 RANK=7 WORLD_SIZE=8 TORCHELASTIC_RUN_ID=none";
        assert_eq!(find(torchrun), Some(("RANK", 7, Some(8))));
    }

    #[test]
    fn what_only_looks_like_a_rank_is_none() {
        for environment in [
            "RANK=5",
            "PMI_RANK=-1",
            "PMI_RANK=",
            "PMI_RANK=4 PMI_SIZE=4",
            "PMI_RANK=99999999999",
            "SLURM_PROCID=0 SLURM_NTASKS=4 ENVIRONMENT=BATCH",
            "SLURM_PROCID=0 SLURM_STEP_ID=4294967290",
        ] {
            assert_eq!(find(environment), None, "{environment}");
        }
    }
}
