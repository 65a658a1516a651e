//! A program that cannot be probed gets the kernel's totals and "files not measured".

use crate::support::{Io, Job, Process, assert_contains, is_root, numbers, skip};
use rustix::fs::{StatVfsMountFlags, statvfs};

/// The command itself, or a child of the shell.
const ROLES: [&[&str]; 2] = [&[], &["sh", "-c", "\"$@\"; exit", "sh"]];

#[test]
fn static_program() {
    for launcher in ROLES {
        let job = Job::new();
        check(&job, launcher, &[&job.compile("own_totals.c")], |process, _| {
            let [calls, bytes] =
                numbers(&std::fs::read_to_string(job.path("work/totals")).unwrap());
            let expected = Io::read(calls, bytes) + Io::written(2, 512 + 20);
            assert_eq!(process.kernel_io, Some(expected));
        });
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
    assert!(process.cpu_ns() > 0 && process.max_rss_bytes.unwrap() > 0, "{process:#?}");
    assert!(report.files.is_empty(), "{:#?}", report.files);
    assert_contains(&job.text_report(), "files not measured");
    check_totals(process, &run.stdout);
}

#[test]
fn a_static_program_sees_its_own_environment() {
    for launcher in ROLES {
        let job = Job::new();
        let program = job.path("bin/show_state");
        let source = crate::support::source("show_state.c");
        job.bare(&["cc", "-static", &source, "-o", &program]).exited(0);
        let (run, _) = job.run_like_bare(&[launcher, &[&program]].concat());
        assert_contains(&run.stdout, "LC_ALL=C");
    }
}
