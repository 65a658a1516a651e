//! Comparisons of runs.

use crate::jobs::{add_process, job};
use crate::random::{any_job, assert_harmless};
use crate::text::plain;
use nonius_analysis::comparison::{Comparison, Limit, Measures};
use nonius_profile::{FileKey, FileKind, Io, Profile, Region};
use nonius_report::{Diff, Side, html, write_diff, write_diff_json};

const MARKUP: &str = "</script><img src=x>\x1b[2J";

/// As text, JSON and HTML.
fn formats(old: &[Profile], new: &[Profile], columns: usize) -> [String; 3] {
    let measures = |runs: &[Profile]| runs.iter().map(Measures::of).collect();
    let comparison = &Comparison::of(measures(old), measures(new));
    let limit: Limit = "wall=5".parse().unwrap();
    let checks =
        Vec::from_iter(limit.check(comparison).map(|(row, outcome)| (&limit, row, outcome)));
    let [old, new] = [old, new].map(|runs| Side::of(MARKUP.as_bytes(), &runs[0]));
    let diff = Diff { comparison, old, new, checks };
    let [mut text, mut json, mut page] = [(); 3].map(|()| Vec::new());
    write_diff(&diff, &plain(columns), &mut text).unwrap();
    write_diff_json(&diff, &mut json).unwrap();
    html::write_diff(&diff, &mut page).unwrap();
    [text, json, page].map(|bytes| String::from_utf8(bytes).unwrap())
}

/// One run, with a region and a file that take so long.
fn run(region_ms: u64, file_ms: u64, write_calls: u64) -> Profile {
    let mut run = job("app", region_ms + file_ms, None);
    add_process(&mut run, "app", 10, &[("app", 100)]);
    let thread = &mut run.processes[0].threads[0];
    let io = Io { write_calls, write_bytes: 8192, write_ns: file_ms * 1_000_000, ..Io::default() };
    let (name, wall_ns) = (MARKUP.into(), region_ms * 1_000_000);
    thread.regions.push(Region { name, calls: 1, wall_ns, ..Region::default() });
    thread.io = Some(io);
    run.files.insert(FileKey { path: "/data/out.dat".into(), kind: FileKind::File }, io.into());
    run
}

#[test]
fn the_table_with_the_biggest_change_comes_first() {
    for (new, expected) in
        [(run(900, 150, 8), ["Region", "File"]), (run(150, 900, 8), ["File", "Region"])]
    {
        let [text, ..] = formats(&[run(100, 100, 8)], &[new], 80);
        let titles = text.lines().filter_map(|line| Some(line.split_once(", by time")?.0));
        assert_eq!(Vec::from_iter(titles), expected, "{text}");
    }
}

#[test]
fn a_change_in_calls_shows_even_where_the_time_is_within_noise() {
    let old = [90, 100, 110].map(|ms| run(100, ms, 1024));
    let new = [95, 105, 115].map(|ms| run(100, ms, 2));
    let [text, ..] = formats(&old, &new, 80);
    let table = "\
File, by time     Old     New    Change            By
/data/out.dat  100 ms  105 ms  +5.00 ms  within noise
  calls         1,024       2    -1,022        -99.8%
";
    assert!(text.ends_with(table), "{text}");
}

#[test]
fn absurd_jobs_give_harmless_text_and_valid_json() {
    for seed in 0..60 {
        let side = |first: u64, runs: u64| Vec::from_iter((first..first + runs).map(any_job));
        // Some sides share a job, so that their things match.
        let (old, new) = (side(seed, 1 + seed % 2), side(seed + seed % 5, 1 + seed % 3 / 2));
        let [text, json, page] = formats(&old, &new, [40, 80, 200][seed as usize % 3]);
        [&text, &json].into_iter().for_each(|it| assert_harmless(it, seed));
        let document: serde_json::Value = serde_json::from_str(&json).unwrap();
        assert_eq!(document["old"]["path"], MARKUP);
        for row in document["totals"].as_array().unwrap() {
            assert!(row["change"].is_number(), "seed {seed}: {row}");
        }
        assert!(!page.contains("<img") && !page.contains('\x1b'), "seed {seed}");
    }
}
