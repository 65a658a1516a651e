//! Notes the job's totals now and then.

use crate::ledger::Ledger;
use nonius_kernel::procfs::Task;
use nonius_profile::{Moment, Timeline};
use std::ops::RangeInclusive;
use std::time::Duration;

/// Moments are about this part of the time so far apart, or closer.
const STEPS: u32 = 100;

pub struct Chronicle {
    pub timeline: Timeline,
    /// The time of the last moment that was saved.
    saved_ns: u64,
}

impl Chronicle {
    pub fn new(host: String, start_unix_ns: u64) -> Self {
        Self { timeline: Timeline { host, start_unix_ns, moments: Vec::new() }, saved_ns: 0 }
    }

    /// When the next moment may be. One costly look must not leave a short job without a timeline,
    /// and pauses that double add only a few looks.
    pub fn next_after(elapsed: Duration) -> RangeInclusive<Duration> {
        elapsed + elapsed / STEPS..=2 * elapsed
    }

    /// The ledger must have just read the tallies that are in use.
    pub fn note(&mut self, ledger: &mut Ledger, at_ns: u64, has_proc: bool) {
        let (mut resident_bytes, mut scratch) = (0u64, [0; 256]);
        for live in ledger.live() {
            ledger.see_cpu_time(live.row, nonius_kernel::clock::process_cpu_ns(live.pid));
            let resident = has_proc.then(|| Task::Process(live.pid).resident_pages(&mut scratch));
            resident_bytes += resident.flatten().unwrap_or(0) * rustix::param::page_size() as u64;
        }
        let moments = &mut self.timeline.moments;
        let (now, last) = (ledger.moment(at_ns), moments.last().copied().unwrap_or_default());
        // Witnesses differ a little, and a total must not shrink.
        let (cpu_ns, mpi_ns) = (now.cpu_ns.max(last.cpu_ns), now.mpi_ns.max(last.mpi_ns));
        // The command may have ended before the last look, with the news still on its way.
        let at_ns = at_ns.max(last.at_ns + 1);
        moments.push(Moment { at_ns, cpu_ns, mpi_ns, resident_bytes, ..now });
        if moments.len() > 2 * STEPS as usize {
            thin_out(moments, at_ns / u64::from(STEPS));
        }
    }

    /// At the end. A call that was open at a late look may have been given more time than it took.
    pub fn settle(&mut self, all_mpi_ns: u64) {
        self.timeline.moments.iter_mut().for_each(|it| it.mpi_ns = it.mpi_ns.min(all_mpi_ns));
    }

    /// The moments that have not been saved, if there are any.
    pub fn take_changes(&mut self) -> Option<Timeline> {
        let Timeline { host, start_unix_ns, moments } = &self.timeline;
        let moments = moments[moments.partition_point(|it| it.at_ns <= self.saved_ns)..].to_vec();
        self.saved_ns = moments.last()?.at_ns;
        Some(Timeline { host: host.clone(), start_unix_ns: *start_unix_ns, moments })
    }
}

/// Keeps the last moment of each step, with the step's highest memory.
fn thin_out(moments: &mut Vec<Moment>, step_ns: u64) {
    let step = |moment: &Moment| moment.at_ns / step_ns.max(1);
    moments.dedup_by(|later, kept| {
        let is_same = step(later) == step(kept);
        if is_same {
            *kept =
                Moment { resident_bytes: later.resident_bytes.max(kept.resident_bytes), ..*later };
        }
        is_same
    });
}

#[cfg(test)]
#[test]
fn thinning_keeps_the_totals_and_the_peaks() {
    let moment = |[at_ns, resident_bytes]: [u64; 2]| Moment {
        at_ns,
        cpu_ns: 2 * at_ns,
        resident_bytes,
        ..Moment::default()
    };
    let mut moments = [[1, 5], [4, 9], [8, 2], [12, 3], [25, 1], [29, 0]].map(moment).to_vec();
    thin_out(&mut moments, 10);
    assert_eq!(moments, [[8, 9], [12, 3], [29, 1]].map(moment));
}
