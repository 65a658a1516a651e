//! Comparisons of runs.

use crate::random::{any_job, assert_harmless};
use crate::text::plain;
use nonius_analysis::comparison::{Comparison, Limit, Measures};
use nonius_profile::Profile;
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
