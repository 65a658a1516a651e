//! The one table of launchers, by the variables that they give to a rank.

/// One way of telling a process its rank.
#[derive(Debug, PartialEq, Eq)]
pub struct Launcher {
    /// The variable that holds the rank.
    pub rank: &'static str,
    /// Those that may hold the number of ranks, the best first.
    pub sizes: &'static [&'static str],
    /// The rank's name is so common that it counts only beside a size.
    needs_size: bool,
}

const fn launcher(rank: &'static str, sizes: &'static [&'static str]) -> Launcher {
    Launcher { rank, sizes, needs_size: false }
}

/// A launcher comes before those that may have started it, whose variables its ranks inherit.
static LAUNCHERS: [Launcher; 8] = [
    launcher("OMPI_COMM_WORLD_RANK", &["OMPI_COMM_WORLD_SIZE"]),
    Launcher { needs_size: true, ..launcher("RANK", &["WORLD_SIZE"]) },
    launcher("PMI_RANK", &["PMI_SIZE"]),
    launcher("PMIX_RANK", &["SLURM_STEP_NUM_TASKS"]),
    launcher("PALS_RANKID", &[]),
    launcher("ALPS_APP_PE", &[]),
    launcher("FLUX_TASK_RANK", &["FLUX_JOB_SIZE"]),
    launcher("SLURM_PROCID", &["SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"]),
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
            let is_rank = size.map_or(!variables.needs_size, |size| rank < size);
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
