//! The account of events, the profile, the topology and the maps, with their merge and their file.

use crate::support::{add, analyse, call, descriptor, pack, transfer};
use nonius_plugins::maps::{self, Group, MOST_BINS};
use nonius_plugins::profile::Function;
use nonius_plugins::{Actor, Analyses, Error, Figures, Merge, Pace, Results};
use nonius_trace::{Pack, Role, Subject};
use std::fs;

/// Three ranks' calls, over times of very different lengths.
fn random_packs(seed: u64) -> Vec<Pack> {
    let mut random = fastrand::Rng::with_seed(seed);
    let one = |at: u32| {
        let (rank, scale) = (at % 3, 1 << random.u32(8..45));
        let (name, role, peer) = match random.u8(..3) {
            0 => ("MPI_Send", Role::Send, Some(random.u32(..3))),
            1 => ("MPI_Recv", Role::Receive, Some(random.u32(..3))),
            _ => ("MPI_Allreduce", Role::Collective, None),
        };
        let mut moved = transfer(role, peer, random.u32(..4));
        moved.bytes = random.u64(..1 << 40);
        let from = (1 << 60) + random.u64(..scale);
        call(rank, name, [from, from + random.u64(..scale)], &[moved])
    };
    (0..240).map(one).collect()
}

fn merged(mut one: Results, other: Results) -> Results {
    one.merge(other);
    one
}

fn sum<'a>(all: impl IntoIterator<Item = &'a Figures>) -> Figures {
    let mut sum = Figures::default();
    all.into_iter().for_each(|&figures| sum.merge(figures));
    sum
}

fn bins(results: &Results, actor: &Actor, group: Group) -> Vec<Figures> {
    let axis = maps::axis(&results.maps).unwrap();
    let mut bins = vec![Figures::default(); axis.bins];
    results.maps[actor][&group].add_to(axis, &mut bins);
    bins
}

#[test]
fn the_merge_is_associative_and_parts_add_up_to_the_whole() {
    for seed in 0..10 {
        let packs = random_packs(seed);
        let [a, b, c] = [0, 1, 2].map(|part| analyse(&packs[part * 80..][..80]));
        let left = merged(merged(a.clone(), b.clone()), c.clone());
        assert_eq!(left, merged(a.clone(), merged(b.clone(), c.clone())));
        assert_eq!(left, merged(c, merged(b, a)));
        assert!(left.waits.total().ns > 0);
        let whole = analyse(packs.iter().rev());
        assert_eq!((&left.profile, &left.topology), (&whole.profile, &whole.topology));
        assert_eq!(left.maps, whole.maps);
    }
}

#[test]
fn maps_keep_exact_totals_in_a_bounded_number_of_bins() {
    let packs = random_packs(1);
    let results = analyse(&packs);
    assert!((MOST_BINS / 2..=MOST_BINS).contains(&maps::axis(&results.maps).unwrap().bins));
    for rank in 0..3 {
        let own = packs.iter().filter(|pack| pack.locus.rank == Some(rank));
        let figures = |it: &Pack| [1, it.transfers[0].bytes, it.events[0].duration_ns].into();
        let (expected, actor) =
            (sum(&Vec::from_iter(own.map(figures))), Actor::Rank { world: 0, rank });
        let mapped = [Group::PointToPoint, Group::Collectives].map(|it| bins(&results, &actor, it));
        assert_eq!(sum(mapped.iter().flatten()), expected);
        assert_eq!(sum(results.profile[&actor].values()), expected);
    }
}

#[test]
fn a_long_call_is_spread_over_its_bins() {
    let mut moved = transfer(Role::Send, 1, 0);
    moved.bytes = 5000;
    let results = analyse([&call(0, "MPI_Send", [512, 3072], &[moved])]);
    let expected = [[0, 1000, 512], [0, 2000, 1024], [0, 2000, 1024], [1, 0, 0]].map(Figures::from);
    assert_eq!(bins(&results, &Actor::Rank { world: 0, rank: 0 }, Group::PointToPoint), expected);
}

#[test]
fn the_ends_of_time_and_of_numbers_are_harmless() {
    let mut moved = transfer(Role::Send, u32::MAX, u32::MAX);
    moved.bytes = u64::MAX;
    let packs =
        [[0, u64::MAX], [u64::MAX, u64::MAX]].map(|it| call(0, "MPI_Send", it, &[moved; 2]));
    for offset_ns in [i64::MIN, 0, i64::MAX] {
        let mut analyses = Analyses::new(&[], Pace::Wait);
        let stream = analyses.open(&descriptor(0));
        analyses.align(stream, offset_ns, u64::MAX);
        packs.iter().for_each(|pack| analyses.feed(stream, pack));
        let results = merged(analyses.snapshot(), analyses.snapshot());
        assert_eq!(sum(results.profile.values().flat_map(|it| it.values())).bytes, u64::MAX);
    }
}

#[test]
fn lost_events_are_counted_over_reconnections_and_parts() {
    let numbered = |first_event| Pack { first_event, ..call(0, "MPI_Wtime", [0, 1], &[]) };
    let (first, mut second) =
        (analyse(&[numbered(0), numbered(5)]), Analyses::new(&[], Pace::Wait));
    assert_eq!((first.events.arrived(), first.events.lost(), first.events.unclosed()), (2, 4, 1));
    let mut later = descriptor(0);
    later.events = 8;
    let stream = second.open(&later);
    second.feed(stream, &numbered(8));
    later.events = 20;
    second.close(stream, &later);
    let events = merged(first, second.snapshot()).events;
    assert_eq!((events.arrived(), events.lost(), events.unclosed()), (3, 17, 0));
    assert!(
        events.by_kind().eq(nonius_trace::Kind::ALL
            .iter()
            .map(|kind| { (kind.name(), if kind.name() == "MPI event" { 3 } else { 0 }) }))
    );
}

#[test]
fn endless_processes_and_names_share_rows_and_keep_their_totals() {
    let process = |id: u64| {
        let mut pack = Pack::default();
        pack.locus.process = id;
        let name = if id.is_multiple_of(2) { "cc".to_owned() } else { format!("tool{id}") };
        let value = format!("/bin/{name}\0-v").into();
        add(&mut pack, Subject::Fact { key: "command".into(), value }, [0, 0], &[]);
        add(&mut pack, Subject::Leave { name: "step".into(), site: 0 }, [0, 5], &[]);
        pack
    };
    let results = analyse(&Vec::from_iter((0..1000).map(process)));
    let calls = |actor: &Actor| sum(results.profile[actor].values()).count;
    assert_eq!(results.profile.len(), 64 + 64 + 1);
    assert_eq!((calls(&Actor::Program("cc".into())), calls(&Actor::Others)), (468, 468 - 63));

    let region = |id: u32| {
        let mut pack = pack(0);
        add(&mut pack, Subject::Leave { name: id.to_string().into(), site: 0 }, [0, 5], &[]);
        pack
    };
    let results = analyse(&Vec::from_iter((0..16_400).map(region)));
    let row = &results.profile[&Actor::Rank { world: 0, rank: 0 }];
    assert_eq!((row.len(), row[&Function::Region("(other)".into())]), (16_385, [16, 0, 80].into()));
}

#[test]
fn saved_parts_load_as_their_merge_and_damage_is_refused() {
    let directory = tempfile::tempdir().unwrap();
    let (path, parts) = (directory.path(), [1, 2].map(|seed| analyse(&random_packs(seed))));
    assert_eq!(Results::load(path).unwrap(), None);
    parts[1].save(path, 1).unwrap();
    parts.iter().zip(1..).for_each(|(part, number)| part.save(path, number).unwrap());
    let [one, other] = parts;
    assert_eq!(Results::load(path).unwrap(), Some(merged(one, other)));

    let file = path.join("0000000000000001.nonius-analyses");
    let mut bytes = fs::read(&file).unwrap();
    for length in [0, 10, bytes.len() - 1] {
        fs::write(&file, &bytes[..length]).unwrap();
        assert!(matches!(Results::load(path), Err(Error::Damaged { .. })));
    }
    bytes[8] = 2;
    fs::write(&file, bytes).unwrap();
    assert!(matches!(Results::load(path), Err(Error::Newer { version: 2, .. })));
}
