//! This process as one rank of a parallel job.

mod ancestor;
mod name;

pub use name::Name;

use ancestor::Ancestor;
use nonius_mpi::{Launcher, Placement};
use nonius_profile::Profile;
use nonius_profile::store::{self, JobId, RunDir};
use std::ffi::{CString, OsStr};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::{env, fs};

pub struct Rank {
    pub number: u32,
    pub size: Option<u32>,
    /// The variable that told it.
    pub variable: &'static str,
    /// `None` if the launcher does not tell this job from others.
    pub job_name: Option<Name>,
    /// No rank of a lower number is known to be on this host.
    pub is_first_on_host: bool,
    launcher: Option<u32>,
}

impl Rank {
    /// `None` also for the only rank of a job, which has nobody to share with.
    pub fn of_this_process() -> Option<Self> {
        let placement = Placement::find(|name| env::var_os(name).map(OsStringExt::into_vec))?;
        let table = Launcher::numbered(placement.launcher)?;
        let launcher = Ancestor::that_set(table.beside.unwrap_or(table.rank));
        let job_name = Name::find(table, placement.size, launcher.as_ref());
        let is_shell = job_name.as_ref().is_some_and(|it| it.is_step) && is_at_sruns_terminal();
        (placement.size != Some(1) && !is_shell).then(|| Self {
            number: placement.rank,
            size: placement.size,
            variable: table.rank,
            job_name,
            is_first_on_host: table.local_rank.and_then(env::var_os).is_none_or(|it| it == "0"),
            launcher: launcher.as_ref().map(Ancestor::outermost),
        })
    }

    /// It is the one that says what all would say.
    pub fn is_first(&self) -> bool {
        self.number == 0
    }

    pub fn job(&self) -> JobId {
        JobId { key: self.job_name.as_ref().map(|name| name.key), size: self.size }
    }

    pub fn for_collector(&self) -> nonius_collect::Rank {
        nonius_collect::Rank { launcher: self.launcher }
    }

    /// Says that this rank has saved `part`, and returns whether it is the job's last. None is, if
    /// neither the launcher nor MPI tells how many there are.
    pub fn leave(&self, store: &RunDir, part: &Profile) -> Result<bool, store::Error> {
        let size = self.size.or_else(|| part.world_size()).filter(|&size| self.number < size);
        size.map_or(Ok(false), |size| store.is_last_to_leave(size))
    }
}

/// `srun --pty bash` makes one shell task 0 of many, and its commands are no ranks.
fn is_at_sruns_terminal() -> bool {
    env::var_os("SLURM_PTY_PORT").is_some() && fs::File::open("/dev/tty").is_ok()
}

/// A rank cannot take back its claim on a shared directory, so a mistyped command must make none.
pub fn can_start(program: &OsStr) -> bool {
    let (directories, mut buffer) = (env::var_os("PATH"), [0; libc::PATH_MAX as usize]);
    let program = CString::new(program.as_bytes()).unwrap_or_default();
    let directories = directories.as_ref().map(|it| it.as_bytes());
    nonius_kernel::executable::search(&program, directories, &mut buffer).is_some_and(|path| {
        let path = Path::new(OsStr::from_bytes(path.to_bytes()));
        path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
    })
}
