//! JSON and CSV.

use crate::service::service;
use crate::{jobs, random};
use insta::assert_snapshot;
use nonius_profile::{FileKind, Profile};
use nonius_report::{write_csv, write_json};
use serde_json::{Value, json};

pub fn json(profile: &Profile) -> String {
    let mut bytes = Vec::new();
    write_json(profile, None, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

pub fn csv(profile: &Profile) -> String {
    let mut bytes = Vec::new();
    write_csv(profile, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// The reader refuses rows that are not as long as the header.
fn rows(csv: &str) -> Vec<csv::StringRecord> {
    csv::Reader::from_reader(csv.as_bytes()).records().map(Result::unwrap).collect()
}

#[test]
fn snapshots() {
    assert_snapshot!("solver_json", json(&jobs::solver()));
    assert_snapshot!("service_json", json(&service()));
    assert_snapshot!("service_csv", csv(&service()));
    assert_snapshot!("solver_csv", csv(&jobs::solver()));
    assert_snapshot!("static_and_partial_csv", csv(&jobs::static_and_partial()));
}

#[test]
fn what_was_not_measured_is_null() {
    let report: Value = serde_json::from_str(&json(&jobs::static_and_partial())).unwrap();
    for (pointer, expected) in [
        ("/complete", json!(false)),
        ("/events/0/status", json!("unavailable")),
        ("/events/0/value", Value::Null),
        ("/totals/read_bytes", Value::Null),
        ("/processes/0/probed", json!(false)),
        ("/processes/0/exit_code", Value::Null),
        ("/processes/0/kernel_io/read_bytes", json!(3 << 20)),
        ("/processes/0/threads/0/read_bytes", Value::Null),
        ("/processes/0/threads/0/counters", json!({"cycles": null, "instructions": null})),
        ("/statistics/threads/counters/cycles", Value::Null),
    ] {
        assert_eq!(report.pointer(pointer), Some(&expected), "{pointer}");
    }
}

#[test]
fn a_run_with_totals_only_has_null_for_the_details() {
    let mut job = jobs::solver();
    job.run.totals_only = true;
    job.processes[0].threads.iter_mut().for_each(|thread| thread.totals_only = true);
    let report: Value = serde_json::from_str(&json(&job)).unwrap();
    assert_eq!(report["files"][0]["read_calls"], 204_800);
    for (parent, keys) in [
        ("", "sites sockets operations waits errors failed_opens failed_calls directories mounts"),
        ("/files/0", "operations errors reads sites"),
        ("/totals", "metadata_calls wait_ns failed_calls"),
        ("/processes/0", "metadata_ns balance mapped_bytes asynchronous_io"),
        ("/processes/0/threads/0", "wait_calls"),
    ] {
        for pointer in keys.split(' ').map(|key| format!("{parent}/{key}")) {
            assert_eq!(report.pointer(&pointer), Some(&Value::Null), "{pointer}");
        }
    }
    let table = csv(&job);
    let header = table.lines().next().unwrap().split(',');
    let file = rows(&table).into_iter().find(|row| &row[0] == "file").unwrap();
    let filled: Vec<_> =
        header.zip(&file).filter(|(_, cell)| !cell.is_empty()).map(|c| c.0).collect();
    let totals = "record name kind read_calls read_bytes read_ns write_calls write_bytes write_ns";
    assert_eq!(filled.join(" "), totals);
}

#[test]
fn awkward_names_come_out_whole() {
    let mut job = Profile::default();
    for path in [&b"'x"[..], "/a\n\u{9b}\\\", b".as_bytes(), b"/b\xff", b"=1+1"] {
        jobs::add_file(&mut job, path, FileKind::File, 1, 0);
    }
    let files = &serde_json::from_str::<Value>(&json(&job)).unwrap()["files"];
    assert_eq!((&files[1]["path"], files[1].get("path_hex")), (&json!("/a\n\u{9b}\\\", b"), None));
    assert_eq!((&files[2]["path"], &files[2]["path_hex"]), (&json!(r"/b\xff"), &json!("2f62ff")));

    let rows = rows(&csv(&job));
    let names: Vec<_> = rows.iter().filter(|row| &row[0] == "file").map(|row| &row[1]).collect();
    assert_eq!(names, ["''x", r#"/a\n\xc2\x9b\\", b"#, r"/b\xff", "'=1+1"]);
}

#[test]
fn any_job_gives_harmless_json_and_rectangular_csv() {
    for seed in 0..150 {
        let job = random::any_job(seed);
        let (json, csv) = (json(&job), csv(&job));
        random::assert_harmless(&json, seed);
        random::assert_harmless(&csv, seed);
        let report: Value = serde_json::from_str(&json).unwrap();
        assert_eq!(report["processes"].as_array().unwrap().len(), job.processes.len());

        let rows = rows(&csv);
        let known = job.files.keys().filter(|key| key.kind != FileKind::Unknown).count();
        assert_eq!(rows.iter().filter(|row| &row[0] == "file").count(), known);
        let is_formula =
            |cell: &&str| cell.starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
        assert_eq!(rows.iter().flatten().find(is_formula), None, "seed {seed}");
    }
}
