//! Jobs with awkward text and absurd figures, as a program that scribbles might leave.

use fastrand::Rng;
use nonius_profile::{
    Balance, Calls, Count, Ending, Event, File, FileKey, FileKind, Gap, Histogram, HostValue,
    InFunction, Io, KernelIo, Level, Link, Misuse, MisuseKind, Moment, Mount, Mpi, MpiCalls,
    MpiInterface, MpiTotals, OpenCall, Operation, Peer, Place, PlaceId, Placement, Process,
    Profile, Region, RegionCost, RegionKind, Run, Sampled, Sampling, Scope, Site, SiteId, Socket,
    StackId, Stacks, Stretch, Text, Thread, ThreadMpi, Timeline, Traffic, Transfers, Unprobed,
    Usage, World,
};

pub fn job(seed: u64) -> Profile {
    let rng = &mut Rng::with_seed(seed);
    let events = list(rng, |rng| Event {
        name: words(rng),
        scope: pick(rng, [Scope::Thread, Scope::Node, Scope::Job, Scope::Mixed]),
        domain: words(rng),
        unit: pick(rng, ["", "ns", "Joules\x1b"]).into(),
        scale: maybe(rng, |rng| pick(rng, [2.3e-10, 1e300, f64::NAN, -1.0])),
        estimate: rng.bool().then(|| words(rng)),
        unavailable: rng.bool().then(|| words(rng)),
        total: maybe(rng, count),
        requested: true,
        total_is_short: rng.bool(),
        may_be_negative: rng.bool(),
        is_mean: rng.bool(),
        stretches: maybe(rng, |rng| list(rng, stretch)).unwrap_or_default(),
    });
    let gaps = [
        Gap::MemoryFull,
        Gap::Damaged,
        Gap::StdioUnseen,
        Gap::Sandboxed,
        Gap::CountersLost,
        Gap::CountersDetached,
        Gap::AsynchronousIo,
        Gap::ChannelsFolded,
    ];
    let kinds = {
        use FileKind::*;
        [File, Pipe, Socket, Device, Directory, Other, Unknown]
    };
    let files = list(rng, |rng| (FileKey { path: text(rng), kind: pick(rng, kinds) }, file(rng)));
    let mount = |rng: &mut Rng| {
        let paths = ["/".into(), text(rng)];
        Mount { path: pick(rng, paths), filesystem: text(rng), source: text(rng) }
    };
    let mut job = Profile {
        processes: list(rng, |rng| process(rng, &events)),
        files: files.into_iter().collect(),
        sites: (1..).map(SiteId).zip(list(rng, site)).collect(),
        run: Run {
            command: list(rng, text),
            start_unix_ns: number(rng),
            wall_ns: number(rng),
            complete: rng.bool(),
            gaps: list(rng, |rng| (pick(rng, gaps), number(rng))).into_iter().collect(),
            events,
            mounts: list(rng, mount).into_iter().collect(),
            totals_only: rng.u8(..8) == 0,
            region_cost: maybe(rng, |rng| RegionCost { ns: number(rng), ..RegionCost::default() }),
            misuses: list(rng, |rng| Misuse { kind: MisuseKind::LeftOpen, subject: text(rng) })
                .into_iter()
                .collect(),
            metrics: list(rng, |rng| {
                format!(
                    "{} = -wall_ns / {{{}}}",
                    pick(rng, ["a", "b"]),
                    pick(rng, ["cpu_ns", "\x1b"])
                )
            }),
            ..Run::default()
        },
        ..Profile::default()
    };
    let moment = |rng: &mut Rng| Moment::from([(); 6].map(|()| number(rng)));
    job.timelines = list(rng, |rng| Timeline {
        host: "a".into(),
        start_unix_ns: number(rng),
        moments: list(rng, moment),
    });
    job.processes.iter_mut().for_each(|it| it.cpus = (0..rng.usize(..3)).collect());
    job
}

/// With call stacks, which may lead in circles or nowhere.
fn with_samples(mut job: Profile, rng: &mut Rng) -> Profile {
    let id = |rng: &mut Rng| rng.u64(..12);
    let function = |rng: &mut Rng| InFunction {
        file: maybe(rng, text),
        line: maybe(rng, |rng| rng.u32(..)),
        name: maybe(rng, text),
        in_runtime: rng.bool(),
    };
    let place = |rng: &mut Rng| Place {
        functions: list(rng, function),
        module: maybe(rng, text),
        offset: number(rng),
        function_offset: None,
        in_probe: rng.u8(..8) == 0,
    };
    let link = |rng: &mut Rng, own: u64| Link(PlaceId(id(rng)), StackId(rng.u64(..own + 2)));
    let thread = |rng: &mut Rng| {
        let counts = list(rng, |rng| (StackId(id(rng)), number(rng)));
        (
            Sampled { tid: rng.u32(..), program: text(rng), ..Sampled::default() },
            counts.into_iter().collect(),
        )
    };
    job.stacks = Stacks {
        places: (1..).map(PlaceId).zip(list(rng, place)).collect(),
        links: (1..12).step_by(2).map(|own| (StackId(own), link(rng, own))).collect(),
        threads: list(rng, thread).into_iter().collect(),
    };
    job.run.sampling = list(rng, |rng| Sampling {
        event: String::from_utf8_lossy(text(rng).as_bytes()).into(),
        domain: pick(rng, ["user", "user+kernel"]).into(),
        period: number(rng),
        is_clock: rng.bool(),
        unavailable: (rng.u8(..8) == 0).then(|| "\x1b[2J".into()),
        lost: number(rng),
        enabled_ns: number(rng),
        running_ns: number(rng),
        ..Sampling::default()
    });
    job
}

/// Every third has ranks, and half have samples.
pub fn any_job(seed: u64) -> Profile {
    let job = if seed.is_multiple_of(3) { parallel_job(seed) } else { job(seed) };
    if seed % 4 < 2 { with_samples(job, &mut Rng::with_seed(seed << 32)) } else { job }
}

pub fn parallel_job(seed: u64) -> Profile {
    let (mut job, rng) = (job(seed), &mut Rng::with_seed(!seed));
    let size = pick(rng, [0, 1, 4, 24, 1000]);
    let rank = |rng: &mut Rng| if rng.u8(..30) == 0 { u32::MAX } else { rng.u32(..24) };
    let function = |rng: &mut Rng| {
        let names = ["MPI_Send".into(), "MPI_Abort".into(), "MPI_Init".into(), words(rng)];
        pick(rng, names)
    };
    let site = |rng: &mut Rng| SiteId(rng.u64(..4));
    let calls = |rng: &mut Rng| {
        let ([calls, bytes, ns], mut sizes) = ([(); 3].map(|()| number(rng)), Histogram::default());
        (0..rng.u8(..9)).for_each(|_| sizes.add(rng.u8(..70), number(rng)));
        MpiCalls { function: function(rng), site: site(rng), calls, bytes, ns, sizes }
    };
    let peer = |rng: &mut Rng| {
        let [sent, received, fetched] = [(); 3].map(|()| Traffic {
            messages: number(rng),
            bytes: number(rng),
            ns: number(rng),
        });
        Peer { rank: maybe(rng, rank), sent, received, fetched }
    };
    let open = |rng: &mut Rng| {
        let (function, peer) = (function(rng), maybe(rng, rank));
        (rng.u8(..9) == 0).then(|| OpenCall { function, site: site(rng), ns: number(rng), peer })
    };
    for process in &mut job.processes {
        let (rank, wall_ns, is_finalized) = (rank(rng), number(rng), rng.u8(..9) > 0);
        process.placement =
            maybe(rng, |rng| Placement { variable: words(rng), rank, size: Some(size) });
        process.mpi = maybe(rng, |rng| {
            Box::new(Mpi {
                library: text(rng),
                interface: if rng.u8(..9) == 0 {
                    MpiInterface::Static
                } else {
                    MpiInterface::Mpich
                },
                world: maybe(rng, |_| World {
                    rank,
                    size,
                    wall_ns,
                    is_finalized,
                    ..World::default()
                }),
                calls: list(rng, calls),
                peers: list(rng, peer),
            })
        });
        if let Some(thread) = process.threads.first_mut() {
            let totals = MpiTotals { ns: number(rng), ..MpiTotals::default() };
            thread.mpi = Some(Box::new(ThreadMpi { totals, open: open(rng), last: open(rng) }));
        }
    }
    job
}

fn file(rng: &mut Rng) -> File {
    let mut file = File::from(maybe(rng, io).unwrap_or_default());
    for _ in 0..rng.u8(..6) {
        let operations = [Operation::Read, pick(rng, Operation::OTHERS)];
        let (operation, errno) = (pick(rng, operations), pick(rng, [0, 0, 2, 4, u16::MAX]));
        let [count, bytes, ns] = [(); 3].map(|()| number(rng));
        file.add(Calls { operation, errno, site: SiteId(rng.u64(..4)), count, bytes, ns });
    }
    file.reads = maybe(rng, |rng| {
        let mut reads =
            Transfers { short: number(rng), random: number(rng), ..Transfers::default() };
        for _ in 0..rng.u8(..4) {
            reads.sizes.add(rng.u8(..70), number(rng));
            reads.latencies.add(rng.u8(..70), number(rng));
        }
        Box::new(reads)
    });
    let socket = Socket { protocol: words(rng), peer: maybe(rng, text), port: Some(80) };
    file.socket = rng.bool().then(|| Box::new(socket));
    file
}

fn site(rng: &mut Rng) -> Site {
    let [file, function, module] = [(); 3].map(|()| maybe(rng, text));
    let line = maybe(rng, |rng| number(rng) as u32);
    Site { file, line, function, module, offset: number(rng), in_runtime: rng.bool() }
}

fn stretch(rng: &mut Rng) -> Stretch {
    let [min, mean, max] = [(); 3].map(|()| number(rng) as i64);
    let values = [HostValue::Count(count(rng)), HostValue::Level(Level { min, mean, max })];
    let value = pick(rng, values);
    Stretch { host: words(rng), start_unix_ns: number(rng), wall_ns: number(rng), value }
}

fn process(rng: &mut Rng, events: &[Event]) -> Process {
    let thread = |rng: &mut Rng| Thread {
        mpi: None,
        sync_ns: None,
        tid: number(rng) as u32,
        name: text(rng),
        start_unix_ns: number(rng),
        wall_ns: number(rng),
        usage: usage(rng),
        io: maybe(rng, io),
        totals_only: rng.bool(),
        kernel_io: None,
        regions: if rng.u8(..24) == 0 { list(rng, |rng| region(rng, events)) } else { Vec::new() },
        counters: events
            .iter()
            .filter_map(|e| Some((e.name.clone(), maybe(rng, count)?)))
            .collect(),
    };
    let code = rng.choice([0, 9, i32::MIN, i32::MAX]).unwrap();
    let reasons = [Unprobed::Static, Unprobed::Foreign, Unprobed::Privileged, Unprobed::Unseen];
    Process {
        pid: number(rng) as u32,
        host: words(rng),
        root: rng.bool(),
        argv: list(rng, text),
        unprobed: rng.bool().then(|| pick(rng, reasons)),
        wall_ns: number(rng),
        ending: pick(
            rng,
            [Ending::Exited(code), Ending::Signalled(code), Ending::Running, Ending::Unknown],
        ),
        usage: usage(rng),
        max_rss_bytes: maybe(rng, number),
        max_rss_sampled: rng.bool(),
        kernel_io: maybe(rng, |rng| KernelIo { read_bytes: number(rng), ..KernelIo::default() }),
        balance: maybe(rng, |rng| Balance {
            kernel_read_bytes: number(rng),
            kernel_write_bytes: number(rng),
            attributed_read_bytes: number(rng),
            attributed_write_bytes: number(rng),
        }),
        mapped_bytes: number(rng),
        threads: list(rng, thread),
        ..Process::default()
    }
}

fn region(rng: &mut Rng, events: &[Event]) -> Region {
    Region {
        mpi: Default::default(),
        name: text(rng),
        kind: pick(
            rng,
            [RegionKind::Named, RegionKind::Caliper(1), RegionKind::Function(SiteId(1))],
        ),
        parent: maybe(rng, |rng| rng.u32(..4)),
        calls: number(rng),
        is_open: rng.bool(),
        wall_ns: number(rng),
        open_ns: number(rng),
        min_ns: maybe(rng, number),
        max_ns: maybe(rng, number),
        io: io(rng),
        counters: events
            .iter()
            .filter_map(|e| Some((e.name.clone(), maybe(rng, number)?)))
            .collect(),
        coverage_permille: maybe(rng, |rng| rng.u16(..)),
    }
}

fn usage(rng: &mut Rng) -> Usage {
    let [cpu_ns, user_ns, system_ns, cpu_wait_ns, minor_faults] =
        [(); 5].map(|()| maybe(rng, number));
    let sampled = rng.bool();
    Usage { sampled, cpu_ns, user_ns, system_ns, cpu_wait_ns, minor_faults, ..Usage::default() }
}

fn io(rng: &mut Rng) -> Io {
    let [read_calls, read_bytes, read_ns, write_calls, write_bytes, write_ns] =
        [(); 6].map(|()| number(rng));
    Io { read_calls, read_bytes, read_ns, write_calls, write_bytes, write_ns, ..Io::default() }
}

fn count(rng: &mut Rng) -> Count {
    Count { value: number(rng), enabled_ns: number(rng), running_ns: number(rng) }
}

fn number(rng: &mut Rng) -> u64 {
    u64::MAX.checked_shr(pick(rng, [0, 1, 20, 30, 34, 44, 54, 63, 64])).unwrap_or(0)
}

fn text(rng: &mut Rng) -> Text {
    let pieces = [
        "/",
        "/dir/",
        "name",
        ".txt",
        "7",
        " ",
        "pipe:[",
        "]",
        "python3",
        "-c",
        "日本語の名前",
        "e\u{301}",
        "❤\u{fe0f}",
        "\n",
        "\r",
        "\x1b[2J",
        "\u{9b}",
        "\u{202e}",
        "=1+1",
        "@",
        "\"",
        "'",
        ",",
        ";",
        "\\",
    ];
    let piece =
        |rng: &mut Rng| if rng.u8(..20) == 0 { b"\xff" } else { pick(rng, pieces).as_bytes() };
    list(rng, piece).concat().as_slice().into()
}

fn words(rng: &mut Rng) -> String {
    String::from_utf8_lossy(text(rng).as_bytes()).into_owned()
}

fn list<T>(rng: &mut Rng, mut make: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    (0..pick(rng, [0, 1, 1, 2, 3, 6, 24])).map(|_| make(rng)).collect()
}

fn maybe<T>(rng: &mut Rng, make: impl FnOnce(&mut Rng) -> T) -> Option<T> {
    (rng.u8(..4) > 0).then(|| make(rng))
}

fn pick<T, const N: usize>(rng: &mut Rng, choices: [T; N]) -> T {
    rng.choice(choices).unwrap()
}

/// Fails if a terminal would obey anything in the text but its line ends.
pub fn assert_harmless(text: &str, seed: u64) {
    let obeyed = text.chars().find(|&c| (c.is_control() && c != '\n') || c == '\u{202e}');
    assert_eq!(obeyed, None, "seed {seed}");
}
