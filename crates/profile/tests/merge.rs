//! The merge of profiles, and their way through a run directory.

use fastrand::Rng;
use nonius_profile::store::{RunDir, snapshot};
use nonius_profile::{
    Balance, Calls, Count, Ending, Event, File, FileKey, FileKind, Footprint, Gap, Histogram,
    HostValue, InFunction, Io, KernelIo, Link, Machine, Misuse, MisuseKind, Moment, Mount, Mpi,
    MpiCalls, MpiInterface, MpiTotals, OpenCall, Operation, Peer, Place, PlaceId, Placement,
    Process, Profile, Region, RegionCost, RegionKind, Run, Sampled, Sampling, Scope, Site, SiteId,
    Socket, StackId, Stacks, Stretch, Text, Thread, ThreadMpi, Timeline, Traffic, Transfers,
    Unprobed, Usage, World,
};
use std::collections::BTreeSet;

fn merged(mut left: Profile, right: &Profile) -> Profile {
    left.merge(right.clone());
    left
}

/// Small values collide, and the largest overflow.
fn number(rng: &mut Rng) -> u64 {
    rng.choice([0, 1, 2, 3, 50, u64::MAX / 2, u64::MAX - 1, u64::MAX]).unwrap()
}

fn count(value: u64) -> Count {
    Count { value, enabled_ns: value, running_ns: value }
}

fn some_of<K, V>(rng: &mut Rng, keys: [K; 3], mut make: impl FnMut(&mut Rng, K) -> V) -> Vec<V> {
    let mut all: Vec<V> = keys.into_iter().map(|key| make(rng, key)).collect();
    rng.shuffle(&mut all);
    all.truncate(rng.usize(..=3));
    all
}

fn name(rng: &mut Rng) -> Option<Text> {
    rng.choice([None, Some("x"), Some("y")]).unwrap().map(Text::from)
}

fn random_file(rng: &mut Rng) -> File {
    let histogram = |rng: &mut Rng| {
        let mut histogram = Histogram::default();
        for (digits, count) in some_of(rng, [0, 13, 64], |rng, digits| (digits, number(rng))) {
            histogram.add(digits, count);
        }
        histogram
    };
    let [reads, writes] = [(); 2].map(|()| {
        let (short, random) = (number(rng), number(rng));
        let transfers =
            Transfers { short, random, sizes: histogram(rng), latencies: histogram(rng) };
        rng.bool().then(|| Box::new(transfers))
    });
    let socket = Socket { protocol: "tcp".into(), peer: name(rng), port: Some(rng.u16(..2)) };
    let mut file = File::default();
    (file.reads, file.writes, file.socket) = (reads, writes, rng.bool().then(|| Box::new(socket)));
    for _ in 0..rng.u8(..6) {
        let operation = rng.choice([Operation::Read, Operation::Open]).unwrap();
        let (errno, site) = (rng.u16(..2), SiteId(rng.u64(..2)));
        let [count, bytes, ns] = [(); 3].map(|()| number(rng));
        file.add(Calls { operation, errno, site, count, bytes, ns });
    }
    file
}

/// A host that lacks the event does not know what kind it is.
fn random_event(rng: &mut Rng, name: &str, scope: Scope) -> Event {
    let event = Event {
        name: name.into(),
        requested: rng.bool(),
        estimate: rng.bool().then(|| rng.u8(..).to_string()),
        total: (rng.u8(..4) > 0).then(|| count(number(rng))),
        total_is_short: rng.bool(),
        may_be_negative: rng.bool(),
        stretches: some_of(rng, ["x", "y", "z"], |rng, host| Stretch {
            host: host.into(),
            start_unix_ns: number(rng),
            wall_ns: number(rng),
            value: HostValue::Count(count(number(rng))),
        }),
        ..Event::default()
    };
    if rng.bool() {
        return Event { unavailable: Some(rng.u8(..).to_string()), ..event };
    }
    let (domain, unit, scale) = ("user".into(), "ns".into(), Some(0.1 + 0.2));
    Event { scope, domain, unit, scale, is_mean: scope == Scope::Thread, ..event }
}

fn maybe<T>(rng: &mut Rng, make: impl FnOnce(&mut Rng) -> T) -> Option<T> {
    rng.bool().then(|| make(rng))
}

fn random_thread(rng: &mut Rng, tid: u32) -> Thread {
    let io = |rng: &mut Rng| Io { read_bytes: number(rng), wait_ns: number(rng), ..Io::default() };
    let totals = |rng: &mut Rng| MpiTotals { sync_ns: number(rng), ..MpiTotals::default() };
    let call = |rng: &mut Rng| OpenCall {
        function: "MPI_Recv".into(),
        site: SiteId(number(rng)),
        ns: number(rng),
        peer: maybe(rng, |rng| rng.u32(..)),
    };
    let kinds = [RegionKind::Named, RegionKind::Caliper(1), RegionKind::Function(SiteId(2))];
    Thread {
        tid,
        name: Text::from(&[rng.u8(..), b'\n'][..]),
        start_unix_ns: number(rng),
        wall_ns: number(rng),
        usage: Usage { sampled: rng.bool(), cpu_ns: maybe(rng, number), ..Usage::default() },
        io: maybe(rng, io),
        kernel_io: maybe(rng, |rng| KernelIo { read_calls: number(rng), ..KernelIo::default() }),
        totals_only: false,
        counters: [("a".into(), count(number(rng)))].into(),
        sync_ns: maybe(rng, number),
        mpi: maybe(rng, |rng| {
            ThreadMpi { totals: totals(rng), open: maybe(rng, call), last: maybe(rng, call) }.into()
        }),
        regions: some_of(rng, kinds, |rng, kind| Region {
            name: name(rng).unwrap_or_default(),
            kind,
            parent: maybe(rng, |rng| rng.u32(..2)),
            calls: number(rng),
            is_open: rng.bool(),
            wall_ns: number(rng),
            open_ns: number(rng),
            min_ns: maybe(rng, number),
            max_ns: maybe(rng, number),
            io: io(rng),
            mpi: totals(rng),
            counters: [("a".into(), number(rng))].into(),
            coverage_permille: maybe(rng, |rng| rng.u16(..)),
        }),
    }
}

fn random_mpi(rng: &mut Rng) -> Mpi {
    let traffic = |rng: &mut Rng| Traffic { messages: 1, bytes: number(rng), ns: number(rng) };
    Mpi {
        library: name(rng).unwrap_or_default(),
        interface: rng.choice([MpiInterface::Static, MpiInterface::Mpich]).unwrap(),
        world: maybe(rng, |rng| World { rank: rng.u32(..4), size: 4, ..World::default() }),
        calls: some_of(rng, [1, 2, 3], |rng, site| {
            let ([calls, bytes, ns], mut sizes) =
                ([(); 3].map(|()| number(rng)), Histogram::default());
            sizes.add(rng.u8(..65), calls);
            MpiCalls { function: "MPI_Send".into(), site: SiteId(site), calls, bytes, ns, sizes }
        }),
        peers: some_of(rng, [None, Some(0), Some(1)], |rng, rank| {
            let [sent, received, fetched] = [(); 3].map(|()| traffic(rng));
            Peer { rank, sent, received, fetched }
        }),
    }
}

fn random_process(rng: &mut Rng, id: u64) -> Process {
    Process {
        id,
        pid: rng.u32(..),
        ppid: rng.u32(..),
        host: rng.alphabetic().into(),
        rank: maybe(rng, |rng| rng.u32(..)),
        placement: maybe(rng, |rng| Placement { rank: rng.u32(..), ..Placement::default() }),
        mpi: maybe(rng, random_mpi).map(Box::new),
        root: rng.bool(),
        argv: Vec::from_iter(name(rng)),
        unprobed: maybe(rng, |_| Unprobed::Static),
        start_unix_ns: number(rng),
        wall_ns: number(rng),
        ending: rng.choice([Ending::Running, Ending::Exited(-1), Ending::Signalled(9)]).unwrap(),
        usage: Usage { major_faults: maybe(rng, number), ..Usage::default() },
        max_rss_bytes: maybe(rng, number),
        max_rss_sampled: rng.bool(),
        kernel_io: maybe(rng, |_| KernelIo::default()),
        kernel_io_sampled: rng.bool(),
        balance: maybe(rng, |_| Balance::default()),
        mapped_bytes: number(rng),
        uses_asynchronous_io: rng.bool(),
        footprint: maybe(rng, |_| Footprint::default().into()),
        cpus: some_of(rng, [0, 63, 200], |_, cpu| cpu).into_iter().collect(),
        threads: some_of(rng, [1, 2, 3], random_thread),
    }
}

fn random_profile(rng: &mut Rng) -> Profile {
    let kinds = [("a", Scope::Thread), ("b", Scope::Job), ("c", Scope::Node)];
    let events = some_of(rng, kinds, |rng, (name, scope)| random_event(rng, name, scope));
    let gaps = [Gap::Damaged, Gap::MemoryFull, Gap::Sandboxed];
    let run = Run {
        command: some_of(rng, ["x", "y", "z"], |_, word| word.into()),
        start_unix_ns: number(rng),
        wall_ns: number(rng),
        complete: rng.bool(),
        events,
        gaps: some_of(rng, gaps, |rng, gap| (gap, number(rng))).into_iter().collect(),
        mounts: BTreeSet::from_iter(some_of(rng, ["/", "/a", "/b"], |rng, path| Mount {
            path: path.into(),
            filesystem: name(rng).unwrap_or_default(),
            ..Mount::default()
        })),
        totals_only: rng.bool(),
        region_cost: rng.bool().then(|| RegionCost { ns: number(rng), ..Default::default() }),
        misuses: BTreeSet::from_iter(some_of(rng, ["a", "b", "c"], |_, name| Misuse {
            kind: MisuseKind::LeftOpen,
            subject: name.into(),
        })),
        metrics: some_of(rng, ["a = 1", "b = 2", "a = 3"], |_, text| text.into()),
        sampling: Vec::from_iter(rng.bool().then(|| Sampling {
            period: rng.u64(..2),
            lost: number(rng),
            stack_bytes: rng.u32(..3),
            ..Sampling::default()
        })),
        machines: BTreeSet::from_iter(some_of(rng, [1, 2, 3], |_, cpus| Machine {
            cpus,
            ..Machine::default()
        })),
        directory: name(rng),
        repeats: Vec::new(),
    };
    let processes = some_of(rng, [1, 2, 3], random_process);
    let files = some_of(rng, ["/a", "/b", "/c"], |rng, path| {
        (FileKey { path: path.into(), kind: FileKind::File }, random_file(rng))
    });
    let sites = some_of(rng, [1, 2, 3], |rng, id| {
        (SiteId(id), Site { file: name(rng), function: name(rng), ..Site::default() })
    });
    Profile {
        run,
        processes,
        files: files.into_iter().collect(),
        sites: sites.into_iter().collect(),
        stacks: random_stacks(rng),
        timelines: some_of(rng, [1, 2, 3], |rng, start_unix_ns| Timeline {
            host: rng.alphabetic().into(),
            start_unix_ns,
            moments: (0..rng.u64(..3))
                .map(|at_ns| Moment { at_ns, ..[number(rng); 6].into() })
                .collect(),
        }),
    }
}

fn random_stacks(rng: &mut Rng) -> Stacks {
    let ids = [1, 3, 5];
    let place = |rng: &mut Rng, id| {
        let function = |rng: &mut Rng| InFunction { name: name(rng), ..InFunction::default() };
        let (functions, module) = (Vec::from_iter(maybe(rng, function)), name(rng));
        (PlaceId(id), Place { functions, module, in_probe: rng.bool(), ..Place::default() })
    };
    let link = |_: &mut Rng, id| (StackId(id), Link(PlaceId(id), StackId::START));
    let thread = |rng: &mut Rng, tid| {
        let counts = some_of(rng, ids, |rng, id| (StackId(id), number(rng)));
        (Sampled { tid, ..Sampled::default() }, counts.into_iter().collect())
    };
    Stacks {
        places: some_of(rng, ids, place).into_iter().collect(),
        links: some_of(rng, ids, link).into_iter().collect(),
        threads: some_of(rng, [1, 2, 3], thread).into_iter().collect(),
    }
}

#[test]
fn is_associative() {
    for seed in 0..5000 {
        let mut rng = Rng::with_seed(seed);
        let [a, b, c] = [(); 3].map(|()| random_profile(&mut rng));
        let left_first = merged(merged(a.clone(), &b), &c);
        assert_eq!(left_first, merged(a, &merged(b, &c)), "seed {seed}");
    }
}

/// Lists keep the order of the parts, and the first part's command, directory and reasons stand.
fn without_order(mut job: Profile) -> Profile {
    (job.run.command, job.run.directory) = Default::default();
    job.run.metrics.sort();
    job.run.events.sort_by_key(|event| event.name.clone());
    for event in &mut job.run.events {
        event.unavailable.iter_mut().for_each(String::clear);
        event.stretches.sort_by_cached_key(|stretch| format!("{stretch:?}"));
    }
    job.processes.sort_by_key(|process| (process.start_unix_ns, process.pid));
    job.timelines.sort_by_cached_key(|timeline| format!("{timeline:?}"));
    job
}

#[test]
fn no_figure_depends_on_the_order_of_parts() {
    for seed in 0..1000 {
        let mut rng = Rng::with_seed(seed);
        let mut parts = [(); 4].map(|()| random_profile(&mut rng));
        let all =
            |parts: &[Profile]| without_order(parts[1..].iter().fold(parts[0].clone(), merged));
        let in_order = all(&parts);
        rng.shuffle(&mut parts);
        assert_eq!(all(&parts), in_order, "seed {seed}");
    }
}

/// As one collector has it: with its processes in order, and one timeline.
fn random_part(rng: &mut Rng) -> Profile {
    let mut part = random_profile(rng);
    part.processes.sort_by_key(|process| (process.start_unix_ns, process.id));
    part.timelines.truncate(1);
    (part.run.totals_only, part.run.start_unix_ns) = (false, part.run.start_unix_ns.max(1));
    part
}

#[test]
fn a_snapshot_comes_back_as_it_was() {
    for seed in 0..300 {
        let part = random_part(&mut Rng::with_seed(seed));
        assert_eq!(snapshot::decode(&snapshot::encode(&part).unwrap()), Some(part), "seed {seed}");
    }
}

#[test]
fn stored_parts_load_as_their_merge() {
    for seed in 0..60 {
        let (scratch, mut rng) = (tempfile::tempdir().unwrap(), Rng::with_seed(seed));
        let run = RunDir::create(scratch.path()).unwrap();
        let mut parts = Vec::from_iter((0..=seed % 3).map(|_| random_part(&mut rng)));
        for (host, part) in parts.iter_mut().enumerate() {
            // A long run would be synced to the disk.
            part.run.wall_ns %= 1000;
            run.writer(&host.to_string()).rewrite(part).unwrap();
        }
        assert_eq!(
            run.load().unwrap(),
            parts[1..].iter().fold(parts[0].clone(), merged),
            "seed {seed}"
        );
    }
}

fn part(start_unix_ns: u64, wall_ns: u64, total: Option<u64>) -> Profile {
    let event = Event { name: "cycles".into(), total: total.map(count), ..Event::default() };
    let key = FileKey { path: "/data".into(), kind: FileKind::File };
    let gaps = [(Gap::Damaged, 2)].into();
    Profile {
        run: Run {
            start_unix_ns,
            wall_ns,
            complete: true,
            events: vec![event],
            gaps,
            ..Run::default()
        },
        processes: vec![Process { start_unix_ns, ..Process::default() }],
        files: [(key, Io { read_bytes: 5, ..Io::default() }.into())].into(),
        ..Profile::default()
    }
}

#[test]
fn spans_both_parts_and_adds_their_figures() {
    let job = merged(part(120, 50, Some(3)), &part(100, 30, Some(4)));
    assert_eq!((job.run.start_unix_ns, job.run.wall_ns, job.run.complete), (100, 70, true));
    assert_eq!(job.processes.iter().map(|p| p.start_unix_ns).collect::<Vec<_>>(), [100, 120]);
    assert_eq!(job.files.values().map(|file| file.io().read_bytes).collect::<Vec<_>>(), [10]);
    assert_eq!(job.run.events[0].total, Some(count(7)));
    assert_eq!(job.run.gaps[&Gap::Damaged], 4);
}

#[test]
fn a_files_calls_add_up_by_operation_errno_and_site() {
    let calls = |errno, site, count| {
        let (operation, site) = (Operation::Read, SiteId(site));
        Calls { operation, errno, site, count, bytes: 10 * count, ns: 100 * count }
    };
    let [mut ours, theirs] = [[(0, 2, 1), (4, 1, 1)], [(0, 1, 5), (0, 2, 2)]].map(|all| {
        let mut file = File::default();
        all.into_iter().for_each(|(errno, site, count)| file.add(calls(errno, site, count)));
        let reads = file.reads.insert(Box::new(Transfers { short: 2, ..Transfers::default() }));
        reads.sizes.add(4, 3);
        file
    });
    ours.merge(&theirs);
    assert_eq!(ours.calls(), [calls(0, 1, 5), calls(0, 2, 3), calls(4, 1, 1)]);
    assert_eq!((ours.io().read_calls, ours.io().failed_calls, &ours.writes), (9, 1, &None));
    let reads = ours.reads.unwrap();
    assert_eq!((reads.short, reads.sizes.buckets().collect()), (4, vec![(8..=15, 6)]));
}

#[test]
fn a_site_keeps_its_line_whichever_part_found_it() {
    let bare = Site { module: Some("/bin/app".into()), offset: 9, ..Site::default() };
    let resolved = Site { file: Some("a.c".into()), line: Some(7), ..bare.clone() };
    let [bare, resolved] = [bare, resolved]
        .map(|site| Profile { sites: [(SiteId(1), site)].into(), ..part(1, 1, None) });
    assert_eq!(merged(bare.clone(), &resolved).sites, resolved.sites);
    assert_eq!(merged(resolved.clone(), &bare).sites, resolved.sites);
}

#[test]
fn a_total_that_misses_a_part_is_dropped() {
    assert_eq!(merged(part(1, 1, Some(3)), &part(1, 1, None)).run.events[0].total, None);
}

#[test]
fn a_part_that_saved_nothing_makes_the_job_partial_but_no_longer() {
    let job = merged(Profile::default(), &part(100, 30, None));
    assert_eq!((job.run.start_unix_ns, job.run.wall_ns, job.run.complete), (100, 30, false));
}
