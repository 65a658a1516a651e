//! The Fortran routines and headers.

use crate::header_facts;
use crate::packaging::{exports, symbols};
use crate::support::{Job, build, build_with, installed, passed};
use std::collections::BTreeSet;
use std::fs;

programs!(fortran_fixed, fortran_preprocessed, fortran_from_c);

#[test]
fn the_test_program_calls_every_routine_and_each_has_four_names() {
    let job = Job::new();
    let program = build(&job, "fortran_free");
    let run = job.bare(&["env", "PAPI_EVENTS=perf::TASK-CLOCK", "PAPI_REPORT=1", &program]);
    let run = passed(run).unwrap();
    assert_eq!(run.stderr, "as expected: Invalid argument\n");
    assert!(run.stdout.contains("\"solve\""), "{}", run.stdout);

    let imports = symbols(&["-D", "-u", &program]);
    let called: Vec<_> = imports.iter().filter(|name| name.starts_with("papif_")).collect();
    assert_eq!(called.len(), 73 + 7);
    let mut expected: BTreeSet<_> =
        ["PAPIF_num_hwctrs", "PAPIF_num_cmp_hwctrs", "PAPIF_unlock"].map(str::to_owned).into();
    for name in called.iter().map(|name| name.trim_end_matches('_')) {
        expected.extend(["", "_", "__"].map(|suffix| format!("{name}{suffix}")));
        expected.insert(name.to_uppercase());
    }
    let mut exports = exports();
    exports.retain(|name| !name.starts_with("PAPI_"));
    assert_eq!(exports, expected);
}

#[test]
fn the_other_manglings_work() {
    let job = Job::new();
    for mangling in ["-fno-underscoring", "-fsecond-underscore"] {
        let flags = ["-O0", mangling, "-I", &installed("include"), &installed("lib/libpapi.a")];
        passed(job.bare(&[&build_with(&job, "fortran_free", &flags)]));
    }
}

#[test]
fn each_header_has_the_constants_of_c_in_each_source_form() {
    let (job, include) = (Job::new(), installed("include"));
    let mut names = header_facts::constants(&include);
    names.retain(|name| !name.ends_with("_idx"));
    let questions: String = names.iter().map(|name| format!("VALUE((int){name})\n")).collect();
    let answers = header_facts::answers(&include, &questions);
    let expected: Vec<_> = answers.iter().map(|line| line.rsplit(' ').next().unwrap()).collect();

    let prints: String = names.iter().map(|name| format!("      print *, {name}\n")).collect();
    for line in ["#include \"fpapi.h\"", "      include 'f77papi.h'", "      include 'f90papi.h'"] {
        for file in ["fixed.F", "free.F90"] {
            let text = format!("      implicit none\n{line}\n{prints}      end\n");
            fs::write(job.path(&format!("work/{file}")), text).unwrap();
            job.bare(&["gfortran", "-std=f2003", "-Wall", "-Werror", "-I", &include, file])
                .exited(0);
            let printed = job.bare(&[&job.path("work/a.out")]).exited(0).stdout;
            assert_eq!(
                printed.split_whitespace().collect::<Vec<_>>(),
                expected,
                "{line} in {file}"
            );
        }
    }
}
