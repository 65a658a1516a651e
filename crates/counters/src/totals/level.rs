//! What a level, such as a temperature, did while a job ran.

use std::time::Instant;

/// The readings of a level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Level {
    /// The lowest.
    pub min: i64,
    /// The mean over time, taking it to move steadily from each reading to the next.
    pub mean: i64,
    /// The highest.
    pub max: i64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct History {
    pub level: Level,
    first_at: Instant,
    last: (Instant, i64),
    /// Twice the area under the readings, in nanoseconds.
    area: i128,
}

impl History {
    pub fn new(at: Instant, value: i64) -> Self {
        let level = Level { min: value, mean: value, max: value };
        Self { level, first_at: at, last: (at, value), area: 0 }
    }

    pub fn add(&mut self, at: Instant, value: i64) {
        let (last_at, last) = std::mem::replace(&mut self.last, (at, value));
        self.area += (i128::from(last) + i128::from(value)) * (at - last_at).as_nanos() as i128;
        let mean = self.area.checked_div(2 * (at - self.first_at).as_nanos() as i128);
        let Level { min, max, .. } = self.level;
        let mean = mean.map_or(value, |mean| mean as i64);
        self.level = Level { min: min.min(value), mean, max: max.max(value) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn frequent_readings_weigh_no_more_than_rare_ones() {
        let start = Instant::now();
        let mut history = History::new(start, -10);
        for (second, value) in [(1, -10), (2, -10), (3, -10), (4, 50), (10, 50)] {
            history.add(start + Duration::from_secs(second), value);
        }
        assert_eq!(history.level, Level { min: -10, mean: 29, max: 50 });
    }
}
