//! A signal reaches the program exactly once, whoever it was sent to.

use crate::support::{Job, send};
use libc::{SIGHUP, SIGINT, SIGQUIT, SIGRTMIN, SIGTERM, SIGUSR1};

macro_rules! signals {
    ($sign:expr) => {
        cases!(check:
            hangup($sign, SIGHUP), interrupt($sign, SIGINT), quit($sign, SIGQUIT),
            terminate($sign, SIGTERM), user($sign, SIGUSR1), real_time($sign, SIGRTMIN() + 1),
        );
    };
}

mod to_nonius {
    use super::*;
    signals!(1);
}

mod to_the_process_group {
    use super::*;
    signals!(-1);
}

/// As for `kill`, a negative `sign` means the group.
fn check(_: &str, sign: i32, signal: i32) {
    let job = Job::new();
    let mut nonius = job.start(&[&job.compile("count_signals.c"), &signal.to_string()]);
    assert_eq!(nonius.line(1), "ready");
    send(sign * nonius.pid(), signal);
    assert_eq!(nonius.finish().exited(0).stdout, "ready\nreceived 1\n");
    assert!(job.report().complete);
}

#[test]
fn a_fatal_signal_to_nonius_ends_the_program_and_then_nonius() {
    let job = Job::new();
    let mut nonius = job.start(&[&job.compile("hold.c")]);
    nonius.line(1);
    send(nonius.pid(), SIGTERM);
    assert_eq!(nonius.finish().ending(), (None, Some(SIGTERM)));
    let report = job.report();
    assert_eq!(report.exactly::<1>()[0].signal, Some(SIGTERM));
    assert_eq!(report.payload(), (0, 40_960));
}
