//! An analyzer that is absent, stopped or killed.

use super::{Analyzer, assert_alike, assert_events_equal_tallies, job_with_home, own_host, served};
use crate::jobs::json_of;
use crate::support::document::{pick, rows};
use crate::support::{Job, NONIUS, Running, assert_contains, descendants, send, state, wait_until};
use serde_json::{Value, json};
use std::fs;
use std::net::TcpListener;

/// More than a collector's queue holds.
const FLOOD: u64 = 500_000;

fn not_streamed(report: &Value) -> u64 {
    report["gaps"]["events_not_streamed"].as_u64().unwrap_or(0)
}

/// Its standard error goes to `said`.
fn start(job: &Job, options: &[&str], script: &str) -> Running {
    let mut command = job.command(&["sh", "-c", "exec \"$@\" 2>../said", "sh", NONIUS, "run"]);
    Running::start(command.args(["-q", "-o", "../run"]).args(options).args(["sh", "-c", script]))
}

fn said(job: &Job) -> String {
    fs::read_to_string(job.path("said")).unwrap_or_default()
}

#[test]
fn an_absent_analyzer_is_told_of_once_and_found_when_it_comes() {
    let job = job_with_home();
    let address = TcpListener::bind((own_host(), 0)).unwrap().local_addr().unwrap().to_string();
    let script = "printf 12345 >payload.dat; cat payload.dat; exit 3";
    assert_eq!(start(&job, &["--stream", &address], script).finish().exited(3).stdout, "12345");
    assert_eq!(said(&job).matches("cannot reach an analyzer").count(), 1, "{}", said(&job));
    let dropped = not_streamed(&json_of(&job, "../run"));
    assert_contains(&said(&job), &format!("has not confirmed {dropped} of {dropped} events"));
    assert_eq!((job.report().complete, job.report().payload()), (true, (5, 5)));

    job.bare(&["rm", "-r", "../run", "../said"]).exited(0);
    let mut nonius = start(&job, &["--lossless", "--stream", &address], script);
    wait_until("it is missed", || said(&job).contains("Nonius waits for it"));
    let _analyzer = Analyzer::with(&job, &["--listen", &address, "--dir", "served"]);
    nonius.finish().exited(3);
    let local = json_of(&job, "../run");
    assert_events_equal_tallies(&assert_alike(served(&job, "served"), &local), &local);
}

#[test]
fn killing_the_analyzer_changes_nothing_and_a_new_one_takes_over() {
    let job = job_with_home();
    job.bare(&["mkfifo", "first", "second"]).exited(0);
    let script = "put() { dd if=/dev/zero bs=1 count=$1 status=none >>payload.dat; echo $1; }
        put 20000; read _ <first; put 30000; read _ <second; put 40000; read _ <first";
    let mut analyzer = Analyzer::start(&job);
    let address = analyzer.address.clone();
    let mut nonius = start(&job, &["--stream", &address], script);
    wait_until("events are saved", || analyzer.sample("nonius_run_events_total") > 20_000);
    analyzer.signal(libc::SIGKILL);
    analyzer.process.finish();
    job.write("work/first", "\n");
    assert_eq!(nonius.line(2), "30000");
    let left = served(&job, "served");
    assert_eq!(pick(&left, "complete analyses/events/unclosed_streams"), json!([false, 1]));

    let analyzer = Analyzer::with(&job, &["--listen", &address, "--dir", "served"]);
    job.write("work/second", "\n");
    wait_until("it has caught up", || analyzer.sample("nonius_run_events_total") > 180_000);
    job.write("work/first", "\n");
    assert_eq!(nonius.finish().exited(0).stdout, "20000\n30000\n40000\n");
    assert_eq!(job.report().payload(), (0, 90_000));
    assert_eq!(said(&job).matches("was lost").count(), 1, "{}", said(&job));
    let local = json_of(&job, "../run");
    assert_events_equal_tallies(&assert_alike(served(&job, "served"), &local), &local);
}

/// The analyzer is stopped for the flood, and until `is_over`. Returns the local report and the analyses.
fn flood(options: &[&str], is_over: impl Fn(&Job, &Running) -> bool) -> (Value, Value) {
    let job = job_with_home();
    let (analyzer, program) = (Analyzer::start(&job), job.compile("serve/bulky.c"));
    job.bare(&["mkfifo", "gate"]).exited(0);
    let script = format!("{program} {FLOOD}; read _ <gate");
    let mut nonius = start(&job, &[options, &["--stream", &analyzer.address]].concat(), &script);
    wait_until("it is connected", || analyzer.sample("nonius_run_running") == 1);
    analyzer.signal(libc::SIGSTOP);
    job.write("work/go", "");
    wait_until("the queue is full", || {
        std::thread::sleep(std::time::Duration::from_millis(100));
        is_over(&job, &nonius)
    });
    analyzer.signal(libc::SIGCONT);
    wait_until("the backlog is gone", || {
        std::thread::sleep(std::time::Duration::from_millis(100));
        analyzer.sample("nonius_run_events_total") + not_streamed(&json_of(&job, "../run")) > FLOOD
    });
    job.write("work/gate", "\n");
    nonius.finish().exited(0);
    let local = json_of(&job, "../run");
    let writes = rows(&local["files"]).map(|file| file["write_calls"].as_u64().unwrap());
    assert_eq!(writes.sum::<u64>(), FLOOD + 1);
    let analyses = assert_alike(served(&job, "served"), &local);
    (local, analyses)
}

#[test]
fn a_stopped_analyzer_costs_events_which_both_sides_count_alike() {
    let (local, analyses) = flood(&[], |job, nonius| {
        nonius.line(1) == "done" && not_streamed(&json_of(job, "../run")) > 0
    });
    assert_eq!(analyses["events"]["lost"], not_streamed(&local));
}

#[test]
fn a_lossless_run_waits_for_a_stopped_analyzer() {
    let (local, analyses) = flood(&["--lossless"], |job, _| said(job).contains("is waiting"));
    assert_events_equal_tallies(&analyses, &local);
}

#[test]
fn the_end_of_a_run_waits_for_a_stopped_analyzer_only_if_lossless_and_until_ctrl_c() {
    std::thread::scope(|scope| {
        for options in [&[][..], &["--lossless"]] {
            scope.spawn(move || {
                let job = job_with_home();
                let analyzer = Analyzer::start(&job);
                analyzer.signal(libc::SIGSTOP);
                let all = [options, &["--stream", &analyzer.address]].concat();
                let mut nonius = start(&job, &all, "printf 12345 >payload.dat");
                if !options.is_empty() {
                    wait_until("it waits", || said(&job).contains("Ctrl-C gives up"));
                    let helpers = descendants(nonius.pid());
                    send(-nonius.pid(), libc::SIGINT);
                    let is_gone = |&pid: &i32| state(pid).is_none_or(|state| state == 'Z');
                    wait_until("the collector ends", || helpers.iter().all(is_gone));
                }
                nonius.finish().exited(0);
                assert_eq!((job.report().complete, job.report().payload()), (true, (0, 5)));
                assert!(not_streamed(&json_of(&job, "../run")) > 0);
            });
        }
    });
}
