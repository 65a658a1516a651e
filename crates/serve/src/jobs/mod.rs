//! The jobs whose analyses are under way.

mod job;
mod seat;

pub use seat::Seat;

use crate::lock;
use job::Job;
use nonius_trace::net::{Reason, Refusal};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

/// How long the user's own analyses get to end when the analyzer does.
const ENDING: Duration = Duration::from_secs(20);

#[derive(Default)]
struct Register {
    by_id: HashMap<u64, Arc<Job>>,
    /// The directories that streams are connected for, with their number.
    connected: HashMap<PathBuf, usize>,
}

/// Its lock is never held over any work, so a job that is stuck holds up no other.
#[derive(Default)]
pub struct Jobs {
    register: Mutex<Register>,
    change: Condvar,
    are_ending: AtomicBool,
}

impl Jobs {
    pub fn are_ending(&self) -> bool {
        self.are_ending.load(SeqCst)
    }

    /// The directories of those that have a stream connected.
    pub fn running(&self) -> HashSet<PathBuf> {
        lock(&self.register).connected.keys().cloned().collect()
    }

    pub fn wait_until_idle(&self) {
        drop(self.change.wait_while(lock(&self.register), |it| !it.connected.is_empty()));
    }

    /// Returns whether all were saved in time.
    pub fn end_all(&self) -> bool {
        self.are_ending.store(true, SeqCst);
        let jobs = lock(&self.register).by_id.clone();
        for job in jobs.into_values() {
            // It takes the job's lock, which a stuck analysis may hold.
            let _ = crate::spawn("ending", move || job.hang_up());
        }
        let any_left = |register: &mut Register| !register.by_id.is_empty();
        let waited = self.change.wait_timeout_while(lock(&self.register), ENDING, any_left);
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    fn find_or_add(&self, id: u64, most: usize) -> Result<Arc<Job>, Refusal> {
        let by_id = &mut lock(&self.register).by_id;
        if self.are_ending() {
            return Err(Reason::Busy.saying("it is ending"));
        } else if by_id.len() >= most && !by_id.contains_key(&id) {
            return Err(Reason::Busy.saying(format!("it is at its limit of {most} jobs at once")));
        }
        Ok(by_id.entry(id).or_insert_with(|| Arc::new(Job::new(id))).clone())
    }

    fn update(&self, change: impl FnOnce(&mut Register)) {
        change(&mut lock(&self.register));
        self.change.notify_all();
    }
}
