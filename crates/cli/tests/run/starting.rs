//! Every way to start a process is followed.

use crate::support::{Io, Job};

mod copy {
    cases!(super::check_copy: fork, bare_fork, clone, raw_clone, failed_exec);
}

mod new_program {
    cases!(super::check_new_program:
        vfork, posix_spawn, posix_spawnp, system, system_cleared, popen,
        execve, execv, execvp, execvpe, execl, execlp, execle, fexecve, execveat, raw_execve,
        empty_environment, cleared_environment,
    );
}

fn check_copy(way: &str) {
    check(way, way);
}

fn check_new_program(way: &str) {
    check(way, "child");
}

fn check(way: &str, child_argument: &str) {
    let job = Job::new();
    let program = job.compile("start.c");
    let (_, report) = job.run_like_bare(&[&program, way]);
    assert_eq!(report.file("payload.dat"), Io::written(3, 123));
    let [parent, child] = report.exactly();
    assert_eq!(parent.argv, [&program, way]);
    assert_eq!(child.argv[1..], [child_argument]);
    assert_eq!(child.ppid, parent.pid);
    assert_eq!((parent.exit_code, child.exit_code), (Some(0), Some(7)));
    for process in [parent, child] {
        assert!(process.probed && process.cpu_ns() > 0, "{process:#?}");
        let tids: Vec<_> = process.threads.iter().map(|thread| thread.tid).collect();
        assert_eq!(tids, [process.pid as u64]);
    }
}

#[test]
fn the_child_of_a_clone_may_fork_at_once() {
    let job = Job::new();
    let (_, report) = job.run_like_bare(&[&job.compile("clone_then_fork.c")]);
    let [parent, child, grandchild] = report.exactly();
    assert_eq!([child.ppid, grandchild.ppid], [parent.pid, child.pid]);
    assert_eq!([child.exit_code, grandchild.exit_code], [Some(7), Some(5)]);
    assert_eq!(report.payload(), (0, 20));
}

#[test]
fn a_process_that_execs_stays_one_under_its_last_arguments() {
    let job = Job::new();
    let script = "printf 12345 > payload.dat; exec env printf '%s' 'two words' '' >> payload.dat";
    let (_, report) = job.run_like_bare(&["sh", "-c", script]);
    assert_eq!(report.command, ["sh", "-c", script]);
    let [process] = report.exactly();
    assert_eq!(process.argv, ["printf", "%s", "two words", ""]);
    assert_eq!(process.threads.len(), 1);
    assert_eq!(report.payload(), (0, 14));
}

mod script {
    cases!(super::check_script:
        with_interpreter("#!/bin/sh\n"),
        with_interpreter_found_by_env("#!/usr/bin/env bash\n"),
        without_interpreter(""),
    );
}

fn check_script(_: &str, first_line: &str) {
    let mut job = Job::new();
    let text = format!("{first_line}printf 12345 >> payload.dat; [ $# = 1 ] || exit 3; env \"$0\"");
    // The bare run needs execvp too, which alone falls back to the shell.
    job.wrap(&["env"]);
    let (_, report) = job.run_like_bare(&[&job.script("twice", &text), "again"]);
    assert_eq!(report.payload(), (0, 10));
    assert!(report.processes.iter().all(|process| process.probed), "{:#?}", report.processes);
}

#[test]
fn a_daemon_is_measured_while_the_command_runs() {
    let job = Job::new();
    job.compile("hold.c");
    // cat ends only when the daemon has closed the pipe.
    job.run(&["sh", "-c", ": > go; hold daemon | cat"]).exited(0);
    assert_eq!(job.report().file("payload.dat"), Io::written(11, 41_960));
}

#[test]
fn each_of_a_thousand_short_processes_has_its_row() {
    let job = Job::new();
    let script = "i=0; while [ $i -lt 1000 ]; do /bin/echo x >> payload.dat; i=$((i + 1)); done";
    let (_, report) = job.run_like_bare(&["sh", "-c", script]);
    assert_eq!(report.file("payload.dat"), Io::written(1000, 2000));
    for child in &report.exactly::<1001>()[1..] {
        assert_eq!(child.argv, ["/bin/echo", "x"]);
        assert_eq!(child.exit_code, Some(0));
    }
}
