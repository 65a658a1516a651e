//! The user's own metrics, on `nonius run` and on `nonius report`.

use crate::support::document::{pick, row};
use crate::support::{Job, NONIUS, assert_contains};
use serde_json::{Value, json};

#[test]
fn a_metric_is_saved_with_the_run_and_a_report_adds_more() {
    let mut job = Job::new();
    job.options(&["--metric", "per_call = write_bytes / write_calls"]);
    let run = job.run(&["dd", "if=/dev/zero", "of=out", "bs=512", "count=6", "status=none"]);
    assert_contains(&run.exited(0).stderr, "per_call = 512\n");

    let more = ["--metric=half = per_call / 2", "--metric=never = 1 / (half - 256)"];
    let report = job.bare(&[NONIUS, "report", &job.path("run"), "--format=json", more[0], more[1]]);
    let report: Value = serde_json::from_str(&report.exited(0).stdout).unwrap();
    let metric = |id| pick(row(&report["derived"], "id", id), "value status reason");
    assert_eq!(metric("half"), json!([256.0, "measured", null]));
    assert_eq!(metric("never"), json!([null, "unavailable", "it divides by zero"]));
    assert_eq!(report["processes"][0]["threads"][0]["derived"]["per_call"]["value"], 512.0);
}

#[test]
fn a_wrong_formula_keeps_the_program_from_starting() {
    let mut job = Job::new();
    job.options(&["--metric", "x = cycles / instrs"]);
    let run = job.run(&["touch", "started"]).exited(125);
    assert_contains(&run.stderr, "\n  x = cycles / instrs\n               ^\n");
    assert!(!job.has("work/started") && !job.has("run"));
}
