//! The programs of `examples/`, built as their first lines say, bare and measured.

use crate::common::document::rows;
use crate::support::{Job, assert_contains, build_with, finish, installed, source};
use std::fs;
use std::process::Command;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const NESTED: [&str; 2] = ["solve 1", "solve/step 10"];

/// A job in the environment that the modulefile gives.
fn with_prefix() -> Job {
    let prefix = installed("");
    let mut job = Job::new();
    job.wrap_in_shell(&format!(
        "export PATH={prefix}/bin:$PATH LD_LIBRARY_PATH={prefix}/lib \
         PKG_CONFIG_PATH={prefix}/lib/pkgconfig"
    ));
    job
}

pub fn example(name: &str) -> String {
    format!("{ROOT}/examples/{name}")
}

/// Runs the command in the comment on `line` of the example, and returns the program.
fn build(job: &Job, name: &str, line: usize) -> String {
    let text = fs::read_to_string(example(name)).unwrap();
    job.write(&format!("work/{name}"), &text);
    let command = text.lines().nth(line).unwrap().trim_start_matches(['/', '!']);
    let program = job.path("bin/example");
    let strictly = format!("{command} -Wall -Wextra -pedantic -Werror -o {program}");
    job.bare(&["sh", "-c", &strictly]).exited(0);
    program
}

/// The path and the calls of each region in the report, sorted. All must have ended.
fn regions(job: &Job) -> Vec<String> {
    let report: serde_json::Value = serde_json::from_str(&job.report_as("json")).unwrap();
    let (mut paths, mut lines) = (Vec::<String>::new(), Vec::new());
    for row in rows(&report["region_tree"]) {
        assert_eq!(row["open"], false, "{row}");
        let parent = row["parent"].as_u64().map(|index| format!("{}/", paths[index as usize]));
        let path = parent.unwrap_or_default() + row["name"].as_str().unwrap();
        lines.push(format!("{path} {}", row["calls"]));
        paths.push(path);
    }
    lines.sort();
    lines
}

#[track_caller]
fn marks(job: &Job, command: &[&str], expected: &[&str]) {
    assert_eq!(job.run_like_bare(command).0.exited(0).stdout, "55\n");
    assert_eq!(regions(job), expected, "{command:?}");
    fs::remove_dir_all(job.path("run")).unwrap();
}

#[test]
fn regions_in_c_cpp_and_fortran() {
    for name in ["regions.c", "regions.cpp", "regions.f90"] {
        let job = with_prefix();
        marks(&job, &[&build(&job, name, 0)], &NESTED);
    }
}

#[test]
fn a_cpp_guard_keeps_its_string_and_ends_at_an_exception() {
    let job = with_prefix();
    let program = build_with(
        &job,
        "region_guards",
        &["-I", &installed("include"), &installed("lib/libnonius.so")],
    );
    marks(&job, &[&program], &["a name too long to lie within the string 1 1", "thrown 2"]);
}

#[test]
fn regions_in_rust() {
    let job = Job::new();
    let manifest = format!(
        "[package]\nname = 'example'\nedition = '2021'\n[[bin]]\nname = 'example'\npath = {:?}\n\
         [dependencies]\nnonius-regions.path = '{ROOT}/crates/regions'\n",
        example("regions.rs")
    );
    job.write("Cargo.toml", manifest);
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--offline", "--manifest-path", &job.path("Cargo.toml")]);
    finish(cargo.args(["--target-dir", &job.path("target")])).exited(0);
    marks(&job, &[&job.path("target/debug/example")], &NESTED);
}

#[test]
fn regions_in_python() {
    // The system's own, which has the packages that `scripts/test` installs.
    const PYTHON: &str = "/usr/bin/python3";
    let mut job = Job::new();
    let site = job.path("site");
    job.bare(&["cp", "-r", &format!("{ROOT}/python"), "."]).exited(0);
    let offline = ["--no-index", "--no-build-isolation", "--target", &site, "./python"];
    job.bare(&[&[PYTHON, "-m", "pip", "install"][..], &offline].concat()).exited(0);
    assert!(job.has("site/nonius/py.typed"));
    assert!(job.has(concat!("site/nonius-", env!("CARGO_PKG_VERSION"), ".dist-info")));
    job.wrap(&["env", &format!("PYTHONPATH={site}")]);
    marks(&job, &[PYTHON, &example("regions.py")], &NESTED);

    let (run, _) = job.run_like_bare(&[PYTHON, &source("suspended_regions.py")]);
    assert_eq!(run.exited(0).stdout, "done\n[1, 2] fail\nrefused\nrefused\n");
    let expected = ["between 1", "between/generator 1", "coroutine 6", "generator 5", "größe 1"];
    assert_eq!(regions(&job), expected);

    let empty = "import nonius\nr = nonius.region('r')\nfor _ in range(9999):\n  with r: pass";
    std::fs::remove_dir_all(job.path("run")).unwrap();
    job.run_like_bare(&[PYTHON, "-c", empty]);
    let report = job.document().timed;
    let [cost, shortest] = [&report["region_cost"]["ns"], &report["regions"][0]["min_ns"]];
    // The stated cost is Python's own, which covers all that an empty region measures.
    assert!(cost.as_u64().unwrap() >= shortest.as_u64().unwrap() / 2, "{cost} and {shortest}");
}

#[test]
fn high_level_regions_appear_whether_or_not_papi_counts() {
    let job = with_prefix();
    let program = build(&job, "papi_regions.c", 0);
    for events in ["PAPI_EVENTS=perf::PAGE-FAULTS", "PAPI_EVENTS=NO_SUCH_EVENT"] {
        marks(&job, &["env", events, &program], &NESTED);
    }
}

#[test]
fn calipers_in_c_and_fortran_are_counted_or_removed() {
    for name in ["calipers.c", "calipers.F90"] {
        let job = with_prefix();
        marks(&job, &[&build(&job, name, 0)], &["caliper 1 2", "print 2", "step 10"]);
        marks(&job, &[&build(&job, name, 1)], &[]);
    }
}

#[test]
fn configured_counters_in_cpp() {
    let job = with_prefix();
    let program = build(&job, "counters.cpp", 0);
    let events = "NONIUS_EVENTS=appio:::WRITE_BYTES nothing";
    let run = job.bare(&["env", events, &program]).exited(0);
    assert_eq!(run.stdout, "appio:::WRITE_BYTES 0\nnothing unavailable\n");
    let run = job.bare(&["env", events, "NONIUS_FAIL_ON_ERROR=1", &program]).exited(1);
    assert_contains(&run.stderr, "unknown event `nothing`");
}
