//! Exact results on small made-up jobs.

use nonius_analysis::{
    METRICS, Note, Quantity, Statistics, Status, ThreadKind, Totals, instructions_per_cycle,
    job_events, notes, program_name, programs,
};
use nonius_profile::{
    Count, Ending, Event, Io, KernelIo, Process, Profile, Text, Thread, Unprobed, Usage,
};

fn process(command: &str, threads: &[(&str, u64)]) -> Process {
    let usage = |cpu_ns| Usage { cpu_ns: Some(cpu_ns), ..Usage::default() };
    let thread = |&(name, ns): &(&str, u64)| Thread {
        name: name.into(),
        usage: usage(ns),
        ..Thread::default()
    };
    Process {
        argv: command.split_whitespace().map(Text::from).collect(),
        ending: Ending::Exited(0),
        usage: usage(threads.iter().map(|thread| thread.1).sum()),
        threads: threads.iter().map(thread).collect(),
        ..Process::default()
    }
}

fn job(processes: impl Into<Vec<Process>>) -> Profile {
    let mut job = Profile { processes: processes.into(), ..Profile::default() };
    job.run.complete = true;
    job
}

fn string(text: &Text) -> String {
    String::from_utf8(text.as_bytes().to_vec()).unwrap()
}

#[test]
fn statistics_are_exact_and_skip_what_was_not_measured() {
    let mut job = job([
        process("a", &[2, 4, 4, 4].map(|ns| ("a", ns))),
        process("b", &[5, 5, 7, 9, 0].map(|ns| ("b", ns))),
    ]);
    job.processes[1].threads[4].usage.cpu_ns = None;
    let metric = |key| METRICS.iter().find(|metric| metric.key == key).unwrap();
    let over_threads = Statistics { count: 8, sum: 40, min: 2, max: 9, mean: 5.0, cv: Some(0.4) };
    assert_eq!(metric("cpu_ns").over_threads(&job), Some(over_threads));
    let over_processes =
        Statistics { count: 2, sum: 40, min: 14, max: 26, mean: 20.0, cv: Some(0.3) };
    assert_eq!(metric("cpu_ns").over_processes(&job), Some(over_processes));
    assert_eq!(metric("minor_faults").over_processes(&job), None);
}

#[test]
fn statistics_survive_zeros_and_overflow() {
    assert_eq!(Statistics::of([0, 0]).unwrap().cv, None);
    let huge = Statistics::of([u64::MAX; 2]).unwrap();
    assert_eq!((huge.sum, huge.mean, huge.cv), (u64::MAX, u64::MAX as f64, Some(0.0)));
}

#[test]
fn file_totals_are_unknown_unless_a_process_was_probed() {
    let mut job = job([process("a", &[])]);
    assert_eq!(Totals::of(&job).io, Some(Io::default()));
    job.processes[0].unprobed = Some(Unprobed::Static);
    assert_eq!(Totals::of(&job).io, None);
}

#[test]
fn a_failed_rank_decides_the_ending() {
    let rank = |root, code| Process { root, ending: Ending::Exited(code), ..Process::default() };
    let job = job([rank(true, 0), rank(false, 1), rank(true, 2), rank(true, 3)]);
    assert_eq!(Totals::of(&job).ending, Ending::Exited(2));
}

#[test]
fn interpreters_go_by_their_scripts() {
    for (command, name) in [
        ("/usr/lib/gcc/cc1 main.c", "cc1"),
        ("/usr/bin/python3.11 -u -X dev jobs/train.py -c x", "python3.11 train.py"),
        ("python -m pytest", "python pytest"),
        ("python3 -c print(1)", "python3"),
        ("/bin/sh -ec ls", "sh"),
        ("bash -e -o pipefail ./configure", "bash configure"),
        ("bash -euo pipefail +O extglob build.sh", "bash build.sh"),
        ("sh -cx ls", "sh"),
        ("java -cp lib -jar app.jar", "java app.jar"),
        ("sha256sum data", "sha256sum"),
        ("", "comm"),
    ] {
        assert_eq!(string(&program_name(&process(command, &[("comm", 0)]))), name);
    }
}

#[test]
fn like_processes_and_threads_are_grouped_and_ranked() {
    let threads = [("app", 1), ("pool-1", 20), ("pool-12", 30), ("app", 7), ("h264", 9)];
    let job = job([
        process("sh", &[("sh", 3)]),
        process("app", &threads),
        process("/bin/sh", &[("sh", 4)]),
    ]);
    let programs = programs(&job);
    let found: Vec<_> =
        programs.iter().map(|p| (string(&p.name), p.processes.len(), p.cpu_ns)).collect();
    assert_eq!(found, [("app".into(), 1, Some(67)), ("sh".into(), 2, Some(7))]);

    let groups = programs[0].thread_groups().into_iter();
    let found: Vec<_> = groups.map(|g| (g.kind, g.threads, g.cpu_ns, g.busiest_ns)).collect();
    let expected = [
        (ThreadKind::Named("pool-*".into()), 2, Some(50), Some(30)),
        (ThreadKind::Named("h264".into()), 1, Some(9), Some(9)),
        (ThreadKind::Unnamed, 1, Some(7), Some(7)),
        (ThreadKind::Main, 1, Some(1), Some(1)),
    ];
    assert_eq!(found, expected);
    assert_eq!(programs[1].thread_groups(), []);
}

/// A job of one process that counts `cycles`, with each thread's value and running time out of 100.
fn counting(total: Option<(u64, u64)>, threads: &[Option<(u64, u64)>]) -> Profile {
    let count = |(value, running_ns)| Count { value, enabled_ns: 100, running_ns };
    let mut job = job([process("a", &vec![("a", 1); threads.len()])]);
    job.run.events.push(Event {
        name: "cycles".into(),
        total: total.map(count),
        ..Event::default()
    });
    for (thread, counted) in job.processes[0].threads.iter_mut().zip(threads) {
        thread.counters.extend(counted.map(|counted| ("cycles".into(), count(counted))));
    }
    job
}

#[test]
fn an_event_says_how_it_was_counted() {
    let (exact, half, never) = (Some((5, 100)), Some((6, 50)), Some((0, 0)));
    for (job, expected) in [
        (counting(None, &[exact, exact]), (Some(10), Status::Measured, 0)),
        (counting(None, &[exact, half]), (Some(11), Status::Scaled { coverage: 0.75 }, 0)),
        (counting(None, &[exact, never, None]), (Some(5), Status::Measured, 2)),
        (counting(Some((9, 100)), &[exact, None]), (Some(9), Status::Measured, 0)),
        (counting(never, &[exact]), (Some(5), Status::Measured, 0)),
    ] {
        let event = &job_events(&job)[0];
        assert_eq!((event.value, event.status, event.threads_missed), expected);
    }
    for job in [counting(never, &[never]), counting(None, &[None])] {
        let event = &job_events(&job)[0];
        assert!(event.value.is_none() && matches!(event.status, Status::Unavailable { .. }));
    }
}

#[test]
fn a_sum_that_misses_threads_is_noted_and_is_no_process_count() {
    let job = counting(None, &[Some((5, 100)), None]);
    assert_eq!(
        notes(&job, &job_events(&job), None),
        [Note::ThreadsMissed { events: vec!["cycles"], threads: 1 }]
    );
    assert_eq!(job.run.events[0].of_process(&job.processes[0]), None);
}

#[test]
fn instructions_per_cycle_needs_both_in_one_mode() {
    let mut job = counting(Some((4, 100)), &[]);
    assert_eq!(instructions_per_cycle(&job_events(&job)), None);
    let total = Some(Count { value: 6, ..Count::default() });
    job.run.events.push(Event { name: "PAPI_TOT_INS".into(), total, ..Event::default() });
    assert_eq!(instructions_per_cycle(&job_events(&job)), Some(1.5));
    job.run.events[1].domain = "kernel".into();
    assert_eq!(instructions_per_cycle(&job_events(&job)), None);
}

#[test]
fn the_kernels_totals_count_a_child_once() {
    let unprobed = |pid, ppid, read_bytes| Process {
        pid,
        ppid,
        unprobed: Some(Unprobed::Unseen),
        kernel_io: Some(KernelIo { read_bytes, ..KernelIo::default() }),
        ..process("busybox", &[])
    };
    let job = job([unprobed(2, 1, 100), unprobed(3, 2, 40), unprobed(4, 1, 7)]);
    let [Note::Unprobed { processes, kernel_io, .. }] = &notes(&job, &[], None)[..] else {
        panic!()
    };
    assert_eq!((processes.count, kernel_io.unwrap().read_bytes), (3, 107));
}

#[test]
fn a_process_is_left_running_only_if_the_run_ended() {
    let mut job = job([Process { ending: Ending::Running, ..process("daemon", &[]) }]);
    job.processes[0].usage.sampled = true;
    assert!(matches!(notes(&job, &[], None)[..], [Note::LeftRunning(_)]));
    job.run.complete = false;
    assert_eq!(notes(&job, &[], None), [Note::Partial]);
}
