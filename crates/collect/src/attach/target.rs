//! The process to attach to, and why there may be none.

use nonius_kernel::procfs::{Stat, Task, labelled};
use nonius_profile::Text;
use rustix::process::{Pid, PidfdFlags, pidfd_open};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::{fs, io};

/// Nothing was measured.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AttachError {
    /// There is no such process, or `/proc` hides it.
    #[error("there is no process {0} that this user can see; find its id with `pgrep -a NAME`")]
    NotFound(u32),
    /// It is a zombie.
    #[error("process {0} has already ended; start it with `nonius run` to measure all of it")]
    Ended(u32),
    /// The id is not that of a main thread.
    #[error(
        "{tid} is a thread of process {pid}; use `nonius attach {pid}`, which lists each thread"
    )]
    Thread {
        /// The id that was given.
        tid: u32,
        /// Its process.
        pid: u32,
    },
    /// The kernel does not let this user look into it.
    #[error(
        "no right to measure process {0}: it is another user's, or has raised privileges or made \
         itself undumpable; run `nonius attach` as its user or as root"
    )]
    Forbidden(u32),
    /// Nonius could not set itself up.
    #[error("cannot wait for signals: {0}; check the limit on descriptors (ulimit -n)")]
    Setup(io::Error),
}

/// A process that is running, and that this user may measure.
pub struct Target {
    pub(super) pid: u32,
    /// Tells it from a later process with its id.
    start_ns: u64,
    handle: Option<OwnedFd>,
    argv: Vec<Text>,
}

impl Target {
    /// Checks the process `pid`.
    pub fn find(pid: u32) -> Result<Self, AttachError> {
        let stat = Task::Process(pid).stat(&mut [0; 2048]).ok_or(AttachError::NotFound(pid))?;
        if let Some(group) = status_field(pid, "Tgid:").filter(|&group| group != u64::from(pid)) {
            return Err(AttachError::Thread { tid: pid, pid: group as u32 });
        } else if has_ended(&stat) {
            return Err(AttachError::Ended(pid));
        }
        // Reading this takes the same right as opening counters does.
        let io = fs::read(format!("/proc/{pid}/io"));
        if io.is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied) {
            return Err(AttachError::Forbidden(pid));
        }
        let handle =
            Pid::from_raw(pid as i32).and_then(|it| pidfd_open(it, PidfdFlags::empty()).ok());
        let argv = arguments(pid).unwrap_or_else(|| vec![stat.name.as_bytes().into()]);
        Ok(Self { pid, start_ns: stat.start_ns, handle, argv })
    }

    /// Its arguments when it was found. Not empty.
    pub fn argv(&self) -> &[Text] {
        &self.argv
    }

    /// Readable once it has ended. Kernels before 5.3 give none.
    pub(super) fn handle(&self) -> Option<BorrowedFd<'_>> {
        self.handle.as_ref().map(AsFd::as_fd)
    }

    /// `None` once it has been reaped.
    pub(super) fn stat(&self, scratch: &mut [u8]) -> Option<Stat> {
        Task::Process(self.pid).stat(scratch).filter(|stat| stat.start_ns == self.start_ns)
    }
}

/// A main thread that has ended is a zombie while the others run.
pub fn has_ended(stat: &Stat) -> bool {
    matches!(stat.state, b'Z' | b'X') && stat.threads <= 1
}

pub fn arguments(pid: u32) -> Option<Vec<Text>> {
    let bytes = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    // A program that renames itself pads its name with zeros.
    let end = bytes.iter().rposition(|&byte| byte != 0)?;
    Some(bytes[..=end].split(|&byte| byte == 0).map(Text::from).collect())
}

pub fn status_field(pid: u32, label: &str) -> Option<u64> {
    labelled(&fs::read(format!("/proc/{pid}/status")).ok()?, label.as_bytes())
}

pub fn thread_ids(pid: u32) -> Vec<u32> {
    let mut ids = Vec::new();
    Task::Process(pid).for_each_thread(|tid| ids.push(tid));
    ids
}
