//! How far a collector's clock is from its analyzer's, by round trips.

use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

/// Two clocks are taken to part by at most 1 ns in this many: 100 parts in a million.
const NS_PER_DRIFT: u64 = 10_000;

/// The clock that events are timed on.
pub fn monotonic_ns() -> u64 {
    let now = clock_gettime(ClockId::Monotonic);
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

/// What to add to a collector's clock for the analyzer's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Offset {
    pub ns: i64,
    /// The true offset is within this much of `ns`, however uneven the two ways are.
    pub error_ns: u64,
}

/// The range that all round trips so far leave for the offset.
#[derive(Default)]
pub struct Alignment {
    range: Option<(i128, i128)>,
    at_ns: u64,
}

impl Alignment {
    /// The analyzer read `theirs_ns` at some moment between our two readings.
    pub fn add(&mut self, sent_ns: u64, theirs_ns: u64, received_ns: u64) -> Offset {
        let [sent, theirs, received] = [sent_ns, theirs_ns, received_ns].map(i128::from);
        let fresh = (theirs - received, theirs - sent.min(received));
        let drift = i128::from(received_ns.saturating_sub(self.at_ns).div_ceil(NS_PER_DRIFT));
        let both =
            self.range.map(|(low, high)| (fresh.0.max(low - drift), fresh.1.min(high + drift)));
        // They have nothing in common after a host was suspended.
        let (low, high) = both.filter(|(low, high)| low <= high).unwrap_or(fresh);
        *self = Self { range: Some((low, high)), at_ns: received_ns };
        Offset { ns: low.midpoint(high) as i64, error_ns: (high.abs_diff(low) as u64).div_ceil(2) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn round_trips_narrow_the_range_and_time_widens_it() {
        let mut alignment = Alignment::default();
        let mut add = |sent, theirs, received| {
            let Offset { ns, error_ns } = alignment.add(sent, theirs, received);
            (ns, error_ns)
        };
        // The offset is 5,000. One trip is quick on the way out, and the next on the way back.
        assert_eq!(add(1000, 6010, 2000), (4510, 500));
        assert_eq!(add(2000, 7990, 3000), (5000, 11));
        // A slow trip a second later knows less than the earlier ones with their drift.
        assert_eq!(add(999_003_000, 999_508_000, 1_000_003_000), (5000, 100_011));
        // The analyzer's clock has jumped.
        assert_eq!(add(2_000_000_000, 9_000_000_100, 2_000_000_200), (7_000_000_000, 100));
    }
}
