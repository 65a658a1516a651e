//! What a trace lacks.

use crate::counted_notes;
use nonius_profile::{Gap, Run};

#[derive(Default)]
pub struct Losses {
    /// The events that are there.
    pub read: u64,
    /// Those that the streams count, but do not hold.
    pub skipped: u64,
    /// The streams that have no proper end.
    pub streams_cut: u64,
    /// Those that the job had, and the directory has not.
    pub streams_missing: u64,
}

const CAUSES: [(Gap, &str); 3] = [
    (Gap::EventsLost, "lost because the collector fell behind; record with --lossless"),
    (Gap::TraceFull, "lost because the trace reached its limit; raise it with --trace-limit"),
    (Gap::TraceFailed, "lost because the trace could not be written; record on a disk with room"),
];

fn by_cause(run: &Run) -> [(u64, &'static str, &'static str); 3] {
    CAUSES.map(|(gap, rest)| (run.gaps.get(&gap).copied().unwrap_or(0), "event", rest))
}

fn explained(run: &Run) -> u64 {
    by_cause(run).iter().fold(0, |sum, cause| sum.saturating_add(cause.0))
}

impl Losses {
    /// How many events are not there, if that is known.
    pub fn events(&self, run: &Run) -> Option<u64> {
        (self.streams_cut + self.streams_missing == 0).then(|| self.skipped.max(explained(run)))
    }

    pub fn notes(&self, run: &Run) -> Vec<String> {
        let mut notes = counted_notes(by_cause(run));
        notes.extend(counted_notes([
            (self.skipped.saturating_sub(explained(run)), "event", "lost on the way to the trace"),
            (
                self.streams_cut,
                "stream",
                "cut short: the job is still running, its collector was killed, or the file is \
                 damaged",
            ),
            (self.streams_missing, "stream", "missing, with all the events of their ranks"),
        ]));
        let partial = "the profile is partial; `nonius report` says why";
        notes.extend((!run.complete).then(|| partial.to_owned()));
        notes
    }
}
