//! Tallies: the words of a [`Calls`](crate::record::Calls) record that go on changing.

use core::sync::atomic::AtomicU64;

/// Where the number of calls lies.
pub const CALLS: usize = 0;
/// Their bytes.
pub const BYTES: usize = 1;
/// Their time, in clock ticks.
pub const TICKS: usize = 2;
/// The words that every tally has. Only one of transfers that succeeded has more.
pub const BASIC_WORDS: usize = 3;
/// Transfers that moved less than was asked.
pub const SHORT: usize = 3;
/// Transfers that did not follow on from the last.
pub const RANDOM: usize = 4;
/// The histogram of bytes.
pub const SIZES: Histogram = Histogram { first_word: 5, least_digits: 0 };
/// The histogram of nanoseconds.
pub const LATENCIES: Histogram = Histogram { first_word: 5 + BUCKETS / 2, least_digits: 6 };
/// The words of a tally of transfers.
pub const FULL_WORDS: usize = 5 + BUCKETS;

const BUCKETS: usize = 32;

/// The start of any tally.
pub type Basic = [AtomicU64; BASIC_WORDS];
/// A tally of transfers.
pub type Full = [AtomicU64; FULL_WORDS];

/// Counts of values by their number of binary digits, two buckets to a word. A bucket that
/// overflows carries into its neighbour, but the growth of their word is still exact as long as it
/// is read every four billion calls.
#[derive(Clone, Copy)]
pub struct Histogram {
    first_word: usize,
    least_digits: u32,
}

impl Histogram {
    /// The word to add to for `value`, and what to add for each call.
    #[inline(always)]
    pub fn place(self, value: u64) -> (usize, u64) {
        let least = 1 << self.least_digits;
        let bucket = (value << 1 | least).ilog2() - self.least_digits;
        let bucket = (bucket as usize).min(BUCKETS - 1);
        (self.first_word + bucket / 2, 1 << (bucket % 2 * 32))
    }

    /// Each bucket's digits and count, given how much each word of a tally has grown.
    pub fn buckets(self, growth: &[u64]) -> impl Iterator<Item = (u8, u64)> {
        let words = growth.iter().skip(self.first_word).take(BUCKETS / 2);
        (self.least_digits as u8..).zip(words.flat_map(|word| [word & 0xffff_ffff, word >> 32]))
    }
}

#[cfg(test)]
mod tests {
    extern crate std;
    use super::*;
    use std::vec::Vec;

    fn counted(histogram: Histogram, start: u64, values: &[u64]) -> Vec<(u8, u64)> {
        let mut words = [start; FULL_WORDS];
        for (word, amount) in values.iter().map(|&value| histogram.place(value)) {
            words[word] = words[word].wrapping_add(amount);
        }
        let growth = words.map(|word| word.wrapping_sub(start));
        histogram.buckets(&growth).filter(|bucket| bucket.1 > 0).collect()
    }

    #[test]
    fn values_go_by_their_digits_and_the_ends_take_the_rest() {
        let sizes = counted(SIZES, 0, &[0, 1, 2, 3, 4095, 4096, 1 << 30, 1 << 40]);
        assert_eq!(sizes, [(0, 1), (1, 1), (2, 2), (12, 1), (13, 1), (31, 2)]);
        assert_eq!(counted(LATENCIES, 0, &[0, 63, 64, 1 << 50]), [(6, 2), (7, 1), (37, 1)]);
    }

    #[test]
    fn growth_is_exact_across_an_overflow() {
        assert_eq!(counted(SIZES, u64::MAX, &[0, 0, 1]), [(0, 2), (1, 1)]);
    }
}
