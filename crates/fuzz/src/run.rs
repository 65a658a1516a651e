//! A run directory, through all that `report`, `diff` and `export` do with one.

use crate::script::Script;
use nonius_analysis::comparison::{Comparison, Limit, Measures};
use nonius_analysis::{Ranks, World};
use nonius_export::{Format, StackFormat, export, export_stacks};
use nonius_plugins::{Analyses, Merge, Pace, Results};
use nonius_profile::Profile;
use nonius_profile::store::{RunDir, frame, snapshot};
use nonius_report::{Diff, Side, Style, html};
use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

/// OTF2 has files for every rank, so up to its limit a large job would look like a hang.
const SLOW_IN_OTF2: std::ops::Range<u64> = 32..1 << 19;

pub fn directory(input: &[u8]) -> bool {
    let (script, scratch) = (Script::parse(input), crate::scratch());
    write(&script, scratch.path());
    let Ok(run) = RunDir::open(scratch.path()) else { return false };
    let Ok(profile) = run.load() else { return false };
    let analyses = analyse(run.path(), &profile);
    report(&profile, analyses.as_ref(), &Style { width: 40 + input.len() % 80, color: true });
    let first = snapshot::decode(&script.collectors[0].log()).unwrap_or_default();
    compare(&first, &profile);
    export_all(&run, &profile);
    let has_events = script.collectors.iter().any(|it| !it.frames().is_empty());
    let is_whole = |it: Results| it.events.unclosed() == 0 && it.events.arrived() > 0;
    profile.run.complete && analyses.map_or(!has_events && script.analyses.is_empty(), is_whole)
}

fn write(script: &Script, directory: &Path) {
    let put =
        |name: String, parts: &[&[u8]]| fs::write(directory.join(name), parts.concat()).unwrap();
    let manifest = script.manifest.as_deref().unwrap_or(r#"{"format":3}"#);
    put("nonius-run.json".into(), &[manifest.as_bytes()]);
    for (number, json) in script.analyses.iter().enumerate() {
        let frame = frame::encode(json.as_bytes()).unwrap();
        put(format!("{number}.nonius-analyses"), &[b"NONIUSAN\x01\0\0\0", &frame]);
    }
    for (number, collector) in script.collectors.iter().enumerate() {
        put(format!("{number}.nonius-part"), &[&collector.log()]);
        if let frames @ [_, ..] = &collector.frames().concat()[..] {
            put(format!("{number}.nonius-trace"), &[b"NONIUSEV\x01\0\0\0", frames]);
        }
    }
}

fn analyse(directory: &Path, profile: &Profile) -> Option<Results> {
    let mut results = Results::load(directory).ok().flatten();
    let paths = nonius_trace::stored_streams(directory).unwrap();
    if !paths.is_empty() {
        let replayed = Analyses::new(&[], Pace::Wait).replayed(&paths).unwrap();
        results.get_or_insert_default().merge(replayed.finish(profile));
    }
    results
}

fn report(profile: &Profile, analyses: Option<&Results>, style: &Style) {
    nonius_report::summary(profile, style);
    rendered(|out| nonius_report::write_text(profile, analyses, style, out));
    rendered(|out| nonius_report::write_csv(profile, out));
    rendered(|out| html::write_html(profile, analyses, out));
    assert_json(&rendered(|out| nonius_report::write_json(profile, analyses, out)));
}

fn compare(old: &Profile, new: &Profile) {
    let measures = |runs: [&Profile; 2]| runs.map(Measures::of).into();
    let comparison = &Comparison::of(measures([old, old]), measures([old, new]));
    let limit: Limit = "wall=5".parse().unwrap();
    let checks = Vec::from_iter(limit.check(comparison).map(|(row, it)| (&limit, row, it)));
    let diff = Diff { comparison, old: Side::of(b"old", old), new: Side::of(b"new", new), checks };
    rendered(|out| nonius_report::write_diff(&diff, &Style { width: 80, color: false }, out));
    rendered(|out| html::write_diff(&diff, out));
    assert_json(&rendered(|out| nonius_report::write_diff_json(&diff, out)));
}

/// An export may refuse a run, as one that has no trace or no samples.
fn export_all(run: &RunDir, profile: &Profile) {
    let (scratch, ranks) = (crate::scratch(), Ranks::of(profile));
    let size = |world: &World| world.ranks.last().map(|it| it.number).max(world.size);
    let size: u64 = ranks.worlds.iter().filter_map(size).map(u64::from).sum();
    let otf2 = (!SLOW_IN_OTF2.contains(&size)).then_some(Format::Otf2);
    for format in otf2.into_iter().chain([Format::Perfetto, Format::Parquet]) {
        let path = scratch.path().join(format!("{format:?}"));
        let exported = export(run, format, &path, &mut |_| ControlFlow::Continue(()));
        assert_eq!(exported.is_ok(), path.exists());
    }
    for format in [StackFormat::Pprof, StackFormat::Folded] {
        let path = scratch.path().join(format!("{format:?}"));
        assert_eq!(export_stacks(run, format, &path).is_ok(), path.exists());
    }
}

/// No text of the run may clear the screen or turn the line round.
fn rendered(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    let text = String::from_utf8(bytes).unwrap();
    assert!(!text.contains("\x1b[2J") && !text.contains('\u{202e}'));
    text
}

fn assert_json(text: &str) {
    serde_json::from_str::<serde_json::Value>(text).unwrap();
}
