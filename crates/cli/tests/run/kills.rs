//! A killed job keeps its results, and a job that outlives Nonius goes on unharmed.

use crate::support::{Io, Job, Running, assert_contains, descendants, send};
use libc::{SIGKILL, SIGSTOP};
use std::time::Duration;

/// Starts `hold.c`, and returns `nonius` and the program's pid once the first bytes are written.
fn hold(job: &Job, arguments: &[&str]) -> (Running, i32) {
    let nonius = job.start(&[&[&*job.compile("hold.c")], arguments].concat());
    let program = nonius.line(1).parse().unwrap();
    (nonius, program)
}

fn wait_for_complete_report(job: &Job) {
    job.wait_for_report("the results are saved", |report| report.complete);
}

#[test]
fn a_killed_program_keeps_its_tallies() {
    let job = Job::new();
    let (mut nonius, program) = hold(&job, &[]);
    send(program, SIGKILL);
    let run = nonius.finish();
    assert_eq!(run.ending(), (None, Some(SIGKILL)));
    assert_contains(&run.stderr, "payload.dat");
    let report = job.report();
    assert!(report.complete);
    assert_eq!(report.exactly::<1>()[0].ending(), (None, Some(SIGKILL)));
    assert_eq!(report.file("payload.dat"), Io::written(10, 40_960));
}

#[test]
fn when_nonius_is_killed_the_program_goes_on_and_the_results_are_saved() {
    let job = Job::new();
    let (mut nonius, _) = hold(&job, &[]);
    send(nonius.pid(), SIGKILL);
    nonius.finish();
    job.write("work/go", "");
    assert_eq!(nonius.line(2), "finished");
    wait_for_complete_report(&job);
    assert_eq!(job.report().file("payload.dat"), Io::written(11, 41_960));
}

#[test]
fn when_the_process_group_is_killed_the_results_are_saved() {
    let job = Job::new();
    let (mut nonius, _) = hold(&job, &[]);
    send(-nonius.pid(), SIGKILL);
    nonius.finish();
    wait_for_complete_report(&job);
    assert_eq!(job.report().file("payload.dat"), Io::written(10, 40_960));
}

#[test]
fn when_every_process_is_killed_the_report_is_partial_and_at_most_five_seconds_old() {
    let job = Job::new();
    let (mut nonius, program) = hold(&job, &[]);
    std::thread::sleep(Duration::from_secs(5));
    let mut everyone = descendants(nonius.pid());
    everyone.push(nonius.pid());
    // Stopped first, so that none can react to another's death.
    for signal in [SIGSTOP, SIGKILL] {
        everyone.iter().for_each(|&pid| send(pid, signal));
    }
    nonius.finish();
    let report = job.report();
    assert!(!report.complete);
    assert_eq!(report.file("payload.dat"), Io::written(10, 40_960));
    let [process] = report.exactly();
    assert_eq!((process.pid, process.ending()), (program, (None, None)));
    assert_contains(&job.text_report(), "partial");
}

#[test]
fn when_the_collector_is_killed_the_program_goes_on() {
    let job = Job::new();
    let (mut nonius, program) = hold(&job, &[]);
    let helpers = descendants(nonius.pid()).into_iter().filter(|&pid| pid != program);
    assert_ne!(helpers.inspect(|&pid| send(pid, SIGKILL)).count(), 0);
    job.write("work/go", "");
    assert_eq!(nonius.finish().exited(0).stdout, format!("{program}\nfinished\n"));
}

#[test]
fn a_daemon_does_not_keep_nonius_waiting_and_goes_on_unharmed() {
    let mut job = Job::new();
    job.options(&["-q"]);
    let (mut nonius, daemon) = hold(&job, &["daemon"]);
    nonius.finish().exited(0);
    assert!(job.report().complete);
    // Once the run is over, the daemon's new programs no longer ask for the library.
    std::fs::remove_dir_all(job.path("cache")).unwrap();
    job.write("work/go", "");
    nonius.line(2);
    let after = nonius.finish();
    assert_eq!((after.stdout, after.stderr), (format!("{daemon}\nfinished\n"), String::new()));
    assert_eq!(std::fs::metadata(job.path("work/payload.dat")).unwrap().len(), 41_960);
}
