//! Real programs that stream to `nonius serve`.

mod live;
mod ranks;
mod setup;
mod trouble;

use crate::jobs::json_of;
use crate::support::document::{pick, row, rows};
use crate::support::{Job, NONIUS, Running, finish, send, skip, wait_until};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// A job whose commands keep their token in its directory.
fn job_with_home() -> Job {
    let mut job = Job::new();
    job.wrap(&["env", &format!("HOME={}", job.path(""))]);
    job
}

/// A loopback address from which no other socket takes ports, so one that is given up stays free.
fn own_host() -> String {
    static LAST: AtomicU8 = AtomicU8::new(1);
    let [low, high, ..] = std::process::id().to_le_bytes();
    format!("127.{high}.{low}.{}", LAST.fetch_add(1, Relaxed) + 1)
}

/// The body of a successful answer.
#[track_caller]
fn get(address: &str, path: &str, token: &str) -> String {
    let (mut socket, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    let request = format!("GET {path} HTTP/1.1\r\nAuthorization: Bearer {token}\r\n\r\n");
    socket.write_all(request.as_bytes()).unwrap();
    socket.read_to_string(&mut answer).unwrap();
    assert!(answer.starts_with("HTTP/1.1 200 "), "{answer}");
    answer.split_once("\r\n\r\n").unwrap().1.to_owned()
}

/// The value of the only sample that starts so, or 0.
fn sample(metrics: &str, name: &str) -> u64 {
    let line = metrics.lines().find(|line| line.starts_with(name));
    line.map_or(0, |line| line.rsplit(' ').next().unwrap().parse().unwrap())
}

struct Analyzer {
    process: Running,
    address: String,
    token: String,
}

impl Analyzer {
    /// It saves in `served`.
    fn start(job: &Job) -> Self {
        Self::with(job, &["--listen", &format!("{}:0", own_host()), "--dir", "served"])
    }

    fn with(job: &Job, options: &[&str]) -> Self {
        let process = Running::start(job.command(&[NONIUS, "serve"]).args(options));
        let address = process.line(1).strip_prefix("Listening at ").unwrap().to_owned();
        let token = fs::read_to_string(job.path(".config/nonius/token")).unwrap().trim().to_owned();
        Self { process, address, token }
    }

    fn get(&self, path: &str) -> String {
        get(&self.address, path, &self.token)
    }

    fn sample(&self, name: &str) -> u64 {
        sample(&self.get("/metrics"), name)
    }

    fn signal(&self, signal: i32) {
        send(self.process.pid(), signal);
    }
}

/// The report of the only run under `parent`.
#[track_caller]
fn served(job: &Job, parent: &str) -> Value {
    let listing = job.bare(&["ls", parent]).stdout;
    assert_eq!(listing.lines().count(), 1, "{listing}");
    json_of(job, &format!("{parent}/{}", listing.trim()))
}

/// Returns the analyses. The analyzer's run has only those more, and takes findings from them.
#[track_caller]
fn assert_alike(mut served: Value, local: &Value) -> Value {
    let analyses = served["analyses"].take();
    assert_eq!(served["complete"], true);
    let [served, local] = [served, local.clone()].map(|mut report| {
        let from_events = ["late-sender", "late-receiver", "late-arrival"];
        let findings = report["findings"].as_array_mut().unwrap();
        findings.retain(|it| from_events.iter().all(|id| it["id"] != *id));
        report
    });
    assert_eq!(served, local);
    analyses
}

/// Calls and bytes of MPI, reads and writes, and calls of regions.
#[track_caller]
fn assert_events_equal_tallies(analyses: &Value, report: &Value) {
    assert_eq!(pick(&analyses["events"], "lost unclosed_streams"), json!([0, 0]));
    let named = |row: &Value| (row["name"].to_string(), pick(row, "calls bytes time_ns"));
    let functions = &analyses["profile"]["functions"];
    let of_kind = |kind| rows(functions).filter(move |row| row["kind"] == kind);
    let mpi = report["mpi"]["calls"].as_array().into_iter().flatten();
    assert_eq!(BTreeMap::from_iter(of_kind("mpi").map(named)), mpi.map(named).collect());
    for region in rows(&report["regions"]) {
        let called = row(functions, "name", region["name"].clone());
        assert_eq!(pick(called, "calls time_ns"), pick(region, "calls wall_ns"));
    }
    for name in ["read", "write"] {
        let sum = |key: &str| -> u64 {
            let files = rows(&report["files"]);
            files.map(|file| file[format!("{name}_{key}")].as_u64().unwrap()).sum()
        };
        let called = of_kind("posix").find(|row| row["name"] == name);
        let called = called.map_or(json!([0, 0]), |row| pick(row, "calls bytes"));
        assert_eq!(called, json!([sum("calls"), sum("bytes")]), "{name}");
    }
}

fn assert_prometheus_accepts(job: &Job, metrics: &str) {
    let Ok(promtool) = std::env::var("NONIUS_TEST_PROMTOOL") else {
        return skip("the path of promtool in NONIUS_TEST_PROMTOOL");
    };
    job.write("metrics", metrics);
    let check = ["-c", "exec \"$0\" check metrics <\"$1\"", &promtool, &job.path("metrics")];
    assert_eq!(finish(Command::new("sh").args(check)).exited(0).stderr, "");
}

#[test]
fn the_analyzers_run_is_the_local_one_with_analyses() {
    let job = job_with_home();
    let (listen, plugin) = (format!("{}:0", own_host()), r#"ends:map=grep -c '"type":"close"'"#);
    let mut analyzer = Analyzer::with(&job, &["--listen", &listen, "--analysis", plugin]);
    let program = job.path("bin/a \"b\\");
    fs::rename(job.compile("traced.c"), &program).unwrap();
    let options = ["-q", "--lossless", "-e", "page-faults", "--stream", &analyzer.address];
    job.start_with(&options, &[&program, "mixed"]).finish().exited(0);

    let metrics = analyzer.get("/metrics");
    assert_prometheus_accepts(&job, &metrics);
    assert!(metrics.contains(r#",program="a \"b\\"} 1"#), "{metrics}");
    assert!(metrics.contains(",region=\"step\"} 24000\n"), "{metrics}");
    analyzer.signal(libc::SIGINT);
    assert!(!analyzer.process.finish().exited(0).stdout.contains(&analyzer.token));

    let local = json_of(&job, "../run");
    let analyses = assert_alike(served(&job, ".nonius/served"), &local);
    assert_events_equal_tallies(&analyses, &local);
    assert_eq!(analyses["events"]["analysed"], sample(&metrics, "nonius_run_events_total"));
    let written = rows(&local["files"]).map(|file| file["write_bytes"].as_u64().unwrap());
    assert_eq!(sample(&metrics, "nonius_run_write_bytes_total"), written.sum::<u64>());
    assert_eq!(
        analyses["plugins"]["ends"],
        json!({"results": [1], "dropped_events": 0, "errors": []})
    );
    assert_eq!(job.bare(&["find", "..", "-name", "*.nonius-trace"]).stdout, "");
}

#[test]
fn a_partly_filled_pack_arrives_while_the_program_rests_and_after_its_kill() {
    let job = job_with_home();
    let analyzer = Analyzer::start(&job);
    job.bare(&["mkfifo", "gate"]).exited(0);
    let script = "printf 12345 >payload.dat; read _ <gate; printf 123 >>payload.dat; kill -9 $$";
    let mut nonius =
        job.start_with(&["--lossless", "--stream", &analyzer.address], &["sh", "-c", script]);
    let written = |report: &Value| {
        let mut functions = report["analyses"]["profile"]["functions"].as_array()?.iter();
        functions.find(|row| row["name"] == "write")?["bytes"].as_u64()
    };
    wait_until("the tallies come", || analyzer.sample("nonius_run_write_bytes_total") == 5);
    wait_until("the events come", || written(&served(&job, "served")) == Some(5));
    assert_eq!(analyzer.sample("nonius_run_running"), 1);
    job.write("work/gate", "\n");
    assert_eq!(nonius.finish().ending(), (None, Some(libc::SIGKILL)));
    assert_eq!(written(&served(&job, "served")), Some(8));
    assert_eq!(analyzer.sample("nonius_run_running"), 0);
}
