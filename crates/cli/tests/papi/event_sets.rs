//! Sets, counting, overflow and threads. Those named `pmu_` use this machine's PMU if it has one.

use crate::support::{Job, build, passed};

programs!(misuse, counting, targets, overflow, profile, threads, pmu_counting, pmu_overflow);
programs!(forks);

#[test]
fn a_program_counts_the_same_under_nonius_run() {
    let mut job = Job::new();
    job.options(&["-e", "page-faults,task-clock"]);
    passed(job.run(&[&build(&job, "overflow")]));
    let report = job.report();
    assert!(report.files.iter().all(|file| !file.path.contains("perf_event")), "reads are not I/O");
}
