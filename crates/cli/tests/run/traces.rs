//! What `--trace` stores, read back event by event.

use crate::support::mpi::{Mpi, turn, words};
use crate::support::{Job, NONIUS, assert_contains, send, state, wait_until};
use nonius_profile::store::RunDir;
use nonius_profile::{Gap, Profile};
use nonius_trace::{
    Communicator, Descriptor, PACK_EVENTS, Pack, Role, Source, StoredStream, Subject,
};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

struct Trace {
    profile: Profile,
    closings: Vec<Descriptor>,
    packs: Vec<Pack>,
}

/// Calls, bytes and nanoseconds, by what they are of and its site.
type Totals = BTreeMap<(String, u64), [u64; 3]>;

fn add(totals: &mut Totals, key: (String, u64), amounts: [u64; 3]) {
    totals.entry(key).or_default().iter_mut().zip(amounts).for_each(|(sum, more)| *sum += more);
}

impl Trace {
    fn of(job: &Job) -> Self {
        let directory = RunDir::open(job.path("run")).unwrap();
        let mut trace =
            Self { profile: directory.load().unwrap(), closings: vec![], packs: vec![] };
        for path in nonius_trace::stored_streams(directory.path()).unwrap() {
            let (mut stream, mut pack) =
                (StoredStream::open(&path).unwrap().unwrap(), Pack::default());
            while stream.next_pack(&mut pack).unwrap() {
                assert!((1..=PACK_EVENTS).contains(&pack.events.len()));
                trace.packs.push(pack.clone());
            }
            trace.closings.push(stream.closing.expect("the stream is closed"));
        }
        trace
    }

    fn gap(&self, gap: Gap) -> u64 {
        self.profile.run.gaps.get(&gap).copied().unwrap_or(0)
    }

    fn events(&self) -> u64 {
        self.packs.iter().map(|pack| pack.events.len() as u64).sum()
    }

    fn subjects(&self) -> impl Iterator<Item = &Subject> {
        self.packs.iter().flat_map(|pack| &pack.subjects)
    }

    fn totals(&self) -> Totals {
        let mut totals = Totals::new();
        for pack in &self.packs {
            let key = |index: u32| {
                let subject = &pack.subjects[index as usize];
                let name = match subject {
                    Subject::Mpi { function, .. } => function.clone(),
                    Subject::Leave { name, .. } => format!("region {}", name.escape_ascii()),
                    Subject::Posix { operation, path, errno, .. } => {
                        format!("{operation} {} {errno}", path.escape_ascii())
                    }
                    _ => return None,
                };
                Some((name, subject.site()))
            };
            let mut sums = vec![[0; 3]; pack.subjects.len()];
            for event in &pack.events {
                let [calls, bytes, ns] = &mut sums[event.subject as usize];
                (*calls, *ns) = (*calls + u64::from(event.calls), *ns + event.duration_ns);
                *bytes += event.bytes;
            }
            pack.transfers.iter().for_each(|it| sums[it.subject as usize][1] += it.bytes);
            let named = (0..).zip(sums).filter_map(|(index, sums)| Some((key(index)?, sums)));
            named.for_each(|(key, sums)| add(&mut totals, key, sums));
        }
        totals.retain(|_, sums| *sums != [0; 3]);
        totals
    }

    fn tallies(&self) -> Totals {
        let mut totals = Totals::new();
        for (key, file) in &self.profile.files {
            for it in file.calls() {
                let path = key.path.as_bytes().escape_ascii();
                let name = format!("{} {path} {}", it.operation.name(), it.errno);
                add(&mut totals, (name, it.site.0), [it.count, it.bytes, it.ns]);
            }
        }
        for process in &self.profile.processes {
            for it in process.mpi.iter().flat_map(|mpi| &mpi.calls) {
                add(&mut totals, (it.function.clone(), it.site.0), [it.calls, it.bytes, it.ns]);
            }
            for it in process.threads.iter().flat_map(|thread| &thread.regions) {
                let name = format!("region {}", it.name.as_bytes().escape_ascii());
                add(&mut totals, (name, 0), [it.calls, 0, it.wall_ns]);
            }
        }
        totals.retain(|_, sums| *sums != [0; 3]);
        totals
    }

    #[track_caller]
    fn assert_whole(&self) {
        assert_eq!(self.gap(Gap::EventsLost), 0);
        assert_eq!(self.closings.iter().map(|it| it.events).sum::<u64>(), self.events());
        let (events, tallies) = (self.totals(), self.tallies());
        for key in events.keys().chain(tallies.keys()) {
            assert_eq!(events.get(key), tallies.get(key), "the events and tallies of {key:?}");
        }
        let mut last_ends = BTreeMap::new();
        for pack in &self.packs {
            let last = last_ends.entry((pack.locus.pid, pack.locus.thread)).or_insert(0);
            for event in &pack.events {
                assert!(std::mem::replace(last, event.end_ns()) <= event.end_ns());
            }
        }
    }
}

fn traced(job: &mut Job) -> &Job {
    job.options(&["--trace"]);
    job
}

#[test]
fn events_of_io_and_regions_add_up_to_the_tallies() {
    let mut job = Job::new();
    let program = job.compile("traced.c");
    traced(&mut job).run(&[&program, "mixed"]).exited(0);
    let trace = Trace::of(&job);
    trace.assert_whole();
    let calls = |name: &str| trace.totals()[&(name.to_owned(), 0)][0];
    assert_eq!([calls("region step"), calls("region all")], [24_000, 3]);

    let Descriptor { source, locus, .. } = &trace.closings[0];
    assert_eq!((*source, locus.streams, locus.rank), (Source::Node, Some(1), None));
    let end_ns = locus.start_ns + trace.profile.run.wall_ns;
    for pack in &trace.packs {
        let process =
            trace.profile.processes.iter().find(|it| it.id == pack.locus.process).unwrap();
        assert_eq!(process.pid, pack.locus.pid);
        assert!(process.threads.iter().any(|thread| thread.tid == pack.locus.tid));
        assert!(pack.events.iter().all(|it| it.time_ns >= locus.start_ns && it.end_ns() <= end_ns));
    }
    let command = Subject::Fact { key: "command".into(), value: b"cat\0payload.dat".into() };
    assert!(trace.subjects().any(|subject| *subject == command));
    assert!(trace.subjects().any(|subject| matches!(subject, Subject::Cpu { .. })));
    assert!(trace.subjects().any(|subject| matches!(subject,
        Subject::Module { path, start, end, .. } if path == program.as_bytes() && start < end)));
}

#[test]
fn a_killed_program_keeps_its_last_events() {
    let mut job = Job::new();
    let program = job.compile("hazards/killed_midway.c");
    assert_eq!(traced(&mut job).run(&[&program]).ending(), (None, Some(libc::SIGKILL)));
    let trace = Trace::of(&job);
    trace.assert_whole();
    assert!(trace.totals().values().any(|&[calls, bytes, _]| (calls, bytes) == (10, 40960)));
}

#[test]
fn a_trace_outlives_the_deletion_of_its_directory() {
    let mut job = Job::new();
    let script = "until ls ../run/*.nonius-trace; do sleep 0.01; done; rm -r ../run; echo more";
    traced(&mut job).run(&["sh", "-c", script]).exited(0);
    Trace::of(&job).assert_whole();
}

#[test]
fn scribbling_over_events_costs_no_tally() {
    let mut job = Job::new();
    let program = job.compile("traced.c");
    traced(&mut job);
    for seed in ["1", "2", "3"] {
        job.run(&[&program, "scribble", seed]).exited(0);
        assert_eq!(Trace::of(&job).tallies()[&("region step".to_owned(), 0)][0], 40_000);
        fs::remove_dir_all(job.path("run")).unwrap();
    }
}

#[test]
fn the_limit_ends_the_trace_and_says_so() {
    let mut job = Job::new();
    job.write("work/go", "");
    job.options(&["-q", "--trace", "--trace-limit", "64K"]);
    let said = job.run(&[&job.compile("traced.c"), "flood", "100000"]).exited(0).stderr;
    assert_contains(&said, "--trace-limit");
    let trace = Trace::of(&job);
    assert!(trace.events() >= PACK_EVENTS as u64 && trace.gap(Gap::TraceFull) > 0);
    assert_eq!(trace.events() + trace.gap(Gap::TraceFull), trace.closings[0].events);
    assert_eq!(trace.tallies().values().map(|sums| sums[0]).max(), Some(100_000));
    assert_contains(&job.text_report(), "size limit");
}

/// More events than a small spool holds come while the collector is stopped.
fn flood_stopped_collector(options: &[&str], is_held_up: bool) -> Trace {
    let mut job = Job::new();
    job.wrap_in_shell("ulimit -v 120000");
    let mut nonius = job.start_with(options, &[&job.compile("traced.c"), "flood", "600000"]);
    nonius.line(1);
    let [collector, program] = ["nonius-collect", "traced"].map(|name| nonius.descendant(name));
    send(collector, libc::SIGSTOP);
    job.write("work/go", "");
    if is_held_up {
        let writes = || fs::read_to_string(format!("/proc/{program}/io")).unwrap();
        let writes = || writes().lines().find_map(|it| it.strip_prefix("syscw: ")?.parse().ok());
        let sleeps = || state(program) == Some('S');
        wait_until("the program waits", || writes() > Some(400_000u64) && sleeps());
    } else {
        nonius.line(2);
    }
    send(collector, libc::SIGCONT);
    nonius.finish().exited(0);
    Trace::of(&job)
}

#[test]
fn events_that_find_no_room_are_counted() {
    let trace = flood_stopped_collector(&["--trace"], false);
    let calls = |totals: Totals| totals.values().map(|sums| sums[0]).sum::<u64>();
    assert!(trace.gap(Gap::EventsLost) > 0);
    assert_eq!(calls(trace.totals()) + trace.gap(Gap::EventsLost), calls(trace.tallies()));
    assert_eq!(trace.events() + trace.gap(Gap::EventsLost), trace.closings[0].events);
}

#[test]
fn a_lossless_run_waits_instead() {
    flood_stopped_collector(&["--trace", "--lossless"], true).assert_whole();
}

#[test]
fn flags_that_need_events_say_so() {
    for flags in [&["--lossless"][..], &["--trace-limit", "1G"], &["--trace", "--trace-limit=x"]] {
        assert_contains(
            &Job::new().start_with(flags, &["true"]).finish().exited(125).stderr,
            "--trace",
        );
    }
}

cases!(check_mpi: messages(Mpi::Mpich), communicators(Mpi::Open), collectives(Mpi::Open));

/// Each rank has a collector, and they agree on what to call each message and collective.
fn check_mpi(name: &str, mpi: Mpi) {
    let Some(job) = mpi.job() else { return };
    let program = mpi.compile(&job, &format!("mpi/{name}.c"));
    let command =
        mpi.launch(3, &[NONIUS, "run", "-q", "--trace", "-o", &job.path("run"), &program]);
    let turn = turn();
    job.bare(&words(&command)).exited(0);
    drop(turn);
    let trace = Trace::of(&job);
    trace.assert_whole();
    let streams = trace.closings.iter().map(|it| (it.locus.job, it.source, it.locus.streams));
    assert_eq!(BTreeSet::from_iter(streams).len(), 1);

    let (mut sent, mut received, mut parts) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    let mut anonymous = vec![];
    for pack in &trace.packs {
        let own = pack.locus.rank;
        for it in &pack.transfers {
            let (Communicator { id, size }, sequence) = (it.communicator, it.sequence);
            let earlier = match it.role {
                Role::Send => sent.insert((own, it.peer, id, it.tag, sequence.unwrap()), it.bytes),
                Role::Receive if it.peer.is_none() => {
                    anonymous.push(it.bytes);
                    None
                }
                Role::Receive => {
                    received.insert((it.peer, own, id, it.tag, sequence.unwrap()), it.bytes)
                }
                Role::Collective if id != 0 => {
                    parts.entry((id, size, sequence.unwrap())).or_insert(vec![]).push(own.unwrap());
                    None
                }
                _ => None,
            };
            assert_eq!(earlier, None, "{it:?}");
        }
    }
    // A wildcard receive that outlives its communicator cannot name the sender.
    assert_eq!(anonymous.is_empty(), name != "communicators");
    assert!(received.keys().all(|key| sent.contains_key(key)));
    let mut unmatched: Vec<_> =
        sent.iter().filter(|it| !received.contains_key(it.0)).map(|it| *it.1).collect();
    [&mut unmatched, &mut anonymous].into_iter().for_each(|sizes| sizes.sort());
    assert_eq!(unmatched, anonymous);
    assert!(!sent.is_empty() || name == "collectives");
    assert!(!parts.is_empty());
    for ((id, size, _), ranks) in parts {
        let listed = trace.subjects().find_map(|subject| match subject {
            Subject::Members { communicator, ranks, remote } if *communicator == id => {
                Some([&ranks[..], remote].concat())
            }
            _ => None,
        });
        let members = if id == Communicator::WORLD { vec![0, 1, 2] } else { listed.unwrap() };
        assert_eq!(ranks.len(), size as usize);
        assert_eq!(BTreeSet::from_iter(ranks), BTreeSet::from_iter(members));
    }
}
