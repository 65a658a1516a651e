//! The installed MPI libraries: building a program with each, and launching it on loopback.

use super::{Job, finish, header, skip, source};
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mpi {
    /// Debian's, which its mpi4py, hpcc and LAMMPS use.
    Open,
    /// Debian's.
    Mpich,
    /// The standard ABI of MPI 5, from conda-forge's MPICH. It has no Fortran.
    Standard,
}

const MPICH_5: &str = "NONIUS_TEST_MPICH_5";

/// Ranks spin, so two jobs at once take far longer than one after the other.
pub fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn mpich_5() -> String {
    std::env::var(MPICH_5).unwrap_or_default()
}

impl Mpi {
    /// A job whose commands have this library's environment. `None` is a reported skip.
    pub fn job(self) -> Option<Job> {
        self.is_installed().then(|| {
            let mut job = Job::new();
            self.set_up(&mut job);
            job
        })
    }

    /// Reports a skip if it is not.
    pub fn is_installed(self) -> bool {
        let is_there = Path::new(&self.tool("mpicc")).exists();
        if !is_there {
            skip(&match self {
                Self::Open => "openmpi-bin and libopenmpi-dev".to_owned(),
                Self::Mpich => "mpich and libmpich-dev".to_owned(),
                Self::Standard => format!("the prefix of MPICH 5 in {MPICH_5}"),
            });
        }
        is_there
    }

    /// Gives the job's commands this library's environment, and a place for its temporary files.
    pub fn set_up(self, job: &mut Job) {
        let temporary = format!("TMPDIR={}", job.path(""));
        let home = format!("HOME={}", job.path(""));
        job.wrap(&[&["env", &temporary, &home], self.environment()].concat());
    }

    /// For any user and number of cores, with shared memory alone and no search for devices.
    pub fn environment(self) -> &'static [&'static str] {
        match self {
            Self::Open => &[
                "OMPI_ALLOW_RUN_AS_ROOT=1",
                "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                "OMPI_MCA_rmaps_base_oversubscribe=1",
                "OMPI_MCA_hwloc_base_binding_policy=none",
                "OMPI_MCA_mpi_yield_when_idle=1",
                "OMPI_MCA_plm=isolated",
                "OMPI_MCA_oob_tcp_if_include=lo",
                "OMPI_MCA_pml=ob1",
                "OMPI_MCA_btl=self,vader",
                "OMPI_MCA_btl_vader_single_copy_mechanism=none",
                "OMPI_MCA_osc=sm,pt2pt",
                "HWLOC_COMPONENTS=-pci,-opencl,-gl,-linuxio",
            ],
            Self::Mpich | Self::Standard => &[
                "HYDRA_LAUNCHER=fork",
                "HYDRA_IFACE=lo",
                "UCX_TLS=self,posix",
                "MPIR_CVAR_CH4_NETMOD=ucx",
                "MPIR_CVAR_CH4_PROGRESS_THROTTLE=1",
                "HWLOC_COMPONENTS=-pci,-opencl,-gl,-linuxio",
            ],
        }
    }

    /// The path of `mpirun`, `mpicc`, `mpicxx` or `mpif90`.
    pub fn tool(self, name: &str) -> String {
        match (self, name) {
            (Self::Open, _) => format!("/usr/bin/{name}.openmpi"),
            (Self::Mpich, _) => format!("/usr/bin/{name}.mpich"),
            (Self::Standard, "mpirun") => format!("{}/bin/mpirun", mpich_5()),
            (Self::Standard, _) => format!("{}/bin/{name}_abi", mpich_5()),
        }
    }

    /// The words that start `ranks` copies of a command.
    pub fn launch(self, ranks: usize, command: &[&str]) -> Vec<String> {
        let launcher = [self.tool("mpirun"), "-n".to_owned(), ranks.to_string()];
        launcher.into_iter().chain(command.iter().map(|&word| word.to_owned())).collect()
    }

    /// `mpicc` or its kin, with the flags that every program gets.
    pub fn compiler(self, name: &str) -> Command {
        let mut command = Command::new(self.tool(name));
        if self == Self::Standard {
            command.envs([("MPICH_CC", "cc"), ("MPICH_CXX", "g++")]);
            command.arg(format!("-Wl,-rpath,{}/lib", mpich_5()));
        }
        command.args(["-O1", "-g", "-pthread"]);
        command
    }

    /// Builds a program of `tests/programs` into the job's `bin`, and returns its path.
    pub fn compile(self, job: &Job, name: &str) -> String {
        self.compile_as(job, name, Path::new(name).file_stem().unwrap().to_str().unwrap(), &[])
    }

    /// Likewise, under another name and with more flags.
    pub fn compile_as(self, job: &Job, name: &str, output: &str, flags: &[&str]) -> String {
        let mut command = self.compiler(match name.rsplit('.').next() {
            Some("cpp") => "mpicxx",
            Some("f90" | "F90") => "mpif90",
            _ => "mpicc",
        });
        let program = job.path(&format!("bin/{output}"));
        command.current_dir(job.path("bin")).args([&source(name), "-o", &program]);
        finish(command.args(header(name, "flags:")).args(flags)).exited(0);
        program
    }
}

/// Owned words, as `Job` takes them.
pub fn words(owned: &[String]) -> Vec<&str> {
    owned.iter().map(String::as_str).collect()
}
