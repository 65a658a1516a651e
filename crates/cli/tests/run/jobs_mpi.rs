//! Real launchers, with `nonius run` around each rank or around them: good and bad endings.

use crate::jobs::{json_of, runs, summaries, table};
use crate::support::document::pick;
use crate::support::mpi::{Mpi, turn, words};
use crate::support::{Job, NONIUS, Running, assert_contains, send, source, wait_until};
use serde_json::{Value, json};
use std::fs;

/// What `ring.c` does on three ranks.
#[track_caller]
pub fn assert_ring(report: &Value) {
    assert_eq!(pick(report, "complete mpi/ranks mpi/missing_ranks"), json!([true, 3, []]));
    let matrix = table(&report["mpi"]["matrix"], "src dst messages bytes");
    assert_eq!(matrix, json!([[0, 1, 1, 1000], [1, 2, 1, 1000], [2, 0, 1, 1000]]));
}

macro_rules! under_each_mpi {
    ($($name:ident($check:path $(, $argument:expr)*)),+ $(,)?) => {
        $(mod $name {
            use super::*;
            cases!($check: open_mpi(Mpi::Open $(, $argument)*), mpich(Mpi::Mpich $(, $argument)*));
        })+
    };
}

under_each_mpi!(
    successive_jobs(check_successive_jobs),
    two_programs(check_two_programs),
    a_signal_arrives_once(check_signal),
    crash_inside(check_ending, Form::Inside, "crash"),
    error_inside(check_ending, Form::Inside, "err"),
    abort_inside(check_ending, Form::Inside, "abort"),
    interrupt_inside(check_ending, Form::Inside, "hang"),
    crash_around(check_ending, Form::Around, "crash"),
    abort_around(check_ending, Form::Around, "abort"),
    interrupt_around(check_ending, Form::Around, "hang"),
);

fn check_successive_jobs(_: &str, mpi: Mpi) {
    let Some(job) = mpi.job() else { return };
    let (ring, _turn) = (mpi.compile(&job, "jobs/ring.c"), turn());
    for _ in 0..2 {
        let launched = job.bare(&words(&mpi.launch(3, &[NONIUS, "run", &ring]))).exited(0);
        assert_eq!((launched.stdout.as_str(), summaries(&launched.stderr)), ("3 ranks\n", 1));
    }
    let [first, second] = &runs(&job)[..] else { panic!("{:?}", runs(&job)) };
    assert!(!second.starts_with(first), "the jobs have one name: {second}");
    assert_ring(&json_of(&job, first));
    assert_ring(&json_of(&job, second));

    let refused = job.bare(&words(&mpi.launch(3, &[NONIUS, "run", "-o", first, &ring])));
    assert_contains(&refused.exited(125).stderr, "already holds a run");
    assert_ring(&json_of(&job, first));
}

fn check_two_programs(_: &str, mpi: Mpi) {
    let Some(job) = mpi.job() else { return };
    let ring = mpi.compile(&job, "jobs/ring.c");
    let (other, _turn) = (job.path("bin/other"), turn());
    job.bare(&["cp", &ring, &other]).exited(0);
    let both = [NONIUS, "run", &ring, ":", "-n", "2", NONIUS, "run", &other];
    assert_eq!(summaries(&job.bare(&words(&mpi.launch(1, &both))).exited(0).stderr), 1);
    let report = json_of(&job, &runs(&job)[0]);
    assert_ring(&report);
    let programs = table(&report["worlds"][0]["programs"], "name ranks");
    assert_eq!(programs, json!([["ring", [0]], ["other", [1, 2]]]));
}

fn check_signal(_: &str, mpi: Mpi) {
    let Some(job) = mpi.job() else { return };
    let (counter, _turn) = (job.compile("count_signals.c"), turn());
    let command = mpi.launch(2, &[NONIUS, "run", &counter, &libc::SIGUSR1.to_string()]);
    let mut launcher = Running::start(&mut job.command(&words(&command)));
    launcher.line(2);
    send(launcher.pid(), libc::SIGUSR1);
    assert_eq!(launcher.finish().exited(0).stdout.matches("received 1\n").count(), 2);
}

#[derive(Clone, Copy)]
enum Form {
    /// `mpirun nonius run`.
    Inside,
    /// `nonius run -- mpirun`.
    Around,
}

fn line_of(mark: &str) -> usize {
    let text = fs::read_to_string(source("jobs/stuck.c")).unwrap();
    1 + text.lines().position(|line| line.ends_with(&format!("// {mark}"))).unwrap()
}

fn check_ending(_: &str, mpi: Mpi, form: Form, ending: &str) {
    let Some(mut job) = mpi.job() else { return };
    let (stuck, _turn) = (mpi.compile(&job, "jobs/stuck.c"), turn());
    let run = [NONIUS, "run", "-o", "../run", "--"];
    let command = match form {
        Form::Inside => mpi.launch(3, &[&run[..], &[&stuck, ending]].concat()),
        Form::Around => [run.map(String::from).into(), mpi.launch(3, &[&stuck, ending])].concat(),
    };
    // The summary may come after the launcher's end, which a pipe's reader waits for.
    job.wrap_in_shell(
        "mkfifo ../pipe; (trap '' INT; cat ../pipe >../said; : >../read) & exec 2>../pipe",
    );
    let mut launcher = Running::start(&mut job.command(&words(&command)));
    if ending == "hang" {
        wait_for_barrier(&job, &launcher);
        // As the terminal does on Ctrl-C.
        send(-launcher.pid(), libc::SIGINT);
    }
    let finished = launcher.finish();
    match (ending, mpi) {
        ("abort", _) => _ = finished.exited(7),
        ("crash", Mpi::Open) => _ = finished.exited(128 + libc::SIGSEGV),
        _ => {}
    }
    wait_until("standard error is closed", || job.has("read"));
    let said = fs::read_to_string(job.path("said")).unwrap();
    assert_eq!(summaries(&said), 1, "{said}");
    assert_contains(&said, &format!("stuck.c:{}", line_of("waits")));
    match ending {
        "crash" => assert_contains(&said, "rank 2 crashed with SIGSEGV"),
        "err" => assert_contains(&said, "MPI error"),
        _ => {}
    }

    let waits = json!(["MPI_Sendrecv", line_of("waits"), false]);
    let third = match ending {
        "crash" => json!(["MPI_Recv", line_of("last"), true]),
        "err" => json!(["MPI_Send", line_of("errs"), false]),
        "abort" => json!(["MPI_Abort", line_of("aborts"), false]),
        _ => json!(["MPI_Barrier", line_of("hangs"), false]),
    };
    let ranks = &job.document().exact["mpi"]["by_rank"];
    let calls = table(ranks, "in_call/name in_call/line in_call/returned");
    assert_eq!(calls, json!([waits, waits, third]));
}

/// The report of a job that hangs tells where, while it still does.
fn wait_for_barrier(job: &Job, launcher: &Running) {
    assert_eq!(launcher.line(1), "stuck");
    wait_until("the barrier is saved", || {
        job.document().exact["mpi"]["by_rank"][2]["in_call"]["line"] == line_of("hangs")
    });
}
