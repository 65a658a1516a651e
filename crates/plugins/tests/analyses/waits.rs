//! Who waits for whom, and for how long.

use crate::support::{add, analyse, call, descriptor, feed, pack, transfer};
use nonius_plugins::waits::Reason::{self, *};
use nonius_plugins::waits::{Matching, WaitFinder, Waits};
use nonius_plugins::{Analyses, Pace};
use nonius_trace::Role::{Collective, Probe, Receive, Send};
use nonius_trace::{HostClock, PACK_EVENTS, Pack, Subject};

const MS: u64 = 1_000_000;

/// The reason, the rank that was late, the rank that waited, and the time.
type Charge = (Reason, u32, u32, u64);

fn charges(waits: &Waits) -> Vec<Charge> {
    let pairs = waits.pairs.iter().flat_map(|(cause, all)| all.iter().map(move |it| (cause, it)));
    pairs.map(|(cause, (waiter, &ns))| (cause.reason, cause.rank, waiter.rank, ns)).collect()
}

/// Whichever rank's packs come first.
#[track_caller]
fn assert_charged(packs: &[Pack], expected: &[Charge]) {
    let mut packs = packs.to_vec();
    for sign in [1, -1] {
        packs.sort_by_key(|pack| sign * i64::from(pack.locus.rank.unwrap()));
        let waits = analyse(&packs).waits;
        assert_eq!(charges(&waits), expected);
        let total: u64 = expected.iter().map(|it| it.3).sum();
        assert_eq!(
            (waits.total().ns, waits.waiters.values().map(|it| it.ns).sum()),
            (total, total)
        );
        assert!(waits.causes.keys().all(|spot| spot.site == u64::from(spot.rank) + 100));
    }
}

fn send(rank: u32, at: u64, peer: u32, sequence: u32) -> Pack {
    call(rank, "MPI_Send", [at, at + 1], &[transfer(Send, peer, sequence)])
}

fn receive(rank: u32, times: [u64; 2], peer: u32, sequence: u32) -> Pack {
    call(rank, "MPI_Recv", times, &[transfer(Receive, peer, sequence)])
}

#[test]
fn a_receive_waits_until_its_send_starts() {
    assert_charged(&[receive(0, [10, 100], 1, 0), send(1, 70, 0, 0)], &[(LateSender, 1, 0, 60)]);
    assert_charged(&[receive(0, [10, 100], 1, 0), send(1, 5, 0, 0)], &[]);
}

#[test]
fn a_synchronous_send_waits_until_its_receive_starts() {
    let held = |name, end| call(1, name, [10, end], &[transfer(Send, 0, 0)]);
    assert_charged(
        &[receive(0, [70, 100], 1, 0), held("MPI_Ssend", 90)],
        &[(LateReceiver, 0, 1, 60)],
    );
    assert_charged(&[receive(0, [70, 100], 1, 0), held("MPI_Ssend", 60)], &[]);
    assert_charged(&[receive(0, [70, 100], 1, 0), held("MPI_Isend", 90)], &[]);
}

#[test]
fn a_wait_for_several_is_charged_once_to_the_last_sender() {
    let all = call(0, "MPI_Waitall", [10, 100], &[1, 2].map(|peer| transfer(Receive, peer, 0)));
    let packs = [all, send(1, 90, 0, 0), send(2, 50, 0, 0)];
    assert_charged(&packs, &[(LateSender, 1, 0, 80)]);
    assert_charged(&[packs[0].clone(), packs[2].clone()], &[(LateSender, 2, 0, 40)]);
}

#[test]
fn a_probe_takes_the_wait_of_its_receive() {
    let probe = |times| call(0, "MPI_Probe", times, &[transfer(Probe, 1, 0)]);
    let packs = [probe([10, 80]), probe([81, 82]), receive(0, [85, 90], 1, 0), send(1, 70, 0, 0)];
    assert_charged(&packs, &[(LateSender, 1, 0, 60)]);
    assert_eq!(analyse(&packs).waits.matching, Matching { messages: 1, ..Matching::default() });
}

#[test]
fn each_kind_of_collective_has_its_rule() {
    let job = |name: &str, root: Option<u32>, ends: [u64; 3]| {
        let part = |rank: u32| {
            let times = [[10, 60, 30][rank as usize], ends[rank as usize]];
            call(rank, name, times, &[transfer(Collective, root, 0)])
        };
        [0, 1, 2].map(part)
    };
    let late = [(LateArrival, 1, 0, 50), (LateArrival, 1, 2, 30)];
    assert_charged(&job("MPI_Barrier", None, [99; 3]), &late);
    assert_charged(&job("MPI_Allreduce", None, [99; 3]), &late);
    assert_charged(&job("MPI_Bcast", Some(2), [99; 3]), &[(LateRoot, 2, 0, 20)]);
    assert_charged(&job("MPI_Reduce", Some(2), [99; 3]), &[(LateContributor, 1, 2, 30)]);
    assert_charged(&job("MPI_Scan", None, [99; 3]), &late[1..]);
    assert_charged(&job("MPI_Neighbor_alltoall", None, [99; 3]), &[]);
    // Rank 0 leaves before rank 1 comes.
    assert_charged(&job("MPI_Alltoallv", None, [40, 99, 99]), &[late[1], (LateArrival, 2, 0, 20)]);

    let (mut members, ranks) = (pack(0), vec![2, 1, 0]);
    add(&mut members, Subject::Members { communicator: 1, ranks, remote: vec![] }, [0, 0], &[]);
    assert_charged(&[&[members][..], &job("MPI_Exscan", None, [99; 3])].concat(), &late[..1]);
}

#[test]
fn matching_survives_lost_packs_and_counts_what_it_cannot_match() {
    let mut unnumbered = transfer(Send, 0, 0);
    unnumbered.sequence = None;
    let packs = [
        receive(0, [10, 20], 1, 0),
        receive(0, [30, 100], 1, 1),
        send(1, 70, 0, 1),
        send(1, 80, 2, 0),
        call(1, "MPI_Barrier", [90, 99], &[transfer(Collective, None, 0)]),
        call(1, "MPI_Send", [99, 99], &[unnumbered]),
    ];
    assert_charged(&packs, &[(LateSender, 1, 0, 40)]);
    let expected =
        Matching { messages: 1, alone: 1, elsewhere: 2, unnumbered: 1, ..Matching::default() };
    let mut running = Analyses::new(&[], Pace::Drop);
    feed(&mut running, &packs);
    assert_eq!([running.snapshot(), analyse(&packs)].map(|it| it.waits.matching), [expected; 2]);
}

#[test]
fn the_oldest_ends_are_given_up_and_counted() {
    let mut analyses = Analyses::of(vec![Box::new(WaitFinder::default())]);
    feed(&mut analyses, &[receive(0, [10, 100], 1, 0)]);
    let mut flood = send(1, 5, 0, 0);
    flood.events = flood.events.repeat(PACK_EVENTS);
    flood.transfers = flood.transfers.repeat(PACK_EVENTS);
    let mut sent = 0;
    for _ in 0..100 {
        for transfer in &mut flood.transfers {
            sent += 1;
            transfer.sequence = Some(sent);
        }
        feed(&mut analyses, [&flood]);
    }
    feed(&mut analyses, &[send(1, 70, 0, 0), receive(0, [1, 9], 1, sent)]);
    let waits = analyses.snapshot().waits;
    assert_eq!(charges(&waits), [(LateSender, 1, 0, 4)]);
    assert_eq!(waits.matching.overflowed, 49 * PACK_EVENTS as u64 + 1);
    assert_eq!(waits.matching.overflowed + waits.matching.alone, u64::from(sent) + 1);
}

#[test]
fn clocks_are_aligned_and_their_error_is_stated() {
    // The sender's clock reads 1,000 more than the receiver's.
    let run = |clock: HostClock, measured: Option<(i64, u64)>| {
        let (mut analyses, mut both) = (Analyses::new(&[], Pace::Wait), [0, 1].map(descriptor));
        (both[0].locus.clock.error_ns, both[1].locus.clock) = (Some(5), clock);
        let streams = both.map(|it| analyses.open(&it));
        analyses.feed(streams[0], &receive(0, [10, 100], 1, 0));
        measured.inspect(|&(offset, error)| analyses.align(streams[1], offset, error));
        analyses.feed(streams[1], &send(1, if clock.id == 0 { 70 } else { 1070 }, 0, 0));
        let results = analyses.snapshot();
        let (total, reversed) = (results.waits.total(), results.waits.matching.reversed);
        (total.ns, total.doubtful_ns, results.events.clock_error_ns(), reversed)
    };
    let clock = |id, unix_offset_ns, error_ns| HostClock { id, unix_offset_ns, error_ns };
    assert_eq!(run(clock(1, -1000, Some(20)), None), (60, 0, Some(25), 0));
    assert_eq!(run(clock(1, -1000, Some(55)), None), (60, 60, Some(60), 0));
    assert_eq!(run(clock(1, 0, None), None), (90, 90, None, 1));
    assert_eq!(run(clock(1, 0, None), Some((-1000, 2))), (60, 0, Some(7), 0));
    assert_eq!(run(clock(0, 999, None), Some((12345, 500))), (60, 0, Some(0), 0));
}

#[test]
fn only_a_rank_that_is_late_on_balance_is_named() {
    let culprits = |late_rank_of: fn(u32) -> u32, late_ns: u64| {
        let step = |step: u32| {
            let (late, from) = (late_rank_of(step), u64::from(step) * 100 * MS);
            let times = [from, from + late_ns + 9];
            [send(late, from + late_ns, 1 - late, step), receive(1 - late, times, late, step)]
        };
        let waits = analyse(&Vec::from_iter((0..10).flat_map(step))).waits;
        Vec::from_iter(waits.culprits().iter().map(|it| (it.cause.rank, it.delay_ns)))
    };
    assert_eq!(culprits(|_| 1, 50 * MS), [(1, 500 * MS)]);
    assert_eq!(culprits(|step| step % 2, 50 * MS), []);
    assert_eq!(culprits(|_| 1, 5 * MS), []);
}
