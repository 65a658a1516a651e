//! The collector's one stream, and the sinks that it goes to.

use crate::clock::Clock;
use nonius_profile::{Gap, Profile};
use nonius_trace::{Descriptor, Edge, JobLocus, Pack, Sink, Source, frame};
use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

/// A wish for events.
pub struct Streaming {
    /// Where they go.
    pub sinks: Vec<Box<dyn Sink>>,
    /// The program is to wait rather than lose one.
    pub is_lossless: bool,
    /// What all collectors of the job call it, if there are several.
    pub job: Option<u64>,
    /// If the command is a rank: which, and of how many if that is known.
    pub rank: Option<(u32, Option<u32>)>,
}

pub struct Stream {
    sinks: Vec<Box<dyn Sink>>,
    pub is_lossless: bool,
    descriptor: Descriptor,
    lost: u64,
}

impl Stream {
    pub fn open(streaming: Streaming, command: &[OsString], host: &str, clock: &Clock) -> Self {
        let Streaming { mut sinks, is_lossless, job, rank } = streaming;
        let stream = RandomState::new().hash_one((std::process::id(), clock.start_unix_ns));
        let locus = JobLocus {
            job: job.unwrap_or(stream),
            stream,
            streams: rank.map_or(Some(1), |(_, size)| size),
            rank: rank.map(|(number, _)| number),
            command: command.iter().map(|word| word.as_bytes().to_vec()).collect(),
            host: host.to_owned(),
            clock: clock.of_host(),
            start_ns: clock.start_monotonic_ns(),
        };
        let source = if rank.is_some() { Source::Process } else { Source::Node };
        let descriptor = Descriptor { edge: Edge::Open, source, locus, events: 0 };
        sinks.iter_mut().for_each(|sink| sink.open(&descriptor));
        Self { sinks, is_lossless, descriptor, lost: 0 }
    }

    /// When the command started, on the stream's clock.
    pub fn start_ns(&self) -> u64 {
        self.descriptor.locus.start_ns
    }

    pub fn can_take(&self) -> bool {
        !self.is_lossless || self.sinks.iter().all(|sink| sink.has_room())
    }

    pub fn wait_for_room(&self) {
        while !self.can_take() {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    pub fn lose(&mut self, events: u64) {
        self.lost = self.lost.saturating_add(events);
        self.descriptor.events = self.descriptor.events.saturating_add(events);
    }

    pub fn send(&mut self, pack: &mut Pack) {
        let events = pack.events.len() as u64;
        pack.first_event = self.descriptor.events;
        self.descriptor.events = self.descriptor.events.saturating_add(events);
        let frame = frame::of_pack(pack);
        self.sinks.iter_mut().for_each(|sink| sink.pack(&frame, events));
    }

    pub fn flush(&mut self) {
        self.sinks.iter_mut().for_each(|sink| sink.flush());
    }

    pub fn gaps(&self) -> impl Iterator<Item = (Gap, u64)> {
        self.sinks.iter().map(|sink| sink.dropped()).chain([(Gap::EventsLost, self.lost)])
    }

    pub fn shows_saved_tallies(&self) -> bool {
        self.sinks.iter().any(|sink| sink.shows_saved_tallies())
    }

    pub fn wants_tallies(&self) -> bool {
        self.sinks.iter().any(|sink| sink.wants_tallies())
    }

    pub fn send_tallies(&mut self, profile: &Profile) {
        let eager = self.sinks.iter_mut().filter(|sink| sink.wants_tallies());
        eager.for_each(|sink| sink.tallies(profile));
    }

    pub fn close(mut self, profile: &Profile) -> String {
        self.descriptor.edge = Edge::Close;
        let notices = self.sinks.iter_mut().filter_map(|it| it.close(&self.descriptor, profile));
        notices.map(|notice| format!("nonius: {notice}\n")).collect()
    }
}
