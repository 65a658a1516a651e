//! `nonius run --repeat`.

use crate::support::document::pick;
use crate::support::{Job, Report, assert_contains, descendants, send, wait_until};
use libc::{SIGHUP, SIGINT, SIGTERM};
use serde_json::json;

fn repeating(times: &str) -> Job {
    let mut job = Job::new();
    job.options(&["--repeat", times]);
    job
}

fn repeat(job: &Job, number: u32) -> Report {
    Report::open(&job.path(&format!("run/repeat-{number}")), &job.path("work"))
}

#[test]
fn each_run_is_saved_and_one_summary_gives_the_spread() {
    let job = repeating("3");
    let run = job.run(&["sh", "-c", "echo ran; printf 123 > payload.dat"]).exited(0);
    assert_eq!(run.stdout, "ran\nran\nran\n");
    let reports = [job.report(), repeat(&job, 2), repeat(&job, 3)];
    assert_eq!(reports.each_ref().map(Report::payload), [(0, 3); 3]);
    assert!(!job.has("run/repeat-4"));
    let count = |part| run.stderr.matches(part).count();
    assert_eq!([" of 3 took ", "3 runs", "Saved."].map(count), [3, 1, 1], "{}", run.stderr);

    let walls = reports.map(|report| report.wall_ns as f64);
    let (min, max) = (walls.into_iter().reduce(f64::min), walls.into_iter().reduce(f64::max));
    let spread = &job.document().timed["repeats"]["wall_ns"];
    assert_eq!(pick(spread, "min max"), json!([min, max]));
}

#[test]
fn once_is_a_plain_run_and_never_is_refused() {
    let job = repeating("1");
    let run = job.run(&["true"]).exited(0);
    assert!(run.stderr.starts_with("nonius: true finished") && !job.has("run/repeat-2"));
    let run = repeating("0").run(&["echo", "ran"]).exited(125);
    assert_eq!(run.stdout, "");
    assert_contains(&run.stderr, "--repeat");
}

#[test]
fn a_failed_run_is_the_last_and_gives_the_status() {
    let job = repeating("4");
    let run = job.run(&["sh", "-c", "test -e mark && exit 7; : > mark"]).exited(7);
    assert_contains(&run.stderr, "stopped after run 2 of 4, which failed");
    assert_contains(&run.stderr, "exited with code 7");
    assert_eq!(repeat(&job, 2).processes[0].exit_code, Some(7));
    assert!(!job.has("run/repeat-3"));

    let run = repeating("4").run(&["sh", "-c", "echo ran; kill -USR1 $$"]);
    assert_eq!((run.ending(), &*run.stdout), ((None, Some(libc::SIGUSR1)), "ran\n"));
}

#[test]
fn a_command_that_is_not_found_leaves_no_run() {
    let job = repeating("3");
    let run = job.run(&["no-such-program"]).exited(127);
    assert_eq!((run.stderr.lines().count(), job.has("run")), (1, false), "{}", run.stderr);

    let run = job.run(&[&job.script("once", "#!/bin/sh\nrm \"$0\"")]).exited(127);
    assert!(run.stderr.ends_with("stopped after run 2 of 3, which failed\n"), "{}", run.stderr);
    assert!(job.report().complete && !job.has("run/repeat-2"));
}

#[test]
fn neither_a_run_nor_its_repeats_are_overwritten() {
    let job = repeating("2");
    job.run(&["true"]).exited(0);
    for removal in ["true", "rm ../run/nonius-run.json ../run/*.nonius-part"] {
        job.bare(&["sh", "-c", removal]).exited(0);
        let run = job.run(&["echo", "ran"]).exited(125);
        assert_contains(&run.stderr, "already holds a run");
        assert_eq!((&*run.stdout, repeat(&job, 2).command), ("", vec!["true".to_owned()]));
    }
}

#[test]
fn a_rank_is_told_how_to_repeat_its_job() {
    let mut job = repeating("2");
    job.wrap(&["env", "OMPI_COMM_WORLD_RANK=0", "OMPI_COMM_WORLD_SIZE=2", "PMIX_NAMESPACE=job"]);
    assert_contains(&job.run(&["true"]).exited(125).stderr, "before the launcher");
}

#[test]
fn each_run_reads_a_file_from_the_same_place() {
    let mut job = repeating("3");
    job.wrap_in_shell("printf 'a\\nb\\n' > input; exec < input; read first");
    let run = job.start_with(&["-q"], &["cat"]).finish().exited(0);
    assert_eq!((&*run.stdout, &*run.stderr), ("b\nb\nb\n", ""));
}

#[test]
fn a_pipe_gets_a_warning_only_if_it_is_read() {
    for (program, warnings) in [("cat", 1), ("true", 0)] {
        let mut job = repeating("3");
        job.wrap(&["sh", "-c", "echo input | \"$@\"", "sh"]);
        let run = job.start_with(&["-q"], &[program]).finish().exited(0);
        assert_eq!(run.stderr.matches("put the input in a file").count(), warnings);
    }
}

cases!(inherits:
    nothing_special(":"),
    extra_descriptors("exec 3< /dev/zero 7>> log"),
    closed_input_and_errors("exec <&- 2>&-"),
    ignored_signals("trap '' HUP INT PIPE; set -- env --ignore-signal=CHLD \"$@\""),
    blocked_signals("set -- env --block-signal=HUP,TERM,CHLD,USR2 \"$@\""),
);

fn inherits(_: &str, setup: &str) {
    let mut job = repeating("2");
    let program = job.compile("show_state.c");
    job.wrap_in_shell(setup);
    let bare = job.bare(&[&program]).exited(0).stdout;
    assert_eq!(job.run(&[&program]).exited(0).stdout, bare.repeat(2));
}

cases!(stops:
    interrupt_to_the_group(-1, SIGINT),
    terminate_to_nonius(1, SIGTERM),
);

/// As for `kill`, a negative `sign` means the group.
fn stops(_: &str, sign: i32, signal: i32) {
    let job = repeating("3");
    let mut nonius = job.start(&[&job.compile("count_signals.c"), &signal.to_string()]);
    assert_eq!(nonius.line(1), "ready");
    send(sign * nonius.pid(), signal);
    let run = nonius.finish().exited(0);
    assert_eq!(run.stdout, "ready\nreceived 1\n");
    assert_contains(&run.stderr, "stopped after run 1 of 3, on a signal");
    assert!(job.report().complete && !job.has("run/repeat-2"));
}

#[test]
fn a_fatal_signal_ends_the_program_and_then_nonius() {
    let job = repeating("3");
    let mut nonius = job.start(&[&job.compile("hold.c")]);
    nonius.line(1);
    let helpers = descendants(nonius.pid());
    send(nonius.pid(), SIGTERM);
    assert_eq!(nonius.finish().ending(), (None, Some(SIGTERM)));
    assert_eq!(job.report().exactly::<1>()[0].signal, Some(SIGTERM));
    wait_until("all processes are gone", || {
        helpers.iter().all(|&pid| matches!(crate::support::state(pid), None | Some('Z')))
    });
}

#[test]
fn an_ignored_hangup_does_not_end_the_series() {
    let mut job = repeating("2");
    job.wrap_in_shell("trap '' HUP");
    let mut nonius = job.start(&["sh", "-c", "echo ran; until test -e go; do sleep 0.01; done"]);
    nonius.line(1);
    send(-nonius.pid(), SIGHUP);
    job.write("work/go", "");
    assert_eq!(nonius.finish().exited(0).stdout, "ran\nran\n");
}
