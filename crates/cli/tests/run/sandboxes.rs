//! A program that installs a seccomp filter lives as it does bare, and the report tells the cost.

use crate::support::document::row;
use crate::support::{Job, assert_contains};

mod measuring_stops {
    cases!(super::check_stops: strict, allowlist, exec);
}

mod measuring_goes_on {
    cases!(super::check_goes_on: denylist, getcpu, refused);
}

/// Returns the bytes seen written, and the report's text.
fn measure(kind: &str) -> (u64, String) {
    let mut job = Job::new();
    job.options(&["-e", "task-clock", "--trace"]);
    let (run, report) = job.run_like_bare(&[&job.compile("sandbox.c"), kind]);
    assert_eq!(run.exited(0).stdout, "done\n");
    assert_eq!(report.exactly::<1>()[0].ending(), (Some(0), None));
    (report.payload().1, job.text_report())
}

fn check_stops(kind: &str) {
    let (written, text) = measure(kind);
    assert_eq!(written, 100);
    assert_contains(&text, "measuring stopped early in 1 process");
}

fn check_goes_on(kind: &str) {
    let (written, text) = measure(kind);
    assert_eq!(written, 120);
    assert!(!text.contains("measuring stopped"), "{text}");
}

/// A region would fetch its counters with the call that the filter forbids.
#[test]
fn a_filter_is_remembered_through_exec() {
    let mut job = Job::new();
    job.options(&["-e", "task-clock"]);
    job.run(&[&job.compile("sandbox.c"), "around", &job.compile("regions.c"), "threads"]).exited(0);
    assert_eq!(row(&job.document().exact["regions"], "name", "outer")["calls"], 3);
}
