//! The process that the user started.

mod command;
mod limits;
mod program;
mod relay;
mod repetition;
mod witness;

pub use program::run_unmeasured;
pub use repetition::Repeater;

use crate::Error;
use crate::clock::{Clock, Source};
use crate::collector::{self, Assignment, Counting, Rank, Streaming};
use crate::message::Message;
use crate::os::arena::Arena;
use crate::os::signals::{self, Inbox, Inherited};
use crate::os::{descriptors, memory, process};
use command::Command;
use nonius_counters::{Plan, Trigger};
use nonius_profile::Profile;
use nonius_profile::store::{self, RunDir};
use nonius_wire::Verdict;
use nonius_wire::extra::{FOOTPRINT, SYNC_TIME};
use nonius_wire::region::MARKS_FUNCTIONS;
use program::Suspended;
use std::ffi::OsString;
use std::io::Read;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use witness::Witness;

/// How long saving may take before an interrupt makes the front leave the collector to it.
const PATIENCE: Duration = Duration::from_secs(2);

/// How far events may get ahead of the collector. Only as much as they do is ever resident.
const HOSTS_SPOOL_BYTES: u64 = 512 << 20;
const RANKS_SPOOL_BYTES: u64 = 128 << 20;

/// What the collector needs for a small job.
const LEAST_MEMORY_BYTES: usize = 16 << 20;

/// A command to measure.
pub struct Job<'a> {
    /// The program and its arguments. Not empty.
    pub command: &'a [OsString],
    /// The probe's library. Without it, only what the kernel knows is measured.
    pub probe: Option<&'a Path>,
    /// The events to count.
    pub plan: Plan,
    /// Functions built with `-finstrument-functions` are regions.
    pub functions: bool,
    /// Each process gets its `footprint`.
    pub footprints: bool,
    /// Each thread gets its `sync_ns`.
    pub sync_time: bool,
    /// The user's own metrics, to be saved with the run.
    pub metrics: &'a [String],
    /// Where to save the profile.
    pub store: Option<&'a RunDir>,
    /// The command is one rank of a parallel job.
    pub rank: Option<Rank>,
    /// Calls and regions are also recorded as events.
    pub streaming: Option<Streaming>,
    /// The event by which call stacks are sampled.
    pub trigger: Option<Trigger>,
    /// Is told, before the program starts, of what will not be measured.
    pub warn: &'a dyn Fn(&str),
}

/// A command that has run.
pub struct Finished {
    /// How it ended.
    pub status: Status,
    /// What `present` returned, unless the collector did not live to call it.
    pub text: Result<String, Loss>,
    /// If it failed, what measuring took of each low limit.
    pub shares_taken: Vec<String>,
}

/// Why the collector gave no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Loss {
    #[error("the collector was killed")]
    Killed,
    /// It aborted under a limit on memory.
    #[error("the collector ran out of memory (raise `ulimit -v` and -d)")]
    OutOfMemory,
    #[error("the collector failed, which is a bug in Nonius")]
    Failed,
}

/// How a program ended.
#[derive(Clone, Copy)]
pub struct Status(i32);

impl Status {
    /// Whether the program exited with 0.
    pub fn is_success(self) -> bool {
        self.0 == 0
    }

    fn was_asked_for(self) -> bool {
        libc::WIFSIGNALED(self.0) && signals::REQUESTS_TO_END.contains(&libc::WTERMSIG(self.0))
    }

    /// Ends this process by the program's signal, or returns the program's exit code.
    pub fn imitate(self) -> u8 {
        if !libc::WIFSIGNALED(self.0) {
            return libc::WEXITSTATUS(self.0) as u8;
        }
        // Our core file would replace the program's.
        let _ =
            rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
        signals::suffer(libc::WTERMSIG(self.0));
        // The first process of a container survives its own signals.
        128 + libc::WTERMSIG(self.0) as u8
    }
}

/// Runs `job` to its end. `present` is called in the collector's process, with the profile and the
/// outcome of saving it. For a rank it is called even if the front was killed, and if the
/// program failed, the collector prints the text itself.
///
/// This takes over the calling process, which must have one thread: it leaves all signals blocked,
/// and closes what the process inherited except standard error. After [`Error::Setup`] the process
/// is as it was, and fit for [`run_unmeasured`].
pub fn run(
    job: Job,
    present: impl FnOnce(&Profile, Result<(), store::Error>) -> String,
) -> Result<Finished, Error> {
    memory::check_room(LEAST_MEMORY_BYTES).map_err(Error::during("set memory aside"))?;
    let signals = Inherited::take_over();
    measure(job, signals, present).inspect_err(|error| {
        if error.is_of_setup() {
            signals.give_back();
        }
    })
}

fn measure(
    job: Job,
    inherited_signals: Inherited,
    present: impl FnOnce(&Profile, Result<(), store::Error>) -> String,
) -> Result<Finished, Error> {
    let inherited = descriptors::inherited();
    let source = Source::choose();
    let early_clock = Clock::start(source);
    let mut arena = job.probe.and_then(|_| {
        Arena::create()
            .inspect_err(|cause| (job.warn)(&crate::checks::no_shared_memory(cause)))
            .ok()
    });
    if let Some((arena, streaming)) = arena.as_mut().zip(job.streaming.as_ref()) {
        let bytes = if job.rank.is_some() { RANKS_SPOOL_BYTES } else { HOSTS_SPOOL_BYTES };
        if let Err(cause) = arena.add_spool(bytes, streaming.is_lossless) {
            (job.warn)(&format!(
                "no events will be recorded: cannot make shared memory for them: {cause}; {}",
                crate::checks::remedy_for_shared_memory(&cause)
            ));
        }
    }
    let command = Command::prepare(job.command, job.probe.zip(arena.as_ref()));

    let program = Suspended::fork(&command, inherited_signals)?;
    // Neither helper may hold the program's pipes open, or the gate that tells of its `exec`.
    let mut not_for_helpers = [inherited.as_slice(), &[program.gate()]].concat();
    let witness = Witness::start(job.command, &not_for_helpers)
        .map_err(Error::during("start the signal witness"))?;
    let counts_io = job.plan.counts_io();
    let counting = Counting::start(
        job.plan,
        program.pid(),
        arena.as_ref().filter(|_| command.verdict == Verdict::Probed),
    );
    let (mut link, far_end) = UnixStream::pair().map_err(Error::during("make a socket"))?;
    let inbox = Inbox::open().map_err(Error::during("watch for signals"))?;
    not_for_helpers.extend([witness.link(), link.as_raw_fd()]);

    if let Some(header) = arena.as_ref().map(Arena::header) {
        header.slow_clock.store((source == Source::Monotonic).into(), Relaxed);
        header.region_options.fetch_or(MARKS_FUNCTIONS * u32::from(job.functions), Relaxed);
        let extras = FOOTPRINT * u32::from(job.footprints) + SYNC_TIME * u32::from(job.sync_time);
        header.extras.store(extras, Relaxed);
        // The forks have taken long enough to give four digits.
        header.tick_rate.store(early_clock.calibrate().duration_ns(1 << 16) as u32, Relaxed);
    }
    let clock = Clock::start(source);
    let samples_stacks = job.trigger.is_some();
    let is_lossless = job.streaming.as_ref().is_some_and(|streaming| streaming.is_lossless);
    let assignment = Assignment {
        command: job.command,
        metrics: job.metrics,
        root: command.root(program.pid()),
        arena: arena.as_ref(),
        clock,
        counting,
        store: job.store,
        rank: job.rank,
        streaming: job.streaming,
        trigger: job.trigger,
        probe: job.probe,
        front: far_end,
    };
    not_for_helpers.retain(|&fd| fd != libc::STDERR_FILENO || job.rank.is_none());
    let collector = process::fork(|| {
        descriptors::disown(not_for_helpers);
        collector::serve(assignment, present);
    })
    .map_err(Error::during("start the collector"))?;
    if samples_stacks && let Some(reason) = collector::await_sampling(&link) {
        (job.warn)(&format!("call stacks will not be sampled: {reason}"));
    }
    if let Some(arena) = arena.as_ref().filter(|_| is_lossless) {
        await_watch(arena, collector);
    }

    let program = program.release(&command).inspect_err(|_| {
        signals::send(collector, libc::SIGKILL);
        process::reap(collector);
    })?;
    // If the collector is gone, that shows when its answer is due.
    let _ = Message::Started.send(&link);
    // Hydra kills a rank whose socket closes, and would report that in place of its real ending.
    let to_launcher = job.rank.and_then(|_| std::env::var("PMI_FD").ok()?.parse().ok());
    let is_kept = |fd| fd == libc::STDERR_FILENO || Some(fd) == to_launcher;
    descriptors::disown(inherited.into_iter().filter(|&fd| !is_kept(fd)));

    let tell = |message: Message| drop(message.send(&link));
    relay::until_end(program.pid(), collector, &inbox, &witness, tell);
    let ended = program.reap(&clock, counts_io);
    let _ = Message::Ended(ended).send(&link);
    drop(witness);
    let status = Status(ended.reaped.status);
    let probed = arena.as_ref().filter(|_| command.verdict == Verdict::Probed);
    let shares_taken = match status.is_success() || status.was_asked_for() {
        true => Vec::new(),
        false => limits::shares_taken(probed, samples_stacks.into()),
    };
    Ok(Finished { status, text: await_answer(collector, &mut link, &inbox), shares_taken })
}

/// A program that waits for room for its events must be sure to learn of the collector's death.
fn await_watch(arena: &Arena, collector: u32) {
    while arena.header().collector.load(Relaxed) == 0 {
        match process::next_change(collector) {
            Some(process::Change::Ended) => arena.abandon(),
            _ => std::thread::sleep(Duration::from_micros(100)),
        }
    }
}

fn await_answer(collector: u32, link: &mut UnixStream, inbox: &Inbox) -> Result<String, Loss> {
    let asked = Instant::now();
    while !descriptors::wait_readable(&[Some(link.as_fd()), Some(inbox.as_fd())], None)[0] {
        let is_interrupted = inbox
            .take()
            .iter()
            .any(|signal| [libc::SIGINT, libc::SIGTERM].contains(&signal.number));
        if is_interrupted && asked.elapsed() > PATIENCE {
            return Ok(String::new());
        }
    }
    let mut text = String::new();
    let read = link.read_to_string(&mut text);
    let (status, _) = process::reap(collector);
    match libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status)) {
        None if status == 0 && read.is_ok() => Ok(text),
        Some(libc::SIGKILL) => Err(Loss::Killed),
        Some(libc::SIGABRT) if memory::is_limited() => Err(Loss::OutOfMemory),
        _ => Err(Loss::Failed),
    }
}
