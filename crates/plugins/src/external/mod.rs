//! The user's own analyses: programs that read JSON lines and print JSON.

mod lines;
mod plugin;
mod program;

pub use plugin::Plugin;

use crate::merge::by_field;
use crate::{Analysis, Batch, Clocks, Results};
use lines::Line;
use nonius_profile::Profile;
use nonius_trace::{Descriptor, Kind, Pack, Subject};
use program::{Program, Queued, Shared, State};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::{Duration, Instant};

const MOST_QUEUED_BYTES: usize = 16 << 20;
/// Once its job has ended, an analyzer's plug-in has this long for the packs that are queued,
const TIME_TO_CATCH_UP: Duration = Duration::from_secs(2);
/// and then this long to end.
const TIME_TO_END: Duration = Duration::from_secs(3);
/// For reading what a program left in its pipes. One that it started may hold them open.
const TIME_TO_DRAIN: Duration = Duration::from_secs(2);
const LOOK_EVERY: Duration = Duration::from_millis(10);

/// What to do when a plug-in's program reads more slowly than events come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Drop its packs, and count them. For running jobs.
    Drop,
    /// Wait for it. For a stored trace.
    Wait,
}

/// The results of one plug-in. Nonius cannot add them up, so parts stay apart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Output {
    /// The last value that each of its programs printed, as JSON.
    pub results: Vec<String>,
    /// The events that it subscribed to, and was not given.
    pub dropped: u64,
    /// What went wrong.
    pub errors: Vec<String>,
    /// How many of its programs had not ended.
    pub running: u64,
}
by_field!(Output: results, dropped, errors, running);

pub(crate) struct External {
    plugin: Plugin,
    pace: Pace,
    shared: Arc<Shared>,
    /// Afterwards, how it ended.
    program: Result<Program, Result<(), String>>,
    offered: u64,
}

impl External {
    pub fn start(plugin: &Plugin, pace: Pace) -> Self {
        let shared = Arc::default();
        let program = Program::start(plugin, pace, &shared);
        let program = program.map_err(|cause| Err(format!("it could not be started: {cause}")));
        Self { plugin: plugin.clone(), pace, shared, program, offered: 0 }
    }

    /// Queues a line if fewer than `room` bytes are. It is made only then.
    fn offer(&mut self, room: usize, bytes: usize, events: u64, line: impl FnOnce() -> Line) {
        self.offered += events;
        let Ok(program) = &self.program else { return };
        let is_over = |state: &State| state.is_deaf || state.fault.is_some();
        let may_go_on = |state: &State| state.queued_bytes < room || is_over(state);
        while self.pace == Pace::Wait
            && !may_go_on(&self.shared.wait(LOOK_EVERY, may_go_on))
            && program.ending().is_none()
        {}
        let has_room = |state: &State| state.queued_bytes < room && !is_over(state);
        if has_room(&self.shared.lock()) {
            let queued = Queued { line: line(), bytes, events };
            self.shared.change(|state| {
                state.queued_bytes += bytes;
                state.queue.push_back(queued);
            });
        }
    }

    /// How the program has ended, unless it outlasts its time.
    fn wait_for(&self, program: &Program, time: Duration) -> Option<Result<(), String>> {
        let deadline = (self.pace == Pace::Drop).then(|| Instant::now() + time);
        loop {
            // Its fault is all that there is to say, and it may never end.
            if self.shared.wait(LOOK_EVERY, |it| it.fault.is_some()).fault.is_some() {
                return Some(Ok(()));
            }
            let ending = program.ending();
            if ending.is_some() || deadline.is_some_and(|it| Instant::now() >= it) {
                return ending;
            }
        }
    }
}

fn bytes_in_memory(pack: &Pack) -> usize {
    let text = |subject: &Subject| match subject {
        Subject::None | Subject::Cpu { .. } => 0,
        Subject::Fact { key, value } => key.len() + value.len(),
        Subject::Members { ranks, remote, .. } => {
            size_of_val(&ranks[..]) + size_of_val(&remote[..])
        }
        Subject::Mpi { function, .. } => function.len(),
        Subject::Posix { operation, path, .. } => operation.len() + path.len(),
        Subject::Enter { name, .. } | Subject::Leave { name, .. } => name.len(),
        Subject::Module { path, build_id, .. } => path.len() + build_id.len(),
    };
    let subjects: usize = pack.subjects.iter().map(|it| size_of_val(it) + text(it)).sum();
    size_of::<Queued>()
        + subjects
        + size_of_val(&pack.events[..])
        + size_of_val(&pack.transfers[..])
}

impl Analysis for External {
    fn kinds(&self) -> &[Kind] {
        &self.plugin.kinds
    }

    /// Descriptors have room of their own, so that packs do not crowd them out.
    fn describe(&mut self, descriptor: &Descriptor) {
        let words = descriptor.locus.command.iter().map(|word| size_of_val(word) + word.len());
        let bytes = size_of::<Queued>() + descriptor.locus.host.len() + words.sum::<usize>();
        self.offer(4 * MOST_QUEUED_BYTES, bytes, 0, || Line::Descriptor(descriptor.clone()));
    }

    fn take(&mut self, &Batch { pack, stream, clocks, clock, .. }: &Batch) {
        let crate::Alignment { offset_ns, error_ns, .. } = clocks.alignment(clock);
        let line = || Line::Pack { pack: pack.clone(), stream, offset_ns, error_ns };
        let events = lines::count(pack, &self.plugin.kinds);
        self.offer(MOST_QUEUED_BYTES, bytes_in_memory(pack), events, line);
    }

    fn finish(&mut self, profile: &Profile, _: &Clocks) {
        self.offer(usize::MAX, 0, 0, || Line::Sites(profile.sites.clone()));
        self.shared.change(|state| state.is_last_queued = true);
        let Ok(program) = &self.program else { return };
        let ending = self.wait_for(program, TIME_TO_CATCH_UP).or_else(|| {
            self.shared.lock().queue.retain(|queued| queued.events == 0);
            self.wait_for(program, TIME_TO_END)
        });
        let seconds = (TIME_TO_CATCH_UP + TIME_TO_END).as_secs();
        let late = || Err(format!("it was killed, having not ended {seconds} s after its job"));
        self.program = Err(ending.unwrap_or_else(late));
        let are_closed = |it: &State| it.is_deaf && it.is_mute && it.has_complained;
        self.shared.wait(TIME_TO_DRAIN, are_closed).queue.clear();
    }

    fn report(&self, results: &mut Results) {
        let ending = self.program.as_ref().map_or_else(|it| Some(it.clone()), Program::ending);
        let state = self.shared.lock();
        let is_silent = matches!(ending, Some(Ok(()))) && state.is_mute && state.result.is_none();
        let error = state.fault.clone().or(ending.and_then(Result::err));
        let error = error.or(is_silent.then(|| "it printed nothing".to_owned()));
        let complaint = String::from_utf8_lossy(state.complaint.trim_ascii());
        let errors = error.map(|error| match complaint.is_empty() {
            true => error,
            false => format!("{error}; its standard error ends: {complaint}"),
        });
        let queued: u64 = state.queue.iter().map(|queued| queued.events).sum();
        let output = Output {
            results: state.result.iter().cloned().collect(),
            dropped: self.offered - state.taken - queued,
            errors: errors.into_iter().collect(),
            running: self.program.is_ok().into(),
        };
        results.plugins.add(self.plugin.name.clone(), output);
    }
}
