//! Samples the call stacks of a job from outside, so that it gets no signals.
//!
//! At each overflow of a counter the kernel copies the thread's registers and the top of its stack
//! into a ring, one for each CPU. A thread of ours reads the rings and walks each copy by the tables
//! that exceptions use. Names and lines are looked up later, by the caller's thread, because that
//! can take longer than a ring takes to fill.

#![deny(unsafe_code)]

mod book;
mod images;
mod news;
mod reader;
mod record;
#[allow(unsafe_code)]
mod ring;
mod rings;
mod spaces;
mod unwind;
#[allow(unsafe_code)]
mod variants;

pub use book::Book;
pub use rings::check;

use news::News;
use nonius_counters::Trigger;
use nonius_profile::Sampling;
use nonius_symbols::Symbols;
use reader::Reader;
use std::io::{self, PipeWriter};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

/// What to sample.
pub struct Request {
    /// The event.
    pub trigger: Trigger,
    /// The job's first process, which has not yet called `exec`. Sampling starts when it does, and
    /// follows all that it starts.
    pub pid: u32,
    /// This host's name.
    pub host: String,
    /// The probe's library, whose frames are not the program's.
    pub probe: Option<PathBuf>,
}

/// Sampling that is under way, or the reason that it is not.
pub struct Sampler {
    sampling: Sampling,
    news: Arc<Mutex<News>>,
    /// The reader ends when the pipe closes.
    reader: Option<(PipeWriter, JoinHandle<()>)>,
    /// The samples that have been gathered.
    pub book: Book,
}

impl Sampler {
    /// Starts a thread, if samples can be taken.
    pub fn start(request: Request) -> Self {
        let trigger = &request.trigger;
        let sampling = Sampling {
            event: trigger.name.clone(),
            domain: trigger.domain.into(),
            period: trigger.period,
            is_clock: trigger.is_clock,
            parts: 1,
            ..Sampling::default()
        };
        let mut sampler =
            Self { sampling, news: Arc::default(), reader: None, book: Book::default() };
        sampler.sampling.unavailable = sampler.start_reader(request).err();
        sampler
    }

    fn start_reader(&mut self, request: Request) -> Result<(), String> {
        let (rings, stack_bytes) = rings::open(&request.trigger, request.pid)?;
        self.sampling.stack_bytes = stack_bytes;
        let news = Arc::clone(&self.news);
        let started = io::pipe().and_then(|(stopped, stop)| {
            let read = move || Reader::new(rings, request, news).run(&stopped);
            Ok((stop, thread::Builder::new().name("nonius-stacks".into()).spawn(read)?))
        });
        self.reader = Some(started.map_err(|cause| {
            format!("cannot start a thread to read samples: {cause}; raise `ulimit -u`, -n and -v")
        })?);
        Ok(())
    }

    /// How it samples, and what it had missed when last it [gathered](Self::gather).
    pub fn sampling(&self) -> &Sampling {
        &self.sampling
    }

    /// Moves what has been read into the book, and its modules into `symbols`.
    pub fn gather(&mut self, symbols: &mut Symbols) {
        let news = self.news.lock().unwrap_or_else(PoisonError::into_inner).take();
        let totals = news.totals;
        (self.sampling.lost, self.sampling.throttles) = (totals.lost, totals.throttles);
        (self.sampling.enabled_ns, self.sampling.running_ns) =
            (totals.enabled_ns, totals.running_ns);
        self.book.enter(news, symbols);
    }

    /// Reads what is left in the rings, and takes no more samples.
    pub fn stop(&mut self) {
        if let Some((stop, thread)) = self.reader.take() {
            drop(stop);
            // If it panicked, the times that it last gave show how much is missing.
            let _ = thread.join();
        }
    }
}
