//! One time for all hosts.

use nonius_trace::HostClock;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::time::Instant;

/// Two quartz clocks are taken to part by at most one in so many.
const DRIFT: u64 = 10_000;

/// How a host's clock maps to the time since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Alignment {
    /// How far off the offset may be. `None` if nobody knows.
    pub error_ns: Option<u64>,
    /// What to add to a reading.
    pub offset_ns: i64,
    /// It comes from round trips to an analyzer, and not from the host's own belief.
    pub is_measured: bool,
}

impl Alignment {
    /// A reading of the clock, since the Unix epoch.
    #[inline]
    pub fn unix_ns(&self, reading_ns: u64) -> u64 {
        reading_ns.saturating_add_signed(self.offset_ns)
    }
}

/// A reading of one clock. It is aligned only when it is compared, so that two readings of one
/// clock stay exact while its offset changes.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    /// The clock's index.
    pub clock: u32,
    /// The reading.
    pub ns: u64,
}

/// The clocks of a job's hosts.
#[derive(Default)]
pub struct Clocks {
    index_of: HashMap<u64, u32>,
    /// Each with the time of its measurement.
    all: Vec<(Alignment, Option<Instant>)>,
}

impl Clocks {
    /// The first stream on a clock gives the offset for all.
    pub(crate) fn index(&mut self, clock: &HostClock) -> u32 {
        *self.index_of.entry(clock.id).or_insert_with(|| {
            let HostClock { unix_offset_ns: offset_ns, error_ns, .. } = *clock;
            self.all.push((Alignment { offset_ns, error_ns, is_measured: false }, None));
            self.all.len() as u32 - 1
        })
    }

    /// A measurement replaces the last unless that is still better, for all its drift since.
    pub(crate) fn measure(&mut self, clock: u32, offset_ns: i64, error_ns: u64) {
        let (alignment, measured) = &mut self.all[clock as usize];
        let aged = measured.zip(alignment.error_ns).map(|(then, error_ns)| {
            error_ns.saturating_add(then.elapsed().as_nanos() as u64 / DRIFT)
        });
        if aged.is_none_or(|aged| error_ns <= aged) {
            *alignment = Alignment { offset_ns, error_ns: Some(error_ns), is_measured: true };
            *measured = Some(Instant::now());
        }
    }

    /// That of the clock at this index.
    #[inline]
    pub fn alignment(&self, clock: u32) -> Alignment {
        self.all[clock as usize].0
    }

    /// Since the Unix epoch.
    #[inline]
    pub fn unix_ns(&self, moment: Moment) -> u64 {
        self.alignment(moment.clock).unix_ns(moment.ns)
    }

    /// How far off a difference between readings of these two may be, if that is known.
    #[inline]
    pub fn error_between(&self, one: u32, other: u32) -> Option<u64> {
        if one == other {
            return Some(0);
        }
        Some(self.alignment(one).error_ns?.saturating_add(self.alignment(other).error_ns?))
    }
}
