//! Several runs in turn. A run takes its process over, so each gets one of its own.

use super::witness::Witness;
use super::{Status, relay};
use crate::Error;
use crate::os::process;
use crate::os::signals::{Inbox, Inherited};
use std::ffi::OsString;

/// The process that starts the runs. Signals that it gets go to the run that is under way.
pub struct Repeater {
    inherited: Inherited,
    inbox: Inbox,
    witness: Witness,
    /// A signal has asked the job to end.
    pub is_asked_to_end: bool,
}

impl Repeater {
    /// Leaves all signals blocked. The calling process must have one thread.
    pub fn start(command: &[OsString]) -> Result<Self, Error> {
        let inherited = Inherited::take_over();
        let witness = Witness::start(command, &crate::os::descriptors::inherited())
            .map_err(Error::during("start the signal witness"))?;
        let inbox = Inbox::open().map_err(Error::during("watch for signals"))?;
        Ok(Self { inherited, inbox, witness, is_asked_to_end: false })
    }

    /// Calls `run` in a new process, which ends with the status that it returns.
    pub fn run(&mut self, run: impl FnOnce() -> u8) -> Result<Status, Error> {
        let front = process::fork(|| {
            self.inherited.restore();
            process::exit_now(run().into())
        })
        .map_err(Error::during("start a run"))?;
        relay::until_end(front, None, &self.inbox, &self.witness, |message| {
            self.is_asked_to_end |= matches!(message, crate::message::Message::Warned);
        });
        // One that came with the end.
        self.is_asked_to_end |= self.inbox.take().iter().any(|signal| signal.asks_to_end());
        Ok(Status(process::reap(front).0))
    }
}
