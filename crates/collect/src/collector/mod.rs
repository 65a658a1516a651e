//! The process that watches the job and saves its profile.

mod counting;
mod drain;
mod events;
mod intake;
mod mpi;
mod rank;
mod region;
mod sampler;
mod schedule;
mod stacks;
mod tally;
mod timeline;

pub use counting::Counting;
pub use events::Streaming;
pub use rank::Rank;
pub use stacks::await_start as await_sampling;

use crate::clock::Clock;
use crate::ledger::{Ledger, Root};
use crate::message::{Ended, Message};
use crate::os::arena::Arena;
use crate::os::descriptors::{raise_descriptor_limit, wait_readable};
use crate::os::{process, signals};
use drain::Drain;
use events::Recorder;
use nonius_profile::store::{self, Changes, PartWriter, RunDir};
use nonius_profile::{Machine, Profile, Run, Stacks, Text};
use sampler::Sampler;
use schedule::Chore;
use std::ffi::OsString;
use std::io::Write;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};
use timeline::Chronicle;

/// How long processes that outlive the command get to end with it, as after Ctrl-C they do.
const STRAGGLER_TIME: Duration = Duration::from_millis(100);
/// How long a checkpoint goes on looking up source lines.
const RESOLVING_TIME: Duration = Duration::from_millis(100);
/// Descriptors that neither counters nor process handles may take: half, within these bounds.
const SPARE_DESCRIPTORS: (u64, u64) = (16, 128);
/// Those that must be left once the rings of samples have theirs, to save and to read `/proc`.
const WORKING_DESCRIPTORS: usize = 4;

/// What the collector is given.
pub struct Assignment<'a> {
    pub command: &'a [OsString],
    pub metrics: &'a [String],
    pub root: Root,
    pub arena: Option<&'a Arena>,
    pub clock: Clock,
    pub counting: Counting,
    pub store: Option<&'a RunDir>,
    pub rank: Option<Rank>,
    pub streaming: Option<Streaming>,
    pub trigger: Option<nonius_counters::Trigger>,
    pub probe: Option<&'a std::path::Path>,
    pub front: UnixStream,
}

struct Collector<'a> {
    command: &'a [OsString],
    metrics: &'a [String],
    clock: Clock,
    ledger: Ledger,
    drain: Option<Drain<'a>>,
    recorder: Option<Recorder<'a>>,
    sampler: Sampler,
    stacks: Option<nonius_sampling::Sampler>,
    chronicle: Chronicle,
    machine: Machine,
    directory: Option<Text>,
    counting: Counting,
    writer: Option<PartWriter>,
    /// The link to the front, while that lives.
    front: Option<UnixStream>,
    front_pid: u32,
    front_is_stopped: bool,
}

/// The collector's whole life. Signals stay blocked, so only SIGKILL ends it early.
pub fn serve(
    assignment: Assignment,
    present: impl FnOnce(&Profile, Result<(), store::Error>) -> String,
) -> ! {
    let _ = rustix::process::setsid();
    let _ = rustix::thread::set_name(c"nonius-collect");
    let Assignment {
        command,
        metrics,
        root,
        arena,
        clock,
        mut counting,
        store,
        rank,
        streaming,
        trigger,
        probe,
        front,
    } = assignment;
    let last_words = rank.map(Rank::settle);
    if let Some(arena) = arena {
        arena.abandon_at_death();
    }
    let (limit, (fewest, most)) = (raise_descriptor_limit(), SPARE_DESCRIPTORS);
    let descriptors = limit.saturating_sub((limit / 2).clamp(fewest, most));
    counting.intake.limit_descriptors(descriptors - descriptors / 8);
    let host = crate::machine::host_name();
    let stacks = trigger.map(|trigger| {
        let (pid, host, probe) = (root.pid, host.clone(), probe.map(Into::into));
        let _set_aside = [(); WORKING_DESCRIPTORS].map(|()| front.try_clone());
        stacks::start(nonius_sampling::Request { trigger, pid, host, probe }, &front)
    });
    // Nothing is saved until the program is known to have started.
    let front = Message::receive(&front).map(|_| front);
    let recorder = streaming.map(|it| Recorder::open(it, arena, (command, &host, &clock)));
    let mut collector = Collector {
        command,
        metrics,
        clock,
        sampler: Sampler::new(root.pid, descriptors / 8),
        drain: arena.map(|arena| Drain::new(arena, recorder.is_some())),
        recorder,
        stacks,
        chronicle: Chronicle::new(host.clone(), clock.start_unix_ns),
        machine: crate::machine::describe(),
        directory: std::env::current_dir().ok().map(|path| path.as_os_str().as_bytes().into()),
        counting,
        writer: store.map(|store| store.writer(&host)),
        front,
        front_pid: root.ppid,
        front_is_stopped: false,
        ledger: Ledger::new(root, host, clock.start_unix_ns),
    };

    let ended = collector.watch();
    let wall_ns = collector.finish(ended);
    let (writer, front) = (collector.writer.take(), collector.front.take());
    collector.with_profile(wall_ns, true, |profile, recorder| {
        let saved = writer.map_or(Ok(()), |mut writer| writer.rewrite(profile));
        // Before the last rank looks at what all have stored.
        let notices = recorder.take().map(|recorder| recorder.close(profile)).unwrap_or_default();
        let present = |profile, saved| present(profile, saved) + &notices;
        match (front.as_ref(), last_words) {
            (_, Some(last_words)) if ended.is_none_or(|ended| ended.reaped.status != 0) => {
                last_words.say(&present(profile, saved));
            }
            (Some(mut front), last_words) => {
                let text = present(profile, saved);
                if let (Err(_), Some(last_words)) = (front.write_all(text.as_bytes()), last_words) {
                    last_words.say(&text);
                }
            }
            (None, _) => {}
        }
    });
    if let Some(arena) = arena {
        arena.abandon();
    }
    // The front is waiting, and freeing a large profile would only delay it.
    process::exit_now(0)
}

impl Collector<'_> {
    /// Keeps the books until the command ends, and returns the front's word on that if it lives.
    fn watch(&mut self) -> Option<Ended> {
        let (mut sampling, mut sending, mut noting) =
            (Chore::SAMPLE, Chore::SEND, Chore::NOTE_TOTALS);
        let is_watched = self.recorder.as_ref().is_some_and(Recorder::shows_saved_tallies);
        let mut saving = if is_watched { Chore::SAVE_WHILE_WATCHED } else { Chore::SAVE };
        let mut draining =
            self.recorder.as_ref().map_or(Chore::DRAIN, |_| Chore::DRAIN_WITH_EVENTS);
        loop {
            let due = draining.due().min(sampling.due()).min(saving.due()).min(noting.due());
            let mut watched = vec![
                self.front.as_ref().map(AsFd::as_fd),
                self.sampler.root_handle().filter(|_| self.front.is_none()),
            ];
            watched.extend(self.counting.intake.sockets().map(Some));
            let ready = wait_readable(&watched, Some(due.saturating_sub(self.clock.elapsed())));
            if ready[2..].contains(&true) {
                self.counting.intake.receive();
            }
            if let Some(front) = self.front.as_ref().filter(|_| ready[0]) {
                match Message::receive(front) {
                    Some(Message::Ended(ended)) => return Some(ended),
                    Some(Message::Stopped) => self.front_is_stopped = true,
                    Some(Message::Warned) => saving.hurry(),
                    Some(Message::Started) => {}
                    None => {
                        // Whoever killed the front may be about to kill us.
                        self.front = None;
                        self.checkpoint();
                    }
                }
            }

            let clock = self.clock;
            draining.run_if_due(&clock, || self.drain(false));
            sampling.run_if_due(&clock, || self.sample());
            if noting.due() <= clock.elapsed() {
                // So that the chore's cost is only what it adds.
                self.drain(false);
                noting.run_if_due(&clock, || self.note_totals(None));
                noting.keep_within(Chronicle::next_after(clock.elapsed()));
            }
            saving.run_if_due(&clock, || self.checkpoint());
            if self.recorder.as_ref().is_some_and(Recorder::wants_tallies) {
                sending.run_if_due(&clock, || self.send_tallies());
            }
            if self.front.is_none() && (ready[1] || self.ledger.root_is_gone()) {
                return None;
            }
        }
    }

    /// Reads the shared memory, and says whether there was news.
    fn drain(&mut self, with_live_tallies: bool) -> bool {
        self.counting.intake.receive();
        self.counting.close(self.ledger.take_ended_threads());
        let (Some(drain), ledger) = (&mut self.drain, &mut self.ledger) else { return false };
        let Some(recorder) = &mut self.recorder else {
            return drain.run(ledger, &self.clock.calibrate(), with_live_tallies);
        };
        self.clock.fix_rate();
        let (looks, now) = (recorder.look(ledger), self.clock.calibrate());
        let has_records = drain.run(ledger, &now, with_live_tallies);
        if drain.is_waiting() {
            drain.run(ledger, &self.clock.calibrate(), with_live_tallies);
        }
        for (owner, definition) in drain.definitions.iter_mut().flat_map(|it| it.drain(..)) {
            recorder.define(owner, definition);
        }
        recorder.take(looks, ledger, &now) | has_records
    }

    fn send_tallies(&mut self) -> bool {
        self.drain(true);
        self.counting.read_open();
        self.with_profile(self.clock.elapsed_ns(), false, |profile, recorder| {
            recorder.iter_mut().for_each(|recorder| recorder.send_tallies(profile));
        });
        false
    }

    fn sample(&mut self) -> bool {
        // The sampler must know of every process that has announced itself.
        self.drain(false);
        self.sampler.run(&mut self.ledger, &self.clock, false);
        self.counting.follow();
        // If the program alone was continued or killed, nothing else would wake the front.
        if self.front_is_stopped
            && self.front.is_some()
            && !sampler::is_stopped(self.ledger.root_pid())
        {
            signals::send(self.front_pid, libc::SIGCONT);
            self.front_is_stopped = false;
        }
        false
    }

    fn note_totals(&mut self, end_ns: Option<u64>) -> bool {
        self.drain(true);
        // After the reading, or a delay would put later work into this moment.
        let at_ns = end_ns.unwrap_or_else(|| self.clock.elapsed_ns());
        self.chronicle.note(&mut self.ledger, at_ns, self.sampler.has_proc);
        false
    }

    fn checkpoint(&mut self) -> bool {
        self.drain(true);
        self.gather_stacks();
        self.save(self.clock.elapsed_ns());
        // After the save, which must not wait for a large program's debug information.
        if !self.is_resolved() {
            self.resolve(Some(Instant::now() + RESOLVING_TIME));
            // A job that hangs is killed for it, and its report should say on which line.
            self.save(self.clock.elapsed_ns());
        }
        false
    }

    fn gather_stacks(&mut self) {
        self.stacks.iter_mut().for_each(|stacks| stacks.gather(&mut self.ledger.sites.symbols));
    }

    fn is_resolved(&self) -> bool {
        self.ledger.sites.are_resolved() && self.stacks.iter().all(|it| it.book.is_resolved())
    }

    fn resolve(&mut self, deadline: Option<Instant>) {
        let sites = &mut self.ledger.sites;
        sites.resolve(deadline);
        self.stacks.iter_mut().for_each(|it| it.book.resolve(&mut sites.symbols, deadline));
    }

    fn save(&mut self, wall_ns: u64) {
        let Some(mut writer) = self.writer.take() else { return };
        self.counting.read_open();
        let mut processes = self.ledger.take_changed_processes(&self.counting);
        let stacks = self.stacks.as_mut().map(|it| it.book.take_changes()).unwrap_or_default();
        let timeline = self.chronicle.take_changes();
        // A failure makes the next save a rewrite, and the last one's is reported.
        let _ = if writer.wants_rewrite() {
            self.ledger.take_changes(processes);
            self.with_profile(wall_ns, false, |profile, _| writer.rewrite(profile))
        } else {
            self.counting.amend(&mut processes);
            let run = self.run(wall_ns, false);
            writer
                .append(&run, &Changes { stacks, timeline, ..self.ledger.take_changes(processes) })
        };
        self.writer = Some(writer);
    }

    /// Brings the books up to date for the last time, and returns the command's wall time.
    fn finish(&mut self, ended: Option<Ended>) -> u64 {
        let wall_ns = ended.map_or(self.clock.elapsed_ns(), |ended| ended.at_ns);
        self.counting.finish(ended.and_then(|ended| ended.io));
        self.drain(false);
        if let Some(ended) = &ended {
            self.ledger.reap_root(ended);
        }
        let deadline = Instant::now() + STRAGGLER_TIME;
        loop {
            self.sampler.run(&mut self.ledger, &self.clock, true);
            self.drain(true);
            if !self.ledger.has_live_processes() || Instant::now() > deadline {
                break;
            }
            std::thread::sleep(STRAGGLER_TIME / 20);
        }
        // Once more, for records that were too new to be put in order.
        self.note_totals(Some(wall_ns));
        self.chronicle.settle(self.ledger.moment(wall_ns).mpi_ns);
        self.stacks.iter_mut().for_each(nonius_sampling::Sampler::stop);
        self.gather_stacks();
        if !self.is_resolved() {
            self.save(wall_ns);
            self.resolve(None);
        }
        self.counting.read_open();
        self.finish_events(wall_ns);
        wall_ns
    }

    fn finish_events(&mut self, wall_ns: u64) {
        if self.recorder.is_some() {
            // An analyzer may keep us waiting.
            self.save(wall_ns);
        }
        while self.recorder.as_ref().is_some_and(|recorder| recorder.is_held_up) {
            std::thread::sleep(Duration::from_millis(1));
            self.drain(true);
        }
        self.recorder.iter_mut().for_each(Recorder::flush);
    }

    fn with_profile<R>(
        &mut self,
        wall_ns: u64,
        complete: bool,
        use_it: impl FnOnce(&Profile, &mut Option<Recorder>) -> R,
    ) -> R {
        let mut processes = self.ledger.processes(&self.counting);
        self.counting.amend(&mut processes);
        let run = self.run(wall_ns, complete);
        let mut none = Stacks::default();
        let stacks = self.stacks.as_mut().map_or(&mut none, |it| &mut it.book.stacks);
        let timeline = Some(&self.chronicle.timeline).filter(|it| !it.moments.is_empty());
        let timelines = Vec::from_iter(timeline.cloned());
        let rest = Profile { run, processes, timelines, ..Profile::default() };
        self.ledger.with_profile(rest, stacks, |it| use_it(it, &mut self.recorder))
    }

    fn run(&self, wall_ns: u64, complete: bool) -> Run {
        let mut gaps = self.ledger.gaps();
        gaps.extend(self.drain.iter().flat_map(Drain::gaps));
        gaps.extend(self.recorder.iter().flat_map(Recorder::gaps));
        for (gap, number) in self.counting.gaps() {
            *gaps.entry(gap).or_default() += number;
        }
        gaps.retain(|_, count| *count > 0);
        Run {
            command: self.command.iter().map(|word| word.as_bytes().into()).collect(),
            start_unix_ns: self.clock.start_unix_ns,
            wall_ns,
            complete,
            events: self.counting.events(&self.ledger, &gaps, self.clock.start_unix_ns, wall_ns),
            gaps,
            region_cost: self.ledger.region_cost(&self.counting),
            misuses: self.ledger.regions.misuses.clone(),
            mounts: self.ledger.files.mounts.used(),
            metrics: self.metrics.to_vec(),
            sampling: self.stacks.iter().map(|it| it.sampling().clone()).collect(),
            machines: [self.machine.clone()].into(),
            directory: self.directory.clone(),
            totals_only: false,
            repeats: Vec::new(),
        }
    }
}
