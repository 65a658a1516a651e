//! One installed prefix, and programs built against it.

pub use crate::common::*;
use std::fs::{self, File};
use std::process::Command;
use std::sync::LazyLock;

const SKIPPED: i32 = 77;
const COMPILERS: [(&str, &str); 6] = [
    ("c", "cc"),
    ("cpp", "g++"),
    ("f", "gfortran"),
    ("F", "gfortran"),
    ("f90", "gfortran"),
    ("F90", "gfortran"),
];

/// A path in the prefix that all tests share, and none may change.
pub fn installed(path: &str) -> String {
    static PREFIX: LazyLock<String> = LazyLock::new(install);
    format!("{}/{path}", *PREFIX)
}

/// Installs once for each build, even if each test has a process of its own.
fn install() -> String {
    let prefix = concat!(env!("CARGO_TARGET_TMPDIR"), "/papi-prefix");
    let lock = File::create(format!("{prefix}.lock")).unwrap();
    lock.lock().unwrap();
    let build = format!("{:?}", fs::metadata(NONIUS).unwrap().modified().unwrap());
    let stamp = format!("{prefix}/.build");
    if fs::read_to_string(&stamp).ok().as_ref() != Some(&build) {
        let _ = fs::remove_dir_all(prefix);
        finish(Command::new(NONIUS).args(["install", "--prefix", prefix])).exited(0);
        fs::write(stamp, build).unwrap();
    }
    prefix.to_owned()
}

/// The compiler of a program, and its file under `tests/programs`.
pub fn find_program(stem: &str) -> (&'static str, String) {
    (COMPILERS.iter().map(|&(extension, compiler)| (compiler, format!("papi/{stem}.{extension}"))))
        .find(|(_, name)| fs::exists(source(name)).unwrap())
        .unwrap_or_else(|| panic!("tests/programs/papi has no program {stem}"))
}

/// Builds a program of `tests/programs/papi` into the job's `bin`, and returns its path.
pub fn build(job: &Job, stem: &str) -> String {
    let (include, lib) = (installed("include"), installed("lib"));
    build_with(job, stem, &["-I", &include, "-L", &lib, &format!("-Wl,-rpath,{lib}"), "-lpapi"])
}

/// Likewise, with `flags` to find a header and a library. A `flags:` comment adds to them.
pub fn build_with(job: &Job, stem: &str, flags: &[&str]) -> String {
    let (compiler, name) = find_program(stem);
    let program = job.path(&format!("bin/{stem}"));
    let mut command = job.command(&[compiler, "-O2", "-g", "-Wall", "-Werror", "-pthread"]);
    command.args([&source(&name), "-o", &program]).args(flags).args(header(&name, "flags:"));
    finish(&mut command).exited(0);
    program
}

/// Builds a self-checking program and runs it in an empty directory.
pub fn passes(stem: &str) {
    let job = Job::new();
    passed(job.bare(&[&build(&job, stem)]));
}

/// Judges a self-checking program's run. `None` is a reported skip.
#[track_caller]
pub fn passed(run: Finished) -> Option<Finished> {
    if run.status.code() != Some(SKIPPED) {
        assert!(run.status.success(), "{}\n{}{}", run.status, run.stdout, run.stderr);
        return Some(run);
    }
    let needed = run.stdout.lines().last().expect("a program that skips says what it needs");
    if needed.contains("hardware") || needed.contains("PMU") {
        skip_for_hardware(needed);
    } else {
        skip(needed);
    }
    None
}

/// A job that finds no PMU, whatever this machine has. `None` is a reported skip.
pub fn without_pmu() -> Option<Job> {
    Job::with_mounts("mount -t tmpfs none /sys/bus/event_source/devices")
}
