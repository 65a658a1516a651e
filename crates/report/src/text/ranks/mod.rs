//! Parallel jobs as text: which rank is slow, who waits for whom, and from which line.

mod calls;
mod facts;
mod load;
mod pairs;
mod stuck;

pub use facts::{balance, members};
pub use stuck::{places, sentence};

use super::style::Style;
use crate::ranks::call_at;
use nonius_analysis::{JobEvent, Ranks, Sites};

const CALLS_IN_THE_SUMMARY: usize = 4;
const STATES_IN_THE_SUMMARY: usize = 5;
const RANKS_IN_THE_SUMMARY: usize = 4;
const MOST_ROWS: usize = 20;
/// The full report has tables for this many, besides the list of worlds.
const MOST_WORLDS: usize = 3;

/// The summary's lines on the main world: facts to follow the others, and then one table.
pub fn summary(
    ranks: &Ranks,
    sites: &Sites,
    with_balance: bool,
    style: &Style,
) -> [Vec<String>; 2] {
    let Some(main) = ranks.main() else { return Default::default() };
    let world = &ranks.worlds[main];
    let tables: [&dyn Fn() -> Vec<String>; 3] = [
        &|| stuck::table_of(world, sites, STATES_IN_THE_SUMMARY, style),
        &|| calls::by_site(world, sites, CALLS_IN_THE_SUMMARY, style),
        &|| load::table_of(world, &[], RANKS_IN_THE_SUMMARY, style),
    ];
    let table = tables.iter().map(|table| table()).find(|lines| !lines.is_empty());
    [facts::lines(ranks, main, sites, with_balance, style), table.unwrap_or_default()]
}

/// All that the full report says about ranks.
pub fn blocks(
    ranks: &Ranks,
    sites: &Sites,
    events: &[JobEvent],
    style: &Style,
) -> Vec<Vec<String>> {
    let Some(main) = ranks.main() else { return Vec::new() };
    let others = (0..ranks.worlds.len()).filter(|&index| index != main);
    let mut blocks = vec![load::worlds(ranks, MOST_ROWS, style)];
    for index in [main].into_iter().chain(others).take(MOST_WORLDS) {
        let world = &ranks.worlds[index];
        if ranks.worlds.len() > 1 {
            blocks.push(facts::lines(ranks, index, sites, true, style));
        }
        blocks.extend([
            stuck::table_of(world, sites, MOST_ROWS, style),
            load::table_of(world, events, MOST_ROWS, style),
            load::programs(world, MOST_ROWS, style),
        ]);
        blocks.extend(calls::blocks(world, sites, style));
        blocks.push(pairs::table_of(world, style));
    }
    blocks
}
