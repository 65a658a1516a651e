//! Counts by power of two.

use serde::{Deserialize, Serialize};

/// How many values had each number of binary digits: bucket 0 holds 0, bucket 1 holds 1, bucket 2
/// holds 2 and 3, and so on. Empty buckets take no room.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Histogram(Vec<(u8, u64)>);

impl Histogram {
    /// Adds `count` values of `digits` binary digits.
    pub fn add(&mut self, digits: u8, count: u64) {
        match self.0.binary_search_by_key(&digits, |bucket| bucket.0) {
            Ok(index) => self.0[index].1 = self.0[index].1.saturating_add(count),
            Err(_) if count == 0 => {}
            Err(index) => {
                // Most of a million files have one or two buckets.
                self.0.reserve_exact(1);
                self.0.insert(index, (digits, count));
            }
        }
    }

    /// Adds the values of `other`.
    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|&(digits, count)| self.add(digits, count));
    }

    /// The least and the greatest value of each bucket that is not empty, with its count, in order.
    pub fn buckets(&self) -> impl Iterator<Item = (std::ops::RangeInclusive<u64>, u64)> {
        self.0.iter().map(|&(digits, count)| {
            let greatest = 1u64.checked_shl(digits.into()).unwrap_or(0).wrapping_sub(1);
            (greatest - greatest / 2..=greatest, count)
        })
    }

    /// How many values there are.
    pub fn count(&self) -> u64 {
        self.0.iter().fold(0, |sum, bucket| sum.saturating_add(bucket.1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_run_from_one_power_of_two_to_just_below_the_next() {
        let mut histogram = Histogram::default();
        [(13, 5), (0, 1), (64, 1), (1, 2), (7, 0), (13, 1)]
            .into_iter()
            .for_each(|(digits, count)| histogram.add(digits, count));
        let expected = [(0..=0, 1), (1..=1, 2), (4096..=8191, 6), (1 << 63..=u64::MAX, 1)];
        assert_eq!(histogram.buckets().collect::<Vec<_>>(), expected);
        assert_eq!(histogram.count(), 10);
    }
}
