//! What is not measured, or not listed, is counted and shown.

use crate::support::{Io, Job, assert_contains, skip};

mod fio_with {
    cases!(super::check_engine: psync(None), posixaio(Some(1)), libaio(Some(1)), io_uring(Some(1)));
}

fn check_engine(engine: &str, processes: Option<u64>) {
    let (job, engine) = (Job::new(), format!("--ioengine={engine}"));
    let fio = ["fio", "--name=job", "--rw=write", "--size=64k", &engine];
    if !job.bare(&fio).status.success() {
        return skip(&format!("a kernel that allows fio {engine}"));
    }
    let summary = job.run(&fio).exited(0).stderr;
    assert_eq!(job.report().gaps.get("asynchronous_io").copied(), processes);
    assert_eq!(summary.contains("asynchronous I/O not measured"), processes.is_some(), "{summary}");
}

#[test]
fn a_ring_made_without_the_c_library_is_noticed() {
    let job = Job::new();
    let program = job.compile("bare_ring.c");
    job.write("work/go", "");
    if !job.bare(&[&program]).status.success() {
        return skip("a kernel that allows io_uring");
    }
    job.empty_work();
    let mut nonius = job.start(&[&program]);
    job.wait_for_report("the ring is seen", |report| report.gaps.contains_key("asynchronous_io"));
    job.write("work/go", "");
    assert_contains(&nonius.finish().exited(0).stderr, "asynchronous I/O not measured");
}

#[test]
fn closed_pipes_and_sockets_past_the_cap_are_folded() {
    let job = Job::new();
    let (_, report) = job.run_like_bare(&[&job.compile("many_channels.c")]);
    assert_eq!(report.all_of_kind("pipe"), Io::written(12_001, 37_000));
    assert_eq!(report.all_of_kind("socket"), Io::written(12_000, 60_000));
    // The other end of each pair has a row too, for its `close`.
    assert_eq!((report.files.len(), report.gaps["channels_folded"]), (10_002, 26_001));
    // The busiest pipe keeps its row, though it came last.
    assert_eq!(report.file("(other pipes)"), Io::written(12_000, 36_000));
    assert_eq!(report.file("(other sockets)"), Io::written(2001, 10_005));
    assert_contains(report.note("channels-folded"), "10,000");
}
