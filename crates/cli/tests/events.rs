//! `nonius events` and `nonius doctor`, as a user runs them.

use nonius_counters::{Machine, Source, plan};
use std::io::Write;
use std::process::{Command, Output};
use tempfile::TempDir;

const NONIUS: &str = env!("CARGO_BIN_EXE_nonius");

/// Runs `command` with a cache of its own for the probe library.
fn run(command: &mut Command) -> Output {
    let cache = TempDir::new().unwrap();
    command.env("XDG_CACHE_HOME", cache.path()).output().unwrap()
}

/// The standard output of a command that must succeed quietly.
fn stdout(command: &mut Command) -> String {
    let output = run(command);
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// The message of a command that must fail.
fn complaint(command: &mut Command) -> String {
    let output = run(command);
    assert!(output.status.code() == Some(1) && output.stdout.is_empty(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

fn nonius(arguments: &[&str]) -> Command {
    let mut command = Command::new(NONIUS);
    command.args(arguments);
    command
}

/// A vendor's event comes with its first unit mask.
fn listed_names(listing: &str) -> Vec<String> {
    let rows = listing.lines().skip(1).take_while(|line| !line.is_empty());
    let words: Vec<_> = rows.map(|row| row.split_whitespace().next().unwrap()).collect();
    let events = words.chunk_by(|_, next| next.starts_with(':'));
    events.map(|event| event.iter().take(2).copied().collect()).collect()
}

/// The doctor's line about `subject`, with single spaces.
fn verdict(diagnosis: &str, subject: &str) -> String {
    let line = diagnosis.lines().find(|line| line[5..].starts_with(subject)).expect(subject);
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn counts_here(name: &str) -> bool {
    !matches!(plan(&[name.to_owned()]).unwrap().events[0].source, Source::Unavailable(_))
}

#[test]
fn the_listing_holds_what_counts_and_nothing_else() {
    let listing = stdout(&mut nonius(&["events"]));
    let names = listed_names(&listing);
    assert!(names.iter().all(|name| counts_here(name)), "{listing}");
    for name in ["cycles", "PAPI_TOT_INS", "PAPI_FP_OPS", "task-clock", "context-switches"] {
        assert_eq!(names.contains(&name.to_owned()), counts_here(name), "{name}:\n{listing}");
    }
    let has_pmu = Machine::local().core_pmu_names().is_ok();
    assert_eq!(listing.matches("has no PMU").count(), usize::from(!has_pmu), "{listing}");
}

#[test]
fn a_pattern_matches_in_any_case_and_no_match_is_an_error() {
    let listing = stdout(&mut nonius(&["events", "CONTEXT-SW"]));
    assert_eq!(listed_names(&listing), ["context-switches"]);
    assert!(listing.contains("(also cs)"), "{listing}");
    assert_eq!(
        complaint(&mut nonius(&["events", "zebra"])),
        "nonius: no event matches `zebra`; `nonius events` alone lists them all\n"
    );
}

#[test]
fn a_closed_pipe_is_quiet_and_a_full_disk_is_not() {
    for subcommand in ["events", "doctor"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        stdout(nonius(&[subcommand]).stdout(writer));

        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        assert!(complaint(nonius(&[subcommand]).stdout(full)).contains("cannot write"));
    }
}

#[test]
fn the_doctor_agrees_with_what_opens() {
    let diagnosis = stdout(&mut nonius(&["doctor"]));
    let hardware = verdict(&diagnosis, "hardware counters");
    assert_eq!(hardware.starts_with("yes"), counts_here("instructions"), "{diagnosis}");
    assert!(verdict(&diagnosis, "probe library").starts_with("yes"), "{diagnosis}");
}

#[test]
fn the_doctor_notices_a_low_descriptor_limit() {
    let script = r#"ulimit -n 100 && exec "$0" doctor"#;
    let line = verdict(&stdout(Command::new("sh").args(["-c", script, NONIUS])), "descriptors");
    assert!(line.starts_with("no descriptors the hard limit is 100,"), "{line}");
}

#[test]
fn a_container_that_forbids_counters_is_named_with_the_remedy() {
    if Machine::local().paranoid_level().is_none() {
        return writeln!(std::io::stderr(), "SKIPPED seccomp: needs a kernel with perf").unwrap();
    }
    let directory = TempDir::new().unwrap();
    let deny_perf = directory.path().join("deny_perf");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs/deny_perf.c");
    assert!(Command::new("cc").args([source, "-o"]).arg(&deny_perf).status().unwrap().success());
    let confined = |arguments: &[&str]| {
        let mut command = Command::new(&deny_perf);
        command.arg(NONIUS).args(arguments);
        command
    };

    let names = listed_names(&stdout(&mut confined(&["events"])));
    let (from_files, others): (Vec<_>, Vec<_>) = names.iter().partition(|it| it.contains(":::"));
    assert_eq!(others, ["context-switches"]);
    assert!(from_files.iter().any(|name| *name == "io:::rchar"), "{names:?}");
    assert!(complaint(&mut confined(&["events", "task-clock"])).contains("seccomp"));
    let line = verdict(&stdout(&mut confined(&["doctor"])), "perf_event_open");
    assert!(line.starts_with("no ") && line.contains("--cap-add PERFMON"), "{line}");
}
