//! What sampling missed.

use super::{Cut, Samples};
use crate::{Totals, sum};
use nonius_profile::Profile;

/// With fewer, a share may be out by ten points.
const FEW_SAMPLES: u64 = 100;
/// A smaller part of the samples or of the time changes no conclusion.
const NOTABLE_SHARE: f64 = 0.05;

/// Something that the samples lack. `matters` if that may change a conclusion.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum SampleNote {
    /// Some or all collectors took none, for this reason.
    Unavailable { reason: String, is_everywhere: bool },
    /// The hosts sampled by different events, modes or periods.
    Mixed,
    /// There are only this many.
    Few(u64),
    /// The kernel dropped this many records.
    Lost { records: u64, matters: bool },
    /// The kernel paused sampling this many times.
    Throttled(u64),
    /// Only this part of the threads' CPU time was watched.
    Coverage(f64),
    /// This many stacks lack their outer callers. A sample held `stack_bytes` of a stack.
    Cut { cut: Cut, samples: u64, stack_bytes: u32, matters: bool },
    /// This much time in the kernel was not sampled.
    NoKernel { system_ns: u64, matters: bool },
}

impl SampleNote {
    /// Those of a job, which may have no samples.
    pub fn all(profile: &Profile, samples: Option<&Samples>) -> Vec<Self> {
        let (ways, is_everywhere) = (&profile.run.sampling, samples.is_none());
        let reasons = ways.iter().filter_map(|way| way.unavailable.clone());
        let mut notes =
            Vec::from_iter(reasons.map(|reason| Self::Unavailable { reason, is_everywhere }));
        let Some(samples) = samples else { return notes };
        let is_notable = |part: u64, whole: u64| part as f64 >= NOTABLE_SHARE * whole as f64;
        notes.extend((ways.len() - notes.len() > 1).then_some(Self::Mixed));
        notes.extend((samples.total < FEW_SAMPLES).then_some(Self::Few(samples.total)));
        let (records, throttles) = (samples.lost(), samples.throttles());
        let matters = is_notable(records, samples.total);
        notes.extend((records > 0).then_some(Self::Lost { records, matters }));
        notes.extend((throttles > 0).then_some(Self::Throttled(throttles)));
        notes.extend(samples.coverage().filter(|&it| it < 1.0 - NOTABLE_SHARE).map(Self::Coverage));
        notes.extend(samples.cuts.iter().map(|(&cut, &count)| Self::Cut {
            cut,
            samples: count,
            stack_bytes: samples.way.stack_bytes,
            matters: is_notable(count, samples.total),
        }));
        if samples.way.domain == "user" {
            let totals = Totals::of(profile);
            let times = totals.usage(|it| it.system_ns).zip(totals.usage(|it| it.cpu_ns));
            notes.extend(times.filter(|times| times.0 > 0).map(|(system_ns, cpu_ns)| {
                Self::NoKernel { system_ns, matters: is_notable(system_ns / 2, cpu_ns) }
            }));
        }
        notes
    }

    pub(crate) fn matters(&self) -> bool {
        match self {
            Self::Lost { matters, .. }
            | Self::Cut { matters, .. }
            | Self::NoKernel { matters, .. } => *matters,
            _ => true,
        }
    }
}

impl Samples<'_> {
    fn sum(&self, figure: fn(&nonius_profile::Sampling) -> u64) -> u64 {
        sum(self.profile.run.sampling.iter().map(|way| Some(figure(way)))).unwrap_or(0)
    }

    /// The records that the kernel dropped. Nearly all of them are samples.
    pub fn lost(&self) -> u64 {
        self.sum(|way| way.lost)
    }

    /// The times that the kernel paused sampling.
    pub fn throttles(&self) -> u64 {
        self.sum(|way| way.throttles)
    }

    /// The part of the threads' CPU time in which they could be sampled.
    pub fn coverage(&self) -> Option<f64> {
        let enabled_ns = Some(self.sum(|way| way.enabled_ns)).filter(|&ns| ns > 0)?;
        Some(self.sum(|way| way.running_ns) as f64 / enabled_ns as f64)
    }

    /// The samples whose stack lacks its outer callers.
    pub fn truncated(&self) -> u64 {
        sum(self.cuts.values().copied().map(Some)).unwrap_or(0)
    }
}
