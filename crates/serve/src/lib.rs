//! The analyzer: streams in, run directories, a live page and metrics out.
//!
//! One thread keeps the door, where a caller must show the token. Each that does gets a thread, and
//! each job has one more that saves it. Pages and metrics are made from what is saved, so they take
//! no lock that a stream needs, and they show the parts of other analyzers too.

#![forbid(unsafe_code)]

mod door;
mod http;
mod jobs;
mod limits;
mod log;
mod stream;
mod timed;

pub use limits::Limits;

use http::Catalog;
use jobs::Jobs;
use limits::Quota;
use log::Log;
use nonius_plugins::Plugin;
use nonius_trace::net::{Token, monotonic_ns};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;
use std::{fs, io, thread};

/// Where results go.
pub enum Home {
    /// In a run directory for each job, under this one.
    Parent(PathBuf),
    /// In this run directory, whose collectors are on this host and save their own tallies there.
    Run(PathBuf),
}

/// How an analyzer is to work.
pub struct Settings {
    /// Where results go.
    pub home: Home,
    /// What streams and pages must show.
    pub token: Token,
    /// The user's own analyses.
    pub plugins: Vec<Plugin>,
    /// What it allows its callers.
    pub limits: Limits,
}

/// What all its threads share.
struct Shared {
    settings: Settings,
    jobs: Jobs,
    catalog: Catalog,
    log: Log,
    streams: Quota,
    pages: Quota,
    tally_bytes: Quota,
    received_events: AtomicU64,
    /// Fixed at the start, so that setting the system's clock moves no job's times.
    unix_offset_ns: u64,
    boot_id: String,
}

/// A running analyzer.
pub struct Analyzer {
    shared: Arc<Shared>,
    listener: Arc<TcpListener>,
}

impl Analyzer {
    /// Starts its threads. `say` gets what the user should hear of, and may take its time.
    pub fn start(
        listener: TcpListener,
        settings: Settings,
        say: impl Fn(&str) + Send + 'static,
    ) -> io::Result<Self> {
        // The ranks of a job all call at once.
        rustix::net::listen(&listener, i32::MAX)?;
        listener.set_nonblocking(true)?;
        let unix_ns = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
        let shared = Arc::new(Shared {
            unix_offset_ns: unix_ns.wrapping_sub(monotonic_ns()),
            boot_id: fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default(),
            jobs: Jobs::default(),
            catalog: Catalog::default(),
            log: Log::start(say)?,
            streams: Quota::of(settings.limits.streams),
            pages: Quota::of(settings.limits.pages),
            tally_bytes: Quota::of(settings.limits.tally_bytes),
            received_events: AtomicU64::new(0),
            settings,
        });
        let listener = Arc::new(listener);
        let (theirs, door) = (shared.clone(), listener.clone());
        spawn("door", move || door::keep(&door, &theirs))?;
        Ok(Self { shared, listener })
    }

    /// Returns once no stream is connected.
    pub fn wait_until_idle(&self) {
        self.shared.jobs.wait_until_idle();
    }

    /// If a page is open, gives it time to see the last results.
    pub fn let_viewer_catch_up(&self) {
        self.shared.catalog.let_viewer_catch_up();
    }

    /// Hangs up on all streams, and saves what it has.
    pub fn stop(self) {
        let _ = rustix::net::shutdown(&self.listener, rustix::net::Shutdown::Both);
        if !self.shared.jobs.end_all() {
            self.shared.log.say("some analyses did not end in time, and stay as last saved".into());
        }
        self.shared.log.flush();
    }
}

impl Shared {
    fn unix_ns(&self) -> u64 {
        monotonic_ns().wrapping_add(self.unix_offset_ns)
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().name(name.to_owned()).spawn(work).map(drop)
}

/// A panic over one stream or page must not end the others.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
