//! The books, given records and samples in the orders that real jobs produce only by chance.

use super::*;
use nonius_profile::{self as profile, Count, Ending, FileKey, Io, MOST_CLOSED_CHANNELS, Process};
use nonius_wire::record::{
    Exec, ExecFailed, Exit, Forked, Image, Reaped, Record, Spawn, Spawned, ThreadStart, ThreadUsage,
};
use nonius_wire::{Name, Usage, Words};
use std::collections::BTreeMap;

const MS: u64 = 1_000_000;
/// The command has this serial and this pid.
const COMMAND: u32 = 100;

struct NoCounts;

impl CountSource for NoCounts {
    fn counts(
        &self,
        _: &[u64],
        _: &profile::Usage,
        _: Option<&nonius_appio::Sums>,
    ) -> BTreeMap<String, Count> {
        BTreeMap::new()
    }

    fn region_counts(&self, _: &[u64], _: &[u64]) -> (BTreeMap<String, u64>, Option<u16>) {
        Default::default()
    }
}

/// A ledger whose command has started, and a clock that each entry advances.
struct Books {
    ledger: Ledger,
    now_ns: u64,
}

fn cpu(ms: u64) -> Usage {
    Usage { user_ns: Some(ms * MS), system_ns: Some(0), ..Usage::default() }
}

fn identity(pid: u32) -> Identity {
    Identity { pid, ppid: COMMAND, namespace: 0 }
}

impl Books {
    fn new() -> Self {
        let root = Root {
            placement: None,
            serial: COMMAND.into(),
            pid: COMMAND,
            ppid: 1,
            verdict: Verdict::Probed,
            launcher_rss_bytes: None,
            arguments: b"job\0".to_vec(),
        };
        let mut books = Self { ledger: Ledger::new(root, "host".into(), 0), now_ns: 0 };
        books.start_image(COMMAND, identity(COMMAND), b"job");
        books
    }

    fn tick(&mut self) -> u64 {
        self.now_ns += MS;
        self.now_ns
    }

    /// Enters a record from the main thread of the process with this serial.
    fn record(&mut self, serial: u32, record: Record) {
        self.record_in_thread(serial, serial, record);
    }

    fn record_in_thread(&mut self, serial: u32, thread: u32, record: Record) {
        let owner = Owner { process: serial.into(), image: serial.into(), thread: thread.into() };
        let at_ns = self.tick();
        self.ledger.apply(at_ns, Note { owner, record, tail: Vec::new() });
    }

    fn start_image(&mut self, serial: u32, identity: Identity, name: &[u8]) {
        let image = Image { identity, name: Name::new(name), sees_stdio: true, ..Image::default() };
        self.record(serial, Record::Image(image));
    }

    fn fork(&mut self, parent: u32, serial: u32, identity: Identity) {
        let forked = Forked { identity, parent: parent.into(), borrows_memory: false };
        self.record(serial, Record::Forked(forked));
    }

    fn reap(&mut self, parent: u32, pid: u32, status: i32, ms: u64) {
        let reaped = Reaped { pid, status, usage: cpu(ms), ..Reaped::default() };
        self.record(parent, Record::Reaped(reaped));
    }

    fn sample(&mut self, row: usize, ms: u64, threads: &[(u32, u64)]) {
        let thread =
            |&(tid, ms)| ThreadSample { tid, name: Name::default(), start_ns: 0, usage: cpu(ms) };
        let threads = threads.iter().map(thread).collect();
        let at_ns = self.tick();
        self.ledger.add_sample(row, at_ns, Sample { usage: cpu(ms), threads, ..Sample::default() });
    }

    fn discover(&mut self, parent: usize, pid: u32, inner_pid: Option<u32>) -> usize {
        let child = Sighting {
            pid,
            inner_pid,
            shares_parents_namespace: inner_pid != Some(1),
            start_ns: self.tick(),
            name: Name::new(b"seen"),
            arguments: b"seen\0".to_vec(),
        };
        self.ledger.discover(parent, child).unwrap().row
    }

    #[track_caller]
    fn processes<const N: usize>(&self) -> [Process; N] {
        self.ledger.processes(&NoCounts).try_into().unwrap()
    }
}

/// The CPU time in milliseconds, and whether that is only a lower bound.
fn cpu_of(process: &Process) -> (u64, bool) {
    (process.usage.cpu_ns.unwrap() / MS, process.usage.sampled)
}

/// A parent and child, sampled at 90 ms and 400 ms and then killed. The kernel gives the parent `ms`.
fn killed_together(ms: u64) -> Process {
    let mut books = Books::new();
    books.fork(COMMAND, 101, identity(7));
    books.fork(101, 102, identity(8));
    books.sample(1, 90, &[(7, 90)]);
    books.sample(2, 400, &[(8, 400)]);
    books.ledger.mark_gone(2, None);
    books.reap(COMMAND, 7, libc::SIGKILL, ms);
    let [_, parent, _] = books.processes();
    parent
}

#[test]
fn a_child_that_was_not_waited_for_takes_nothing_from_its_parent() {
    assert_eq!(cpu_of(&killed_together(100)), (100, false));
}

#[test]
fn a_child_waited_for_in_the_last_instant_is_not_counted_twice() {
    assert_eq!(cpu_of(&killed_together(100 + 450)), (90, true));
}

#[test]
fn a_process_has_at_least_the_time_of_its_threads() {
    let mut books = Books::new();
    books.sample(ROOT, 30, &[(COMMAND, 10), (5, 20)]);
    let report = ThreadUsage { tid: 5, usage: cpu(200), ends: true, ..ThreadUsage::default() };
    books.record(COMMAND, Record::ThreadUsage(report));
    let [process] = books.processes();
    assert_eq!(cpu_of(&process), (210, true));
}

#[test]
fn a_thread_that_executes_a_static_program_is_counted_once() {
    let mut books = Books::new();
    books.record_in_thread(COMMAND, 200, Record::ThreadStart(ThreadStart { tid: 5 }));
    books.sample(ROOT, 310, &[(COMMAND, 10), (5, 300)]);
    let exec = Exec { verdict: Verdict::Static, ..Exec::default() };
    books.record_in_thread(COMMAND, 200, Record::Exec(exec));
    books.sample(ROOT, 330, &[(COMMAND, 320)]);
    let [process] = books.processes();
    assert_eq!(cpu_of(&process), (330, true));
}

#[test]
fn figures_taken_for_an_exec_that_failed_are_not_final() {
    let mut books = Books::new();
    let report = ThreadUsage { tid: 5, usage: cpu(20), ..ThreadUsage::default() };
    books.record(COMMAND, Record::ThreadUsage(report));
    books.record(COMMAND, Record::Exec(Exec::default()));
    books.record(COMMAND, Record::ExecFailed(ExecFailed {}));
    let [process] = books.processes();
    assert!(process.threads[1].usage.sampled && process.unprobed.is_none());
}

#[test]
fn a_spawned_child_and_its_parent_may_speak_in_either_order() {
    for child_first in [false, true] {
        let mut books = Books::new();
        books.record(COMMAND, Record::Spawn(Spawn { child: 101, ..Spawn::default() }));
        for is_child in [child_first, !child_first] {
            match is_child {
                true => books.start_image(101, identity(7), b"child"),
                false => books.record(COMMAND, Record::Spawned(Spawned { child: 101, pid: 7 })),
            }
        }
        let [_, child] = books.processes();
        assert_eq!((child.pid, child.unprobed), (7, None));
    }
}

#[test]
fn records_read_after_the_sampler_saw_the_whole_life_join_its_row() {
    let mut books = Books::new();
    let row = books.discover(ROOT, 7, None);
    books.sample(row, 5, &[(7, 5)]);
    books.ledger.mark_gone(row, None);
    books.fork(COMMAND, 101, identity(7));
    books.record(101, Record::Exit(Exit { code: 3, own: cpu(8), ..Exit::default() }));
    let [_, child] = books.processes();
    assert_eq!((child.ending, cpu_of(&child)), (Ending::Exited(3), (8, false)));
}

#[test]
fn a_reused_pid_is_another_process() {
    let mut books = Books::new();
    books.fork(COMMAND, 101, identity(7));
    books.reap(COMMAND, 7, 1 << 8, 10);
    // The end of this one is not seen.
    books.fork(COMMAND, 102, identity(7));
    books.fork(COMMAND, 103, identity(7));
    books.reap(COMMAND, 7, libc::SIGTERM, 20);
    let [_, endings @ ..] = books.processes::<4>().map(|process| process.ending);
    assert_eq!(endings, [Ending::Exited(1), Ending::Unknown, Ending::Signalled(libc::SIGTERM)]);
}

#[test]
fn a_reused_tid_is_another_thread() {
    let mut books = Books::new();
    for (serial, ms) in [(200, 10), (201, 20)] {
        let report = ThreadUsage { tid: 5, usage: cpu(ms), ends: true, ..ThreadUsage::default() };
        books.record_in_thread(COMMAND, serial, Record::ThreadStart(ThreadStart { tid: 5 }));
        books.record_in_thread(COMMAND, serial, Record::ThreadUsage(report));
    }
    let [process] = books.processes();
    let times: Vec<_> = process.threads[1..].iter().map(|thread| thread.usage.cpu_ns).collect();
    assert_eq!(times, [Some(10 * MS), Some(20 * MS)]);
}

#[test]
fn a_child_that_never_spoke_has_a_name() {
    let mut books = Books::new();
    books.discover(ROOT, 7, None);
    books.reap(COMMAND, 8, libc::SIGKILL, 0);
    let [_, seen, reaped] = books.processes();
    assert_eq!((seen.argv, &reaped.threads[0].name), (vec!["seen".into()], &"job".into()));
}

#[test]
fn an_inner_namespace_may_be_seen_or_announced_first() {
    for seen_first in [false, true] {
        let mut books = Books::new();
        for is_seen in [seen_first, !seen_first] {
            if is_seen {
                let first = books.discover(ROOT, 7001, Some(1));
                books.discover(first, 7002, Some(2));
            } else {
                books.fork(COMMAND, 101, Identity { pid: 1, ppid: 0, namespace: 101 });
                books.fork(101, 102, Identity { pid: 2, ppid: 1, namespace: 101 });
            }
        }
        let sampled: Vec<_> = books.ledger.live().iter().map(|live| live.pid).collect();
        assert_eq!(sampled, [COMMAND, 7001, 7002]);
        books.reap(COMMAND, 7001, 0, 0);
        let [_, inner @ ..] = books.processes::<3>().map(|p| (p.pid, p.ending, p.unprobed));
        assert_eq!(inner, [(1, Ending::Exited(0), None), (2, Ending::Unknown, None)]);
    }
}

#[test]
fn a_folded_pipe_leaves_the_saved_table_and_an_open_one_stays() {
    let pipe = |name: &str| FileKey { path: name.into(), kind: FileKind::Pipe };
    let io = |write_bytes| Io { write_bytes, ..Io::default() };
    let add = |files: &mut Files, key: &FileKey, bytes| {
        files.add(&Subject::new(key.path.as_bytes(), key.kind), io(bytes).into());
    };
    let mut files = Files::default();
    for file in [pipe("open"), pipe("open"), pipe("saved")] {
        files.open(&file);
        add(&mut files, &file, 1);
    }
    files.close(pipe("open"));
    files.close(pipe("saved"));
    files.take_changes();
    for file in (0..=MOST_CLOSED_CHANNELS).map(|number| pipe(&number.to_string())) {
        files.open(&file);
        add(&mut files, &file, 10);
        files.close(file);
    }
    files.trim();
    assert_eq!(files.folded(), 0, "each gets one more scan");
    files.trim();
    let (changes, removed) = files.take_changes();
    assert_eq!((removed, files.rows[&pipe("(other pipes)")].io()), (vec![pipe("saved")], io(11)));
    assert_eq!((changes.len(), files.folded()), (MOST_CLOSED_CHANNELS + 1, 2));
    assert_eq!(files.rows[&pipe("open")].io(), io(2));
}

/// Shared memory may hold anything. Small numbers make the records refer to each other.
#[test]
fn garbage_records_keep_the_books_consistent() {
    for seed in 0..300 {
        let (mut books, mut rng) = (Books::new(), fastrand::Rng::with_seed(seed));
        let mut kinds = rng.fork();
        let words = [0, 1, 2, 3, COMMAND.into(), 1 << 63, u64::MAX - 1, u64::MAX];
        let word = &mut || rng.choice(words).unwrap();
        for _ in 0..200 {
            let record = match kinds.u8(..15) {
                0 => Record::Forked(Words::take(word)),
                1 => Record::Image(Words::take(word)),
                2 => Record::Arguments(Words::take(word)),
                3 => Record::Exec(Words::take(word)),
                4 => Record::ExecFailed(Words::take(word)),
                5 => Record::Spawn(Words::take(word)),
                6 => Record::Spawned(Words::take(word)),
                7 => Record::ThreadStart(Words::take(word)),
                8 => Record::ThreadUsage(Words::take(word)),
                9 => Record::Exit(Words::take(word)),
                10 => Record::Reaped(Words::take(word)),
                11 => Record::Restricting(Words::take(word)),
                12 => Record::KernelTotals(Words::take(word)),
                13 => Record::OwnReads(Words::take(word)),
                _ => Record::Unrestricted(Words::take(word)),
            };
            let owner = Owner { process: word(), image: word(), thread: word() };
            books.ledger.apply(word(), Note { owner, record, tail: word().to_le_bytes().into() });
        }
        let processes = books.ledger.processes(&NoCounts);
        assert_eq!(processes.iter().filter(|process| process.root).count(), 1, "seed {seed}");
        for process in processes {
            let times = process.threads.iter().filter_map(|thread| thread.usage.cpu_ns);
            assert!(times.reduce(u64::saturating_add) <= process.usage.cpu_ns, "seed {seed}");
        }
    }
}
