//! `nonius run --live`.

use super::{assert_events_equal_tallies, get, sample};
use crate::jobs::json_of;
use crate::support::mpi::{Mpi, turn, words};
use crate::support::{Job, NONIUS, descendants, send, state, wait_until};
use std::fs;

/// The processes whose command line has `word`.
fn processes_with(word: &str) -> Vec<String> {
    let entries = fs::read_dir("/proc").unwrap().flatten();
    let lines = entries.filter_map(|entry| fs::read(entry.path().join("cmdline")).ok());
    let lines = lines.map(|line| String::from_utf8_lossy(&line).into_owned());
    lines.filter(|line| line.contains(word)).collect()
}

#[test]
fn the_page_shows_the_run_and_ctrl_c_leaves_only_results() {
    let mut job = Job::new();
    job.wrap_in_shell("exec 2>&1");
    let script = "printf 12345 >payload.dat; exec sleep 100";
    let mut nonius = job.start_with(&["--live", "--lossless"], &["sh", "-c", script]);
    let line = nonius.line(1);
    let (address, query) = line.split_once("http://").unwrap().1.split_once("/?token=").unwrap();
    let token = query.strip_suffix("&job=run").unwrap();
    assert!(address.starts_with("127.0.0.1:"));
    let has = |name| sample(&get(address, "/metrics", token), name);
    wait_until("it is shown", || {
        has("nonius_run_write_bytes_total") == 5 && has("nonius_run_events_total") > 0
    });
    assert!(get(address, "/jobs/run/page", token).contains("payload.dat"));
    assert!(get(address, "/", token).contains("<script"));
    assert_eq!(processes_with(token), [""; 0]);

    let helpers = descendants(nonius.pid());
    send(-nonius.pid(), libc::SIGINT);
    assert_eq!(nonius.finish().ending(), (None, Some(libc::SIGINT)));
    wait_until("all have ended", || helpers.iter().all(|&it| state(it).is_none_or(|it| it == 'Z')));
    let report = json_of(&job, "../run");
    assert_events_equal_tallies(&report["analyses"], &report);
    assert_eq!(job.bare(&["ls", "-A"]).stdout, "payload.dat\n");
}

#[test]
fn the_program_has_the_environment_and_descriptors_that_it_has_bare() {
    for option in ["--live", "--stream"] {
        let mut job = super::job_with_home();
        let analyzer = super::Analyzer::start(&job);
        job.options(&[option]);
        if option == "--stream" {
            job.options(&[&analyzer.address]);
        }
        let script = ["sh", "-c", "env; ls /proc/self/fd; grep Sig[BI] /proc/self/status"];
        assert_eq!(job.run(&script).exited(0).stdout, job.bare(&script).stdout);
    }
}

#[test]
fn the_ranks_of_a_host_share_one_analyzer() {
    let Some(job) = Mpi::Open.job() else { return };
    let (ring, run) = (Mpi::Open.compile(&job, "jobs/ring.c"), job.path("run"));
    let command =
        Mpi::Open.launch(3, &[NONIUS, "run", "-q", "-o", &run, "--live", "--lossless", &ring]);
    let turn = turn();
    let said = job.bare(&words(&command)).exited(0).stderr;
    drop(turn);
    assert_eq!(said.matches("http://").count(), 1, "{said}");
    wait_until("the analyzer ends", || processes_with(&run).is_empty());
    let report = json_of(&job, &run);
    assert_events_equal_tallies(&report["analyses"], &report);
    assert_eq!(report["analyses"]["waits"]["matched_messages"], 3);
    assert!(!job.bare(&["ls", &run]).stdout.contains("nonius-live"));
}
