//! Tokens, addresses and directories, and what is said when they are wrong.

use super::{Analyzer, job_with_home, served};
use crate::support::{Finished, Job, NONIUS, assert_contains, is_root, skip};
use std::fs;
use std::os::unix::fs::PermissionsExt;

/// Runs `echo ran` with one more variable.
fn run(job: &Job, variable: &str, options: &[&str]) -> Finished {
    job.bare(&[&["env", variable, NONIUS, "run", "-q"], options, &["echo", "ran"]].concat())
}

#[test]
fn a_wrong_token_is_told_of_once_and_not_waited_out() {
    let job = job_with_home();
    let analyzer = Analyzer::start(&job);
    let options = ["--lossless", "--stream", &analyzer.address];
    let refused = run(&job, "NONIUS_TOKEN=0123456789abcdef", &options).exited(0);
    assert_eq!(refused.stdout, "ran\n");
    assert_eq!(refused.stderr.matches("refused the token in NONIUS_TOKEN").count(), 1);
    assert_eq!(analyzer.sample("nonius_refusals_total{reason=\"token\"}"), 1);

    fs::remove_file(job.path(".config/nonius/token")).unwrap();
    run(&job, &format!("NONIUS_TOKEN={}", analyzer.token), &options).exited(0);
    assert_eq!(served(&job, "served")["complete"], true);
}

#[test]
fn a_token_must_be_long_and_private() {
    let job = job_with_home();
    let (analyzer, path) = (Analyzer::start(&job), job.path(".config/nonius/token"));
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(analyzer.token.len(), 32);
    assert_ne!(analyzer.token, Analyzer::start(&job_with_home()).token);

    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    for (variable, advice) in
        [("A=", "chmod 600"), ("NONIUS_TOKEN=short", "16 to"), ("HOME=", "NONIUS_TOKEN")]
    {
        let serve = ["env", variable, NONIUS, "serve", "--listen", "0"];
        assert_contains(&job.bare(&serve).exited(1).stderr, advice);
        let without = run(&job, variable, &["--stream", &analyzer.address]).exited(0);
        assert_contains(&without.stderr, advice);
        let stopped = run(&job, variable, &["--lossless", "--stream", &analyzer.address]);
        assert_eq!([without.stdout, stopped.exited(125).stdout], ["ran\n", ""]);
    }
}

#[test]
fn bad_addresses_and_directories_get_advice() {
    let job = job_with_home();
    let analyzer = Analyzer::start(&job);
    let serve =
        |options: &[&str]| job.bare(&[&[NONIUS, "serve"], options].concat()).exited(1).stderr;
    assert_contains(&serve(&["--listen", &analyzer.address]), "name another port");
    job.write("work/file", "");
    assert_contains(&serve(&["--listen", "0", "--dir", "file"]), "--dir");
    assert_contains(&run(&job, "A=", &["--stream", "./app"]).exited(125).stderr, "HOST:PORT");
}

#[test]
fn it_listens_on_loopback_unless_told_otherwise() {
    let mut job = job_with_home();
    job.wrap(&["unshare", if is_root() { "-n" } else { "-rn" }]);
    job.wrap_in_shell("PATH=$PATH:/usr/sbin:/sbin ip link set lo up");
    if !job.bare(&["true"]).status.success() {
        return skip("a network namespace");
    }
    assert_eq!(Analyzer::with(&job, &[]).address, "127.0.0.1:7664");
}
