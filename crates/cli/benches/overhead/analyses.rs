//! How fast frames of events go through the analyses, and whether memory grows as they do.

use crate::Bench;
use crate::table::{Rounds, Row};
use nonius_plugins::maps::Mapper;
use nonius_plugins::profile::Profiler;
use nonius_plugins::topology::Topographer;
use nonius_plugins::{Analyses, Pace};
use nonius_trace::{
    Communicator, Descriptor, Event, PACK_EVENTS, Pack, Role, Subject, Transfer, frame,
};
use rustix::time::{ClockId, clock_gettime};

const RANKS: u32 = 64;
const ROUNDS: u64 = 101;
/// The job's time in one round, in which each rank sends one pack.
const ROUND_NS: u64 = 100_000_000;
const EVENTS_IN_A_ROUND: f64 = RANKS as f64 * PACK_EVENTS as f64;
/// Twenty million events a second.
const BUDGET_NS: f64 = 50.0;

pub fn measure(_: &Bench) {
    let frames: Vec<_> = (0..RANKS).map(|rank| frame::of_pack(&halo_exchange(rank))).collect();
    let three = Analyses::of(vec![
        Box::new(Profiler::default()),
        Box::new(Topographer::default()),
        Box::new(Mapper::default()),
    ]);
    run("profile, topology and maps", three, &frames, Some(BUDGET_NS));
    run("those and wait states", Analyses::new(&[], Pace::Drop), &frames, None);
}

fn run(what: &str, mut analyses: Analyses, frames: &[Vec<u8>], budget: Option<f64>) {
    let (mut descriptor, mut pack) = (Descriptor::default(), Pack::default());
    let mut heap = Vec::with_capacity(ROUNDS as usize);
    let round = |round: u64| {
        let start = cpu_ns();
        for (rank, bytes) in (0..).zip(frames) {
            descriptor.locus.stream = rank;
            let stream = analyses.open(&descriptor);
            analyses.align(stream, (round * ROUND_NS) as i64, 0);
            let payload = frame::read(&mut &bytes[..], frame::MOST_BYTES).ok().flatten();
            pack.decode(&payload.expect("the frame is sound")[1..]).expect("so is its pack");
            analyses.feed(stream, &pack);
        }
        heap.push(heap_mib());
        (cpu_ns() - start) / EVENTS_IN_A_ROUND
    };
    let rounds: Rounds = (0..ROUNDS).map(round).collect();
    let (value, events) = (rounds.median(), analyses.snapshot().events.arrived() as f64);
    let basis = format!("{:.1} million a second, with decompressing and decoding", 1e3 / value);
    Row { work: &format!("an event: {what}"), value, unit: "ns", rounds: &rounds, budget, basis }
        .print();

    let growth: Rounds = heap.iter().map(|mib| mib - heap[0]).collect();
    let value = heap.iter().fold(0.0, |most, mib| (mib - heap[0]).max(most));
    let basis =
        format!("from {:.1} to {:.1} million events", EVENTS_IN_A_ROUND / 1e6, events / 1e6);
    let work = "  the most that their memory grows";
    Row { work, value, unit: "MiB", rounds: &growth, budget: Some(1.0), basis }.print();
}

fn cpu_ns() -> f64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    time.tv_sec as f64 * 1e9 + time.tv_nsec as f64
}

fn heap_mib() -> f64 {
    // SAFETY: it has no arguments, and only reads the allocator's own books.
    let heap = unsafe { libc::mallinfo2() };
    (heap.uordblks + heap.hblkhd) as f64 / f64::from(1 << 20)
}

/// Steps of two receives, two sends, a wait for the four, a reduction, a write and a region, with
/// uneven times and sizes.
fn halo_exchange(rank: u32) -> Pack {
    let mut random = fastrand::Rng::with_seed(rank.into());
    let mut pack = Pack::default();
    pack.locus.rank = Some(rank);
    let names = ["MPI_Irecv", "MPI_Isend", "MPI_Waitall", "MPI_Allreduce"];
    pack.subjects.extend(names.map(|name| Subject::Mpi { function: name.into(), site: 1 }));
    let (operation, path) = ("write".into(), "/scratch/log".into());
    pack.subjects.push(Subject::Posix { operation, path, errno: 0, site: 2 });
    pack.subjects.push(Subject::Leave { name: "step".into(), site: 0 });
    let peers = [(rank + 1) % RANKS, (rank + RANKS - 1) % RANKS].map(Some);
    for step in 0..PACK_EVENTS as u32 / 8 {
        let transfer = |role, subject, peer| Transfer {
            role,
            subject,
            peer,
            communicator: Communicator { id: Communicator::WORLD, size: RANKS },
            sequence: (role != Role::Sent).then_some(step),
            ..Transfer::default()
        };
        let sends = peers.map(|peer| [transfer(Role::Send, 1, peer)]);
        let ends = peers.map(|it| [transfer(Role::Receive, 0, it), transfer(Role::Sent, 2, it)]);
        let calls: [(u32, &[Transfer]); 8] = [
            (0, &[]),
            (0, &[]),
            (1, &sends[0]),
            (1, &sends[1]),
            (2, ends.as_flattened()),
            (3, &[transfer(Role::Collective, 3, None)]),
            (4, &[]),
            (5, &[]),
        ];
        let mut time_ns = u64::from(step) * 64_000;
        for (subject, moved) in calls {
            time_ns += random.u64(20..2000);
            let (duration_ns, transfers) = (random.u64(50..6000), moved.len() as u32);
            let bytes = if subject == 4 { random.u64(1..200) } else { 0 };
            pack.events.push(Event { time_ns, duration_ns, bytes, subject, calls: 1, transfers });
            pack.transfers.extend(moved.iter().map(|&it| Transfer {
                bytes: if it.role == Role::Sent { 0 } else { random.u64(1000..9000) },
                ns: duration_ns / u64::from(transfers),
                ..it
            }));
            time_ns += duration_ns;
        }
    }
    pack
}
