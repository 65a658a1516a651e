//! The program's process, from its fork to its reaping.

use super::command::Command;
use crate::Error;
use crate::clock::Clock;
use crate::message::Ended;
use crate::os::signals::{self, Inherited};
use crate::os::{descriptors, process};
use nonius_counters::ReapedIo;
use nonius_kernel::procfs::{self, Task};
use nonius_wire::record::{Reaped, ThreadUsage};
use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::Path;

/// A process that waits to execute the command, so that counters can be opened on it first. It
/// ends without doing so if this is dropped.
pub struct Suspended {
    pid: u32,
    gate: UnixStream,
    is_released: bool,
}

/// A process that has executed the command.
pub struct Running {
    pid: u32,
}

impl Suspended {
    pub fn fork(command: &Command, signals: Inherited) -> Result<Self, Error> {
        let (gate, mut far_end) = UnixStream::pair().map_err(Error::during("make a socket"))?;
        let near_end = gate.as_raw_fd();
        let pid = process::fork(move || {
            descriptors::disown([near_end]);
            if far_end.read_exact(&mut [0]).is_ok() {
                signals.restore();
                let error = exec(command).raw_os_error().unwrap_or(libc::EINVAL);
                let _ = far_end.write_all(&error.to_ne_bytes());
            }
            process::exit_now(125);
        });
        let pid = pid.map_err(Error::during("start the program's process"))?;
        Ok(Self { pid, gate, is_released: false })
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    pub fn gate(&self) -> RawFd {
        self.gate.as_raw_fd()
    }

    pub fn release(mut self, command: &Command) -> Result<Running, Error> {
        self.is_released = true;
        let mut error = [0; 4];
        // With no answer, either `exec` closed the gate or a signal ended the process, which then
        // counts as the program's end.
        if self.gate.write_all(&[0]).and_then(|()| self.gate.read_exact(&mut error)).is_err() {
            return Ok(Running { pid: self.pid });
        }
        process::reap(self.pid);
        Err(refusal(command, io::Error::from_raw_os_error(i32::from_ne_bytes(error))))
    }
}

impl Drop for Suspended {
    fn drop(&mut self) {
        // The command may yet run in this process, and must not find a child.
        if !self.is_released {
            signals::send(self.pid, libc::SIGKILL);
            process::reap(self.pid);
        }
    }
}

/// Replaces this process with the command, and returns only why it could not.
pub fn run_unmeasured(words: &[OsString]) -> Error {
    let command = Command::prepare(words, None);
    refusal(&command, exec(&command))
}

fn refusal(command: &Command, cause: io::Error) -> Error {
    let program = command.arguments[0].to_string_lossy().escape_debug().to_string();
    let exists = command
        .path
        .as_ref()
        .is_some_and(|path| Path::new(OsStr::from_bytes(path.to_bytes())).exists());
    match cause.kind() {
        io::ErrorKind::NotFound if exists => Error::NoInterpreter { program },
        io::ErrorKind::NotFound => Error::NotFound { program },
        _ => Error::NotExecutable { program, cause },
    }
}

fn exec(command: &Command) -> io::Error {
    let (name, arguments) = (&command.arguments[0], &command.arguments);
    // It has been looked for already. If it fails, a shell would go on through `PATH`.
    if let Some(path) = command.path.as_ref().filter(|it| *it != name && it.to_bytes()[0] == b'/') {
        process::exec(path, arguments, &command.environment);
    }
    let error = process::exec(name, arguments, &command.environment);
    // The probe's variables must not be what breaks the kernel's limit.
    match command.plain_environment() {
        Some(plain) if error.raw_os_error() == Some(libc::E2BIG) => {
            process::exec(name, arguments, plain)
        }
        _ => error,
    }
}

impl Running {
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Collects the zombie.
    pub fn reap(self, clock: &Clock, counts_io: bool) -> Ended {
        let (at_ns, scratch) = (clock.elapsed_ns(), &mut [0; 4096]);
        let main_thread = Task::Thread(self.pid, self.pid)
            .thread_usage(scratch)
            .filter(|(stat, _)| stat.ppid == std::process::id())
            .map(|(stat, usage)| ThreadUsage {
                tid: self.pid,
                name: stat.name,
                usage,
                ends: false,
            });
        let before = procfs::reaped_children_io(scratch);
        let reap = || process::reap(self.pid);
        let ((status, used), all_io) =
            if counts_io { ReapedIo::measure(reap) } else { (reap(), None) };
        let io = before
            .zip(procfs::reaped_children_io(scratch))
            .map(|(before, after)| after.since(before));
        let reaped = Reaped {
            pid: self.pid,
            status,
            usage: used.usage,
            max_rss_bytes: used.max_rss_bytes,
            io,
        };
        Ended { at_ns, reaped, main_thread: main_thread.unwrap_or_default(), io: all_io }
    }
}
