//! An export that cannot be made says why, and leaves nothing.

use super::made::{Stream, call, job_of};
use super::readers;
use crate::support::{Job, NONIUS, Running, assert_contains, send, wait_until};
use nonius_trace::{JobLocus, PACK_EVENTS};
use std::fs;

const FORMATS: [&str; 3] = ["otf2", "perfetto", "parquet"];

fn traced(packs: u64) -> Job {
    let job = job_of([0], 1);
    let mut stream = Stream::open(&job, 0, JobLocus::default());
    let size = PACK_EVENTS as u64;
    for pack in 0..packs {
        let times = (pack * size..(pack + 1) * size).map(|nth| nth * 10_000);
        stream.pack(times.map(|ns| call("read", ns, ns + ns % 9973)));
    }
    stream.close();
    job
}

/// What the job's directory holds beside its own.
fn left_behind(job: &Job) -> Vec<String> {
    let names = fs::read_dir(job.path("")).unwrap().map(|it| it.unwrap().file_name());
    let names = names.map(|name| name.into_string().unwrap());
    names.filter(|name| !["bin", "work", "run", "cache"].contains(&name.as_str())).collect()
}

#[track_caller]
fn assert_fails(job: &Job, format: &str, message: &str) {
    assert_contains(&job.try_export(format).exited(1).stderr, message);
    assert_eq!(left_behind(job), [""; 0]);
}

#[test]
fn a_run_without_a_trace_has_no_timeline() {
    let job = Job::new();
    job.run(&["true"]).exited(0);
    for format in ["otf2", "perfetto"] {
        assert_fails(&job, format, "has no trace; record one with `nonius run --trace`");
    }
}

#[test]
fn nothing_is_overwritten() {
    let job = traced(1);
    fs::create_dir(job.path("otf2")).unwrap();
    job.write("perfetto", "precious");
    std::os::unix::fs::symlink("nowhere", job.path("parquet")).unwrap();
    for format in FORMATS {
        assert_contains(&job.try_export(format).exited(1).stderr, "exists already");
    }
    assert_eq!(fs::read_to_string(job.path("perfetto")).unwrap(), "precious");
    assert!(left_behind(&job).len() == 3 && !job.has("nowhere") && !job.has("otf2/traces.otf2"));
}

#[test]
fn a_missing_or_wrong_library_is_named() {
    for (library, cause) in [("/no/libotf2.so", "/no/libotf2.so"), ("libm.so.6", "symbol: OTF2_")] {
        let mut job = traced(0);
        job.wrap(&["env", &format!("NONIUS_LIBOTF2={library}")]);
        assert_fails(&job, "otf2", cause);
        assert_fails(&job, "otf2", "install it (on Debian, otf2-tools)");
    }
}

#[test]
fn a_write_that_fails_leaves_nothing() {
    if !readers::are_installed() {
        return;
    }
    let mut job = traced(1);
    job.wrap_in_shell("ulimit -f 1");
    for format in FORMATS {
        assert_fails(&job, format, &format!("cannot write {:?}", job.path(format)));
    }
}

#[test]
fn an_interrupted_export_leaves_nothing() {
    let job = traced(24);
    let words = [NONIUS, "export", "../run", "--format", "perfetto", "-o", "../perfetto"];
    let mut export = Running::start(&mut job.command(&words));
    wait_until("it has begun", || !left_behind(&job).is_empty());
    send(export.pid(), libc::SIGTERM);
    assert_eq!(export.finish().ending(), (None, Some(libc::SIGTERM)));
    assert_eq!(left_behind(&job), [""; 0]);
}

#[test]
fn only_a_terminal_sees_progress() {
    let job = traced(2);
    let command = format!("'{NONIUS}' export ../run --format parquet -o shown");
    let shown = job.bare(&["script", "-qec", &command, "/dev/null"]).exited(0).stdout;
    let steps: Vec<_> = shown.split('\r').map(str::trim).filter(|it| !it.is_empty()).collect();
    assert!(steps.len() == 3 && steps[1] == "nonius: exporting,  99%", "{steps:?}");
    assert_eq!(steps[2], r#"nonius: exported 16,384 events to "shown""#);
    assert!(!job.try_export("parquet").exited(0).stderr.contains('%'));
}

#[test]
fn otf2_refuses_a_job_that_claims_far_more_ranks_than_it_has() {
    let job = job_of([0], (1 << 18) + 2);
    Stream::open(&job, 0, JobLocus::default()).close();
    assert_fails(&job, "otf2", "lacks 262145 of its ranks");
    job.try_export("perfetto").exited(0);
}
