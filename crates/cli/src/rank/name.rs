//! What tells one job from another, and is the same for all its ranks.

use super::ancestor::Ancestor;
use nonius_mpi::{Launcher, SLURM_STEP};
use nonius_wire::hash;
use std::env;
use std::os::unix::ffi::OsStringExt;

pub struct Name {
    pub key: u64,
    /// The job is a step of Slurm's.
    pub is_step: bool,
}

impl Name {
    pub(super) fn find(
        table: &Launcher,
        size: Option<u32>,
        launcher: Option<&Ancestor>,
    ) -> Option<Self> {
        let launcher = launcher.filter(|it| it.is_certain);
        let from_hydra = launcher.and_then(Ancestor::hydra_address);
        let variables = table.names.iter().find(|names| env::var_os(names[0]).is_some());
        let variables = variables.filter(|_| from_hydra.is_none()).copied().unwrap_or_default();
        let values = variables.iter().map(|name| env::var_os(name).unwrap_or_default().into_vec());

        // Ports come round again, and torchrun's default names are always the same.
        let local_size = table.local_size.and_then(|name| env::var(name).ok()?.parse().ok());
        let sole_launcher = launcher.filter(|_| local_size.is_some() && local_size == size);
        let process = sole_launcher.map(|it| {
            let host = rustix::system::uname();
            format!("{:?} {} {}", host.nodename(), it.pid, it.started).into_bytes()
        });

        let words: Vec<_> = values.chain(from_hydra).chain(process).collect();
        let key = words.iter().fold(0, |key, word| hash::of_bytes(key, word));
        let is_step = variables == SLURM_STEP && sole_launcher.is_none();
        (!words.is_empty()).then_some(Self { key, is_step })
    }

    /// For a directory. Slurm's users know their jobs by number.
    pub fn label(&self) -> String {
        let number = |name| env::var(name).ok()?.parse::<u64>().ok();
        match number("SLURM_JOB_ID").zip(number("SLURM_STEP_ID")).filter(|_| self.is_step) {
            Some((job, step)) => format!("job-{job}.{step}"),
            None => format!("job-{:08x}", self.key >> 32),
        }
    }
}
