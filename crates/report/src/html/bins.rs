//! The ranks of a world along an axis that has room for only so many.

use super::view::Axis;
use nonius_analysis::World;

#[derive(Clone, Copy)]
pub struct Bins {
    ranks: u64,
    /// How many neighbouring ranks share one.
    pub width: u64,
}

/// How many ranks must share each of `most` places, made round for the labels' sake.
pub fn width(ranks: u64, most: u64) -> u64 {
    let least = ranks.div_ceil(most).max(1);
    least.next_multiple_of(10u64.pow(least.ilog10()))
}

impl Bins {
    pub fn of(world: &World, most: u64) -> Self {
        let seen = world.ranks.last().map_or(0, |rank| u64::from(rank.number) + 1);
        let ranks = seen.max(world.size.unwrap_or(0).into());
        Self { ranks, width: width(ranks, most) }
    }

    pub fn len(self) -> usize {
        self.ranks.div_ceil(self.width) as usize
    }

    /// `None` for a rank that the world does not have.
    pub fn index(self, rank: u32) -> Option<usize> {
        (u64::from(rank) < self.ranks).then(|| (u64::from(rank) / self.width) as usize)
    }

    /// A place is named by `word` and its ranks, as in `To ranks 8-15`.
    pub fn axis(self, title: &str, word: &str) -> Axis {
        let place = |index| {
            let first = index as u64 * self.width;
            let ranks = match (first + self.width).min(self.ranks) - 1 {
                last if last == first => format!("{word} {first}"),
                last => format!("{word}s {first}-{last}"),
            };
            (first.to_string(), ranks)
        };
        Axis::new(title, (0..self.len()).map(place))
    }
}
