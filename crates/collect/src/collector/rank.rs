//! What the collector of one rank does about its launcher.

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::thread::{Pid, sched_getaffinity, sched_setaffinity};
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;

/// Open MPI reads no output for up to 2 s while it kills the ranks.
const NAP: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };
const NAPS: u32 = 300;

/// A launcher may bind its rank to a core, and kill the front without warning.
#[derive(Clone, Copy)]
pub struct Rank {
    /// The launcher's process on this host.
    pub launcher: Option<u32>,
}

/// The way to the user for the text of a rank that ended badly.
pub struct LastWords {
    /// Opened early, since the launcher may be gone by the time that it is needed.
    launchers_stderr: Option<File>,
}

impl Rank {
    pub(super) fn settle(self) -> LastWords {
        let Some(pid) = self.launcher else { return LastWords { launchers_stderr: None } };
        // A bound rank spins on its core, so all work done there is taken from the job.
        let _ = sched_getaffinity(Pid::from_raw(pid as i32))
            .and_then(|cpus| sched_setaffinity(None, &cpus));
        let mut options = File::options();
        options.append(true).custom_flags(libc::O_NOCTTY | libc::O_NONBLOCK);
        LastWords { launchers_stderr: options.open(format!("/proc/{pid}/fd/2")).ok() }
    }
}

impl LastWords {
    /// A launcher that is ending the job may exit without reading its ranks' pipes. The text then
    /// goes where the launcher would have put it.
    pub fn say(self, text: &str) {
        let is_written = io::stderr().write_all(text.as_bytes()).is_ok();
        if let Some(mut other) = self.launchers_stderr
            && !text.is_empty()
            && (!is_written || is_left_unread())
        {
            let _ = other.write_all(text.as_bytes());
        }
    }
}

/// Whether standard error is a pipe that its reader closes with bytes still in it.
fn is_left_unread() -> bool {
    let stderr = io::stderr();
    let is_pipe =
        rustix::fs::fstat(&stderr).is_ok_and(|it| it.st_mode & libc::S_IFMT == libc::S_IFIFO);
    let has_bytes = || rustix::io::ioctl_fionread(&stderr).is_ok_and(|bytes| bytes > 0);
    let closes = |_| poll(&mut [PollFd::new(&stderr, PollFlags::empty())], Some(&NAP)) == Ok(1);
    is_pipe && (0..NAPS).take_while(|_| has_bytes()).any(closes) && has_bytes()
}
