//! A plug-in's process, and the threads at its three pipes. Only they can be held up by it.

use super::lines::Line;
use super::{Pace, Plugin};
use nonius_trace::Kind;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use std::collections::VecDeque;
use std::io::{self, BufReader, BufWriter, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

const MOST_RESULT_BYTES: u64 = 4 << 20;
const KEPT_COMPLAINT_BYTES: usize = 1000;
/// After each read from an analyzer's plug-in, so that one which prints for ever takes no core.
const REST: Duration = Duration::from_millis(2);

/// A line that is yet to be written.
pub struct Queued {
    pub line: Line,
    pub bytes: usize,
    pub events: u64,
}

/// What the threads share with the analysis.
#[derive(Default)]
pub struct State {
    pub queue: VecDeque<Queued>,
    pub queued_bytes: usize,
    /// Nothing more will be queued.
    pub is_last_queued: bool,
    /// The program has stopped reading, or has been given everything.
    pub is_deaf: bool,
    /// It has closed its output, or printed what is no result.
    pub is_mute: bool,
    /// Its standard error has ended.
    pub has_complained: bool,
    /// Events that were written, or are being.
    pub taken: u64,
    /// The last value that it printed.
    pub result: Option<String>,
    /// What was wrong with its output.
    pub fault: Option<String>,
    /// The end of its standard error.
    pub complaint: Vec<u8>,
}

#[derive(Default)]
pub struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

impl Shared {
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.lock());
        self.changed.notify_all();
    }

    pub fn wait(&self, most: Duration, is_met: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = self.changed.wait_timeout_while(self.lock(), most, |state| !is_met(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

/// To drop it kills the program and, if it is an analyzer's, all that it started.
pub struct Program {
    /// It is reaped last, so that its group's id stays its own.
    child: Child,
    shared: Arc<Shared>,
}

impl Program {
    pub fn start(plugin: &Plugin, pace: Pace, shared: &Arc<Shared>) -> io::Result<Self> {
        let mut command = Command::new("/bin/sh");
        command.arg("-c").arg(&plugin.command);
        // That of a report stays in its group, so that Ctrl-C ends both.
        if pace == Pace::Drop {
            command.process_group(0);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(if pace == Pace::Drop { Stdio::piped() } else { Stdio::inherit() });
        let mut program = Self { child: command.spawn()?, shared: shared.clone() };
        let rest = if pace == Pace::Drop { REST } else { Duration::ZERO };
        let (child, kinds) = (&mut program.child, plugin.kinds.clone());
        attend(child.stdin.take(), shared, move |pipe, shared| write(pipe, &kinds, shared))?;
        attend(child.stdout.take(), shared, move |pipe, shared| read(pipe, rest, shared))?;
        shared.lock().has_complained = child.stderr.is_none();
        attend(child.stderr.take(), shared, listen)?;
        Ok(program)
    }

    /// `None` while it runs, and then how it failed, if it did.
    pub fn ending(&self) -> Option<Result<(), String>> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        // Where SIGCHLD is ignored, the kernel has reaped it and forgotten how it ended.
        let Ok(status) = waitid(WaitId::Pid(Pid::from_child(&self.child)), options) else {
            return Some(Ok(()));
        };
        status.map(|status| match (status.exit_status(), status.terminating_signal()) {
            (Some(code @ 1..), _) => Err(format!("it exited with code {code}")),
            (_, Some(signal)) => Err(format!("it was killed by signal {signal}")),
            _ => Ok(()),
        })
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        // It may have left its group.
        let _ = self.child.kill().and_then(|()| self.child.wait());
        self.shared.change(|state| state.is_last_queued = true);
    }
}

fn attend<P: Send + 'static>(
    pipe: Option<P>,
    shared: &Arc<Shared>,
    work: impl FnOnce(P, &Shared) + Send + 'static,
) -> io::Result<()> {
    let (Some(pipe), shared) = (pipe, shared.clone()) else { return Ok(()) };
    thread::Builder::new().name("plug-in".into()).spawn(move || work(pipe, &shared)).map(drop)
}

fn write(pipe: ChildStdin, kinds: &[Kind], shared: &Shared) {
    let mut pipe = BufWriter::with_capacity(1 << 16, pipe);
    let unwritten = loop {
        let mut state = shared.wait(Duration::MAX, |it| it.is_last_queued || !it.queue.is_empty());
        let Some(Queued { line, bytes, events }) = state.queue.pop_front() else { break 0 };
        state.queued_bytes -= bytes;
        state.taken += events;
        drop(state);
        shared.changed.notify_all();
        if line.write(kinds, &mut pipe).is_err() {
            break events;
        }
    };
    shared.change(|state| {
        (state.is_deaf, state.queued_bytes) = (true, 0);
        state.taken -= unwritten;
        state.queue.clear();
    });
}

fn read(pipe: ChildStdout, rest: Duration, shared: &Shared) {
    let mut pipe = BufReader::new(pipe);
    let fault = loop {
        let mut limited = pipe.by_ref().take(MOST_RESULT_BYTES);
        let values = serde_json::Deserializer::from_reader(&mut limited);
        let value = values.into_iter::<serde_json::Value>().next();
        match value {
            _ if limited.limit() == 0 => {
                break Some(format!("it printed a value of over {} MiB", MOST_RESULT_BYTES >> 20));
            }
            None => break None,
            Some(Err(cause)) => break Some(format!("what it printed is not JSON: {cause}")),
            Some(Ok(value)) => {
                let text = value.to_string();
                let pause = rest * (1 + text.len() as u32 / 4096);
                shared.lock().result = Some(text);
                // What is left of a program that has been told the end must be read in time.
                drop(shared.wait(pause, |state| state.is_last_queued));
            }
        }
    };
    shared.change(|state| (state.is_mute, state.fault) = (true, fault));
}

fn listen(mut pipe: ChildStderr, shared: &Shared) {
    let mut buffer = [0; 1 << 14];
    while let Ok(length @ 1..) = pipe.read(&mut buffer) {
        shared.change(|State { complaint, .. }| {
            complaint.extend(&buffer[..length]);
            complaint.drain(..complaint.len().saturating_sub(KEPT_COMPLAINT_BYTES));
        });
        thread::sleep(REST);
    }
    shared.change(|state| state.has_complained = true);
}
