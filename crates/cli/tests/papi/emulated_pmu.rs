//! The self-checking programs on aarch64, on an emulated machine that has a PMU.

use crate::support::{Job, find_program, installed, skip, source};
use std::fs;

const COMPILER: &str = "aarch64-linux-gnu-gcc";
const FORTRAN: &str = "aarch64-linux-gnu-gfortran";

/// How the guest starts each program. Its name is the last word.
const COMMANDS: &[&str] = &[
    "pmu_counting",
    "pmu_overflow",
    "pmu_high_level",
    "timers",
    "system_info",
    "misuse",
    "counting",
    "targets",
    "overflow",
    "profile",
    "threads",
    "appio_sets",
    "PAPI_EVENTS=PAPI_TOT_INS fortran_free",
    "unprivileged pmu_counting",
    "unprivileged pmu_overflow",
    "unprivileged counting",
    "unprivileged targets",
    // The program takes every counter, and its counts must stay exact all the same.
    "nonius run -q -- pmu_counting",
];

const PREAMBLE: &str = r#"
./nonius install --prefix /tmp/prefix >/dev/null || exit
export PATH="/tmp/prefix/bin:$PWD:$PATH" LD_LIBRARY_PATH=/tmp/prefix/lib
unprivileged() { su nobody -c "LD_LIBRARY_PATH=$LD_LIBRARY_PATH /mnt/$1"; }
check() { eval "$1" && echo "passed: $1" || echo "FAILED: $1"; }
"#;

/// One test, because it is one boot.
#[test]
fn programs_pass_on_the_emulated_pmu() {
    let Ok(nonius) = std::env::var("NONIUS_TEST_AARCH64") else {
        return skip("NONIUS_TEST_AARCH64, the aarch64 binary that scripts/test builds");
    };
    let job = Job::new();
    fs::copy(nonius, job.path("bin/nonius")).unwrap();
    write_library_to_link_against(&job);
    let mut script = PREAMBLE.to_owned();
    for command in COMMANDS {
        script += &format!("check '{command}'\n");
        let name = command.rsplit(' ').next().unwrap();
        let ((compiler, file), program) = (find_program(name), format!("bin/{name}"));
        let (compiler, file) = (if compiler == "cc" { COMPILER } else { FORTRAN }, source(&file));
        if !job.has(&program) {
            let flags = [
                "-O2",
                "-pthread",
                "-static-libgfortran",
                "-I",
                &installed("include"),
                "-L.",
                "-lpapi",
            ];
            job.bare(&[&[compiler, &file, "-o", &job.path(&program)], &flags[..]].concat())
                .exited(0);
        }
    }
    let console = job.on_emulated_machine(&script);
    println!("{console}");
    let passed = console.lines().filter_map(|line| line.strip_prefix("passed: "));
    assert_eq!(Vec::from_iter(passed), COMMANDS, "{console}");
    assert!(!console.contains("no user-space reads"), "{console}");
}

/// Only the guest can unpack the real one.
fn write_library_to_link_against(job: &Job) {
    let symbols =
        job.bare(&["nm", "-Dj", "--defined-only", &installed("lib/libpapi.so")]).exited(0);
    let empty: String =
        symbols.stdout.lines().map(|name| format!("void {name}() {{}}\n")).collect();
    job.write("work/empty.c", empty);
    job.bare(&[
        COMPILER,
        "-w",
        "-shared",
        "-Wl,-soname,libpapi.so.7.2",
        "empty.c",
        "-o",
        "libpapi.so",
    ])
    .exited(0);
}
