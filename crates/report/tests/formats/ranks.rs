//! Ranks, worlds and launchers in every format.

use crate::data::{csv, json};
use crate::jobs::MS;
use crate::parallel::{BARRIER, RECEIVE, empty, kill_in, last, launch, place, ring, start};
use crate::text::{plain, report};
use insta::assert_snapshot;
use nonius_profile::{Count, Ending, MpiInterface, Profile, Traffic};
use nonius_report::papiex::{Layout, Settings, Shows, Writer};
use serde_json::{Value, json};

const UNEVEN: [u64; 4] = [400, 400, 800, 400];

#[track_caller]
fn assert_json(job: &Profile, expected: Value) {
    let report: Value = serde_json::from_str(&json(job)).unwrap();
    for (pointer, value) in expected.as_object().unwrap() {
        assert_eq!(report.pointer(pointer), Some(value), "{pointer}");
    }
}

fn summary(job: &Profile) -> String {
    nonius_report::summary(job, &plain(300))
}

#[track_caller]
fn assert_says(job: &Profile, words: &str) {
    assert!(summary(job).contains(words), "{}", summary(job));
}

#[test]
fn an_uneven_job_has_exact_figures_and_names_its_slow_rank() {
    let job = ring(&UNEVEN);
    assert_json(
        &job,
        json!({
            "/complete": true, "/mpi/ranks": 4, "/mpi/slowest_rank": 2, "/mpi/load_balance": 0.625,
            "/mpi/communication_efficiency": 0.8, "/mpi/parallel_efficiency": 0.5,
            "/mpi/matrix/3": {"world": 0, "src": 3, "dst": 0, "messages": 10, "bytes": 40960, "time_ns": 50 * MS},
            "/mpi/calls/2/name": "MPI_Recv", "/mpi/calls/2/sizes": [[4096, 8191, 40]],
            "/mpi/calls/2/sites/0/line": 21, "/mpi/calls/2/sites/0/bytes": 163_840,
            "/mpi/by_rank/2/mpi_ns": 200 * MS, "/mpi/by_rank/2/in_call": null,
            "/processes/2/threads/0/mpi/sync_ns": 550 * MS,
        }),
    );
    assert_snapshot!("uneven", report(&job, &plain(80)));
    assert_snapshot!("uneven_csv", csv(&ring(&[400, 800])));
}

#[test]
fn an_even_job_blames_nobody() {
    assert_says(&ring(&[800, 810, 790, 820]), "no rank holds the others up");
}

#[test]
fn launchers_are_listed_but_in_no_total() {
    let mut job = ring(&UNEVEN);
    let count = |value| Count { value, ..Count::default() };
    (job.run.events[0].unavailable, job.run.events[0].total) = (None, Some(count(605)));
    for process in &mut job.processes {
        process.threads[0].counters.insert("cycles".into(), count(100));
    }
    job.processes[0].max_rss_bytes = Some(1 << 40);
    assert_json(
        &job,
        json!({
            "/processes/0/launcher": true, "/processes/1/launcher": true, "/processes/2/launcher": false,
            "/totals/cpu_ns": 4000 * MS, "/totals/max_rss_bytes": 30 << 20, "/totals/processes": 4,
            "/totals/read_bytes": 400_000, "/totals/counters/cycles": 405,
            "/statistics/processes/cpu_ns/cv": 0.0,
        }),
    );
}

#[test]
fn a_launcher_is_known_by_the_ranks_that_it_gives_and_a_job_script_is_none() {
    let mut job = empty("job.sh");
    let script = start(&mut job, 999, "sh job.sh", 1);
    place(last(&mut job), "SLURM_PROCID", 0, 1);
    let agent = start(&mut job, script, "python3 agent.py", 50);
    for rank in 0..2 {
        let wrapper = start(&mut job, agent, "sh bind.sh", 1);
        place(last(&mut job), "RANK", rank, 2);
        start(&mut job, wrapper, "python3 train.py", 100 + u64::from(rank));
    }
    assert_json(
        &job,
        json!({
            "/processes/0/launcher": false, "/processes/1/launcher": true, "/processes/1/rank": null,
            "/processes/2/launcher": false, "/mpi": null, "/complete": true, "/totals/cpu_ns": 204 * MS,
            "/worlds/1/programs": [{"name": "python3 train.py", "ranks": [0, 1]}],
            "/ranks/2/cpu_ns": 102 * MS, "/ranks/2/processes": 2,
        }),
    );
    assert_says(&job, "2 ranks of python3 train.py on 1 host");
}

#[test]
fn worlds_never_mix() {
    let mut job = empty("job.sh");
    let script = start(&mut job, 999, "sh job.sh", 1);
    launch(&mut job, script, "first", &[100, 100]);
    launch(&mut job, script, "second", &[400, 800]);
    let expected = json!({
        "/worlds/0/load_balance": 1.0, "/worlds/1/load_balance": 0.75, "/mpi/ranks": 2,
        "/worlds/1/programs/0/name": "second", "/mpi/matrix/3/world": 1, "/mpi/matrix/3/messages": 10,
        "/processes/0/launcher": false,
    });
    assert_json(&job, expected.clone());
    // The two launches overlap, and the second's rank 1 starts before the first's.
    job.processes[4].start_unix_ns = 100;
    job.processes.sort_by_key(|process| process.start_unix_ns);
    assert_json(&job, expected);
}

#[test]
fn several_programs_of_one_world_are_told_apart() {
    let mut job = ring(&UNEVEN);
    last(&mut job).argv = vec!["ocean".into()];
    assert_says(&job, "4 ranks on 1 host: app (0-2), ocean (3)");
    assert_json(&job, json!({"/mpi/by_rank/3/program": "ocean", "/mpi/load_balance": 0.625}));
}

#[test]
fn with_ranks_missing_no_figure_is_the_whole_jobs() {
    let mut job = ring(&UNEVEN);
    job.processes.truncate(4);
    let peers = &mut last(&mut job).mpi.as_mut().unwrap().peers;
    peers[0].fetched = Traffic { messages: 1, bytes: 8, ns: 1 };
    assert_json(
        &job,
        json!({
            "/complete": false, "/mpi/ranks": 4, "/mpi/missing_ranks": [2, 3], "/mpi/load_balance": null,
            "/mpi/communication_efficiency": null, "/mpi/slowest_rank": null, "/totals/at_least/1": "cpu_ns",
            "/mpi/matrix/2": {"world": 0, "src": 2, "dst": 1, "messages": 1, "bytes": 8, "time_ns": 1},
            "/mpi/matrix/3": {"world": 0, "src": 3, "dst": 0, "messages": 10, "bytes": 40960, "time_ns": 40 * MS},
        }),
    );
    assert_says(&job, "ranks 2-3 of 4 ran where no collector was");
    assert_says(&job, "`mpirun -n 4 nonius run -- ...`");
    job.processes.truncate(2);
    assert_json(&job, json!({"/complete": false, "/notes/0/id": "ranks-missing"}));
    job.processes[0].argv[1] = "--version".into();
    assert_json(&job, json!({"/complete": true}));
}

#[test]
fn an_mpi_that_was_not_measured_is_said_to_be() {
    let mut job = ring(&UNEVEN);
    for mpi in job.processes.iter_mut().filter_map(|process| process.mpi.as_mut()) {
        (mpi.interface, mpi.world) = (MpiInterface::Unknown, None);
        mpi.calls.clear();
    }
    assert_json(&job, json!({"/mpi": null, "/ranks/3/rank": 3}));
    assert_says(&job, "in 4 processes (app): the MPI of /lib/libmpich.so.12 is not recognised");
    job.processes.iter_mut().for_each(|process| process.mpi = None);
    assert_says(&job, "MPI calls not measured in 4 processes (app): no MPI library was seen");
}

#[test]
fn a_large_job_that_hung_shows_where_in_a_few_lines() {
    let mut job = ring(&[800; 1000]);
    for (rank, process) in (0..).zip(&mut job.processes[2..]) {
        match rank {
            700 => kill_in(process, "MPI_Barrier", BARRIER, None),
            _ => kill_in(process, "MPI_Recv", RECEIVE, Some((rank + 999) % 1000)),
        }
    }
    assert_json(
        &job,
        json!({
            "/mpi/by_rank/0/in_call/peer": 999, "/mpi/by_rank/0/in_call/line": 21,
            "/mpi/by_rank/0/in_call/returned": false, "/mpi/by_rank/0/mpi_ns": 500 * MS,
        }),
    );
    assert_snapshot!("hung", nonius_report::summary(&job, &plain(80)));
    assert!(report(&job, &plain(80)).lines().count() < 250);

    let crashed = &mut job.processes[702];
    let thread = crashed.threads[0].mpi.as_mut().unwrap();
    (thread.last, crashed.ending) = (thread.open.take(), Ending::Signalled(11));
    assert_says(&job, "rank 700 crashed with SIGSEGV");
    assert_says(&job, "rank 700 after MPI_Barrier at app.c:42");
}

#[test]
fn papiex_has_files_for_each_task_and_a_summary_over_them() {
    let job = ring(&[400, 800]);
    let files = |layout| {
        let (summary, derived, mpi, job_summary) = (true, true, true, true);
        let (scientific, memory, rusage, io) = (false, false, false, false);
        let settings = Settings {
            layout,
            processor: "Processor".into(),
            megahertz: Some(2000.0),
            options: String::new(),
            domain: "User".into(),
            events: Vec::new(),
            constants: Vec::new(),
            multiplex_hz: None,
            shows: Shows { summary, derived, scientific, memory, rusage, io, mpi, job_summary },
            date: |seconds| seconds.to_string(),
        };
        let bundles: Vec<_> = Writer::new(&job, &settings).bundles().collect();
        assert_eq!(Vec::from_iter(bundles.iter().map(|it| it.process.rank)), [Some(0)]);
        let documents = bundles[0].documents.iter();
        documents.map(|it| (it.suffix.clone(), it.text.clone())).unzip::<_, _, Vec<_>, Vec<_>>()
    };
    let (names, texts) = files(Layout::Report);
    let tasks = "/task_0.txt /task_0.report.txt /task_1.txt /task_1.report.txt";
    assert_eq!(names.join(" "), format!("{tasks} .report.txt"));
    assert!(texts[2].contains("Mpi Rank                      : 1\n"));
    assert!(texts[2].contains("400000000        MPI cycles\n300000000        MPI Sync cycles\n"));
    assert_snapshot!("papiex_job", texts[4].split_once("Executable").unwrap().1);
    assert_eq!(files(Layout::Classic).0, ["/task_0.txt", "/task_1.txt", "/job_summary.txt"]);
    assert_eq!(files(Layout::Csv).1[2].lines().count(), 3);
}
