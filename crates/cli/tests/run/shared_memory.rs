//! System V shared memory that is short or missing, in an IPC namespace of the test's own.

use crate::support::{Job, NONIUS, assert_contains, is_root, skip};

/// A job under this limit, which belongs to the namespace. `None` is a reported skip.
fn limited(name: &str, value: u64) -> Option<Job> {
    let mut job = Job::new();
    job.wrap(&["unshare", if is_root() { "-i" } else { "-ri" }]);
    job.wrap_in_shell(&format!("echo {value} >/proc/sys/kernel/{name}"));
    if !job.bare(&["true"]).status.success() {
        skip("an IPC namespace of its own, with its own limits");
        return None;
    }
    Some(job)
}

mod unavailable {
    cases!(super::check_unavailable: shmmni(0), shmmax(4096), shmall(1));
}

fn check_unavailable(name: &str, value: u64) {
    let Some(job) = limited(name, value) else { return };
    let run = job.run(&["sh", "-c", "echo text >payload.dat; cat payload.dat; exit 3"]).exited(3);
    assert_eq!(run.stdout, "text\n");
    for said in [&run.stderr, &job.bare(&[NONIUS, "doctor"]).stdout] {
        assert_contains(said, &format!("kernel.{name}"));
    }
    assert_contains(&run.stderr, "files not measured");
    let report = job.report();
    let root = &report.processes[0];
    assert_eq!((root.probed, root.exit_code), (false, Some(3)));
    assert!(report.complete && report.files.is_empty(), "{report:#?}");
}

#[test]
fn totals_stay_exact_when_it_fills() {
    let Some(job) = limited("shmmni", 1) else { return };
    let run = job.run(&[&job.compile("fill_memory.c")]).exited(0);
    let report = job.report();
    let written = report.files.iter().map(|file| (file.io.write_calls, file.io.write_bytes));
    let (calls, bytes) = written.fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
    assert_eq!((calls, bytes), (40_000, 120_000));
    assert!(report.file("(other)").write_bytes > 0);
    assert_contains(&run.stderr, "shared memory was full");
}
