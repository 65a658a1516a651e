//! A sanitizer finds the same bugs as it does bare, and no others.

use super::{CHORES, LOADER, build};
use crate::support::{Finished, Job, assert_contains};

fn job() -> Job {
    let mut job = Job::new();
    // Older sanitizers do not survive all of a new kernel's random addresses.
    job.wrap(&["setarch", "-R"]);
    job
}

mod a_correct_program {
    cases!(super::check_correct:
        address(&["-fsanitize=address"]),
        address_linked_statically(&["-fsanitize=address", "-static-libasan"]),
        leak(&["-fsanitize=leak"]),
        thread(&["-fsanitize=thread"]),
    );
}

fn check_correct(_: &str, flags: &[&str]) {
    let job = job();
    let (run, report) = job.run_like_bare(&[&build(&job, "chores", flags)]);
    assert_eq!(run.exited(0).stderr, "");
    assert_eq!(report.payload(), CHORES);
}

mod a_bug {
    cases!(super::check_bug:
        overflow("address", "heap-buffer-overflow"),
        leak("leak", "77 byte(s) leaked"),
        race("thread", "data race"),
    );
}

fn check_bug(bug: &str, sanitizer: &str, verdict: &str) {
    let job = job();
    let program = build(&job, "bugs", &[&format!("-fsanitize={sanitizer}")]);
    // The other lines, and the rest of these, have addresses and ids.
    let findings = |run: Finished| {
        assert_contains(&run.stderr, verdict);
        assert!(!run.stderr.contains("libnonius"), "{}", run.stderr);
        let places = run.stderr.split_whitespace().filter(|word| word.contains("bugs.c:"));
        (run.ending(), places.map(str::to_owned).collect::<Vec<_>>())
    };
    let bare = findings(job.bare(&[&program, bug]));
    assert!(!bare.1.is_empty());
    assert_eq!(findings(job.start_with(&["-q"], &[&program, bug]).finish()), bare);
    assert_eq!(job.report().payload(), (0, 10));
}

#[test]
fn the_probe_has_no_race_to_report() {
    let job = job();
    let (run, report) =
        job.run_like_bare(&[&build(&job, "unordered_threads", &["-fsanitize=thread"])]);
    run.exited(0);
    assert_eq!(report.payload(), (0, 40));
}

mod the_runtime_comes_first {
    use super::LOADER;
    cases!(super::check_start:
        through_the_loader(&[LOADER]),
        through_the_loader_in_a_child(&["env", LOADER, "--inhibit-cache", "--library-path", "."]),
    );
}

fn check_start(_: &str, launcher: &[&str]) {
    let job = job();
    let program = build(&job, "bugs", &["-fsanitize=address"]);
    let (run, report) = job.run_like_bare(&[launcher, &[&program, "none"]].concat());
    run.exited(0);
    assert_eq!(report.payload(), (0, 10));
}

#[test]
fn the_runtime_comes_first_of_a_hundred_libraries() {
    let job = job();
    let make =
        "cc -shared -x c /dev/null -o lib0.so && for n in $(seq 99); do cp lib0.so lib$n.so; done";
    job.bare(&["env", "-C", &job.path("bin"), "sh", "-c", make]).exited(0);
    let libraries: Vec<_> =
        (0..100).map(|number| job.path(&format!("bin/lib{number}.so"))).collect();
    let mut flags = vec!["-fsanitize=address", "-Wl,--no-as-needed"];
    flags.extend(libraries.iter().map(String::as_str));
    let (run, report) = job.run_like_bare(&[&build(&job, "bugs", &flags), "none"]);
    run.exited(0);
    assert_eq!(report.payload(), (0, 10));
}

#[test]
fn the_users_preload_still_comes_before_the_runtime() {
    let job = job();
    let command =
        ["env", "LD_PRELOAD=libm.so.6", &build(&job, "bugs", &["-fsanitize=address"]), "none"];
    for run in [job.bare(&command), job.run(&command)] {
        assert_contains(&run.exited(1).stderr, "does not come first");
    }
}
