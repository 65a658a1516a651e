//! Measures a running process from outside, through `/proc` and the kernel's counters. It is
//! neither traced nor signalled.

mod counters;
mod target;
mod watch;

pub use target::{AttachError, Target};

use crate::os::descriptors::wait_readable;
use crate::os::signals::{self, Inbox, Inherited};
use nonius_counters::Plan;
use nonius_profile::Profile;
use nonius_profile::store::{self, RunDir};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};
use watch::Watch;

const LOOK_INTERVAL: Duration = Duration::from_millis(10);
const SAVE_INTERVAL: Duration = Duration::from_secs(1);
/// A costly chore is followed by a rest of this many times its length.
const REST: u32 = 20;
const ENDING_SIGNALS: [i32; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];

/// A running process to measure.
pub struct Attachment<'a> {
    /// The process.
    pub target: Target,
    /// The events to count.
    pub plan: Plan,
    /// The user's own metrics, to be saved with the run.
    pub metrics: &'a [String],
    /// How long to measure at most.
    pub duration: Option<Duration>,
    /// Where to save the profile.
    pub store: Option<&'a RunDir>,
    /// Is called once measuring has begun.
    pub started: &'a dyn Fn(),
}

/// Measures until the duration is over, the process ends or the caller is interrupted, and returns
/// the profile and whether it was saved. The caller's signals stay blocked, so that a second
/// interrupt does not cost the summary.
pub fn attach(attachment: Attachment) -> Result<(Profile, Result<(), store::Error>), AttachError> {
    let Attachment { target, plan, metrics, duration, store, started } = attachment;
    Inherited::take_over();
    let inbox = Inbox::open().map_err(AttachError::Setup)?;
    let mut watch = Watch::start(&target, &plan, metrics)?;
    let mut writer = store.map(|store| store.writer(watch.host()));
    let mut save = |profile: &Profile| writer.as_mut().map_or(Ok(()), |it| it.rewrite(profile));
    started();

    let (mut rest, mut save_due) = (LOOK_INTERVAL, Instant::now());
    loop {
        if Instant::now() >= save_due {
            let began = Instant::now();
            // The last save reports any trouble that lasts.
            let _ = save(&watch.profile(false));
            save_due = Instant::now() + SAVE_INTERVAL.max(began.elapsed() * REST);
        }
        let left = || duration.map_or(Duration::MAX, |all| all.saturating_sub(watch.elapsed()));
        wait_readable(&[Some(inbox.as_fd()), target.handle()], Some(rest.min(left())));
        let received: Vec<_> = inbox.take().iter().map(|signal| signal.number).collect();
        if received.contains(&libc::SIGTSTP) {
            signals::suffer(libc::SIGTSTP);
        }
        let is_last = left().is_zero() || received.iter().any(|it| ENDING_SIGNALS.contains(it));
        let began = Instant::now();
        if !watch.look() || is_last {
            let profile = watch.profile(true);
            let saved = save(&profile);
            return Ok((profile, saved));
        }
        rest = LOOK_INTERVAL.max(began.elapsed() * REST);
    }
}
