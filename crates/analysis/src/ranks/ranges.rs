//! Sets of ranks.

use std::ops::RangeInclusive;

/// Ranks as runs of consecutive numbers, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ranges(Vec<RangeInclusive<u32>>);

impl Ranges {
    /// The runs.
    pub fn runs(&self) -> &[RangeInclusive<u32>] {
        &self.0
    }

    /// How many ranks there are.
    pub fn len(&self) -> usize {
        self.0.iter().map(|run| (run.end() - run.start()) as usize + 1).sum()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The ranks below `size` that are not among these.
    pub(super) fn complement(&self, size: u32) -> Self {
        let starts = self.0.iter().map(|run| run.end().saturating_add(1));
        let ends = self.0.iter().map(|run| size.min(*run.start())).chain([size]);
        let gaps = [0].into_iter().chain(starts).zip(ends).filter(|(start, end)| start < end);
        Self(gaps.map(|(start, end)| start..=end - 1).collect())
    }
}

impl FromIterator<u32> for Ranges {
    fn from_iter<I: IntoIterator<Item = u32>>(ranks: I) -> Self {
        let mut ranks = Vec::from_iter(ranks);
        ranks.sort_unstable();
        Self(ranks.chunk_by(|a, b| b - a <= 1).map(|run| run[0]..=run[run.len() - 1]).collect())
    }
}
