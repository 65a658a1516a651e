//! Processes and threads.

use crate::{Balance, Count, Io, KernelIo, Region, Text};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// One process, from its creation to its end, through every `exec`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Process {
    /// Unique among one collector's processes, which a `pid` is not.
    pub id: u64,
    /// The process id.
    pub pid: u32,
    /// The id of the process that started it.
    pub ppid: u32,
    /// The host's name.
    pub host: String,
    /// The rank that it is or belongs to: that in `MPI_COMM_WORLD`, else that of its `placement`.
    pub rank: Option<u32>,
    /// What a launcher told it or the process that started it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub placement: Option<crate::Placement>,
    /// Its MPI, if it loaded one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mpi: Option<Box<crate::Mpi>>,
    /// It is the command that the user gave, not a descendant.
    pub root: bool,
    /// The arguments of the last program that it ran. Empty if they were never seen.
    pub argv: Vec<Text>,
    /// Why its last program ran without the probe, so that its files were not measured.
    pub unprobed: Option<Unprobed>,
    /// When it started, since the Unix epoch.
    pub start_unix_ns: u64,
    /// From its start to its end, or to the last time that it was seen.
    pub wall_ns: u64,
    /// How it ended.
    pub ending: Ending,
    /// What all its threads used. Children that have a row of their own are left out.
    pub usage: Usage,
    /// Its peak resident memory.
    pub max_rss_bytes: Option<u64>,
    /// `max_rss_bytes` is from a look before the end, and so a lower bound.
    pub max_rss_sampled: bool,
    /// The kernel's I/O totals for the time in which it ran without the probe.
    pub kernel_io: Option<KernelIo>,
    /// `kernel_io` is from a look before the end, and so a lower bound.
    pub kernel_io_sampled: bool,
    /// Its bytes beside the kernel's totals. `None` if those were not read, as after a kill.
    pub balance: Option<Balance>,
    /// The bytes of files that it mapped. How many of them it touched is not known.
    pub mapped_bytes: u64,
    /// It used POSIX AIO, Linux AIO or io_uring, whose transfers are not measured.
    pub uses_asynchronous_io: bool,
    /// Its memory as it exited, if the run asked for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub footprint: Option<Box<crate::Footprint>>,
    /// The CPUs that its threads were seen to be allowed or, if none was seen, its parent's.
    #[serde(skip_serializing_if = "crate::Cpus::is_empty")]
    pub cpus: crate::Cpus,
    /// Its threads in order of creation, the main thread first.
    pub threads: Vec<Thread>,
}

/// How a process ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// It was still running when measuring ended.
    #[default]
    Running,
    /// It exited with this code.
    Exited(i32),
    /// This signal ended it.
    Signalled(i32),
    /// It is gone, and no measured process learned how.
    Unknown,
}

/// Why a program ran without the probe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unprobed {
    /// It is statically linked.
    Static,
    /// It is setuid or setgid, or has file capabilities, so the loader ignores preloads.
    Privileged,
    /// It is built for another architecture or C library, as 32-bit and musl programs are.
    Foreign,
    /// It may be executed but not read, so nothing is known about it.
    Unreadable,
    /// The probe's library or shared memory is out of its reach: it runs as another user, under
    /// another root or in another IPC namespace, its launcher had no free descriptor, or the
    /// library could not be stored.
    Unreachable,
    /// It runs under a seccomp filter that the job installed, which might kill it for the
    /// probe's system calls.
    Sandboxed,
    /// Another `nonius run` inside this one measures it.
    Nested,
    /// It was started in a way that the probe does not see, as by a program that is not probed.
    Unseen,
    /// It ended before the probe started, as when the loader misses a library.
    NotStarted,
    /// It was already running, and `nonius attach` measured it from outside.
    Attached,
}

/// One thread.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Thread {
    /// The thread id.
    pub tid: u32,
    /// The last name seen.
    pub name: Text,
    /// When it started, since the Unix epoch.
    pub start_unix_ns: u64,
    /// From its start to its end, or to the last time that it was seen.
    pub wall_ns: u64,
    /// What it used.
    pub usage: Usage,
    /// Its calls on all files. `None` if it was never probed.
    pub io: Option<Io>,
    /// The kernel's totals for it, which only `nonius attach` records.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel_io: Option<KernelIo>,
    /// Its `io` has only reads and writes, as in the first format.
    #[serde(skip)]
    pub totals_only: bool,
    /// Its counts by event name. An event that is absent was not counted in this thread.
    pub counters: BTreeMap<String, Count>,
    /// Its time in locks, barriers and semaphores, if the run asked for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sync_ns: Option<u64>,
    /// Its MPI calls, if it made any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mpi: Option<Box<crate::ThreadMpi>>,
    /// The regions that it entered.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub regions: Vec<Region>,
}

/// The kernel's accounting for a thread or a process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// The values are lower bounds, such as the collector's last look before the end.
    pub sampled: bool,
    /// Time on a CPU: the sum of `user_ns` and `system_ns`.
    pub cpu_ns: Option<u64>,
    /// Time on a CPU in user mode.
    pub user_ns: Option<u64>,
    /// Time on a CPU in the kernel.
    pub system_ns: Option<u64>,
    /// Time ready to run but waiting for a CPU.
    pub cpu_wait_ns: Option<u64>,
    /// Page faults that needed no I/O.
    pub minor_faults: Option<u64>,
    /// Page faults that needed I/O.
    pub major_faults: Option<u64>,
    /// Times that it gave up the CPU to wait.
    pub voluntary_switches: Option<u64>,
    /// Times that the CPU was taken from it.
    pub involuntary_switches: Option<u64>,
}
