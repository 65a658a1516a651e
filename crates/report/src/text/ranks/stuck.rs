//! Where the ranks were when a job crashed, aborted or hung.

use super::call_at;
use crate::endings::signal;
use crate::ranks::{named, numbers};
use crate::text::style::Style;
use crate::text::table::{Row, column, fold, table};
use crate::units::{counted, duration};
use nonius_analysis::mpi::LastCall;
use nonius_analysis::{Ranges, Rank, Sites, World};
use nonius_profile::Ending;
use std::collections::BTreeMap;

/// The signals that a program brings on itself: ILL, TRAP, ABRT, BUS, FPE and SEGV.
const CRASHES: [i32; 6] = [4, 5, 6, 7, 8, 11];

fn is_cut_short(rank: &Rank) -> bool {
    rank.last_call().is_some() || rank.mpi().is_some_and(|mpi| !mpi.is_finalized)
}

fn select(world: &World, is: impl Fn(&Rank) -> bool) -> Option<Ranges> {
    let ranks: Ranges = world.ranks.iter().filter(|rank| is(rank)).map(|it| it.number).collect();
    (!ranks.is_empty()).then_some(ranks)
}

/// The likeliest cause, if a rank did not get through `MPI_Finalize`.
pub fn sentence(world: &World) -> Option<String> {
    let unfinished = select(world, is_cut_short)?;
    let is_in =
        |rank: &Rank, name: &str| rank.last_call().is_some_and(|it| it.call.function == name);
    let aborted = select(world, |rank| is_in(rank, "MPI_Abort"));
    let aborted = aborted.map(|ranks| format!("{} called MPI_Abort", named(&ranks)));
    let crashed = CRASHES.iter().find_map(|&number| {
        let ranks = select(world, |rank| rank.process.ending == Ending::Signalled(number))?;
        Some(format!("{} crashed with {}", named(&ranks), signal(number)))
    });
    let is_waiting = |rank: &Rank| rank.last_call().is_some_and(|it| !it.has_returned);
    let left = select(world, |rank| {
        is_cut_short(rank) && !is_waiting(rank) && matches!(rank.process.ending, Ending::Exited(_))
    });
    let left = left.map(|ranks| format!("{} exited without MPI_Finalize", named(&ranks)));
    let failed =
        world.ranks.iter().find_map(|rank| match (rank.process.ending, rank.last_call()?) {
            (Ending::Exited(code @ 1..), LastCall { call, has_returned: false }) => Some(format!(
                "rank {} exited with code {code} inside {}, as on an MPI error",
                rank.number,
                crate::escape::printable(call.function.as_bytes())
            )),
            _ => None,
        });
    aborted.or(crashed).or(left).or(failed).or_else(|| {
        Some(match select(world, |rank| is_cut_short(rank) && !is_waiting(rank)) {
            None if select(world, is_waiting)?.len() == world.ranks.len() => {
                "every rank seen was in an MPI call, as in a deadlock or an MPI error".to_owned()
            }
            Some(busy) if busy != unfinished => {
                format!("the others were inside MPI calls, and {} in none", named(&busy))
            }
            _ => format!("{} did not get through MPI_Finalize", named(&unfinished)),
        })
    })
}

/// The ranks that were at one place.
#[derive(Default)]
struct Alike {
    /// Each with the peer that its call names.
    ranks: Vec<(u32, Option<u32>)>,
    longest_ns: Option<u64>,
}

/// Where some ranks were last seen.
pub struct Place {
    pub words: String,
    pub ranks: Ranges,
    pub peers: String,
    pub longest_ns: Option<u64>,
}

/// The rarest first: the odd rank out is mostly the cause. There is none if all ranks got through.
pub fn places(world: &World, sites: &Sites, most_rows: usize) -> Vec<Place> {
    if !world.ranks.iter().any(is_cut_short) {
        return Vec::new();
    }
    let mut by_place: BTreeMap<String, Alike> = BTreeMap::new();
    for rank in &world.ranks {
        let last = rank.last_call();
        let place = match last {
            Some(LastCall { call, has_returned }) => {
                let word = if has_returned { "after" } else { "in" };
                format!("{word} {}", call_at(&call.function, sites.site(call.site)))
            }
            None if rank.mpi().is_some_and(|mpi| mpi.is_finalized) => "after MPI_Finalize".into(),
            None => "in no MPI call".into(),
        };
        let alike = by_place.entry(place).or_default();
        alike.ranks.push((rank.number, last.and_then(|it| it.call.peer)));
        alike.longest_ns = alike.longest_ns.max(last.map(|it| it.call.ns));
    }
    let mut places = Vec::from_iter(by_place);
    if world.ranks.len() <= most_rows {
        // There is room to give each rank's own peer.
        let apart = |(place, alike): (String, Alike)| {
            let runs = alike.ranks.chunk_by(|a, b| a.1 == b.1).map(|ranks| {
                let calls = ranks.iter().filter_map(|it| world.rank(it.0)?.last_call());
                let longest_ns = calls.map(|it| it.call.ns).max();
                (place.clone(), Alike { ranks: ranks.to_vec(), longest_ns })
            });
            runs.collect::<Vec<_>>()
        };
        places = places.into_iter().flat_map(apart).collect();
    }
    places.sort_by_key(|(_, alike)| (alike.ranks.len(), alike.ranks[0].0));
    let place = |(words, alike): (String, Alike)| Place {
        words,
        ranks: alike.ranks.iter().map(|it| it.0).collect(),
        peers: peers(&alike, world),
        longest_ns: alike.longest_ns,
    };
    places.into_iter().map(place).collect()
}

pub fn table_of(world: &World, sites: &Sites, most_rows: usize, style: &Style) -> Vec<String> {
    let places = places(world, sites, most_rows);
    let (shown, rest) = fold(&places, most_rows);
    let row = |place: &Place| {
        let cells = vec![place.peers.clone(), place.longest_ns.map(duration).unwrap_or_default()];
        Row::new(format!("{} {}", named(&place.ranks), place.words), cells)
    };
    let more = (!rest.is_empty()).then(|| {
        let ranks = counted(rest.iter().map(|it| it.ranks.len()).sum(), "rank");
        Row::new(format!("{ranks} at {}", counted(rest.len(), "other place")), Vec::new())
    });
    let rows: Vec<_> = shown.iter().map(row).chain(more).collect();
    table("Last seen", &[column("Peer", 0), column("For", 1)], &rows, style)
}

/// `3`, or `rank+1` if each names another at the same distance around the world.
fn peers(alike: &Alike, world: &World) -> String {
    let all: Ranges = alike.ranks.iter().filter_map(|it| it.1).collect();
    let size = i64::from(world.size.unwrap_or(1).max(1));
    let distance = |&(rank, peer): &(u32, Option<u32>)| {
        Some((i64::from(peer?) - i64::from(rank) + size / 2).rem_euclid(size) - size / 2)
    };
    match distance(&alike.ranks[0]) {
        Some(first)
            if all.len() > 1 && alike.ranks.iter().all(|it| distance(it) == Some(first)) =>
        {
            format!("rank{first:+}")
        }
        _ if all.runs().len() > 2 => "various".to_owned(),
        _ => numbers(&all),
    }
}
