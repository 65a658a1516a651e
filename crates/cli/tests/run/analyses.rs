//! The analyses of a stored trace, against the tallies of the same run.

use crate::support::document::{pick, row, rows};
use crate::support::{Finished, Job, NONIUS, assert_contains};
use nonius_profile::store::RunDir;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// Three figures under each description.
#[derive(Default)]
pub struct Sums(BTreeMap<String, [u64; 3]>);

pub const CALLS: &str = "calls bytes time_ns";

impl Sums {
    fn add(&mut self, what: String, figures: impl IntoIterator<Item = u64>) {
        let sums = self.0.entry(what).or_default();
        sums.iter_mut().zip(figures).for_each(|(sum, figure)| *sum += figure);
    }

    /// Adds the figures that `row` has under up to three `keys`.
    pub fn add_row(&mut self, what: String, row: &Value, keys: &str) {
        self.add(what, serde_json::from_value::<Vec<u64>>(pick(row, keys)).unwrap());
    }

    #[track_caller]
    pub fn assert_equal(mut self, mut tallies: Self) {
        [&mut self, &mut tallies].iter_mut().for_each(|it| it.0.retain(|_, sums| *sums != [0; 3]));
        assert!(!tallies.0.is_empty());
        let differs = |it: &&String| self.0.get(*it) != tallies.0.get(*it);
        let told =
            |it| format!("{it}: events {:?}, tallies {:?}", self.0.get(it), tallies.0.get(it));
        let all: Vec<_> = self.0.keys().chain(tallies.0.keys()).filter(differs).map(told).collect();
        assert!(all.is_empty(), "{}", all.join("\n"));
    }
}

/// Nothing may be lost, and the maps must add up to the profile. Returns the report.
#[track_caller]
pub fn assert_io_and_regions_agree(job: &Job) -> Value {
    let report: Value = serde_json::from_str(&job.report_as("json")).unwrap();
    let analyses = &report["analyses"];
    assert_eq!(pick(&analyses["events"], "lost unclosed_streams"), json!([0, 0]));
    let [mut events, mut tallies, mut profiled, mut mapped] = [(); _].map(|()| Sums::default());
    for it in rows(&analyses["profile"]["functions"]).filter(|it| it["kind"] != "mpi") {
        events.add_row(format!("{} {}", it["kind"], it["name"]), it, CALLS);
    }
    let profile = RunDir::open(job.path("run")).unwrap().load().unwrap();
    for it in profile.files.values().flat_map(|file| file.calls()) {
        tallies.add(format!("\"posix\" {:?}", it.operation.name()), [it.count, it.bytes, it.ns]);
    }
    for it in profile.processes.iter().flat_map(|it| &it.threads).flat_map(|it| &it.regions) {
        let name = String::from_utf8_lossy(it.name.as_bytes());
        tallies.add(format!("\"region\" {name:?}"), [it.calls, 0, it.wall_ns]);
    }
    events.assert_equal(tallies);

    for row in rows(&analyses["profile"]["rows"]) {
        for function in rows(&row["functions"]).filter(|it| it["kind"] != "region") {
            profiled.add_row(row["label"].to_string(), function, CALLS);
        }
    }
    for row in rows(&analyses["maps"]["rows"]) {
        for group in row["groups"].as_object().unwrap().values() {
            let bins: [Vec<u64>; 3] = serde_json::from_value(pick(group, CALLS)).unwrap();
            assert!(bins.iter().all(|it| analyses["maps"]["bins"] == it.len()));
            mapped.add(row["label"].to_string(), bins.map(|it| it.iter().sum()));
        }
    }
    mapped.assert_equal(profiled);
    report
}

fn traced(words: impl Fn(&Job) -> Vec<String>) -> Job {
    let mut job = Job::new();
    job.options(&["--trace", "--lossless"]);
    job.run(&crate::support::mpi::words(&words(&job))).exited(0);
    job
}

fn copying() -> Job {
    let script = "dd if=/dev/zero of=out bs=100 count=50 status=none; sleep 0.3 | cat";
    traced(|_| ["sh", "-c", script].map(String::from).into())
}

fn report(job: &Job, options: &[&str]) -> Finished {
    job.bare(&[&[NONIUS, "report", &job.path("run")], options].concat())
}

#[test]
fn totals_of_files_sockets_and_regions_equal_the_tallies() {
    assert_io_and_regions_agree(&traced(|job| vec![job.compile("regions.c"), "threads".into()]));
    assert_io_and_regions_agree(&traced(|job| vec![job.compile("file_calls.c")]));
    assert_io_and_regions_agree(&traced(|job| vec![job.compile("sockets.c"), "udp".into()]));
}

#[test]
fn processes_without_a_rank_have_rows_of_their_own() {
    let report = assert_io_and_regions_agree(&copying());
    let dd = row(&report["analyses"]["profile"]["rows"], "program", "dd");
    assert_eq!(pick(row(&dd["functions"], "name", "write"), "calls bytes"), json!([50, 5000]));
    assert_eq!(pick(dd, "label rank"), json!([format!("dd (pid {})", dd["pid"]), null]));
}

#[test]
fn the_example_finds_the_longest_call() {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/longest_calls.py");
    let (job, plugin) = (copying(), format!("longest:mpi,posix=python3 {example:?}"));
    let output = report(&job, &["--format", "json", "--analysis", &plugin]).exited(0).stdout;
    let analyses = serde_json::from_str::<Value>(&output).unwrap()["analyses"].take();
    let events = &row(&analyses["events"]["kinds"], "name", "Posix event")["events"];
    let cat = format!("pid {}", row(&analyses["profile"]["rows"], "program", "cat")["pid"]);
    let keys = "dropped_events errors results/0/events results/0/longest/0/who";
    assert_eq!(pick(&analyses["plugins"]["longest"], keys), json!([0, [], events, cat]));
    assert_contains(
        &report(&job, &["--analysis", &plugin]).exited(0).stdout,
        "Analysis longest\n{",
    );
}

#[test]
fn trouble_with_events_or_plug_ins_is_told_and_the_tallies_are_still_shown() {
    let job = copying();
    let failed = report(&job, &["--analysis", "mine=no-such-program"]).exited(1);
    assert_contains(&failed.stderr, "the analysis mine failed: it exited with code 127");
    assert_contains(&failed.stdout, "none lost");
    let twice = report(&job, &["--analysis", "a=true", "--analysis", "a=true"]).exited(1);
    assert_contains(&twice.stderr, "give each a name of its own");

    let trace = nonius_trace::stored_streams(job.path("run").as_ref()).unwrap().remove(0);
    let bytes = std::fs::read(&trace).unwrap();
    for length in [bytes.len() / 2, 5] {
        std::fs::write(&trace, &bytes[..length]).unwrap();
        assert_contains(&job.report_as("text"), "1 still open or cut short");
    }
    std::fs::remove_file(trace).unwrap();
    assert_contains(&report(&job, &["--analysis", "a=true"]).exited(1).stderr, "with --trace");
    job.write("run/0.nonius-analyses", "NONIUSAN");
    let damaged = report(&job, &["--format", "json"]).exited(0);
    assert_contains(&damaged.stderr, "is damaged");
    assert_contains(&damaged.stdout, "\"analyses\":null");
}
