//! The analyses of one job, and the streams that feed them.

use crate::actors::Actors;
use crate::events::{Clock, Events, Stream};
use crate::external::External;
use crate::maps::Mapper;
use crate::profile::Profiler;
use crate::topology::Topographer;
use crate::waits::WaitFinder;
use crate::{Analysis, Batch, Clocks, Merge, Pace, Plugin, Results};
use nonius_profile::Profile;
use nonius_trace::{Descriptor, JobLocus, Kind, Pack};
use std::collections::HashMap;

/// A stream of the [`Analyses`] that opened it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StreamId(usize);

struct Source {
    locus: JobLocus,
    clock: u32,
    account: Stream,
}

/// The analyses of one job.
pub struct Analyses {
    members: Vec<Box<dyn Analysis>>,
    sources: Vec<Source>,
    id_of: HashMap<u64, StreamId>,
    clocks: Clocks,
    actors: Actors,
    kinds: [u64; Kind::ALL.len()],
    /// How many events each subject of the pack at hand has.
    uses: Vec<u32>,
    pub(crate) unreadable_streams: u64,
}

impl Analyses {
    /// Those that are built in, and the user's, whose programs it starts.
    pub fn new(plugins: &[Plugin], pace: Pace) -> Self {
        let mut set = Self::only(plugins, pace);
        set.members.extend::<[Box<dyn Analysis>; _]>([
            Box::new(Profiler::default()),
            Box::new(Topographer::default()),
            Box::new(Mapper::default()),
            Box::new(WaitFinder::default()),
        ]);
        set
    }

    /// The user's alone.
    pub fn only(plugins: &[Plugin], pace: Pace) -> Self {
        Self::of(plugins.iter().map(|it| Box::new(External::start(it, pace)) as _).collect())
    }

    /// Only these.
    pub fn of(members: Vec<Box<dyn Analysis>>) -> Self {
        Self {
            members,
            sources: Vec::new(),
            id_of: HashMap::new(),
            clocks: Clocks::default(),
            actors: Actors::default(),
            kinds: Default::default(),
            uses: Vec::new(),
            unreadable_streams: 0,
        }
    }

    /// A stream begins, or goes on over a new connection.
    pub fn open(&mut self, descriptor: &Descriptor) -> StreamId {
        let locus = &descriptor.locus;
        let id = *self.id_of.entry(locus.stream).or_insert_with(|| {
            let clock = self.clocks.index(&locus.clock);
            self.sources.push(Source { locus: locus.clone(), clock, account: Stream::default() });
            StreamId(self.sources.len() - 1)
        });
        self.describe(id, descriptor, false);
        id
    }

    /// A reading of the stream's clock plus `offset_ns` is this host's time since the Unix epoch, to
    /// within `error_ns`. Until this is said, the stream's host is believed, so say it before the
    /// first pack. Say it again now and then, since clocks drift.
    pub fn align(&mut self, stream: StreamId, offset_ns: i64, error_ns: u64) {
        self.clocks.measure(self.sources[stream.0].clock, offset_ns, error_ns);
    }

    pub(crate) fn unix_ns(&self, stream: StreamId, reading_ns: u64) -> u64 {
        self.clocks.alignment(self.sources[stream.0].clock).unix_ns(reading_ns)
    }

    /// Analyses a decoded pack.
    pub fn feed(&mut self, stream: StreamId, pack: &Pack) {
        let (source, count) = (&mut self.sources[stream.0], pack.events.len() as u64);
        let happened = pack.first_event.saturating_add(count);
        source.account.merge(Stream { happened, arrived: count, ..Stream::default() });

        self.uses.clear();
        self.uses.resize(pack.subjects.len(), 0);
        pack.events.iter().for_each(|event| self.uses[event.subject as usize] += 1);
        let before = self.kinds;
        for (subject, &uses) in pack.subjects.iter().zip(&self.uses) {
            self.kinds[subject.kind() as usize] += u64::from(uses);
        }
        let is_in_pack = |kind: &Kind| self.kinds[*kind as usize] > before[*kind as usize];

        let actor = &self.actors.of(&source.locus, pack);
        let (stream, clock) = (source.locus.stream, source.clock);
        let batch = Batch { pack, stream, actor, clocks: &self.clocks, clock };
        for member in &mut self.members {
            if member.kinds().iter().any(is_in_pack) {
                member.take(&batch);
            }
        }
    }

    /// The stream has ended with this descriptor.
    pub fn close(&mut self, stream: StreamId, descriptor: &Descriptor) {
        self.describe(stream, descriptor, true);
    }

    fn describe(&mut self, stream: StreamId, descriptor: &Descriptor, is_closed: bool) {
        let (happened, of) = (descriptor.events, descriptor.locus.streams);
        self.sources[stream.0].account.merge(Stream { happened, arrived: 0, is_closed, of });
        self.members.iter_mut().for_each(|member| member.describe(descriptor));
    }

    /// What has been found so far. Sites are ids, which the job's profile names in a report.
    pub fn snapshot(&self) -> Results {
        let clock = |source: &Source| Clock {
            host: source.locus.host.clone(),
            alignment: self.clocks.alignment(source.clock),
        };
        let events = Events {
            kinds: (0..).zip(self.kinds).collect(),
            streams: self.sources.iter().map(|it| (it.locus.stream, it.account)).collect(),
            clocks: self.sources.iter().map(|it| (it.locus.clock.id, clock(it))).collect(),
            actors: self.actors.known.clone(),
            unreadable_streams: self.unreadable_streams,
            ..Events::default()
        };
        let mut results = Results { events, ..Results::default() };
        self.members.iter().for_each(|member| member.report(&mut results));
        results
    }

    /// The final results. The user's programs are given the profile's sites, and waited for: with
    /// [`Pace::Drop`] for some seconds, so hold no lock meanwhile. To drop the set kills them.
    pub fn finish(mut self, profile: &Profile) -> Results {
        self.members.iter_mut().for_each(|member| member.finish(profile, &self.clocks));
        self.snapshot()
    }
}
