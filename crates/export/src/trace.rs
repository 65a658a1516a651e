//! The stored streams of a run, on one axis of time.

use crate::job::{Actor, Job};
use crate::losses::Losses;
use crate::{Error, Progress};
use nonius_report::words;
use nonius_trace::{HostClock, JobLocus, Pack, PackLocus, StoredStream, stored_streams};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub struct Trace<'a> {
    /// The streams not yet read, the last rank first.
    paths: Vec<PathBuf>,
    files: usize,
    /// Streams that read one clock get one offset, or a message could arrive before it is sent.
    clocks: HashMap<u64, HostClock>,
    /// Time 0, since the Unix epoch: when the command first started on any host.
    pub origin_ns: Option<u64>,
    pub losses: Losses,
    progress: Progress<'a>,
    /// Of all the files, and of those already read.
    bytes: u64,
    bytes_done: u64,
}

impl<'a> Trace<'a> {
    pub fn open(directory: &Path, progress: Progress<'a>) -> Result<Self, Error> {
        let (mut clocks, mut losses) = (HashMap::new(), Losses::default());
        let (mut found, mut starts, mut expected, mut bytes) = (Vec::new(), Vec::new(), 0, 0);
        let paths = stored_streams(directory)?;
        let files = paths.len();
        for path in paths {
            let Some(StoredStream { opening, .. }) = StoredStream::open(&path)? else {
                losses.streams_cut += 1;
                continue;
            };
            let JobLocus { clock, start_ns, rank, streams, .. } = opening.locus;
            let clock: &HostClock = clocks.entry(clock.id).or_insert(clock);
            starts.push(start_ns.saturating_add_signed(clock.unix_offset_ns));
            expected = expected.max(streams.unwrap_or(0));
            bytes += size(&path);
            found.push((rank, path));
        }
        losses.streams_missing = u64::from(expected).saturating_sub(files as u64);
        found.sort();
        let paths = found.into_iter().rev().map(|(_, path)| path).collect();
        let origin_ns = starts.into_iter().min();
        Ok(Self { paths, files, clocks, origin_ns, losses, progress, bytes, bytes_done: 0 })
    }

    pub fn exists(&self) -> bool {
        self.files > 0
    }

    /// The next stream, whose packs will each be read `passes` times.
    pub fn next_stream<'p>(&mut self, passes: u64) -> Result<Option<Stream<'_, 'a, 'p>>, Error> {
        while let Some(path) = self.paths.pop() {
            let Some(stored) = StoredStream::open(&path)? else {
                self.losses.streams_cut += 1;
                continue;
            };
            let clock = stored.opening.locus.clock;
            let offset_ns = self.clocks.get(&clock.id).unwrap_or(&clock).unix_offset_ns;
            let shift_ns = offset_ns.saturating_sub_unsigned(self.origin_ns.unwrap_or(0));
            return Ok(Some(Stream {
                trace: self,
                stored,
                shift_ns,
                passes,
                actors: HashMap::new(),
                next_event: 0,
                has_holes: false,
                has_end: false,
            }));
        }
        Ok(None)
    }

    /// How well the times of different hosts agree.
    pub fn clock_notes(&self) -> Vec<String> {
        if self.clocks.len() < 2 {
            return Vec::new();
        }
        let errors: Option<Vec<_>> = self.clocks.values().map(|clock| clock.error_ns).collect();
        let trust = match errors.and_then(|errors| errors.into_iter().max()) {
            Some(ns) => format!("each of which may be off by {} ns", words::exact(ns)),
            None => "which are not all synchronised, so their order may be wrong".to_owned(),
        };
        vec![format!("{} hosts are aligned by their wall clocks, {trust}", self.clocks.len())]
    }
}

fn size(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

/// Its packs come with their times on the trace's axis.
pub struct Stream<'t, 'a, 'p> {
    trace: &'t mut Trace<'a>,
    stored: StoredStream,
    shift_ns: i64,
    passes: u64,
    actors: HashMap<u64, Rc<Actor<'p>>>,
    next_event: u64,
    /// Events were lost before one of the packs so far.
    pub has_holes: bool,
    /// It has been read to its closing, and none were lost after its last pack.
    pub has_end: bool,
}

impl<'p> Stream<'_, '_, 'p> {
    /// Reads the next pack, and returns its position. At the end, call it no more.
    pub fn next_pack(&mut self, pack: &mut Pack) -> Result<Option<u64>, Error> {
        let position = self.stored.position();
        if self.read(pack)? {
            self.has_holes |= self.skip_to(pack.first_event) > 0;
            self.next_event = self.next_event.saturating_add(pack.events.len() as u64);
            self.trace.losses.read += pack.events.len() as u64;
            return Ok(Some(position));
        }
        match &self.stored.closing {
            Some(closing) => self.has_end = self.skip_to(closing.events) == 0,
            None => self.trace.losses.streams_cut += 1,
        }
        Ok(None)
    }

    /// Returns how many events that leaves out.
    fn skip_to(&mut self, event: u64) -> u64 {
        let (skipped, losses) = (event.saturating_sub(self.next_event), &mut self.trace.losses);
        losses.skipped = losses.skipped.saturating_add(skipped);
        self.next_event = event;
        skipped
    }

    /// Reads the pack at `position` once more. It is empty if the file has changed meanwhile.
    pub fn pack_at(&mut self, position: u64, pack: &mut Pack) -> Result<(), Error> {
        self.stored.seek(position)?;
        if !self.read(pack)? {
            self.trace.losses.streams_cut += 1;
            pack.clear();
        }
        Ok(())
    }

    fn read(&mut self, pack: &mut Pack) -> Result<bool, Error> {
        let position = self.stored.position();
        if !self.stored.next_pack(pack)? {
            return Ok(false);
        }
        for event in &mut pack.events {
            // Perfetto and Parquet have signed times.
            let shifted = |ns: u64| ns.saturating_add_signed(self.shift_ns).min(i64::MAX as u64);
            let (start, end) = (shifted(event.time_ns), shifted(event.end_ns()));
            (event.time_ns, event.duration_ns) = (start, end - start);
        }
        let trace = &mut *self.trace;
        trace.bytes_done += self.stored.position() - position;
        let done = trace.bytes_done as f64 / (trace.bytes * self.passes).max(1) as f64;
        match (trace.progress)(done.min(1.0)).is_continue() {
            true => Ok(true),
            false => Err(Error::Interrupted),
        }
    }

    pub fn actor(&mut self, job: &Job<'p>, locus: &PackLocus) -> Rc<Actor<'p>> {
        let find = || job.actor(&self.stored.opening.locus, locus);
        self.actors.entry(locus.process).or_insert_with(find).clone()
    }

    /// A time of the profile on the trace's axis.
    pub fn time_of(&self, unix_ns: u64) -> u64 {
        let own_offset_ns = self.stored.opening.locus.clock.unix_offset_ns;
        unix_ns
            .saturating_add_signed(self.shift_ns.saturating_sub(own_offset_ns))
            .min(i64::MAX as u64)
    }
}
