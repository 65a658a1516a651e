//! Finding a file in `papi_hl_output`, which all processes of a run share.
//!
//! The first to exit sets an earlier run's directory aside, and says so in a note beside it. The
//! note cannot be inside, where PAPI's scripts take every file for JSON.

use crate::c;
use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Result};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, process};

const DIRECTORY: &str = "papi_hl_output";
const NOTE: &str = ".papi_hl_output.run";
const NAP_NS: u32 = 10_000_000;
const NAPS: u32 = 1000;

/// The variable with the rank, and those that together name the job.
const LAUNCHERS: [(&str, &[&str]); 4] = [
    ("OMPI_COMM_WORLD_RANK", &["PMIX_NAMESPACE"]),
    ("ALPS_APP_PE", &["ALPS_APP_ID"]),
    ("PMI_RANK", &["PMI_JOBID"]),
    ("SLURM_PROCID", &["SLURM_JOB_ID", "SLURM_STEP_ID"]),
];

/// It never replaces a file. A forked child leaves the plain name to its parent.
pub fn create_file(place: &Path, started_ns: i64, is_child: bool) -> Result<(PathBuf, File)> {
    let (rank, job) = rank_and_job().unzip();
    let directory = place.join(DIRECTORY);
    let stem = format!("rank_{:06}", rank.unwrap_or(process::id()));
    let plain = directory.join(format!("{stem}.json"));
    fs::create_dir_all(place)?;
    let claim = Claim { directory: &directory, own_file: &plain, job: job.as_deref(), started_ns };
    // Without the note nobody knows whose the directory is, and so it stays.
    let _ = claim.settle(&place.join(NOTE));
    fs::create_dir_all(&directory)?;
    let others = (process::id()..).map(|number| directory.join(format!("{stem}-{number}.json")));
    let mut paths = (!is_child || rank.is_none()).then(|| plain.clone()).into_iter().chain(others);
    loop {
        let path = paths.next().ok_or(ErrorKind::AlreadyExists)?;
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            outcome => return outcome.map(|file| (path, file)),
        }
    }
}

/// Where the launcher does not name the job, its process stands for it.
fn rank_and_job() -> Option<(u32, String)> {
    LAUNCHERS.iter().find_map(|(rank, job)| {
        let rank = env::var(rank).ok()?.parse().ok()?;
        let job: Option<Vec<_>> = job.iter().map(|name| env::var(name).ok()).collect();
        Some((rank, job.map_or_else(|| nonius_kernel::getppid().to_string(), |job| job.join("."))))
    })
}

struct Claim<'a> {
    directory: &'a Path,
    own_file: &'a Path,
    job: Option<&'a str>,
    started_ns: i64,
}

impl Claim<'_> {
    /// The directory is this run's if a process has claimed it since this one started, which holds
    /// in every MPI job, or if another rank of the job did so earlier.
    fn settle(&self, note: &Path) -> Result<()> {
        if self.is_fresh(&fs::read_to_string(note).unwrap_or_default()) {
            return Ok(());
        }
        let file =
            File::options().read(true).write(true).create(true).truncate(false).open(note)?;
        // Some cluster file systems have no locks. It then goes on without.
        for _ in 0..NAPS {
            let Err(TryLockError::WouldBlock) = file.try_lock() else { break };
            nonius_kernel::sleep_ns(NAP_NS);
        }
        let outcome = self.settle_locked(&file);
        // A child that another thread forks meanwhile would keep the lock.
        let _ = file.unlock();
        outcome
    }

    fn settle_locked(&self, file: &File) -> Result<()> {
        let note = std::io::read_to_string(file).unwrap_or_default();
        if self.is_fresh(&note) {
            return Ok(());
        }
        let is_same_job = self.job.is_some_and(|job| note.lines().nth(1) == Some(job));
        if !is_same_job || self.own_file.exists() {
            self.set_aside();
        }
        let now = c::clock_ns(libc::CLOCK_REALTIME);
        let note = format!("{now}\n{}\n", self.job.unwrap_or_default());
        file.write_all_at(note.as_bytes(), 0)?;
        file.set_len(note.len() as u64)
    }

    fn is_fresh(&self, note: &str) -> bool {
        let claimed_ns = note.lines().next().and_then(|line| line.parse::<i64>().ok());
        claimed_ns.is_some_and(|claimed_ns| claimed_ns >= self.started_ns)
    }

    /// Under the time of its last change, or the next free second.
    fn set_aside(&self) {
        let Ok(metadata) = fs::metadata(self.directory) else { return };
        let name = |time| self.directory.with_file_name(format!("{DIRECTORY}-{}", c::date(time)));
        let mut names = (metadata.mtime()..).take(100_000).map(name);
        let _ = names.find(|name| !name.exists()).map(|name| fs::rename(self.directory, name));
    }
}
