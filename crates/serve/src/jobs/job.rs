//! One job's analyses, and the thread that saves them.

use crate::{Home, Shared, lock, spawn};
use nonius_plugins::{Analyses, Error, Pace, Results};
use nonius_profile::store::{self, JobId, RunDir};
use nonius_trace::net::{Hello, Progress, Reason, Refusal};
use nonius_trace::{JobLocus, Pack};
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const SAVE_PAUSE: Duration = Duration::from_millis(500);
/// The pause is longer where that would make saving more than this share of the time.
const TIME_PER_SAVE_COST: u32 = 10;

pub struct Job {
    pub id: u64,
    state: Mutex<State>,
    change: Condvar,
    /// Checking a snapshot takes many times its size, so a job's streams take turns.
    pub checking: Mutex<()>,
}

#[derive(Default)]
pub struct State {
    /// From the first stream until the analyses are finished.
    pub work: Option<Work>,
    /// It has left the register, so a stream that comes now starts it anew.
    pub is_gone: bool,
    pub is_finishing: bool,
}

pub struct Work {
    pub run: RunDir,
    pub analyses: Analyses,
    /// Room to decode in.
    pub pack: Pack,
    pub streams: HashMap<u64, Account>,
    /// The stream of each rank.
    pub ranks: HashMap<u32, u64>,
    pub connected: usize,
    /// How many streams it has seen closed, and is to see.
    pub closed: usize,
    pub share: Option<u32>,
    pub last_left: Instant,
    /// The number of the latest change, of that which a stream waits for, and of that which the
    /// latest try to save covered.
    pub changed: u64,
    pub wanted: u64,
    pub tried: u64,
    /// Trouble with the disk is told once.
    pub has_complained: bool,
}

/// What a job has of one stream, with what earlier analyzers saved.
#[derive(Default)]
pub struct Account {
    pub socket: Option<Arc<TcpStream>>,
    /// A pack that starts before this event has been seen, or was given up.
    pub next_event: u64,
    pub progress: Progress,
    pub is_closed: bool,
}

impl Job {
    pub fn new(id: u64) -> Self {
        Self { id, state: Mutex::default(), change: Condvar::new(), checking: Mutex::new(()) }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn wake(&self) {
        self.change.notify_all();
    }

    pub fn wait<'a>(&self, state: MutexGuard<'a, State>, most: Duration) -> MutexGuard<'a, State> {
        self.change.wait_timeout(state, most).unwrap_or_else(PoisonError::into_inner).0
    }

    /// Its streams can still be told what was saved.
    pub fn hang_up(&self) {
        let state = self.state();
        let accounts = state.work.iter().flat_map(|work| work.streams.values());
        for socket in accounts.filter_map(|account| account.socket.as_ref()) {
            let _ = socket.shutdown(Shutdown::Read);
        }
        self.wake();
    }

    /// For its first stream, under its lock.
    pub fn start(
        self: &Arc<Self>,
        shared: &Arc<Shared>,
        hello: &Hello,
        locus: &JobLocus,
        ranks: HashMap<u32, u64>,
    ) -> Result<Work, Refusal> {
        let job = locus.rank.map(|_| JobId { key: Some(self.id), size: locus.streams });
        let run = match &shared.settings.home {
            Home::Parent(parent) => RunDir::for_streams(parent, self.id, job),
            Home::Run(path) => RunDir::open(path),
        };
        let run = run.map_err(|error| Reason::Storage.saying(in_words(error)))?;
        let earlier = Results::load(run.path()).map_err(|error| Reason::Storage.saying(error))?;
        let streams = earlier.iter().flat_map(|it| it.events.streams.iter()).map(|(&id, it)| {
            let progress = Progress { taken: it.arrived, saved: it.arrived };
            (id, Account { next_event: it.happened, progress, ..Account::default() })
        });

        let (job, theirs) = (self.clone(), shared.clone());
        spawn("job", move || Keeper { job, shared: theirs }.keep())
            .map_err(|cause| Reason::Busy.saying(format!("it cannot start a thread: {cause}")))?;
        if let Home::Parent(_) = shared.settings.home {
            let program = locus.command.first().map_or(&[][..], |it| &it[..it.len().min(200)]);
            let (program, path) = (String::from_utf8_lossy(program), run.path().display());
            shared.log.say(format!("receiving {program:?} in {path}"));
        }
        Ok(Work {
            analyses: Analyses::new(&shared.settings.plugins, Pace::Drop),
            streams: streams.collect(),
            ranks,
            run,
            pack: Pack::default(),
            connected: 0,
            closed: 0,
            share: hello.share,
            last_left: Instant::now(),
            changed: 0,
            wanted: 0,
            tried: 0,
            has_complained: false,
        })
    }

    /// Under its lock.
    pub fn remove(&self, state: &mut State, shared: &Shared) {
        (state.is_gone, state.is_finishing) = (true, false);
        shared.jobs.update(|register| drop(register.by_id.remove(&self.id)));
        self.wake();
    }
}

impl Work {
    /// Whether every stream that was to come has closed.
    pub fn is_whole(&self) -> bool {
        self.connected == 0 && self.share.is_some_and(|share| self.closed >= share as usize)
    }

    pub fn complain(&mut self, shared: &Shared, error: impl std::fmt::Display) {
        if !std::mem::replace(&mut self.has_complained, true) {
            shared.log.say(format!("results are not being saved: {error}"));
        }
    }
}

/// The store's own advice is for `nonius run`.
pub fn in_words(error: store::Error) -> String {
    match error {
        store::Error::Write { path, cause } => {
            format!("cannot write {path:?}: {cause}; mend that, or give the analyzer another --dir")
        }
        other => other.to_string(),
    }
}

/// However it ends, the job leaves the register.
struct Keeper {
    job: Arc<Job>,
    shared: Arc<Shared>,
}

impl Keeper {
    fn keep(&self) {
        let (job, linger) = (&self.job, self.shared.settings.limits.linger);
        // The results of each start are a part of their own, and a report merges them.
        let part = RandomState::new().hash_one(std::process::id());
        let (mut state, mut due) = (job.state(), Instant::now());
        while let Some(work) = &mut state.work {
            let until_due = due.saturating_duration_since(Instant::now());
            let is_idle = work.connected == 0
                && (self.shared.jobs.are_ending() || work.last_left.elapsed() >= linger);
            if is_idle || work.is_whole() {
                let work = state.work.take();
                state.is_finishing = true;
                drop(state);
                return work.into_iter().for_each(|work| self.finish(work, part));
            } else if work.changed == work.tried {
                state = job.wait(state, linger.min(Duration::from_secs(1)));
            } else if work.wanted <= work.tried && !until_due.is_zero() {
                state = job.wait(state, until_due);
            } else {
                let (began, covered) = (Instant::now(), work.changed);
                let (results, run) = (work.analyses.snapshot(), work.run.clone());
                let taken = work.streams.iter().map(|(&id, it)| (id, it.progress.taken));
                let taken: Vec<_> = taken.collect();
                drop(state);
                let saved = self.save(results, &run, part);
                due = began + SAVE_PAUSE.max(began.elapsed() * TIME_PER_SAVE_COST);
                state = job.state();
                let Some(work) = &mut state.work else { return };
                work.tried = covered;
                match saved {
                    Ok(()) => taken.into_iter().for_each(|(id, taken)| {
                        work.streams.entry(id).or_default().progress.saved = taken;
                    }),
                    Err(error) => work.complain(&self.shared, error),
                }
                job.wake();
            }
        }
    }

    /// The clocks of two analyzers' hosts may differ by any amount, which a merge must know.
    fn save(&self, mut results: Results, run: &RunDir, part: u64) -> Result<(), Error> {
        if let Home::Parent(_) = self.shared.settings.home {
            results.events.references.insert(self.shared.boot_id.trim().to_owned(), 1);
        }
        results.save(run.path(), part)
    }

    fn finish(&self, work: Work, part: u64) {
        let (path, log) = (work.run.path().display(), &self.shared.log);
        // The user's programs may take their time, or never end.
        if work.changed != work.tried {
            let _ = self.save(work.analyses.snapshot(), &work.run, part);
        }
        let results = work.analyses.finish(&work.run.load().unwrap_or_default());
        let cut = results.events.unclosed();
        match (self.save(results, &work.run, part), &self.shared.settings.home) {
            (Err(error), _) => log.say(format!("results were not saved: {error}")),
            (Ok(()), Home::Parent(_)) => {
                let cut = if cut > 0 {
                    format!(", with {cut} of its streams cut short")
                } else {
                    "".into()
                };
                log.say(format!("saved{cut}; see it with: nonius report {path}"));
            }
            (Ok(()), Home::Run(_)) => {}
        }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let mut state = self.job.state();
        state.work = None;
        self.job.remove(&mut state, &self.shared);
    }
}
