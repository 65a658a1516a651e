//! Several runs in turn. A run takes its process over, so each gets one of its own.

use super::Status;
use super::witness::{GRACE, Witness};
use crate::Error;
use crate::os::descriptors::{self, wait_readable};
use crate::os::process::{self, Change};
use crate::os::signals::{self, Inbox, Inherited, Received};
use std::ffi::OsString;
use std::os::fd::AsFd;
use std::time::Instant;

/// The process that starts the runs. Signals that it gets go to the run that is under way.
pub struct Repeater {
    inherited: Inherited,
    inbox: Inbox,
    witness: Witness,
    /// As under `nohup`. A blocked signal arrives even if it is ignored.
    ignores_hangups: bool,
    is_asked_to_end: bool,
}

impl Repeater {
    /// Leaves all signals blocked. The calling process must have one thread.
    pub fn start(command: &[OsString]) -> Result<Self, Error> {
        let inherited = Inherited::take_over();
        let witness = Witness::start(command, &descriptors::inherited())
            .map_err(Error::during("start the signal witness"))?;
        let inbox = Inbox::open().map_err(Error::during("watch for signals"))?;
        let ignores_hangups = ignored_signals().is_some_and(|it| it >> (libc::SIGHUP - 1) & 1 == 1);
        Ok(Self { inherited, inbox, witness, ignores_hangups, is_asked_to_end: false })
    }

    /// Calls `run` in a new process, which ends with the status that it returns.
    pub fn run(&mut self, run: impl FnOnce() -> u8) -> Result<Status, Error> {
        let front = process::fork(|| {
            self.inherited.restore();
            process::exit_now(run().into())
        })
        .map_err(Error::during("start a run"))?;
        loop {
            match process::next_change(front) {
                Some(Change::Ended) => return Ok(Status(process::reap(front).0)),
                Some(Change::Stopped(signal)) => signals::suffer(signal),
                None => drop(wait_readable(&[Some(self.inbox.as_fd())], None)),
            }
            let deadline = Instant::now() + GRACE;
            for signal in self.take_signals() {
                if !self.witness.saw(&signal, deadline) {
                    signal.forward(front);
                }
            }
        }
    }

    /// Whether a signal has asked the job to end, during a run or since.
    pub fn is_asked_to_end(&mut self) -> bool {
        self.take_signals();
        self.is_asked_to_end
    }

    /// Those that others have sent.
    fn take_signals(&mut self) -> Vec<Received> {
        let mut signals = self.inbox.take();
        signals.retain(|it| {
            !(it.number == libc::SIGCHLD && it.is_from_kernel() || it.sender == std::process::id())
        });
        let is_ignored = |it: &Received| it.number == libc::SIGHUP && self.ignores_hangups;
        self.is_asked_to_end |= signals.iter().any(|it| it.asks_to_end() && !is_ignored(it));
        signals
    }
}

/// One bit for each, from signal 1 up.
fn ignored_signals() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}
