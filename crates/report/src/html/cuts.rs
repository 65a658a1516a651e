//! Which of too many rows the page keeps, and the words that say so.

use crate::units::exact;
use std::cmp::Reverse;

/// At most `most` of the items, still in order. The measures take turns to name their next greatest,
/// so sorting the table by any of them still puts the true leaders first.
pub fn leaders<T, const N: usize>(
    items: &[T],
    most: usize,
    measures: impl Fn(&T) -> [u64; N],
) -> Vec<&T> {
    if items.len() <= most {
        return items.iter().collect();
    }
    let values: Vec<_> = items.iter().map(measures).collect();
    let orders: [Vec<usize>; N] = std::array::from_fn(|measure| {
        let rank = |&index: &usize| (Reverse(values[index][measure]), index);
        let mut order: Vec<_> = (0..items.len()).collect();
        order.select_nth_unstable_by_key(most, rank);
        order.truncate(most);
        order.sort_unstable_by_key(rank);
        // Having none makes no leader. The first measure fills whatever room is left.
        order.retain(|&index| measure == 0 || values[index][measure] > 0);
        order
    });
    let mut is_kept = vec![false; items.len()];
    let turns = (0..most)
        .flat_map(|place| orders.iter().filter_map(move |order| order.get(place).copied()));
    turns.filter(|&index| !std::mem::replace(&mut is_kept[index], true)).take(most).for_each(drop);
    items.iter().zip(is_kept).filter(|it| it.1).map(|it| it.0).collect()
}

/// Empty if nothing was left out.
pub fn words(listed: usize, all: usize, plural: &str, which: &str) -> String {
    if listed >= all {
        return String::new();
    }
    format!(
        "Listed: {} of {} {plural}, those {which}. The JSON report has them all.",
        exact(listed as u64),
        exact(all as u64)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_measure_keeps_its_leaders() {
        let items = [[9, 0], [8, 0], [7, 0], [0, 1], [0, 3], [0, 2]];
        assert_eq!(leaders(&items, 4, |it| *it), [&[9, 0], &[8, 0], &[0, 3], &[0, 2]]);
        assert_eq!(leaders(&items, 3, |it| [it[0], it[0]]), [&[9, 0], &[8, 0], &[7, 0]]);
        assert_eq!(leaders(&[[1, 0], [2, 0], [3, 0]], 2, |it| *it), [&[2, 0], &[3, 0]]);
    }
}
