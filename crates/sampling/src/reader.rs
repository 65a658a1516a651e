//! The thread that empties the rings.

use crate::Request;
use crate::images::Images;
use crate::news::News;
use crate::record::{Header, Record};
use crate::ring::Ring;
use crate::spaces::Spaces;
use crate::unwind::{Frame, Snapshot};
use nonius_profile::{Link, Place, PlaceId, Sampled, StackId};
use nonius_wire::hash;
use rustc_hash::FxHashSet;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::PipeReader;
use std::os::unix::ffi::OsStringExt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A short program's file may soon be gone, so the rings are read this often however empty.
const LONGEST_PAUSE: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };
/// Reading an event's times interrupts every thread that it follows.
const BETWEEN_TOTALS: Duration = Duration::from_secs(2);
/// Past this many, a new stack keeps only its innermost frame.
const MOST_LINKS: usize = 1 << 20;

pub struct Reader {
    /// Each with the position of its next record.
    rings: Vec<(Ring, u64)>,
    host: String,
    probe: Option<Vec<u8>>,
    spaces: Spaces,
    images: Images,
    snapshot: Snapshot,
    frames: Vec<Frame>,
    known_places: FxHashSet<PlaceId>,
    known_links: FxHashSet<StackId>,
    lost_by_records: u64,
    news: Arc<Mutex<News>>,
}

impl Reader {
    pub fn new(rings: Vec<Ring>, request: Request, news: Arc<Mutex<News>>) -> Self {
        // The kernel names a file by its real path.
        let probe = request.probe.and_then(|path| path.canonicalize().ok());
        Self {
            rings: rings.into_iter().map(|ring| (ring, 0)).collect(),
            host: request.host,
            probe: probe.map(|path| path.into_os_string().into_vec()),
            spaces: Spaces::default(),
            images: Images::default(),
            snapshot: Snapshot::default(),
            frames: Vec::new(),
            known_places: FxHashSet::default(),
            known_links: FxHashSet::default(),
            lost_by_records: 0,
            news,
        }
    }

    /// Reads until `stop` closes.
    pub fn run(mut self, stop: &PipeReader) {
        let (mut is_over, mut totals_read) = (false, Instant::now());
        loop {
            let mut polled = vec![PollFd::new(stop, PollFlags::IN)];
            let rings = self.rings.iter().filter(|_| !is_over);
            polled.extend(rings.map(|(ring, _)| PollFd::new(ring, PollFlags::IN)));
            let _ = poll(&mut polled, Some(&LONGEST_PAUSE));
            let is_stopped = !polled[0].revents().is_empty();
            // Once the job's last thread has ended, the rings are always ready.
            is_over |= polled[1..].iter().any(|ring| ring.revents().contains(PollFlags::HUP));
            self.read_rings();
            if is_stopped || totals_read.elapsed() > BETWEEN_TOTALS {
                self.read_totals();
                totals_read = Instant::now();
            }
            if is_stopped {
                return;
            }
        }
    }

    /// A library may be mapped on one CPU and run on another, so records are taken in order of time.
    /// All that came before the first look at the heads has its causes within the second.
    fn read_rings(&mut self) {
        let heads = || self.rings.iter().map(|(ring, _)| ring.head()).collect::<Vec<_>>();
        let (first_look, second_look) = (heads(), heads());
        let next = |(ring, position): &(Ring, u64), index: usize| {
            let time_ns = || Header::at(ring, *position).time_ns(ring);
            (*position < second_look[index]).then(|| Reverse((time_ns(), index)))
        };
        let rings = self.rings.iter().enumerate();
        let mut queue: BinaryHeap<_> = rings.filter_map(|(index, it)| next(it, index)).collect();
        let mut behind =
            self.rings.iter().zip(&first_look).filter(|(it, head)| it.1 < **head).count();
        while behind > 0
            && let Some(Reverse((time_ns, index))) = queue.pop()
        {
            let (ring, position) = &mut self.rings[index];
            let header = Header::at(ring, *position);
            let record = header.read(ring, &mut self.snapshot);
            behind -= usize::from(*position < first_look[index] && header.end >= first_look[index]);
            *position = header.end;
            ring.release(header.end);
            self.apply(record, time_ns);
            queue.extend(next(&self.rings[index], index));
        }
    }

    fn apply(&mut self, record: Record, time_ns: u64) {
        match record {
            Record::Sample { pid, tid, in_kernel } => self.add_sample(pid, tid, in_kernel, time_ns),
            Record::Map { pid, mapping } => self.spaces.of(pid).map(mapping),
            Record::Exec { pid, program } => self.spaces.exec(pid, &program),
            Record::Start { pid, tid, parent } => self.spaces.start(pid, tid, parent),
            Record::Exit { pid, tid } => self.spaces.exit(pid, tid),
            Record::Lost(records) => {
                self.lost_by_records += records;
                let totals = &mut lock(&self.news).totals;
                totals.lost = totals.lost.max(self.lost_by_records);
            }
            Record::Throttle => lock(&self.news).totals.throttles += 1,
            Record::Other => {}
        }
    }

    fn add_sample(&mut self, pid: u32, tid: u32, in_kernel: bool, time_ns: u64) {
        let space = self.spaces.of(pid);
        // In an `exec` or an exit, the registers are those of a program that is gone.
        let is_between_programs = in_kernel && self.snapshot.stack.is_empty();
        let is_mapped = self.snapshot.instruction().is_some_and(|it| space.find(it).is_some());
        if !is_mapped && (!in_kernel || space.program.is_empty()) {
            space.catch_up(pid, time_ns);
        }
        let mut stack = self.snapshot.walk((pid, space), &mut self.images, &mut self.frames);
        if is_between_programs || in_kernel && self.frames.is_empty() {
            self.frames.clear();
            stack = StackId::START;
        } else if self.frames.is_empty() {
            self.frames.push(Frame::default());
        }

        let mut news = lock(&self.news);
        self.images.found.drain(..).for_each(|module| news.add_module(module));
        let places = self.frames.iter().rev().map(place_id);
        let whole = places.fold(stack, |caller, place| stack_id(Link(place, caller)));
        if self.known_links.len() >= MOST_LINKS
            && self.frames.len() > 1
            && !self.known_links.contains(&whole)
        {
            self.frames.truncate(1);
            stack = StackId::TOO_MANY;
        }
        for frame in self.frames.iter().rev().map(Some).chain(in_kernel.then_some(None)) {
            let link = Link(frame.map_or(PlaceId::KERNEL, place_id), stack);
            stack = stack_id(link);
            if self.known_links.insert(stack) {
                news.links.push((stack, link));
                if let Some(frame) = frame.filter(|_| self.known_places.insert(link.0)) {
                    let module = frame.file.as_ref().map_or(0, |file| file.id);
                    news.places.push((link.0, module, outline(frame, self.probe.as_deref())));
                }
            }
        }
        let thread =
            Sampled { host: self.host.clone(), pid, tid, program: space.program[..].into() };
        *news.samples.entry(thread).or_default().entry(stack).or_default() += 1;
    }

    fn read_totals(&self) {
        let (mut enabled_ns, mut running_ns, mut lost) = (0, 0, 0);
        for (ring, _) in &self.rings {
            let mut words = [[0; 8]; 4];
            let _ = rustix::io::read(ring, words.as_flattened_mut());
            let [_count, enabled, running, lost_here] = words.map(u64::from_ne_bytes);
            // Each event is enabled while a thread runs anywhere, and runs while that is on its CPU.
            enabled_ns = enabled.max(enabled_ns);
            running_ns += running;
            lost += lost_here;
        }
        let totals = &mut lock(&self.news).totals;
        (totals.enabled_ns, totals.running_ns) = (enabled_ns, running_ns.min(enabled_ns));
        totals.lost = totals.lost.max(lost);
    }
}

fn lock(news: &Mutex<News>) -> MutexGuard<'_, News> {
    news.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Odd, unlike the ids that stand for nothing stored.
fn place_id(frame: &Frame) -> PlaceId {
    PlaceId(hash::combine(frame.file.as_ref().map_or(0, |file| file.id), frame.offset) | 1)
}

fn stack_id(Link(place, caller): Link) -> StackId {
    StackId(hash::combine(caller.0, place.0) | 1)
}

fn outline(frame: &Frame, probe: Option<&[u8]>) -> Place {
    let path = frame.file.as_ref().map(|file| &file.path[..]);
    Place {
        functions: Vec::new(),
        module: path.map(Into::into),
        offset: frame.offset,
        function_offset: frame.function_offset,
        in_probe: path.is_some() && path == probe,
    }
}
