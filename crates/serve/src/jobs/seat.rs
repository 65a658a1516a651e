//! A connection's place in its job.

use super::job::{Account, Job, Work, in_words};
use crate::{Home, Shared, lock};
use nonius_plugins::StreamId;
use nonius_profile::store::{RunDir, snapshot};
use nonius_trace::Descriptor;
use nonius_trace::net::{Hello, Offset, Progress, Reason, Refusal};
use std::collections::HashMap;
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

const MOST_STREAMS: usize = 1 << 17;
/// The job's last stream is answered when the user's own analyses have ended, or after this.
const FINISHING: Duration = Duration::from_secs(1);
/// A collector gives up on an analyzer that is silent, so one that is saving says so this often.
const HEARTBEAT: Duration = Duration::from_millis(500);
/// Every change is signalled, so this only bounds the cost of a mistake.
const LOOK: Duration = Duration::from_secs(1);

/// A stream has one at a time, and its job goes on while any is held.
pub struct Seat {
    shared: Arc<Shared>,
    job: Arc<Job>,
    run: RunDir,
    rank: Option<u32>,
    stream: u64,
    id: StreamId,
}

impl Seat {
    /// An earlier connection of the stream, which its collector has given up, is ended.
    pub fn take(
        shared: &Arc<Shared>,
        hello: &Hello,
        opening: &Descriptor,
        socket: &Arc<TcpStream>,
    ) -> Result<Self, Refusal> {
        let (locus, mut number) = (&opening.locus, opening.locus.job);
        loop {
            let job = shared.jobs.find_or_add(number, shared.settings.limits.jobs)?;
            let mut state = job.state();
            if state.is_gone {
                continue;
            } else if state.is_finishing {
                drop(job.wait(state, LOOK));
                continue;
            }
            // A launcher may give two jobs one name. A rank that finds its place taken is the later's.
            let is_taken = |ranks: &HashMap<u32, u64>| {
                locus.rank.and_then(|rank| ranks.get(&rank)).is_some_and(|&it| it != locus.stream)
            };
            if state.work.is_none() {
                let ranks = match &shared.settings.home {
                    Home::Parent(parent) => {
                        nonius_profile::store::streams::saved_ranks(parent, number)
                    }
                    Home::Run(_) => HashMap::new(),
                };
                match (!is_taken(&ranks)).then(|| job.start(shared, hello, locus, ranks)) {
                    Some(Ok(work)) => state.work = Some(work),
                    other => {
                        job.remove(&mut state, shared);
                        other.transpose()?;
                    }
                }
            }
            let Some(work) = state.work.as_mut().filter(|work| !is_taken(&work.ranks)) else {
                number = number.wrapping_add(1);
                continue;
            };
            if work.streams.len() >= MOST_STREAMS && !work.streams.contains_key(&locus.stream) {
                return Err(Reason::Oversized.saying(format!("the job has {MOST_STREAMS} streams")));
            }
            let account = work.streams.entry(locus.stream).or_default();
            if let Some(earlier) = &account.socket {
                let _ = earlier.shutdown(Shutdown::Both);
                drop(job.wait(state, LOOK));
                continue;
            }
            account.socket = Some(socket.clone());
            work.ranks.extend(locus.rank.map(|rank| (rank, locus.stream)));
            let (id, run) = (work.analyses.open(opening), work.run.clone());
            (work.connected, work.changed) = (work.connected + 1, work.changed + 1);
            shared.jobs.update(|it| *it.connected.entry(run.path().to_owned()).or_default() += 1);
            drop(state);
            job.wake();
            let (rank, stream) = (locus.rank, locus.stream);
            return Ok(Self { shared: shared.clone(), job, run, rank, stream, id });
        }
    }

    /// `None` only after the job's keeper has panicked.
    fn with_work<R>(&self, use_it: impl FnOnce(&mut Work) -> R) -> Option<R> {
        let mut state = self.job.state();
        let work = state.work.as_mut()?;
        let was_saved = work.changed == work.tried;
        let outcome = use_it(work);
        if was_saved && work.changed != work.tried {
            self.job.wake();
        }
        Some(outcome)
    }

    fn account<'a>(&self, work: &'a mut Work) -> &'a mut Account {
        work.streams.entry(self.stream).or_default()
    }

    pub fn progress(&self) -> Progress {
        self.with_work(|work| self.account(work).progress).unwrap_or_default()
    }

    pub fn align(&self, Offset { ns, error_ns }: Offset) {
        // Where each host has an analyzer of its own, round trips say nothing of other hosts.
        let is_central = matches!(self.shared.settings.home, Home::Parent(_));
        self.with_work(|work| {
            if is_central {
                work.analyses.align(self.id, ns, error_ns);
            }
            // This comes each second, and the user's programs may have printed more.
            work.changed += u64::from(!self.shared.settings.plugins.is_empty());
        });
    }

    /// Analyses a pack, unless it has come before.
    pub fn feed(&self, bytes: &[u8]) -> Result<Progress, Refusal> {
        let fed = self.with_work(|work| {
            let bad = |cause| Reason::Malformed.saying(format!("a pack is unsound: {cause}"));
            work.pack.decode(bytes).map_err(bad)?;
            let (first, count) = (work.pack.first_event, work.pack.events.len() as u64);
            if first >= self.account(work).next_event {
                work.analyses.feed(self.id, &work.pack);
                work.changed += 1;
                let account = self.account(work);
                account.next_event = first.saturating_add(count);
                account.progress.taken = account.progress.taken.saturating_add(count);
                self.shared.received_events.fetch_add(count, Relaxed);
            }
            Ok(self.account(work).progress)
        });
        fed.unwrap_or_else(|| Err(Reason::Busy.saying("the job's analyses have failed")))
    }

    /// A snapshot that a report could not read is refused, and the last good one stays.
    pub fn save_tallies(&self, bytes: &[u8]) -> Result<(), Refusal> {
        if let Home::Run(_) = self.shared.settings.home {
            return Ok(());
        }
        let turn = lock(&self.job.checking);
        let run = snapshot::decode(bytes).map(|profile| profile.run);
        drop(turn);
        let run = run.ok_or_else(|| Reason::Malformed.saying("the tallies are unsound"))?;
        match self.run.save_snapshot((self.rank, self.stream), bytes, &run).map_err(in_words) {
            // No other will come, so the collector must hear of it.
            Err(error) if run.complete => return Err(Reason::Storage.saying(error)),
            Err(error) => _ = self.with_work(|work| work.complain(&self.shared, error)),
            Ok(()) => {}
        }
        Ok(())
    }

    /// Waits until saving has been tried. Streams that ask together share one save.
    pub fn save(&self, meanwhile: impl Fn(Progress)) -> Progress {
        let wanted = self.with_work(|work| {
            // An earlier try may have failed.
            let Progress { taken, saved } = self.account(work).progress;
            work.changed += u64::from(saved < taken && work.changed == work.tried);
            work.wanted = work.changed;
            work.wanted
        });
        self.job.wake();
        let (mut state, mut due) = (self.job.state(), Instant::now() + HEARTBEAT);
        while state.work.as_ref().is_some_and(|work| Some(work.tried) < wanted) {
            state = self.job.wait(state, due.saturating_duration_since(Instant::now()));
            if due <= Instant::now() {
                drop(state);
                meanwhile(self.progress());
                (state, due) = (self.job.state(), Instant::now() + HEARTBEAT);
            }
        }
        drop(state);
        self.progress()
    }

    /// Returns when `nonius report` would show the stream as closed.
    pub fn close(self, closing: &Descriptor, meanwhile: impl Fn(Progress)) {
        self.with_work(|work| {
            work.analyses.close(self.id, closing);
            let was_closed = std::mem::replace(&mut self.account(work).is_closed, true);
            (work.closed, work.changed) =
                (work.closed + usize::from(!was_closed), work.changed + 1);
        });
        self.save(meanwhile);
        let (job, due) = (self.job.clone(), Instant::now() + FINISHING);
        drop(self);
        let mut state = job.state();
        while (state.is_finishing || state.work.as_ref().is_some_and(Work::is_whole))
            && Instant::now() < due
        {
            state = job.wait(state, due.saturating_duration_since(Instant::now()));
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.with_work(|work| {
            self.account(work).socket = None;
            (work.connected, work.last_left) = (work.connected - 1, Instant::now());
        });
        self.shared.jobs.update(|register| {
            register.connected.entry(self.run.path().to_owned()).and_modify(|it| *it -= 1);
            register.connected.retain(|_, streams| *streams > 0);
        });
        self.job.wake();
    }
}
