//! Exact results on the I/O of made-up jobs.

use nonius_analysis::{
    FileGroup, Note, Pattern, Rollup, Sites, Unattributed, busy_directories, cut, directories,
    file_groups, mounts, notes, ranked_files,
};
use nonius_profile::FileKind::{self, Device, Pipe, Unknown};
use nonius_profile::Operation::{self, Read, Stat};
use nonius_profile::{
    Balance, Calls, File, FileKey, Io, Mount, Process, Profile, Site, SiteId, Socket, Thread,
};

const REGULAR: FileKind = FileKind::File;

fn calls(operation: Operation, count: u64, bytes: u64, ns: u64) -> Calls {
    Calls { operation, errno: 0, site: SiteId::UNKNOWN, count, bytes, ns }
}

fn add<'a>(job: &'a mut Profile, path: &str, kind: FileKind, calls: Calls) -> &'a mut File {
    let file = job.files.entry(FileKey { path: path.into(), kind }).or_default();
    file.add(calls);
    file
}

fn listed<'a>(groups: impl IntoIterator<Item = &'a FileGroup<'a>>) -> Vec<String> {
    let line = |it: &FileGroup| format!("{} {}", it.path.escape_ascii(), it.members.len());
    groups.into_iter().map(line).collect()
}

fn summed<'a>(rollups: impl IntoIterator<Item = (&'a [u8], Rollup)>) -> Vec<String> {
    let line = |(path, it): (&[u8], Rollup)| {
        format!("{} {} {}", path.escape_ascii(), it.files, it.activity.load.bytes())
    };
    rollups.into_iter().map(line).collect()
}

#[test]
fn data_files_outrank_idle_waits_and_a_culprit_is_not_hidden_in_its_group() {
    let mut job = Profile::default();
    let mut add =
        |path: &str, kind, bytes, ns| _ = add(&mut job, path, kind, calls(Read, 1, bytes, ns));
    add("/dev/pts/0", Device, 1, 60_000_000_000);
    add("/data/huge.bin", REGULAR, 9_000_000, 0);
    add("/data/slow.txt", REGULAR, 1, 5_000_000);
    for number in 0..10 {
        add(&format!("/data/{number}.bin"), REGULAR, 100_000, 0);
        add(&format!("/out/job.{number}"), REGULAR, 10_000, 0);
        add(&format!("pipe:[{number}]"), Pipe, 1, 60_000_000_000);
    }
    let expected = [
        "/data/huge.bin 1",
        "/data/slow.txt 1",
        "/data/*.bin 10",
        "/out/* 10",
        "pipe:[*] 10",
        "/dev/pts/0 1",
    ];
    assert_eq!(listed(&file_groups(&job)), expected);
}

#[test]
fn look_ups_take_one_last_row_until_they_are_the_work() {
    let mut job = Profile::default();
    add(&mut job, "/in.txt", REGULAR, calls(Read, 1, 10, 0));
    for number in 0..400 {
        let kind = [REGULAR, Unknown][number % 2];
        add(&mut job, &format!("/lib/{}/{number}", number % 50), kind, calls(Stat, 1, 0, 900));
    }
    assert_eq!(listed(&ranked_files(&job)), ["/in.txt 1", "no data moved 400"]);
    for number in 0..10_000 {
        add(
            &mut job,
            &format!("/src/all/{}/{number}", number % 50),
            REGULAR,
            calls(Stat, 1, 0, 900),
        );
    }
    assert_eq!(listed(&file_groups(&job)), ["/src/all/** 10000", "/in.txt 1", "no data moved 400"]);
}

#[test]
fn the_ports_of_a_peer_are_alike() {
    let mut job = Profile::default();
    for (port, bytes) in [(80, 900_000), (4001, 10), (4002, 10), (4003, 10), (4004, 10)] {
        let socket = Socket { protocol: "tcp".into(), peer: Some("::1".into()), port: Some(port) };
        add(&mut job, &format!("tcp:[::1]:{port}"), FileKind::Socket, calls(Read, 1, bytes, 0))
            .socket = Some(Box::new(socket));
    }
    assert_eq!(listed(&file_groups(&job)), ["tcp:[::1]:80 1", "tcp:[::1]:* 4"]);
}

/// Ten thousand files of a megabyte each, in 500 directories.
fn crowd() -> Profile {
    let mut job = Profile::default();
    for number in 0..10_000 {
        let path = format!("/big/{}/{number}.bin", number % 500);
        add(&mut job, &path, REGULAR, calls(Read, 1, 1_000_000, 1000));
    }
    job
}

#[test]
fn a_file_that_leads_in_time_bytes_or_calls_keeps_its_row() {
    for (count, bytes, ns) in [(1, 1, 20_000_000), (1, 200_000_000, 0), (20_000, 0, 0)] {
        let mut job = crowd();
        add(&mut job, "/big/7/culprit.bin", REGULAR, calls(Read, count, bytes, ns));
        assert_eq!(listed(&file_groups(&job)), ["/big/** 10000", "/big/7/culprit.bin 1"]);
    }
}

#[test]
fn a_cut_keeps_the_leaders_that_weigh_less_than_the_others() {
    let mut job = crowd();
    add(&mut job, "/chatty", REGULAR, calls(Read, 50, 0, 0));
    add(&mut job, "/slow", REGULAR, calls(Read, 1, 0, 9000));
    add(&mut job, "/stalled", Pipe, calls(Read, 1, 0, 50_000_000));
    let files = ranked_files(&job);
    let (shown, rest) = cut(&files, 10, |file| file.load);
    assert_eq!(listed(shown)[6..], ["/chatty 1", "/slow 1", "/stalled 1"]);
    assert_eq!(rest.len(), 10_003 - 9);
    let (shown, _) = cut(&files, 4, |file| file.load);
    assert_eq!(listed(shown), ["/big/0/0.bin 1", "/big/0/1000.bin 1", "/stalled 1"]);
}

#[test]
fn a_directory_that_leads_in_calls_is_listed_beside_one_that_leads_in_bytes() {
    let mut job = crowd();
    add(&mut job, "/etc/hosts", REGULAR, calls(Read, 1, 5, 0));
    for number in 0..100 {
        add(&mut job, &format!("/big/7/locks/{number}"), REGULAR, calls(Stat, 200, 0, 0));
    }
    let expected = ["/big 10000 10000000000", "/big/7/locks 100 0", "/ 1 5"];
    assert_eq!(summed(busy_directories(&job)), expected);
}

#[test]
fn directories_include_their_subdirectories_and_mounts_do_not() {
    let mut job = Profile::default();
    let paths = ["/a/b", "/a/b.txt", "/a/b/c/d", "/a/bc/e", "/a/z", "/f", "pipe:[1]"];
    for (power, path) in paths.into_iter().enumerate() {
        add(&mut job, path, REGULAR, calls(Read, 1, 1 << power, 0));
    }
    add(&mut job, "/a/missing", Unknown, Calls { errno: 2, ..calls(Stat, 1, 0, 0) });
    let expected = ["/ 6 63", "/a 5 31", "/a/b 1 4", "/a/b/c 1 4", "/a/bc 1 8"];
    assert_eq!(summed(directories(&job)), expected);
    assert_eq!(directories(&job)[1].1.activity.load.io.failed_calls, 1);

    let mount = |path: &str| Mount { path: path.into(), ..Mount::default() };
    job.run.mounts = ["/", "/a/b", "/unused"].map(mount).into();
    let found = mounts(&job).into_iter().map(|(mount, rollup)| (mount.path.as_bytes(), rollup));
    assert_eq!(summed(found), ["/ 4 58", "/a/b 2 5"]);
}

#[test]
fn sites_merge_by_line_or_else_by_function_or_else_by_address() {
    let mut job = Profile::default();
    let places = [(true, Some(5)), (true, Some(6)), (true, None), (false, None)];
    for (id, (is_named, line)) in (1..).zip(places.into_iter().flat_map(|place| [place; 2])) {
        let (file, function) = (line.map(|_| "a.c".into()), is_named.then(|| "f".into()));
        let site = Site {
            file,
            line,
            function,
            module: Some("app".into()),
            offset: id,
            in_runtime: false,
        };
        job.sites.insert(SiteId(id), site);
    }
    for id in 0..10 {
        let path = ["/even", "/odd"][id as usize % 2];
        add(&mut job, path, REGULAR, Calls { site: SiteId(id), ..calls(Read, 0, 1 << id, 0) });
    }
    let used = Sites::of(&job).over(&job.files);
    let found: Vec<_> =
        used.iter().map(|it| (it.site.offset, it.activity.load.bytes(), it.files)).collect();
    assert_eq!(found, [(0, 513, 2), (8, 256, 1), (7, 128, 1), (5, 96, 2), (3, 24, 2), (1, 6, 2)]);
    assert_eq!([0, 3].map(|at| used[at].busiest.path.as_bytes()), [&b"/odd"[..], b"/even"]);
}

#[test]
fn the_outer_buckets_have_no_outer_edge() {
    let (key, mut file) = (FileKey { path: "/a".into(), kind: REGULAR }, File::default());
    file.add(calls(Read, 2, 0, 0));
    assert_eq!(Pattern::of(&key, &file, Read), None);
    let reads = file.reads.get_or_insert_default();
    for (size, latency) in [(0, 6), (31, 37)] {
        reads.sizes.add(size, 1);
        reads.latencies.add(latency, 1);
    }
    let pattern = Pattern::of(&key, &file, Read).unwrap();
    let edges = [pattern.sizes(), pattern.latencies()].concat();
    let edges: Vec<_> = edges.iter().map(|bucket| (bucket.least, bucket.most)).collect();
    assert_eq!(edges, [(0, 0), (1 << 30, u64::MAX), (0, 63), (1 << 36, u64::MAX)]);
}

#[test]
fn a_remainder_is_noted_unless_small_and_matters_if_large_beside_the_job() {
    for (attributed, remainder, expected) in [
        (0, 5000, None),
        (0, 100_000, Some(false)),
        (0, 2_000_000, Some(true)),
        (100_000_000, 2_000_000, Some(false)),
        (9_000_000, -2_000_000, Some(true)),
    ] {
        let mut process = Process::default();
        let io = Some(Io { read_bytes: attributed, ..Io::default() });
        process.threads.push(Thread { io, ..Thread::default() });
        let kernel_read_bytes = attributed.strict_add_signed(remainder);
        process.balance = Some(Balance {
            kernel_read_bytes,
            attributed_read_bytes: attributed,
            ..Balance::default()
        });
        let job = Profile { processes: vec![process], ..Profile::default() };
        let found = notes(&job, &[], None).into_iter().find_map(|note| match note {
            Note::Unattributed { bytes, matters, .. } => Some((bytes, matters)),
            _ => None,
        });
        let bytes = Unattributed { read_bytes: remainder, write_bytes: 0 };
        assert_eq!(found, expected.map(|matters| (bytes, matters)));
    }
}

#[test]
fn directories_end_at_the_longest_path_that_the_kernel_takes() {
    for (depth, listed) in [(2047, 2047), (2048, 2048), (100_000, 2048)] {
        let mut job = Profile::default();
        add(&mut job, &"/a".repeat(depth), REGULAR, calls(Read, 1, 1, 1));
        let all = directories(&job);
        assert_eq!((all.len(), all[listed - 1].1.files), (listed, 1));
    }
}
