//! The rules on hardware counters.

use super::{Fault, Finding, Job, LEAST_TIMED_NS, total};
use crate::derived::{EventNames, Figures, Inputs, Trust};

/// Any recent core can do four, and ordinary code reaches one.
const LOW_IPC: f64 = 0.45;
const ORDINARY_IPC: f64 = 1.0;
/// About the depth of a pipeline.
const CYCLES_OF_A_MISS: f64 = 15.0;
/// For a run that did not count its cycles.
const CYCLES_OF_A_NANOSECOND: f64 = 3.0;

impl Job<'_, '_> {
    /// An event by its preset's name, however it was asked for. An estimate will not do.
    fn counted(&self, preset: &str) -> Option<f64> {
        let events = self.profile.run.events.iter().filter(|event| event.unavailable.is_none());
        let names = EventNames::of(events);
        names.event(preset).filter(|event| event.estimate.is_none())?;
        let value = Figures::of_job(&names, self.profile, self.events).get(preset)?;
        (value.trust != Trust::Estimated && value.number > 0.0).then_some(value.number)
    }

    /// The user time, and its wall time.
    fn computing_ns(&self) -> (u64, u64) {
        let threads = self.workers.iter().flat_map(|process| &process.threads);
        let ns = total(self.workers.iter().filter_map(|process| process.usage.user_ns));
        (ns, self.in_wall_time(ns, threads.filter_map(|thread| thread.usage.user_ns)))
    }
}

pub(super) fn low_ipc<'a>(job: &Job<'a, '_>) -> Option<Finding<'a>> {
    let ipc = crate::instructions_per_cycle(job.events).filter(|&ipc| ipc < LOW_IPC)?;
    let (instructions, cycles) = (job.counted("PAPI_TOT_INS")?, job.counted("PAPI_TOT_CYC")?);
    let stake_ns = job.computing_ns().1 as f64 * (1.0 - ipc / ORDINARY_IPC);
    job.finding(stake_ns as u64, LEAST_TIMED_NS, Fault::LowIpc { instructions, cycles })
}

pub(super) fn branch_misses<'a>(job: &Job<'a, '_>) -> Option<Finding<'a>> {
    let (misses, (user_ns, wall_ns)) = (job.counted("PAPI_BR_MSP")?, job.computing_ns());
    let cycles = job.counted("PAPI_TOT_CYC").unwrap_or(user_ns as f64 * CYCLES_OF_A_NANOSECOND);
    let share = (misses * CYCLES_OF_A_MISS / cycles).min(1.0);
    let fault = Fault::BranchMisses { misses, branches: job.counted("PAPI_BR_INS"), share };
    // Ordinary code loses a tenth of its cycles so, and it takes twice that to stand out.
    let is_notable = share >= 2.0 * super::LEAST_SHARE;
    job.finding((wall_ns as f64 * share) as u64, LEAST_TIMED_NS, fault).filter(|_| is_notable)
}
