//! The runs of `tests/saved_runs`, which real binaries wrote and every later one must open.

use crate::support::document::{pick, row, rows};
use crate::support::{Finished, Job, NONIUS, assert_contains, skip};
use serde_json::{Value, json};
use std::fs;

const SAVED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/saved_runs");

/// Each with its wall time, CPU time, peak memory and page faults, and the wall time as text.
const RUNS: [(&str, [u64; 4], &str); 5] = [
    ("format-1-forks", [24_989_465, 3_142_000, 1_646_592, 124], "25.0 ms"),
    ("format-2-forks", [26_259_441, 3_621_000, 2_101_248, 153], "26.3 ms"),
    ("format-2-ranks", [729_163_739, 433_823_000, 16_359_424, 2966], "729 ms"),
    ("format-3-forks", [37_152_712, 3_359_000, 2_027_520, 151], "37.2 ms"),
    ("format-3-ranks", [866_822_736, 451_239_000, 16_461_824, 2963], "867 ms"),
];

fn names() -> impl Iterator<Item = &'static str> {
    RUNS.into_iter().map(|(name, ..)| name)
}

/// A job that has copies of them all, so that no command can change the originals.
fn with_copies() -> Job {
    let job = Job::new();
    job.bare(&["cp", "-r", &format!("{SAVED}/."), "."]).exited(0);
    job
}

fn printed(job: &Job, arguments: &[&str], format: &str) -> String {
    job.bare(&[&[NONIUS], arguments, &["--format", format]].concat()).exited(0).stdout
}

fn document(job: &Job, arguments: &[&str]) -> Value {
    serde_json::from_str(&printed(job, arguments, "json")).unwrap()
}

fn report(name: &str) -> Value {
    document(&with_copies(), &["report", name])
}

fn payload(report: &Value) -> &Value {
    row(&report["files"], "path", "/srv/payload.dat")
}

fn export(job: &Job, name: &str, format: &str) -> Finished {
    job.bare(&[NONIUS, "export", name, "--format", format, "-o", &format!("{name}.{format}")])
}

#[test]
fn each_is_listed_and_the_current_format_has_one() {
    let entries = fs::read_dir(SAVED).unwrap().map(|entry| entry.unwrap().file_name());
    let mut found: Vec<_> = entries.filter(|name| name != "job.c").collect();
    found.sort();
    assert_eq!(found, Vec::from_iter(names()));

    let job = Job::new();
    job.run(&["true"]).exited(0);
    let manifest = fs::read(job.path("run/nonius-run.json")).unwrap();
    let format = &serde_json::from_slice::<Value>(&manifest).unwrap()["format"];
    let is_saved = names().any(|name| name.starts_with(&format!("format-{format}-")));
    assert!(is_saved, "add a run of format {format} with scripts/record-saved-run");
}

#[test]
fn each_has_its_totals_and_its_file() {
    for (name, [wall_ns, cpu_ns, memory, faults], _) in RUNS {
        let report = report(name);
        assert_eq!(
            pick(&report, "complete command wall_ns totals/cpu_ns totals/max_rss_bytes"),
            json!([true, ["./job"], wall_ns, cpu_ns, memory]),
            "{name}"
        );
        assert_eq!(row(&report["events"], "name", "page-faults")["value"], faults, "{name}");
        let figures = pick(payload(&report), "read_calls read_bytes write_calls write_bytes");
        assert_eq!(figures, json!([41, 40960, 10, 40960]), "{name}");
    }
}

#[test]
fn those_that_fork_have_their_processes_and_threads() {
    for name in names().filter(|name| name.ends_with("forks")) {
        let report = report(name);
        let keys = "host exit_code write_bytes threads/1/read_bytes";
        let processes = Value::from_iter(rows(&report["processes"]).map(|it| pick(it, keys)));
        assert_eq!(processes, json!([["node1", 0, 0, 40960], ["node1", 3, 40960, null]]), "{name}");
    }
}

#[test]
fn what_a_format_lacks_is_not_zero() {
    let first = report("format-1-forks");
    assert_eq!(pick(payload(&first), "operations errors"), json!([null, null]));
    assert_eq!(pick(&first["totals"], "metadata_calls failed_calls"), json!([null, null]));
    for report in [first, report("format-2-ranks")] {
        assert_eq!(pick(&report, "timeline sampling machines"), json!([null, null, []]));
    }
}

#[test]
fn later_formats_have_operations_and_source_lines() {
    for name in names().skip(1) {
        let report = report(name);
        let file = payload(&report);
        assert_eq!(pick(&file["operations"], "open/calls fsync/calls"), json!([2, 1]), "{name}");
        let site =
            |line| pick(row(&file["sites"], "line", line), "function read_bytes write_bytes");
        assert_eq!([site(17), site(26)], [json!(["load", 40960, 0]), json!(["save", 0, 40960])]);
    }
}

#[test]
fn those_of_ranks_have_regions_messages_and_wait_states() {
    for (name, step_ns, late_ns) in [
        ("format-2-ranks", 1_058_950_372, 315_637_032),
        ("format-3-ranks", 1_217_120_937, 361_876_844),
    ] {
        let report = report(name);
        let step = row(&report["regions"], "name", "step");
        assert_eq!(pick(step, "calls wall_ns"), json!([6, step_ns]));
        let pair = row(&report["mpi"]["matrix"], "src", 0);
        assert_eq!(pick(pair, "dst messages bytes"), json!([1, 3, 3000]));
        let keys = "events/analysed events/lost waits/matched_messages waits/time_ns";
        assert_eq!(pick(&report["analyses"], keys), json!([555, 0, 3, late_ns]));
    }
}

#[test]
fn the_third_format_has_samples_a_timeline_and_its_machine() {
    let report = report("format-3-ranks");
    let hottest = pick(&report["hotspots"][0], "function line self_samples total_samples");
    assert_eq!(hottest, json!(["spin", 34, 117, 122]));
    let figures = pick(&report, "timeline/step_ns timeline/cpu_ns/0 machines/0/cpus");
    assert_eq!(figures, json!([45_622_250, 16_872_176, 2]));
}

#[test]
fn each_opens_as_text_csv_and_html() {
    let job = with_copies();
    for (name, _, wall) in RUNS {
        let [text, csv, html] =
            ["text", "csv", "html"].map(|format| printed(&job, &["report", name], format));
        assert_eq!(text.lines().next(), Some(&*format!("nonius: ./job finished in {wall}")));
        let line = |start| csv.lines().find(|line| line.starts_with(start)).unwrap().split(',');
        let mut cells = line("record,").zip(line("file,/srv/payload.dat,"));
        assert_eq!(cells.find(|cell| cell.0 == "write_bytes"), Some(("write_bytes", "40960")));
        assert_contains(&html, "payload.dat");
    }
}

#[test]
fn each_is_compared_with_the_latest_file_by_file() {
    let job = with_copies();
    let (latest, [latest_ns, ..], _) = RUNS[RUNS.len() - 1];
    for (name, [wall_ns, ..], _) in RUNS {
        for (arguments, walls) in [
            (["diff", name, latest], [wall_ns, latest_ns]),
            (["diff", latest, name], [latest_ns, wall_ns]),
        ] {
            let found = document(&job, &arguments);
            let wall = pick(row(&found["totals"], "name", "wall_ns"), "old/mean new/mean");
            assert_eq!(wall, json!(walls.map(|ns| ns as f64)));
            let bytes = &row(&found["files"], "name", "payload.dat")["bytes"];
            assert_eq!(pick(bytes, "old/mean new/mean"), json!([81920.0, 81920.0]), "{name}");
        }
        for format in ["text", "html"] {
            assert_contains(&printed(&job, &["diff", name, latest], format), name);
        }
    }
}

#[test]
fn each_is_exported_as_far_as_it_has_the_data() {
    let job = with_copies();
    let mut of_events = vec!["perfetto"];
    match fs::exists("/usr/bin/otf2-print").unwrap() {
        true => of_events.push("otf2"),
        false => skip("otf2-tools"),
    }
    for name in names() {
        let says = |format, status, text| {
            assert_contains(&export(&job, name, format).exited(status).stderr, text);
        };
        let is_traced = name.ends_with("ranks");
        says("parquet", 0, if is_traced { "exported 555 events" } else { "exported the profile" });
        for format in &of_events {
            match is_traced {
                true => says(format, 0, "exported 555 events"),
                false => says(format, 1, "has no trace"),
            }
        }
        for format in ["pprof", "folded"] {
            match name {
                "format-3-ranks" => says(format, 0, "exported 223 samples"),
                _ => says(format, 1, "has no call stacks"),
            }
        }
    }
    let folded = fs::read_to_string(job.path("work/format-3-ranks.folded")).unwrap();
    assert!(folded.lines().any(|line| line == "job;main;spin 117"), "{folded}");
}
