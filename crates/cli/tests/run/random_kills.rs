//! Kills at seeded random moments, each in namespaces of its own, where every leftover shows.

use crate::support::{Job, NONIUS, is_root, skip};
use fastrand::Rng;
use std::fs;

const TRIALS: u64 = 50;

/// `killer` returns once no process is left. What else a kill leaves, the next run must remove.
const TRIAL: &str = r#"
    "$@"
    left() { tail -n +2 /proc/sysvipc/shm; find ../tmp ../cache -type f ! -name 'libnonius-probe-*'; }
    if [ -n "$(left)" ]; then echo 'left for the next run' >&2; "$0" run -q -o next true; fi
    left"#;

cases!(check: first_fifty(0), second_fifty(1), third_fifty(2), fourth_fifty(3));

/// `None` is a reported skip.
fn isolated() -> Option<Job> {
    let mut job = Job::new();
    job.compile("killer.c");
    job.compile("churn.c");
    fs::create_dir(job.path("tmp")).unwrap();
    fs::create_dir(job.path("cache")).unwrap();
    job.wrap(&["env", &format!("TMPDIR={}", job.path("tmp"))]);
    job.wrap(&["unshare", if is_root() { "-ipf" } else { "-ripf" }, "--mount-proc"]);
    if !job.bare(&["true"]).status.success() {
        skip("PID and IPC namespaces of its own");
        return None;
    }
    job.wrap(&["sh", "-c", TRIAL, NONIUS]);
    Some(job)
}

fn check(_: &str, series: u64) {
    let Some(job) = isolated() else { return };
    (series * TRIALS..(series + 1) * TRIALS).for_each(|seed| trial(&job, seed));
}

fn trial(job: &Job, seed: u64) {
    let mut random = Rng::with_seed(seed);
    let victims = random.choice(["p", "c", "pc", "f", "fc", "fp", "fcpw"]).unwrap();
    let after = random.choice([".", "../run", "started", "started", "ended", "ended"]).unwrap();
    // From 10 microseconds to 50 milliseconds, each order of magnitude alike.
    let delay = (10.0 * 5000f64.powf(random.f64())).round().to_string();
    let options: [&[&str]; 5] =
        [&[], &["-e", "task-clock"], &["--trace"], &["--trace", "--lossless"], &["--sample"]];
    let options = random.choice(options).unwrap();
    // The longer outlasts the first save.
    let rounds = random.choice([4, 4, 4, 30]).unwrap();

    job.empty_work();
    let _ = fs::remove_dir_all(job.path("run"));
    if after == "../run" && random.bool() {
        let _ = fs::remove_dir_all(job.path("cache/nonius"));
    }
    let (killer, program) = (["killer", victims, after, &delay], job.path("bin/churn"));
    let nonius = [NONIUS, "run", "-q", "-o", "../run"];
    let run = job.bare(&[&killer, &nonius[..], options, &[&program, &rounds.to_string()]].concat());
    let context = format!("seed {seed}: {killer:?} {options:?} {rounds}: {run:?}");
    println!("{context}");
    let (first, leftovers) = run.stdout.split_once('\n').expect(&context);
    assert_eq!(leftovers, "", "{context}");

    let (status, hit) = first.split_once(' ').unwrap();
    // `n` was too young to have a name.
    let was_spared = |roles: &str| !hit.contains(|role| role == 'n' || roles.contains(role));
    let has_started = job.has("work/started");
    assert!(status == "0" || status == "9" && !was_spared("fp"), "{context}");
    assert!(has_started || !was_spared("fp"), "{context}");
    if has_started && was_spared("p") {
        assert_eq!(fs::metadata(job.path("work/payload.dat")).unwrap().len(), 300 * rounds);
        assert!(job.has("work/ended"), "{context}");
    }

    let files = fs::read_dir(job.path("run")).into_iter().flatten();
    let files: Vec<_> = files.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    if files.is_empty() {
        // The front was killed before it had claimed the directory.
        return assert!(hit.contains('f') && !has_started, "{context}");
    }
    // A finished copy has a name for one system call, and only the front can tidy up after that.
    let has_copy = files.iter().any(|name| name.ends_with(".nonius-copy"));
    assert!(!has_copy || hit.contains('f') && hit.contains('c'), "{files:?}, {context}");
    let report = job.report();
    if has_started && was_spared("c") {
        assert!(report.complete, "{context}");
    }
    if has_started && report.complete && was_spared("p") {
        assert_eq!(report.payload(), (0, 300 * rounds), "{context}");
    }
}

/// No random moment is likely to fall between two system calls, so a filter picks that one.
#[test]
fn a_segment_whose_maker_was_killed_goes_with_the_next_run() {
    let Some(job) = isolated() else { return };
    let filter = job.compile("kill_at_shmat.c");
    let run = job.bare(&["prlimit", "--core=0", &filter, NONIUS, "run", "true"]).exited(0);
    assert!(run.stderr.ends_with("left for the next run\n") && run.stdout.is_empty(), "{run:#?}");
}

#[test]
fn a_draft_of_the_probe_goes_with_the_next_run() {
    let Some(job) = isolated() else { return };
    let run = job.bare(&["install", "-D", "/dev/null", "../cache/nonius/.tmpAbCdEf"]).exited(0);
    assert_eq!((&*run.stderr, &*run.stdout), ("left for the next run\n", ""));
}
