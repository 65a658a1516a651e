//! Sockets by protocol and peer, waits, and transfers that were refused, short or interrupted.

use crate::support::document::{Document, pick, row, rows};
use crate::support::{Job, numbers, skip_for_hardware};
use serde_json::{Value, json};

const TRANSFERS: &str = "read_calls read_bytes write_calls write_bytes";

/// The numbers that the program printed, and its report. `None` if loopback has no IPv6.
fn try_run<const N: usize>(job: &Job, case: &str) -> Option<([u64; N], Document)> {
    let run = job.run(&[&job.compile("sockets.c"), case]);
    (run.status.code() != Some(77)).then(|| (numbers(&run.exited(0).stdout), job.document()))
}

fn run<const N: usize>(case: &str) -> ([u64; N], Document) {
    try_run(&Job::new(), case).unwrap()
}

cases!(check_tcp: tcp4("127.0.0.1", "127.0.0.1"), tcp6("::1", "[::1]"));

fn check_tcp(case: &str, peer: &str, shown: &str) {
    let Some(([server, client], report)) = try_run(&Job::new(), case) else {
        return skip_for_hardware("IPv6 on loopback");
    };
    let to_server = report.file(&format!("tcp:{shown}:{server}"));
    assert_eq!(pick(&to_server, TRANSFERS), json!([1, 20, 1, 300]));
    assert_eq!(to_server["socket"], json!({"protocol": "tcp", "peer": peer, "port": server}));
    assert_eq!(to_server["operations"], json!({"connect": 1, "close": 1}));

    let to_client = report.file(&format!("tcp:{shown}:{client}"));
    assert_eq!(pick(&to_client, TRANSFERS), json!([2, 300, 1, 20]));
    let reads = json!({
        "short": 1, "interrupted": 0, "sequential": null, "random": null, "sizes": [[256, 511, 1]],
    });
    assert_eq!(pick(&to_client, "kind errors reads"), json!(["socket", {"EAGAIN": 1}, reads]));
    let listener = report.file(&format!("tcp:{shown}:{server} (local)"));
    assert_eq!(pick(&listener, "operations socket/peer"), json!([{"accept": 1}, null]));

    let summed = row(&report.exact["sockets"], "peer", peer);
    assert_eq!(pick(summed, "protocol files read_bytes write_bytes"), json!(["tcp", 2, 320, 320]));
}

#[test]
fn a_connect_that_fails_or_goes_on_names_its_peer() {
    let ([deaf, server], report) = run("connects");
    let failed = json!({"calls": 1, "failed": 1});
    let socket = |port| {
        pick(&report.file(&format!("tcp:127.0.0.1:{port}")), "operations errors write_bytes")
    };
    assert_eq!(socket(deaf), json!([{"connect": failed}, {"ECONNREFUSED": 1}, 0]));
    assert_eq!(socket(server), json!([{"connect": failed, "poll": 1}, {"EINPROGRESS": 1}, 5]));
}

#[test]
fn datagrams_go_to_their_peers_whether_or_not_the_socket_is_connected() {
    let (ports, report) = run("udp");
    let found = ports.map(|port| pick(&report.file(&format!("udp:127.0.0.1:{port}")), TRANSFERS));
    assert_eq!(
        found,
        [[0, 0, 4, 311], [0, 0, 3, 21], [3, 300, 0, 0], [1, 11, 0, 0]].map(Value::from)
    );
}

#[test]
fn unix_sockets_go_by_their_paths() {
    let job = Job::new();
    let ([], report) = try_run(&job, "unix").unwrap();
    for (peer, bytes) in [("door".to_owned(), 40), (format!("@{}", job.path("work")), 41)] {
        let client = report.file(&format!("unix:{peer}"));
        assert_eq!(client["socket"], json!({"protocol": "unix", "peer": peer, "port": null}));
        assert_eq!(pick(&client, TRANSFERS), json!([0, 0, 1, bytes]));
        let server = report.file(&format!("unix:{peer} (local)"));
        assert_eq!(pick(&server, "read_bytes operations"), json!([bytes, {"accept": 1}]));
    }
}

#[test]
fn a_wait_is_charged_to_what_ended_it() {
    let ([_, busy], report) = run("waits");
    let ended = &report.file(&format!("udp:127.0.0.1:{busy}"))["operations"];
    assert_eq!(ended, &json!({"connect": 1, "select": 1, "poll": 1, "epoll": 1}));
    assert_eq!(
        report.file("(nothing ready)")["operations"],
        json!({"select": 1, "poll": 1, "epoll": 1})
    );
    for operation in ["select", "poll", "epoll"] {
        let wait = row(&report.timed["waits"], "operation", operation);
        assert_eq!(pick(wait, "calls nothing_ready_calls"), json!([2, 1]));
        assert!(wait["nothing_ready_ns"].as_u64() >= Some(4_500_000), "{wait}");
    }
    assert_eq!(report.exact["processes"][0]["threads"][0]["wait_calls"], 7);
}

#[test]
fn short_refused_and_interrupted_transfers_are_counted() {
    let ([room], report) = run("hindered");
    let pipe = row(&report.exact["files"], "kind", "pipe");
    assert_eq!(pick(pipe, TRANSFERS), json!([2, room, 2, room]));
    assert_eq!(pipe["errors"], json!({"EAGAIN": 1, "EINTR": 1}));
    let figures = "reads/short reads/interrupted writes/short writes/interrupted";
    assert_eq!(pick(pipe, figures), json!([0, 1, 1, 0]));
}

#[test]
fn iperf3_agrees_with_its_own_byte_counts() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    drop(listener);
    let (server, client) = (Job::new(), Job::new());
    let mut serving =
        server.start(&["iperf3", "-s", "-1", "-B", "127.0.0.1", "-p", &port, "--forceflush"]);
    serving.line(2);
    let run = client.run(&["iperf3", "-c", "127.0.0.1", "-p", &port, "-n", "8M", "-J"]).exited(0);
    serving.finish().exited(0);
    let own: Value = serde_json::from_str(&run.stdout).unwrap();
    let own = |pointer| own.pointer(pointer).and_then(Value::as_u64).unwrap();

    // The stream starts with a cookie, which iperf3 does not count.
    const COOKIE: u64 = 37;
    let (served, sent) = (server.document(), client.document());
    let stream = served.file(&format!("tcp:127.0.0.1:{}", own("/start/connected/0/local_port")));
    assert_eq!(stream["read_bytes"], own("/end/sum_received/bytes") + COOKIE);
    // The client's two connections have one peer, so the server's row tells the control bytes.
    let others = rows(&served.exact["files"]).filter(|file| file["socket"]["peer"] == "127.0.0.1");
    let control = others.min_by_key(|file| file["read_bytes"].as_u64()).unwrap();
    let written = own("/end/sum_sent/bytes") + COOKIE + control["read_bytes"].as_u64().unwrap();
    let to_server = sent.file(&format!("tcp:127.0.0.1:{port}"));
    assert_eq!(
        pick(&to_server, "write_bytes read_bytes"),
        json!([written, control["write_bytes"]])
    );
}
