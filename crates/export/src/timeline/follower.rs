//! From one thread's events to its spans. Both readings of a stream must come to the same.
//!
//! Ends are exact, but durations are rounded to add up to the tallies. So a region starts at its
//! enter, and a call no earlier than what it must have followed.

use super::span::Span;
use crate::job::Job;
use crate::label::{Label, Labels};
use nonius_analysis::identify_region;
use nonius_profile::Thread;
use nonius_report::words;
use nonius_trace::{Event, Pack, Subject};
use std::rc::Rc;

/// What that rounding may amount to.
pub const SLACK_NS: u64 = 1000;

#[derive(Default)]
pub struct Follower {
    entered: Vec<Entered>,
    events: u64,
    /// It changes at an `exec`.
    thread: u64,
    has_lost: bool,
    /// The end of the last call or edge of a region, and that of the last of each sort.
    pub end_ns: u64,
    mpi_ns: u64,
    posix_ns: u64,
    edge_ns: u64,
}

/// A region whose leave has not come yet.
struct Entered {
    span: Span,
    thread: u64,
    /// The last time before its leave may have been lost.
    certain_until_ns: Option<u64>,
}

impl Follower {
    /// Adds to `out` the spans that end in `pack` and whose start is `wanted`. With `has_lost`, the
    /// stream has lost events before it, which may be of any thread and a little later.
    pub fn follow(
        &mut self,
        job: &Job,
        (pack, has_lost): (&Pack, bool),
        wanted: impl Fn(u64) -> bool,
        out: &mut Vec<Span>,
    ) {
        if (has_lost, pack.locus.thread) != (self.has_lost, self.thread) {
            let open = self.entered.iter_mut().map(|it| &mut it.certain_until_ns);
            open.for_each(|it| _ = it.get_or_insert(self.end_ns));
        }
        (self.has_lost, self.thread) = (has_lost, pack.locus.thread);
        let labels = Labels::of(&pack.subjects, job);
        for (event, transfers) in pack.iter() {
            let (number, end_ns) = (self.events, event.end_ns());
            let span = |start_ns| Span { start_ns, ..Span::of(event, transfers, &labels, number) };
            self.events += 1;
            let start_ns = match pack.subjects[event.subject as usize] {
                Subject::Enter { .. } => {
                    let certain_until_ns = has_lost.then_some(end_ns);
                    self.entered.push(Entered {
                        span: span(end_ns),
                        thread: self.thread,
                        certain_until_ns,
                    });
                    self.edge_ns = end_ns;
                    None
                }
                Subject::Leave { .. } => Some(self.leave(labels.get(event.subject), event)),
                // One that takes no time may lie in another.
                Subject::Mpi { .. } if event.duration_ns == 0 => Some(end_ns),
                Subject::Mpi { .. } => {
                    let last_ns = std::mem::replace(&mut self.mpi_ns, end_ns);
                    Some(after(self.edge_ns, event.time_ns).max(last_ns))
                }
                Subject::Posix { .. } => {
                    let last_ns = std::mem::replace(&mut self.posix_ns, end_ns);
                    Some(after(last_ns.max(self.edge_ns).max(self.mpi_ns), event.time_ns))
                }
                _ => continue,
            };
            self.end_ns = self.end_ns.max(end_ns);
            out.extend(start_ns.map(|ns| ns.min(end_ns)).filter(|&ns| wanted(ns)).map(span));
        }
    }

    /// Returns the region's start.
    fn leave(&mut self, label: &Label, event: &Event) -> u64 {
        let slack_ns = SLACK_NS + event.duration_ns / 10_000;
        let is_in_time = |it: &Entered| it.span.start_ns.abs_diff(event.time_ns) <= slack_ns;
        // After a loss, an enter of this name may be of another visit. A caliper may get its label
        // while it runs.
        let is_namesake = |it: &Entered| {
            it.span.label.name == label.name && (it.certain_until_ns.is_none() || is_in_time(it))
        };
        let by_time = || self.entered.iter().rposition(is_in_time).filter(|_| !self.has_lost);
        let found = self.entered.iter().rposition(is_namesake).or_else(by_time);
        let last_ns = std::mem::replace(&mut self.edge_ns, event.end_ns());
        found.map_or(after(last_ns, event.time_ns), |at| self.entered.remove(at).span.start_ns)
    }

    /// Adds the spans that have no end. `whole` is the thread and the time of its end, if the trace
    /// reaches that far.
    pub fn finish(self, job: &Job, whole: Option<(&Thread, u64)>, out: &mut Vec<Span>) {
        let end_ns = self.end_ns.max(whole.map_or(0, |(_, end_ns)| end_ns));
        let mut add = |span: Span, end_ns: u64| {
            // Of those that end together, the one that was entered first is outermost.
            let (end_ns, number) = (end_ns.max(span.start_ns), u64::MAX - span.number);
            out.push(Span { end_ns, number, is_unfinished: true, ..span });
        };
        let open = whole.iter().flat_map(|(thread, _)| &thread.regions).filter(|it| it.is_open);
        let mut open =
            Vec::from_iter(open.map(|it| words::name(&identify_region(it, job.profile).0)));
        for Entered { span, thread, certain_until_ns } in self.entered.into_iter().rev() {
            let never_left = open.iter().rposition(|name| name == span.label.name());
            let never_left =
                never_left.map(|at| open.remove(at)).is_some() && thread == self.thread;
            add(span, certain_until_ns.filter(|_| !never_left).unwrap_or(end_ns));
        }
        // Only the tallies know of the call that a killed rank was in.
        if let Some(call) = whole.and_then(|(thread, _)| thread.mpi.as_ref()?.open.as_ref()) {
            let subject = Subject::Mpi { function: call.function.clone(), site: call.site.0 };
            let start_ns = after(self.edge_ns, end_ns.saturating_sub(call.ns)).max(self.mpi_ns);
            let (label, number) = (Rc::new(Label::of(&subject, job)), self.events);
            add(Span { start_ns, label, calls: 1, number, ..Span::default() }, end_ns);
        }
    }
}

/// A start, unless only rounding has put it before `last_ns`.
fn after(last_ns: u64, start_ns: u64) -> u64 {
    if last_ns.wrapping_sub(start_ns) <= SLACK_NS { last_ns } else { start_ns }
}
