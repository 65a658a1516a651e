//! Merging and reporting a job of 10,000 ranks, each saved by a collector of its own.

use crate::table::{Rounds, Row};
use crate::{Bench, Cost};
use nonius_profile::store::RunDir;
use nonius_profile::{
    Calls, Count, Ending, Event, File, FileKey, FileKind, Histogram, Io, Moment, Mpi, MpiCalls,
    MpiInterface, MpiTotals, Operation, Peer, Placement, Process, Profile, Run, Site, SiteId,
    Thread, ThreadMpi, Timeline, Traffic, Usage, World,
};

const ROUNDS: usize = 3;
const RANKS: u32 = 10_000;
const RANKS_ON_A_HOST: u32 = 100;
const FUNCTIONS: [&str; 10] = [
    "MPI_Allgather",
    "MPI_Allreduce",
    "MPI_Alltoallv",
    "MPI_Barrier",
    "MPI_Bcast",
    "MPI_Irecv",
    "MPI_Isend",
    "MPI_Reduce",
    "MPI_Sendrecv",
    "MPI_Waitall",
];
const SITES: u64 = 40;
/// Those of a cell in three dimensions.
const NEIGHBOURS: u32 = 26;
/// Starting MPI reads about this many.
const SYSTEM_FILES: u64 = 40;
const EVENTS: [&str; 2] = ["cycles", "instructions"];
const WALL_NS: u64 = 9_000_000_000;
const START_UNIX_NS: u64 = 1_700_000_000_000_000_000;

pub fn measure(bench: &Bench) {
    let [few, many] = [RANKS / 10, RANKS].map(|ranks| generate(bench, ranks));
    for format in ["text", "json", "html"] {
        let rounds = (0..ROUNDS).map(|_| [&few, &many].map(|run| report(bench, run, format)));
        let rounds: Vec<_> = rounds.collect();
        let print = |work: &str, unit, budget, figure: fn(&[Cost; 2]) -> f64| {
            let rounds: Rounds = rounds.iter().map(figure).collect();
            let (work, value) = (&format!("10,000 ranks as {format}{work}"), rounds.median());
            Row { work, value, unit, rounds: &rounds, budget, basis: String::new() }.print();
        };
        print("", "s", Some(10.0), |[_, many]| many.seconds);
        print(", peak memory", "MiB", Some(1024.0), |[_, many]| many.mib);
        print(", time over 1,000's", "×", None, |[few, many]| many.seconds / few.seconds);
        print(", memory over 1,000's", "×", None, |[few, many]| many.mib / few.mib);
    }
}

fn report(bench: &Bench, run: &str, format: &str) -> Cost {
    let words = [env!("CARGO_BIN_EXE_nonius"), "report", run, "--format", format, "-o", "report"];
    bench.cost(&bench.bare(&words))
}

fn generate(bench: &Bench, ranks: u32) -> String {
    let name = format!("ranks-{ranks}");
    let run = RunDir::create(bench.directory.path().join(&name)).expect("TMPDIR is writable");
    for rank in 0..ranks {
        let part = part(rank, ranks);
        run.writer(&part.processes[0].host).rewrite(&part).expect("TMPDIR has room");
    }
    name
}

/// A figure near `scale` that differs from rank to rank.
fn near(scale: u64, rank: u32, salt: u64) -> u64 {
    let mixed = (u64::from(rank) << 16 | salt).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 24;
    scale / 2 + mixed % scale
}

fn part(rank: u32, size: u32) -> Profile {
    let host = format!("node{:03}", rank / RANKS_ON_A_HOST);
    let site = |number: u64| Site {
        file: Some(format!("/home/user/solver/src/exchange{}.f90", number % 7).as_str().into()),
        line: Some(10 * number as u32),
        function: Some(format!("exchange_faces_{number}").as_str().into()),
        module: Some("/home/user/solver/bin/solver".into()),
        offset: 0x1000 * number,
        in_runtime: false,
    };
    let system = (0..SYSTEM_FILES).map(|cpu| format!("/sys/devices/system/cpu/cpu{cpu}/online"));
    let own = [
        "/scratch/mesh.h5".to_owned(),
        format!("/scratch/out/state.{rank}.dat"),
        format!("/scratch/log/{rank}.log"),
        format!("/dev/shm/segment.{host}.{rank}"),
    ];
    let file = |(path, number): (String, u64)| {
        let mut file = File::default();
        let bytes = if number < SYSTEM_FILES { 64 } else { near(1 << 24, rank, number) };
        let calls = [(Operation::Open, 0), (Operation::Read, bytes), (Operation::Close, 0)];
        for (operation, bytes) in calls {
            let (site, ns) = (SiteId(1 + number % SITES), near(1000 + bytes, rank, number));
            file.add(Calls { operation, errno: 0, site, count: 1 + bytes / 65536, bytes, ns });
        }
        (FileKey { path: path.as_str().into(), kind: FileKind::File }, file)
    };
    let event = |name: &str| Event { name: name.into(), domain: "user".into(), ..Event::default() };
    Profile {
        run: Run {
            command: vec!["./solver".into()],
            start_unix_ns: START_UNIX_NS,
            wall_ns: WALL_NS,
            complete: true,
            events: EVENTS.map(event).into(),
            ..Run::default()
        },
        files: system.chain(own).zip(0..).map(file).collect(),
        sites: (1..=SITES).map(|number| (SiteId(number), site(number))).collect(),
        processes: vec![Process { host, ..process(rank, size) }],
        // As many as a long run keeps.
        timelines: vec![Timeline {
            moments: (1..=200).map(|n| Moment::from([n * 49_999_993; 6])).collect(),
            ..Timeline::default()
        }],
        ..Profile::default()
    }
}

fn process(rank: u32, size: u32) -> Process {
    let (mpi, pid) = (mpi(rank, size), 1000 + 4 * (rank % RANKS_ON_A_HOST));
    let usage = |salt| {
        let figure = |scale| Some(near(scale, rank, salt));
        let (cpu_ns, user_ns, system_ns) = (figure(1 << 32), figure(1 << 31), figure(1 << 28));
        let (cpu_wait_ns, minor_faults) = (figure(1 << 20), figure(1 << 16));
        Usage { cpu_ns, user_ns, system_ns, cpu_wait_ns, minor_faults, ..Usage::default() }
    };
    let totals = MpiTotals { ns: mpi.calls.iter().map(|it| it.ns).sum(), ..MpiTotals::default() };
    let count = Count { value: near(1 << 34, rank, 0), enabled_ns: WALL_NS, running_ns: WALL_NS };
    let thread = |number: u32| Thread {
        tid: pid + number,
        name: "solver".into(),
        wall_ns: WALL_NS,
        usage: usage(number.into()),
        io: Some(Io { read_calls: 1000, read_bytes: 1 << 26, read_ns: 1 << 26, ..Io::default() }),
        counters: EVENTS.map(|name| (name.to_owned(), count)).into(),
        mpi: (number == 0).then(|| Box::new(ThreadMpi { totals, ..ThreadMpi::default() })),
        ..Thread::default()
    };
    Process {
        pid,
        rank: Some(rank),
        placement: Some(Placement { variable: "PMI_RANK".into(), rank, size: Some(size) }),
        root: true,
        argv: vec!["./solver".into()],
        start_unix_ns: START_UNIX_NS + near(1 << 28, rank, 0),
        wall_ns: WALL_NS,
        ending: Ending::Exited(0),
        usage: usage(3),
        max_rss_bytes: Some(near(1 << 30, rank, 0)),
        threads: (0..3).map(thread).collect(),
        mpi: Some(Box::new(mpi)),
        ..Process::default()
    }
}

fn mpi(rank: u32, size: u32) -> Mpi {
    let calls = |number: u64| {
        let mut sizes = Histogram::default();
        (0..4).for_each(|step| sizes.add(number as u8 % 12 + 2 * step, near(5000, rank, number)));
        MpiCalls {
            function: FUNCTIONS[number as usize * FUNCTIONS.len() / SITES as usize].into(),
            site: SiteId(1 + number),
            calls: sizes.count(),
            bytes: near(1 << 30, rank, number),
            ns: near(WALL_NS / SITES / 2, rank, number),
            sizes,
        }
    };
    let traffic = |salt: u32| {
        let [messages, bytes, ns] = [5000, 1 << 28, 1 << 26].map(|it| near(it, rank, salt.into()));
        Traffic { messages, bytes, ns }
    };
    let others = (1..=NEIGHBOURS / 2).flat_map(|step| [rank + step, rank + size - step]);
    let peer = |other: u32| {
        let (sent, received) = (traffic(other), traffic(other + 1));
        Peer { rank: Some(other % size), sent, received, ..Peer::default() }
    };
    let mut peers: Vec<_> = others.map(peer).collect();
    peers.sort_by_key(|peer| peer.rank);
    Mpi {
        library: "/usr/lib/libmpich.so.12".into(),
        interface: MpiInterface::Mpich,
        world: Some(World { rank, size, wall_ns: WALL_NS, is_finalized: true, ..World::default() }),
        calls: (0..SITES).map(calls).collect(),
        peers,
    }
}
