//! What a kill hides is missing or marked as a lower bound, and never somebody else's.

use crate::support::{Io, Job, Report, assert_contains};

const MS: u64 = 1_000_000;

mod killed_parent_whose_child_ends {
    cases!(super::check_orphan: before, after);
}

fn check_orphan(when: &str) {
    let job = Job::new();
    // Not the command itself, whose zombie is read. `cat` lasts until the child has ended.
    job.run(&["sh", "-c", "\"$@\" | cat", "sh", &job.compile("orphan.c"), when]).exited(0);
    let report = job.report();
    let family = report.processes.iter().filter(|process| process.argv[0].ends_with("orphan"));
    let [parent, child] = family.collect::<Vec<_>>()[..] else { panic!("{report:#?}") };
    for (process, ms) in [(parent, 200), (child, 400)] {
        assert!(!process.is_lower_bound("cpu_ns"), "{process:#?}");
        assert!((ms * MS - MS..(ms + 100) * MS).contains(&process.cpu_ns()), "{process:#?}");
        assert!(process.threads[0].cpu_ns <= Some(process.cpu_ns()), "{process:#?}");
    }
}

mod a_brief_child_does_not_get_the_memory_of_its_launcher_by {
    cases!(super::check_launcher: fork, spawn);
}

fn check_launcher(way: &str) {
    for compile in [Job::compile, Job::compile_static] {
        let job = Job::new();
        let child = compile(&job, "busy_threads.c");
        job.run(&[&job.compile("big_launcher.c"), way, &child, "brief"]).exited(0);
        let report = job.report();
        let [launcher, child] = report.exactly();
        assert!(launcher.max_rss_bytes > Some(250 << 20), "{launcher:#?}");
        assert!(child.max_rss_bytes < Some(16 << 20), "{child:#?}");
        assert_eq!(child.is_lower_bound("max_rss_bytes"), child.max_rss_bytes.is_some());
    }
}

#[test]
fn a_large_static_program_has_its_exact_peak() {
    let job = Job::new();
    job.run(&["sh", "-c", "\"$0\" sigkill; true", &job.compile_static("end.c")]).exited(0);
    let report = job.report();
    let [_, child] = report.exactly();
    assert!((60 << 20..80 << 20).contains(&child.max_rss_bytes.unwrap()), "{child:#?}");
    assert!(!child.is_lower_bound("max_rss_bytes"));
}

/// Runs `busy_threads.c` as the last process of `command`, until both threads have been sampled.
fn sample_and_kill(job: &Job, command: &[&str]) -> (String, Report) {
    let mut nonius = job.start(command);
    job.wait_for_report("both threads are sampled", |report| {
        let threads = report.processes.iter().flat_map(|process| process.threads.get(1));
        threads.into_iter().any(|thread| thread.cpu_ns > Some(0))
    });
    job.write("work/go", "");
    (nonius.finish().stderr, job.report())
}

#[test]
fn the_threads_of_a_killed_process_are_marked() {
    let job = Job::new();
    let (summary, report) = sample_and_kill(&job, &[&job.compile("busy_threads.c")]);
    let [process] = report.exactly();
    assert!(!process.is_lower_bound("cpu_ns") && process.is_lower_bound("cpu_wait_ns"));
    let other = &process.threads[1];
    assert!(other.at_least.contains(&"cpu_ns".to_owned()), "{other:#?}");
    let row = summary.lines().find(|line| line.contains(&format!("thread {} ", other.tid)));
    assert_contains(row.unwrap_or_else(|| panic!("{summary}")), ">=");
}

#[test]
fn the_samples_of_a_killed_program_that_no_probe_waits_for_are_marked() {
    let job = Job::new();
    let program = job.compile_static("busy_threads.c");
    let (_, report) = sample_and_kill(&job, &["sh", "-c", "(\"$0\" &) | cat", &program]);
    let process = report.processes.iter().find(|process| !process.probed).unwrap();
    for key in ["cpu_ns", "max_rss_bytes", "kernel_io"] {
        assert!(process.is_lower_bound(key), "{key} of {process:#?}");
    }
    let io = Io { read_calls: 0, read_bytes: 0, ..process.kernel_io.unwrap() };
    assert_eq!(io, Io::written(1, 1000));
    assert_contains(report.note("unprobed"), "the kernel counted at least");
    assert_contains(&job.text_report(), "Memory    at least");
}
