//! Either clock gives a call's time in nanoseconds.

use crate::support::{Job, NONIUS, assert_contains, numbers};

cases!(check: by_default(""), monotonic("monotonic"));

fn check(_: &str, clock: &str) {
    let mut job = Job::new();
    job.wrap(&["env", &format!("NONIUS_CLOCK={clock}")]);
    let [least, most] = numbers(&job.run(&[&job.compile("slow_read.c")]).exited(0).stdout);
    let report = job.report();
    let pipe = report.files.iter().find(|file| file.kind == "pipe").unwrap();
    assert_eq!((pipe.io.read_calls, pipe.io.read_bytes), (1, 8));
    // The margin is for the counter's rate, which is measured over the run.
    let bounds = least - least / 100..=most + most / 100;
    assert!(bounds.contains(&pipe.read_ns), "{} is outside {bounds:?}", pipe.read_ns);
}

#[test]
fn doctor_names_the_clock_that_was_asked_for() {
    let doctor = Job::new().bare(&["env", "NONIUS_CLOCK=monotonic", NONIUS, "doctor"]);
    assert_contains(&doctor.stdout, "the monotonic clock");
}
