//! A trace as threads that enter and leave, in order of time and properly nested.
//!
//! A stream has its events in order of their ends, so a call comes after all that happened inside
//! it. The packs are therefore read twice. The first reading keeps the spans that began before
//! their pack, and the second sorts each pack among those.

mod follower;
mod nesting;
mod span;
mod survey;

pub use span::{Moved, Span};
pub use survey::Members;

use crate::error::Stop;
use crate::job::{Actor, Job};
use crate::trace::Trace;
use follower::Follower;
use nesting::Nesting;
use nonius_report::words;
use nonius_trace::Pack;
use std::collections::HashMap;
use std::io;
use std::rc::Rc;
use survey::Survey;

/// A thread. All those of one process come one after another.
pub struct Place<'a> {
    pub actor: &'a Actor<'a>,
    pub tid: u32,
    /// It stands for its process: the main thread, or else the first that has events.
    pub is_first: bool,
    /// Its process's communicators, by id.
    pub communicators: &'a HashMap<u64, Rc<Members>>,
}

impl Place<'_> {
    pub fn thread_name(&self) -> Option<String> {
        let thread = self.actor.thread(self.tid);
        thread.map(|thread| words::name(&thread.name)).filter(|name| !name.is_empty())
    }
}

/// Takes the spans of one thread. Times never decrease, and a leave is of the latest open span.
pub trait Track {
    fn enter(&mut self, span: &Span) -> io::Result<()>;
    fn leave(&mut self, span: &Span) -> io::Result<()>;
}

/// A format that has a track for each thread.
pub trait Timeline {
    /// Makes the track for `place`, and has it filled.
    fn track(
        &mut self,
        place: &Place,
        fill: impl FnOnce(&mut dyn Track) -> Result<(), Stop>,
    ) -> Result<(), Stop>;
}

/// Writes every thread, and returns notes on what had to be changed.
pub fn play(
    job: &Job,
    trace: &mut Trace,
    timeline: &mut impl Timeline,
) -> Result<Vec<String>, Stop> {
    let (mut pack, mut spans, mut nesting) = (Pack::default(), Vec::new(), Nesting::default());
    let (mut unfinished, none) = (0, HashMap::new());
    while let Some(mut stream) = trace.next_stream(2)? {
        let Survey { strands, communicators, first_loss } =
            Survey::of(job, &mut stream, &mut pack)?;
        let mut last_process = None;
        for strand in strands {
            let (actor, locus) = (stream.actor(job, &strand.locus), strand.locus);
            let place = Place {
                actor: &actor,
                tid: locus.tid,
                is_first: last_process.replace(locus.process) != Some(locus.process),
                communicators: communicators.get(&locus.process).unwrap_or(&none),
            };
            unfinished += strand.early.iter().filter(|span| span.is_unfinished).count() as u64;
            nesting.expect(strand.early);
            timeline.track(&place, |track| {
                let mut follower = Follower::default();
                for position in strand.positions {
                    stream.pack_at(position, &mut pack)?;
                    let (begins_ns, has_lost) = (follower.end_ns, position >= first_loss);
                    follower.follow(job, (&pack, has_lost), |ns| ns >= begins_ns, &mut spans);
                    spans.sort_by_key(Span::order);
                    spans.drain(..).try_for_each(|span| nesting.add(span, track))?;
                }
                Ok(nesting.finish(track)?)
            })?;
        }
    }
    Ok(crate::counted_notes([
        (unfinished, "span", "marked `unfinished`, since the trace lacks the end"),
        (nesting.cuts, "region", "cut in two, and marked `continued`, to nest in others"),
        (nesting.delays, "span", "shortened at the start, to nest in others"),
    ]))
}
