//! Our files beside those of real PAPI: Debian's, and conda-forge's 7.2.

use crate::header_facts::{answers, prototypes, questions};
use crate::packaging::{exports, symbols};
use crate::support::{Job, assert_contains, build_with, installed, passed, skip};
use std::{env, fs};

/// The prefix of a real PAPI. `None` is a reported skip.
fn debian() -> Option<String> {
    let is_there = ["/usr/include/papi.h", "/usr/bin/papi_avail"].map(fs::exists);
    let found = is_there.iter().all(|answer| matches!(answer, Ok(true))).then(|| "/usr".to_owned());
    found.or_else(|| missing("Debian's libpapi-dev and papi-tools"))
}

fn conda_forge() -> Option<String> {
    let found = env::var("NONIUS_TEST_PAPI_7_2").ok();
    found.or_else(|| missing("conda-forge's PAPI 7.2, which scripts/test gets with micromamba"))
}

fn missing(what: &str) -> Option<String> {
    skip(what);
    None
}

#[test]
fn our_header_agrees_with_that_of_7_2() {
    let Some(prefix) = conda_forge() else { return };
    let (theirs, ours) = (format!("{prefix}/include"), installed("include"));
    let mut questions = questions(&theirs);
    for call in [
        "PAPI_VERSION_NUMBER(1, 2, 3, 4)",
        "PAPI_VERSION_MAJOR(0x01020304) + 10 * PAPI_VERSION_MINOR(0x01020304)",
        "PAPI_VERSION_REVISION(0x01020304) + 10 * PAPI_VERSION_INCREMENT(0x01020304)",
        "PAPI_MH_CACHE_TYPE(-1) + 2 * PAPI_MH_CACHE_WRITE_POLICY(-1)",
        "PAPI_MH_CACHE_REPLACEMENT_POLICY(-1) + 2 * PAPI_MH_CACHE_ALLOCATION_POLICY(-1)",
    ] {
        questions += &format!("\nVALUE({call})");
    }
    for code in ["5", "0x40000005", "0x80000005", "0xc0000005"] {
        for kind in ["PRESET", "NATIVE", "USER_DEFINED"] {
            questions += &format!("\nVALUE(IS_{kind}({code}))");
        }
    }
    let (expected, actual) = (answers(&theirs, &questions), answers(&ours, &questions));
    for sample in ["PAPI_ENUM_FIRST = 1", "sizeof(PAPI_option_t) = 264", "t.inherit has 10 of"] {
        assert_contains(&expected.join("\n"), sample);
    }
    assert_eq!(actual.len(), expected.len());
    actual.iter().zip(&expected).for_each(|(ours, theirs)| assert_eq!(ours, theirs));

    let (ours, theirs) = (prototypes(&ours), prototypes(&theirs));
    assert_eq!(theirs.len(), 89);
    theirs.iter().for_each(|(name, declaration)| assert_eq!(&ours[name], declaration));
}

#[test]
fn a_program_built_with_either_real_header_gets_its_layouts() {
    for prefix in [debian(), conda_forge()].into_iter().flatten() {
        let (job, include) = (Job::new(), format!("{prefix}/include"));
        let flags = ["-I", &include, &installed("lib/libpapi.a")];
        passed(job.bare(&[&build_with(&job, "any_header", &flags)]));
    }
}

#[test]
fn we_have_each_symbol_and_fortran_constant_of_debians() {
    let Some(prefix) = debian() else { return };
    let library = Job::new().bare(&["cc", "-print-file-name=libpapi.so"]).exited(0).stdout;
    let mut theirs = symbols(&["-D", "--defined-only", library.trim()]);
    // Hooks for libsde, which does without them.
    theirs.retain(|name| !name.starts_with("papi_sde_"));
    assert_eq!(theirs.len(), 89 + 4 * 73);
    assert_eq!(theirs.difference(&exports()).next(), None);

    let ours = fs::read_to_string(installed("include/fpapi.h")).unwrap();
    let theirs = fs::read_to_string(format!("{prefix}/include/fpapi.h")).unwrap();
    let names: Vec<_> =
        theirs.split("#define ").skip(1).flat_map(|it| it.split(' ').next()).collect();
    assert!(names.contains(&"PAPI_TOT_CYC"));
    for name in names {
        assert!(ours.contains(&format!("#define {name} ")), "{name}");
    }
}

#[test]
fn a_program_that_uses_libsde_runs() {
    let Some(_) = debian() else { return };
    let job = Job::new();
    let flags = ["-I", &installed("include"), &installed("lib/libpapi.so")];
    let program = build_with(&job, "with_sde", &flags);
    passed(job.bare(&["env", &format!("LD_LIBRARY_PATH={}", installed("lib")), &program]));
}

#[test]
fn debians_utilities_run_on_our_library() {
    let Some(prefix) = debian() else { return };
    check_utilities(&prefix, &format!("LD_LIBRARY_PATH={}", installed("lib")));
}

/// They have an RPATH, which the loader tries before `LD_LIBRARY_PATH`.
#[test]
fn conda_forges_utilities_run_on_our_library() {
    let Some(prefix) = conda_forge() else { return };
    check_utilities(&prefix, &format!("LD_PRELOAD={}", installed("lib/libpapi.so.7.2")));
}

fn check_utilities(prefix: &str, setting: &str) {
    let run = |name: &str, arguments: &[&str]| {
        output_on_our_library(setting, &format!("{prefix}/bin/papi_{name}"), arguments)
    };

    let presets = run("avail", &[]);
    assert_contains(&presets, "Of 108 possible events");
    let row = presets.lines().find(|line| line.starts_with("PAPI_TOT_INS")).unwrap();
    let opens = run("command_line", &["PAPI_TOT_INS"]).contains("Successfully added");
    let expected = ["0x80000032", if opens { "Yes" } else { "No" }];
    assert_eq!(row.split_whitespace().collect::<Vec<_>>()[1..3], expected);
    assert_contains(&run("avail", &["--tlb"]), "Of 4 possible events");

    let natives = run("native_avail", &[]);
    for name in ["| perf::PAGE-FAULTS ", "| io:::rchar ", "Total events reported"] {
        assert_contains(&natives, name);
    }

    let components = run("component_avail", &[]);
    let (_, active) = components.split_once("Active components").unwrap();
    for part in ["Name:   perf_event ", "PMUs supported: perf, perf_raw", "Name:   io "] {
        assert_contains(active, part);
    }

    let counts = run("command_line", &["perf::TASK-CLOCK", "io:::wchar"]);
    let count = |name: &str| {
        let (_, after) = counts.split_once(&format!("\n{name} : ")).expect(&counts);
        after.split_whitespace().next().unwrap().parse::<i64>().unwrap()
    };
    assert!(count("perf::TASK-CLOCK") > 0);
    assert_eq!(count("io:::wchar"), 0);
}

/// Asserts, by the loader's own account, that no other PAPI was in the process.
fn output_on_our_library(setting: &str, program: &str, arguments: &[&str]) -> String {
    let job = Job::new();
    let words = ["env", setting, "LD_DEBUG=libs", "LD_DEBUG_OUTPUT=loader", program];
    let run = job.bare(&[&words, arguments].concat());
    let log = fs::read_dir(job.path("work")).unwrap().next().unwrap().unwrap().path();
    let log = fs::read_to_string(log).unwrap();
    let started = log.lines().filter_map(|line| Some(line.split_once("calling init: ")?.1));
    let papis: Vec<_> = started.filter(|path| path.contains("libpapi")).collect();
    assert!(matches!(papis[..], [path] if path.starts_with(&installed("lib"))), "{papis:?}");
    // An event that cannot be added is a failure to papi_command_line.
    if arguments == ["PAPI_TOT_INS"] {
        return run.stdout;
    }
    assert_eq!(run.stderr, "");
    run.exited(0).stdout
}
