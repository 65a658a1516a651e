//! The appio events under `nonius run`. The PAPI library's tests compare every one with its own.

use crate::support::{Job, NONIUS, assert_contains};
use serde_json::{Value, json};

const EVENTS: [&str; 4] = ["appio:::WRITE_BYTES", "WRITE_BLOCK_SIZE", "OPEN_FDS", "READ_BYTES"];

fn counting() -> Job {
    let mut job = Job::new();
    job.options(&["-e", &EVENTS.join(",")]);
    job
}

#[test]
fn threads_add_up_to_processes_and_the_job_and_survive_a_kill() {
    let job = counting();
    assert_eq!(job.run(&[&job.compile("appio_job.c")]).ending(), (None, Some(libc::SIGKILL)));
    let text = job.bare(&[NONIUS, "report", &job.path("run"), "--format", "json"]).exited(0).stdout;
    let report: Value = serde_json::from_str(&text).unwrap();
    let values = |of: &Value| json!(EVENTS.map(|name| &of["counters"][name]));
    let (parent, child) = (&report["processes"][0], &report["processes"][1]);
    assert_eq!(values(&parent["threads"][0]), json!([90, 90, 1, 0]));
    assert_eq!(values(&parent["threads"][1]), json!([30, 10, 2, 0]));
    assert_eq!(values(parent), json!([120, 30, 3, 0]));
    assert_eq!(values(child), json!([7, 7, 0, 0]));
    let events = job.report().events;
    assert!(events.iter().all(|event| event.status == "measured" && !event.at_least));
    assert_eq!(
        events.iter().map(|event| event.value.unwrap()).collect::<Vec<_>>(),
        [127, 25, 3, 0]
    );
}

#[test]
fn counts_go_on_through_an_exec() {
    let job = counting();
    job.run(&["sh", "-c", "echo abc; exec /bin/echo defgh"]).exited(0);
    assert_eq!(job.report().events[0].value, Some(10));
}

#[test]
fn a_program_without_the_probe_is_never_counted_as_zero() {
    let job = counting();
    let program = job.compile_static("appio_job.c");
    job.run(&[&program]);
    for event in job.report().events {
        assert_eq!((event.status.as_str(), event.value), ("unavailable", None));
        assert_contains(&event.reason.unwrap(), "libpapi.a");
    }

    let job = counting();
    job.run(&["sh", "-c", &format!("exec 2>&-; {program}; echo abc")]).exited(0);
    let events = job.report().events;
    assert_eq!((events[0].value, events[0].at_least), (Some(4), true));
    assert_eq!((events[1].status.as_str(), events[1].value), ("unavailable", None));
}
