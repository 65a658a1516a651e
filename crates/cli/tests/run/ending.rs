//! However a process ends, its status, memory and I/O are recorded.

use crate::support::{Io, Job, Process, Report};
use libc::{SIGABRT, SIGKILL, SIGPIPE, SIGSEGV, SIGTERM};

macro_rules! ways {
    ($check:path) => {
        cases!($check:
            exit(None, 1), immediate_exit(None, 1), quick_exit(None, 1), raw_exit(None, 1),
            threads_alive(None, 4), main_thread_first(None, 2),
            abort(Some(SIGABRT), 1), crash(Some(SIGSEGV), 1), sigterm(Some(SIGTERM), 1),
            sigpipe(Some(SIGPIPE), 1), sigkill(Some(SIGKILL), 1),
        );
    };
}

mod command {
    use super::*;
    ways!(check_command);
}

mod grandchild {
    use super::*;
    ways!(check_grandchild);
}

mod killed_grandchild_collected_by {
    cases!(super::check_collection: wait, wait3, wait4, waitid);
}

fn check_command(way: &str, signal: Option<i32>, threads: usize) {
    let job = Job::new();
    let (_, report) = job.run_like_bare(&[&job.compile("end.c"), way]);
    let [process] = report.exactly();
    assert_ended(&report, process, signal, threads);
}

fn check_grandchild(way: &str, signal: Option<i32>, threads: usize) {
    check_family(way, "waitpid", signal, threads);
}

fn check_collection(call: &str) {
    check_family("sigkill", call, Some(SIGKILL), 1);
}

fn check_family(way: &str, call: &str, signal: Option<i32>, threads: usize) {
    let job = Job::new();
    let (_, report) = job.run_like_bare(&[&job.compile("end.c"), way, call]);
    let [root, child, grandchild] = report.exactly();
    assert_ended(&report, grandchild, signal, threads);
    for ancestor in [root, child] {
        assert_eq!(ancestor.ending(), (Some(0), None));
        // The kernel's figure for a parent includes the children that it waited for.
        assert!(ancestor.max_rss_bytes.unwrap() < 32 << 20, "{ancestor:#?}");
    }
}

#[track_caller]
fn assert_ended(report: &Report, process: &Process, signal: Option<i32>, threads: usize) {
    assert_eq!(process.ending(), (signal.is_none().then_some(5), signal));
    assert_eq!(report.file("payload.dat"), Io::written(1, 1000));
    assert_eq!(process.threads.len(), threads, "{process:#?}");
    // The kernel's count of resident pages may lag by a batch for each CPU.
    assert!((60 << 20..80 << 20).contains(&process.max_rss_bytes.unwrap()), "{process:#?}");
    assert!(process.cpu_ns() > 0 && process.minor_faults.unwrap() >= 32, "{process:#?}");
}
