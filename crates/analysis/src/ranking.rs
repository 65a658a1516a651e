//! Which of many rows of I/O are worth showing.

use crate::load::{Load, NOTABLE};
use std::cmp::Reverse;

/// A shorter table has no room for leaders that are not notable.
const LONG_TABLE: usize = 8;

/// Puts what took most work first.
pub(crate) fn ranked<T>(mut items: Vec<T>, load: impl Fn(&T) -> Load) -> Vec<T> {
    items.sort_by_cached_key(|item| Reverse(load(item).weight()));
    items
}

/// The greatest value of each measure, with the index of the first load that has it.
pub(crate) fn leaders(loads: impl Iterator<Item = Load>) -> [(u128, usize); 4] {
    let mut leaders = [(0, 0); 4];
    for (index, load) in loads.enumerate() {
        let beaten = leaders.iter_mut().zip(load.measures()).filter(|(it, value)| *value > it.0);
        beaten.for_each(|(leader, value)| *leader = (value, index));
    }
    leaders
}

/// Divides ranked items into those that get one of `rows` rows, still in order, and the rest, which
/// is to take the last row and is never just one item. The leaders in time, bytes and calls displace
/// items of higher rank.
pub fn cut<T>(items: &[T], rows: usize, load: impl Fn(&T) -> Load) -> (Vec<&T>, Vec<&T>) {
    if items.len() <= rows {
        return (items.iter().collect(), Vec::new());
    }
    let mut leaders = leaders(items.iter().map(load));
    leaders.sort_by_key(|leader| Reverse(leader.0));
    let least = if rows < LONG_TABLE { NOTABLE } else { 1 };
    let leaders = leaders.into_iter().filter(|leader| leader.0 >= least).map(|leader| leader.1);
    let mut chosen = Vec::new();
    for index in [0].into_iter().chain(leaders).chain(1..rows) {
        if chosen.len() + 1 < rows && !chosen.contains(&index) {
            chosen.push(index);
        }
    }
    chosen.sort_unstable();
    let rest = items.iter().enumerate().filter(|(index, _)| chosen.binary_search(index).is_err());
    (chosen.iter().map(|&index| &items[index]).collect(), rest.map(|(_, item)| item).collect())
}
