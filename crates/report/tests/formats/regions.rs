//! Regions and derived metrics, in all formats.

use crate::data::{csv, json};
use crate::jobs;
use insta::assert_snapshot;
use nonius_profile::{Misuse, MisuseKind, Profile, Region, RegionCost, RegionKind, Site, SiteId};
use nonius_report::{Style, write_text};
use serde_json::{Value, json};

/// It counts two cycles and three instructions in each nanosecond.
fn region(name: &str, parent: Option<u32>, calls: u64, wall_ns: u64) -> Region {
    let counters = [("cycles".into(), 2 * wall_ns), ("instructions".into(), 3 * wall_ns)].into();
    let mean = wall_ns.checked_div(calls);
    Region {
        name: name.into(),
        parent,
        calls,
        wall_ns,
        min_ns: mean,
        max_ns: mean,
        counters,
        ..Region::default()
    }
}

pub fn marked() -> Profile {
    let mut job = jobs::job("./marked", 10, None);
    jobs::add_process(&mut job, "./marked", 1, &[("main", 5), ("worker", 5)]);
    job.run.region_cost = Some(RegionCost { ns: 50, ..RegionCost::default() });
    job.run.misuses.insert(Misuse { kind: MisuseKind::EndWithoutBegin, subject: "slove".into() });
    job.run.metrics = vec!["cpi = cycles / instructions".into(), "never = 1 / 0".into()];
    job.sites.insert(SiteId(7), Site { function: Some("tiny".into()), ..Site::default() });
    let threads = &mut job.processes[0].threads;
    threads[0].regions = vec![
        region("solve", None, 1, 9_000_000),
        region("step", Some(0), 4, 6_000_000),
        region("solve", Some(1), 8, 4_000_000),
        Region { kind: RegionKind::Function(SiteId(7)), ..region("", Some(2), 10_000, 300_000) },
        Region { kind: RegionKind::Caliper(3), ..region("", None, 2, 70_000) },
    ];
    threads[0].regions[0].io.write_bytes = 4096;
    let open = Region { is_open: true, open_ns: 500_000, ..region("=wait\n", None, 0, 0) };
    threads[1].regions = vec![open, region("solve", None, 1, 1_000_000)];
    job
}

fn text(job: &Profile) -> String {
    let mut bytes = Vec::new();
    write_text(job, None, &Style { width: 80, color: false }, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn pick(rows: &Value, keys: &str) -> Value {
    let cells = |row: &Value| -> Value {
        keys.split(' ').map(|key| row.pointer(&format!("/{key}")).unwrap().clone()).collect()
    };
    rows.as_array().unwrap().iter().map(cells).collect()
}

#[test]
fn recursion_counts_once_and_open_calls_have_no_counts() {
    let report: Value = serde_json::from_str(&json(&marked())).unwrap();
    let keys = "name calls wall_ns self_ns counters/cycles self_counters/cycles open too_short";
    let by_name = json!([
        ["solve", 10, 10_000_000, 7_700_000, 20_000_000, 15_400_000, false, false],
        ["step", 4, 6_000_000, 2_000_000, 12_000_000, 4_000_000, false, false],
        ["=wait\n", 0, 500_000, 500_000, null, null, true, false],
        ["tiny", 10_000, 300_000, 300_000, 600_000, 600_000, false, true],
        ["caliper 3", 2, 70_000, 70_000, 140_000, 140_000, false, false],
    ]);
    assert_eq!(pick(&report["regions"], keys), by_name);
    // The inner `solve` is too short for the calls inside it.
    let tree = json!([
        ["solve", null, 2, false],
        ["step", 0, 4, false],
        ["solve", 1, 8, true],
        ["tiny", 2, 10_000, true],
        ["=wait\n", null, 0, false],
        ["caliper 3", null, 2, false],
    ]);
    assert_eq!(pick(&report["region_tree"], "name parent calls too_short"), tree);
    let worker = &report["processes"][0]["threads"][1]["regions"];
    assert_eq!(pick(worker, "name wall_ns"), json!([["solve", 1_000_000], ["=wait\n", 500_000]]));
    assert_eq!(report["regions"][0]["derived"]["ipc"], json!({"value": 1.5, "status": "measured"}));
}

#[test]
fn snapshots() {
    assert_snapshot!("marked_text", text(&marked()));
    assert_snapshot!("marked_csv", csv(&marked()));
}

#[test]
fn a_deep_tree_needs_no_deep_stack() {
    let mut job = marked();
    let nested = |depth: u32| region("f", depth.checked_sub(1), 1, (30_000 - depth).into());
    job.processes[0].threads[0].regions = (0..30_000).map(nested).collect();
    let small = std::thread::Builder::new().stack_size(256 << 10);
    let (text, csv) = small.spawn(move || (text(&job), csv(&job))).unwrap().join().unwrap();
    assert!(text.contains("[50] f") && text.contains("29,942 more"), "{text}");
    assert_eq!(csv.lines().filter(|line| line.starts_with("region_path,f,")).count(), 30_000);
}
