//! A program that cannot be probed gets the kernel's totals and "files not measured".

use crate::support::{Io, Job, Process, assert_contains, is_root, numbers, skip};
use rustix::fs::{StatVfsMountFlags, statvfs};

/// The command itself, or a child of the shell.
const ROLES: [&[&str]; 2] = [&[], &["sh", "-c", "\"$@\"; exit", "sh"]];

/// What `own_totals.c` learned of its reads: calls, bytes, and the bytes of one more call.
fn own_totals(job: &Job) -> [u64; 3] {
    numbers(&std::fs::read_to_string(job.path("work/totals")).unwrap())
}

/// Prepares `own_totals.c`, and returns what it does by itself, with nothing run before it.
fn alone(job: &Job) -> (String, impl Fn() -> Io) {
    let program = job.compile("own_totals.c");
    job.bare(&[&program]).exited(0);
    let [calls, bytes, _] = own_totals(job);
    job.empty_work();
    (program, move || Io::read(calls + 1, bytes + own_totals(job)[2]) + Io::written(2, 512 + 30))
}

#[test]
fn static_program() {
    for launcher in ROLES {
        let job = Job::new();
        let (program, expected) = alone(&job);
        check(&job, launcher, &[&program], |process, _| {
            assert_eq!(process.kernel_io, Some(expected()));
        });
    }
}

#[test]
fn the_kernels_totals_start_where_the_file_table_ends() {
    let job = Job::new();
    let (program, expected) = alone(&job);
    let script = "head -c 5000 /dev/zero >early; echo 12345 >>early; exec \"$0\"";
    let (_, report) = job.run_like_bare(&["sh", "-c", script, &program]);
    assert_eq!(report.file("early").write_bytes, 5006);
    assert_eq!(report.processes[0].kernel_io, Some(expected()));
}

#[test]
fn a_launcher_with_no_free_descriptor_is_named_as_a_cause() {
    let job = Job::new();
    let (_, report) = job.run_like_bare(&[&job.compile("no_descriptors.c"), "true"]);
    assert!(!report.exactly::<1>()[0].probed);
    for part in ["no free descriptor", "ulimit -n"] {
        assert_contains(report.note("unprobed"), part);
    }
}

#[test]
fn setuid_program() {
    for launcher in ROLES {
        let job = Job::new();
        // Only root can make a program that changes its user, and only for others does su.
        let program = if is_root() { job.path("bin/su") } else { "/bin/su".to_owned() };
        if is_root() {
            job.bare(&["install", "-o", "65534", "-m", "4755", "/bin/su", &program]).exited(0);
        }
        if statvfs(&program).unwrap().f_flag.contains(StatVfsMountFlags::NOSUID) {
            return skip("a TMPDIR that is not mounted nosuid");
        }
        check(&job, launcher, &[&program, "--version"], |process, output| {
            // The kernel hides a privileged program's I/O totals from other users.
            if is_root() {
                assert_eq!(process.kernel_io.unwrap().write_bytes, output.len() as u64);
            }
        });
    }
}

fn check(job: &Job, launcher: &[&str], command: &[&str], check_totals: impl Fn(&Process, &str)) {
    let (run, report) = job.run_like_bare(&[launcher, command].concat());
    assert_eq!(report.processes.len(), 1 + usize::from(!launcher.is_empty()));
    let process = report.processes.last().unwrap();
    assert_eq!(process.argv, command);
    assert_eq!((process.probed, process.exit_code), (false, Some(0)));
    // So brief a program's peak memory is hidden behind its launcher's, unless a sample caught it.
    assert!(process.cpu_ns() > 0 && process.max_rss_bytes != Some(0), "{process:#?}");
    assert!(report.files.is_empty(), "{:#?}", report.files);
    assert_contains(&job.text_report(), "files not measured");
    check_totals(process, &run.stdout);
}

#[test]
fn a_static_program_sees_its_own_environment() {
    for launcher in ROLES {
        let job = Job::new();
        let program = job.compile_static("show_state.c");
        let (run, _) = job.run_like_bare(&[launcher, &[&program]].concat());
        assert_contains(&run.stdout, "LC_ALL=C");
    }
}

#[test]
fn a_child_that_dies_unseen_has_its_parents_name() {
    let job = Job::new();
    let (_, report) = job.run_like_bare(&[&job.compile("kill_at_birth.c")]);
    let [_, child] = report.exactly();
    assert_eq!((child.probed, child.threads[0].name.as_deref()), (false, Some("kill_at_birth")));
    assert!(!job.text_report().contains("(unknown)"));
}
