//! The HTTP routes.

use crate::support::{Served, TOKEN, opening, patient, profile, wait_until};
use nonius_profile::store::RunDir;
use nonius_profile::{Region, Thread};
use serde_json::{Value, json};

fn rows(served: &Served) -> Value {
    let list: Value = serde_json::from_str(&served.get("/jobs").1).unwrap();
    let rows = list["jobs"].as_array().unwrap().iter();
    rows.map(|row| json!([row["id"], row["state"], row["command"]])).collect()
}

#[test]
fn every_route_needs_the_token() {
    let served = Served::new(patient());
    served.open(&opening(1)).close(&opening(1), 0);
    for path in ["/", "/jobs", "/jobs/job-0000000000000001/page", "/metrics"] {
        let status = |query: &str, header: &str| {
            served.request(&format!("GET {path}{query} HTTP/1.1\r\nHost: a\r\n{header}\r\n")).0
        };
        assert_eq!(status(&format!("?job=x&token={TOKEN}"), ""), 200, "{path}");
        assert_eq!(status("", &format!("authorization: bearer {TOKEN}\r\n")), 200);
        assert_eq!(status("", ""), 401);
        assert_eq!(status("?token=", ""), 401);
        assert_eq!(status(&format!("?token={TOKEN}s"), ""), 401);
        assert_eq!(status("", &format!("Authorization: Bearer {}\r\n", &TOKEN[1..])), 401);
    }
}

#[test]
fn odd_requests_get_plain_answers() {
    let served = Served::new(patient());
    served.open(&opening(1)).close(&opening(1), 0);
    let outside = RunDir::create(served.root.path().join("outside")).unwrap();
    let absolute = outside.path().to_str().unwrap().replace('/', "%2F");
    for id in ["../outside", "..%2Foutside", &absolute, "", ".", "job-1"] {
        assert_eq!(served.get(&format!("/jobs/{id}/page")).0, 404, "{id}");
    }
    let with = |method: &str| served.request(&format!("{method} /?token={TOKEN} HTTP/1.1\r\n\r\n"));
    assert_eq!((with("HEAD"), with("POST").0), ((200, String::new()), 405));
    assert_eq!(served.request("GET /favicon.ico HTTP/1.1\r\n\r\n").0, 404);
    assert_eq!(served.request(&format!("GET /{}", "a".repeat(20_000))).0, 431);
    // How TLS begins.
    assert_eq!(served.request("\x16\x03\x01").0, 400);
}

#[test]
fn the_list_and_the_page_follow_a_job() {
    let served = Served::new(patient());
    let copied = RunDir::create(served.path_of(1).with_file_name("my run")).unwrap();
    copied.writer("host").rewrite(&profile(b"copied")).unwrap();
    std::fs::create_dir(served.path_of(1).with_file_name("no run")).unwrap();
    assert!(served.get("/jobs/my%20run/page").1.contains("copied"));

    let (mut caller, id) = (served.open(&opening(1)), "job-0000000000000001");
    for name in ["earlier", "later"] {
        caller.send_tallies(&profile(name.as_bytes()));
        let expected = json!([[id, "running", name], ["my run", "saved", "copied"]]);
        wait_until("the list has the tallies", || rows(&served) == expected);
        assert!(served.get(&format!("/jobs/{id}/page")).1.contains(name));
    }
    caller.close(&opening(1), 0);
    assert!(rows(&served).as_array().unwrap().contains(&json!([id, "saved", "later"])));
}

#[test]
fn metrics_escape_their_labels_and_have_only_so_many() {
    let served = Served::new(patient());
    let mut tallies = profile(b"/bin/a\"b\\c\nd\xff");
    // All are alike once they are cut.
    let region = |number| {
        let name = format!("{}{number}", "r".repeat(100)).as_str().into();
        Region { name, calls: 1, wall_ns: 500_000_000, ..Region::default() }
    };
    let regions = (0..40).map(region).collect();
    tallies.processes[0].threads.push(Thread { regions, ..Thread::default() });
    for job in 0..70 {
        let run = RunDir::create(served.path_of(job)).unwrap();
        run.writer("host").rewrite(&tallies).unwrap();
    }
    let metrics = served.get("/metrics").1;
    let count = |name: &str, end: &str| {
        metrics.lines().filter(|line| line.starts_with(name) && line.ends_with(end)).count()
    };
    assert_eq!(count("nonius_run_info", ",program=\"a\\\"b\\\\c\\nd\u{fffd}\"} 1"), 64);
    assert_eq!(count("nonius_run_region_seconds_total", "r\"} 16"), 64);
    assert_eq!(
        [count("nonius_run_omitted_rows", " 8"), count("nonius_omitted_runs", " 6")],
        [64, 1]
    );
    assert_eq!(count("nonius_run_cpu_seconds_total", ""), 0, "it was not measured");
}
