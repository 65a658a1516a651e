//! The options, statuses and run directories of `nonius run`.

use crate::support::{Job, NONIUS, assert_contains};
use std::fs;

#[test]
fn the_summary_goes_to_standard_error_and_names_what_matters() {
    let job = Job::new();
    let run = job.run(&["sh", "-c", "seq 1000 > payload.dat; echo out; exit 3"]).exited(3);
    assert_eq!(run.stdout, "out\n");
    assert_contains(&run.stderr, "payload.dat");
    assert_contains(&run.stderr, "seq");
    assert!(!run.stderr.contains('\x1b'), "colour in a file:\n{}", run.stderr);
}

#[test]
fn quiet_prints_nothing_and_still_saves() {
    let mut job = Job::new();
    job.options(&["-q"]);
    let run = job.run(&["sh", "-c", "echo 123 > payload.dat"]).exited(0);
    assert_eq!(run.stdout + &run.stderr, "");
    assert_eq!(job.report().payload(), (0, 4));
}

#[test]
fn a_missing_program_gives_127() {
    for program in ["no-such-program", "./absent/program"] {
        assert_contains(&Job::new().run(&[program]).exited(127).stderr, program);
    }
}

#[test]
fn what_cannot_be_executed_gives_126() {
    for program in ["./text", "/usr"] {
        let job = Job::new();
        job.write("work/text", "true\n");
        assert_contains(&job.run(&[program]).exited(126).stderr, program);
    }
}

#[test]
fn an_unknown_event_is_refused_with_the_nearest_names() {
    let mut job = Job::new();
    job.options(&["-e", "task-clock,page-falts"]);
    let run = job.run(&["touch", "started"]).exited(125);
    assert_contains(&run.stderr, "page-falts");
    assert_contains(&run.stderr, "page-faults");
    assert!(!job.has("work/started") && !job.has("run"));
}

#[test]
fn an_earlier_run_is_never_overwritten() {
    let job = Job::new();
    job.run(&["echo", "first"]).exited(0);
    let before = job.text_report();
    assert_contains(&job.run(&["touch", "started"]).exited(125).stderr, &job.path("run"));
    assert!(!job.has("work/started"));
    assert_eq!(job.text_report(), before);
}

#[test]
fn options_after_the_command_are_the_commands() {
    let job = Job::new();
    let run = job.bare(&[NONIUS, "run", "printf", "%s,", "-q", "-o", "--", "--help"]).exited(0);
    assert_eq!(run.stdout, "-q,-o,--,--help,");
}

mod default_directory {
    cases!(super::check_default_directory:
        is_in_the_working_directory(":", "work/.nonius"),
        moves_with_the_environment("export NONIUS_DIR=../runs", "runs"),
    );
}

fn check_default_directory(_: &str, setup: &str, parent: &str) {
    let mut job = Job::new();
    job.wrap_in_shell(setup);
    for word in ["one", "two", "three"] {
        job.bare(&[NONIUS, "run", "--", "echo", word]).exited(0);
        let newest = job.bare(&[NONIUS, "report", "--format", "json"]).exited(0).stdout;
        let newest: serde_json::Value = serde_json::from_str(&newest).unwrap();
        assert_eq!(newest["command"], serde_json::json!(["echo", word]));
    }
    let entries = fs::read_dir(job.path(parent)).unwrap().flatten();
    assert_eq!(entries.filter(|entry| entry.file_type().unwrap().is_dir()).count(), 3);
}

#[test]
fn a_reader_of_the_output_sees_its_end_when_the_program_closes_it() {
    let mut job = Job::new();
    // The program waits for the reader, which waits for every copy of the pipe to be closed.
    job.wrap(&["sh", "-c", "\"$@\" | { cat; : > seen; }", "sh"]);
    let script = "echo last; exec >&-; until [ -e seen ]; do sleep 0.01; done";
    assert_eq!(job.run(&["sh", "-c", script]).exited(0).stdout, "last\n");
}
