//! What an analyzer allows its callers.

use rustix::process::{Resource, getrlimit};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// What an analyzer allows its callers.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Callers that have yet to show the token. One more displaces the oldest.
    pub strangers: usize,
    /// Streams at once.
    pub streams: usize,
    /// Jobs at once.
    pub jobs: usize,
    /// HTTP requests at once.
    pub pages: usize,
    /// The pieces of snapshots that all streams together may have under way.
    pub tally_bytes: usize,
    /// The time to show the token in.
    pub greeting: Duration,
    /// The time to send each later frame in, or to read an answer.
    pub frame: Duration,
    /// How long a job's analyses wait for streams that are lost or have yet to begin.
    pub linger: Duration,
}

impl Default for Limits {
    /// Streams leave a quarter of the descriptors, so that results can always be saved.
    fn default() -> Self {
        let descriptors = getrlimit(Resource::Nofile).current.map_or(usize::MAX, |it| it as usize);
        Self {
            strangers: (descriptors / 8).clamp(1, 512),
            streams: (descriptors / 8 * 5).min(4096),
            jobs: 256,
            pages: 32,
            tally_bytes: 1 << 30,
            greeting: Duration::from_secs(3),
            frame: Duration::from_secs(10),
            linger: Duration::from_secs(10),
        }
    }
}

/// Something of which there is only so much.
pub struct Quota {
    most: usize,
    used: Arc<AtomicUsize>,
}

/// Some of it, until this is dropped.
pub struct Share {
    amount: usize,
    used: Arc<AtomicUsize>,
}

impl Quota {
    pub fn of(most: usize) -> Self {
        Self { most, used: Arc::default() }
    }

    pub fn take(&self, amount: usize) -> Option<Share> {
        let more = |used: usize| used.checked_add(amount).filter(|&sum| sum <= self.most);
        self.used.fetch_update(Relaxed, Relaxed, more).ok()?;
        Some(Share { amount, used: self.used.clone() })
    }

    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }
}

impl Share {
    pub fn absorb(&mut self, mut other: Self) {
        self.amount += std::mem::take(&mut other.amount);
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.used.fetch_sub(self.amount, Relaxed);
    }
}
