//! Estimating a multiplexed count, interval by interval.
//!
//! Scaling the whole count by the whole times lets an estimate fall when the rate changes. Here
//! each interval between two readings adds what was counted, and its unobserved time at the recent
//! rate, so the estimate only grows.

use nonius_perf::Reading;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// A shorter observation says little about the rate, and is topped up with the earlier rate.
const TRUSTED_NS: f64 = 1e6;

#[derive(Default)]
pub(super) struct Scaler {
    history: Mutex<History>,
    estimate: AtomicU64,
    times: [AtomicU64; 2],
}

#[derive(Default)]
struct History {
    last: Reading,
    /// Events in a nanosecond, once the counter has had a turn.
    rate: Option<f64>,
    unobserved: f64,
}

impl Scaler {
    /// If a reading is already under way, it is left to do the work.
    pub fn update(&self, read: impl FnOnce() -> Option<Reading>) {
        let Ok(mut history) = self.history.try_lock() else { return };
        let Some(reading) = read() else { return };
        history.advance(reading);
        self.estimate.fetch_max(reading.value.saturating_add(history.unobserved as u64), Relaxed);
        self.times[0].store(reading.enabled_ns, Relaxed);
        self.times[1].store(reading.running_ns, Relaxed);
    }

    /// Writes off what came before a new start, which may count quite different work.
    pub fn forget_rate(&self) {
        if let Ok(mut history) = self.history.try_lock() {
            history.rate = None;
            history.last.enabled_ns = self.times[0].load(Relaxed);
        }
    }

    pub fn estimate(&self) -> u64 {
        self.estimate.load(Relaxed)
    }

    pub fn times(&self) -> [u64; 2] {
        self.times.each_ref().map(|time| time.load(Relaxed))
    }
}

impl History {
    fn advance(&mut self, now: Reading) {
        let counted = now.value.saturating_sub(self.last.value) as f64;
        let enabled = now.enabled_ns.saturating_sub(self.last.enabled_ns) as f64;
        let running = now.running_ns.saturating_sub(self.last.running_ns) as f64;
        let rate = match self.rate {
            Some(rate) if running < TRUSTED_NS => {
                (counted + rate * (TRUSTED_NS - running)) / TRUSTED_NS
            }
            // With nothing to go by, the interval stays open until the counter gets a turn.
            None if running == 0.0 => return,
            _ => counted / running,
        };
        self.unobserved += (enabled - running).max(0.0) * rate;
        // A first glimpse, such as the one at the start, is no guide to later intervals.
        let is_guide = self.rate.is_some() || running >= TRUSTED_NS;
        (self.last, self.rate) = (now, is_guide.then_some(rate));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The estimate after each reading of a count, enabled milliseconds and running milliseconds.
    fn estimates<const N: usize>(readings: [[u64; 3]; N]) -> [u64; N] {
        let scaler = Scaler::default();
        readings.map(|[value, enabled, running]| {
            let (enabled_ns, running_ns) = (enabled * 1_000_000, running * 1_000_000);
            scaler.update(|| Some(Reading { value, enabled_ns, running_ns }));
            scaler.estimate()
        })
    }

    #[test]
    fn a_count_that_never_waited_is_exact() {
        assert_eq!(estimates([[7, 1, 1], [(1 << 60) + 1, 9, 9]]), [7, (1 << 60) + 1]);
    }

    #[test]
    fn a_quiet_interval_does_not_take_back_a_busy_one() {
        // Scaled whole, the second reading would give 1,200.
        assert_eq!(estimates([[1000, 8, 2], [1000, 12, 10]]), [4000, 4000]);
    }

    #[test]
    fn an_interval_without_a_turn_goes_at_the_last_rate_or_waits_for_one() {
        assert_eq!(estimates([[1000, 4, 4], [1000, 8, 4]]), [1000, 2000]);
        assert_eq!(estimates([[0, 4, 0], [1000, 8, 4]]), [0, 2000]);
    }
}
