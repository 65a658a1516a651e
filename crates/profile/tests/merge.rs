//! The merge of profiles.

use fastrand::Rng;
use nonius_profile::{
    Count, Event, FileKey, FileKind, Gap, HostValue, Io, Process, Profile, Run, Stretch,
};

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

fn random_profile(rng: &mut Rng) -> Profile {
    let events = some_of(rng, ["a", "b", "c"], |rng, name| Event {
        name: name.into(),
        requested: rng.bool(),
        estimate: rng.bool().then(|| rng.u8(..).to_string()),
        unavailable: rng.bool().then(|| rng.u8(..).to_string()),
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
    });
    let gaps = [Gap::Damaged, Gap::MemoryFull, Gap::Sandboxed];
    let run = Run {
        command: some_of(rng, ["x", "y", "z"], |_, word| word.into()),
        start_unix_ns: number(rng),
        wall_ns: number(rng),
        complete: rng.bool(),
        events,
        gaps: some_of(rng, gaps, |rng, gap| (gap, number(rng))).into_iter().collect(),
    };
    let processes = some_of(rng, [1, 2, 3], |rng, id| Process {
        id,
        pid: rng.u32(..),
        start_unix_ns: number(rng),
        ..Process::default()
    });
    let files = some_of(rng, ["/a", "/b", "/c"], |rng, path| {
        let io = Io { read_bytes: number(rng), write_ns: number(rng), ..Io::default() };
        (FileKey { path: path.into(), kind: FileKind::File }, io)
    });
    Profile { run, processes, files: files.into_iter().collect() }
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
            command: vec![],
        },
        processes: vec![Process { start_unix_ns, ..Process::default() }],
        files: [(key, Io { read_bytes: 5, ..Io::default() })].into(),
    }
}

#[test]
fn spans_both_parts_and_adds_their_figures() {
    let job = merged(part(120, 50, Some(3)), &part(100, 30, Some(4)));
    assert_eq!((job.run.start_unix_ns, job.run.wall_ns, job.run.complete), (100, 70, true));
    assert_eq!(job.processes.iter().map(|p| p.start_unix_ns).collect::<Vec<_>>(), [100, 120]);
    assert_eq!(job.files.values().map(|io| io.read_bytes).collect::<Vec<_>>(), [10]);
    assert_eq!(job.run.events[0].total, Some(count(7)));
    assert_eq!(job.run.gaps[&Gap::Damaged], 4);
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
