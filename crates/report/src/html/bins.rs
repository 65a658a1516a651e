//! Ranks or time along an axis that has room for only so many places.

use super::view::Axis;
use crate::units::duration;
use nonius_analysis::World;

const MOST_TICKS: u64 = 7;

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
        let ranks = world.extent().into();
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

/// The first step starts `first_ns` after the job. Only the steps that hold a round time have a label.
pub fn time_axis(first_ns: i128, step_ns: u64, steps: usize) -> Axis {
    let edge = |step: usize| {
        (first_ns + i128::from(step_ns) * step as i128).clamp(0, u64::MAX.into()) as u64
    };
    let least = ((edge(steps) - edge(0)) / MOST_TICKS).max(1);
    let in_seconds = (0..11).flat_map(|power| [1, 2, 5].map(|it| it * 10u64.pow(power)));
    let in_minutes = [1, 2, 5, 10, 20, 30, 60, 120, 240, 480].map(|it| it * 60_000_000_000);
    let round = in_seconds.chain(in_minutes).find(|&it| it >= least).unwrap_or(least);
    let place = |step| {
        let (from, to) = (edge(step), edge(step + 1));
        let tick = from.checked_next_multiple_of(round).filter(|&tick| tick < to);
        (
            tick.map(duration).unwrap_or_default(),
            format!("at {} to {}", duration(from), duration(to)),
        )
    };
    let title = format!("Time since the start, in steps of {}", duration(step_ns));
    Axis::new(title, (0..steps).map(place))
}
