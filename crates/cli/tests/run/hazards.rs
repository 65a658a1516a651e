//! The programs of `tests/programs/hazards`, each of which breaks some kind of monitor.

use crate::support::{Job, Report, header, source};
use std::fs;

macro_rules! hazards {
    ($($name:ident),+ $(,)?) => {
        const TESTED: &[&str] = &[$(stringify!($name)),+];
        mod by_default {
            cases!(super::check: $($name(&[])),+);
        }
        mod with_counters_and_events {
            cases!(super::check: $($name(&["-e", "task-clock,page-faults", "--trace"])),+);
        }
    };
}

hazards! {
    calls_as_libc,
    cancel_blocked_read,
    cancel_self,
    close_all_fds,
    custom_malloc_does_io,
    errno_preserved,
    exec_with_empty_env,
    exit_with_live_threads,
    fork_in_threads,
    fortified_read,
    io_before_main,
    kernel_side_copy,
    killed_midway,
    lowest_fd,
    lowest_fd_in_threads,
    many_threads,
    own_sigprof,
    pclose_while_flushing,
    python_worker_pool,
    spawn_stores_pid,
    static_binary,
    stdio_variants,
    vector_and_offset_io,
    vfork_exec,
    write_in_signal_handler,
}

/// Each hazard's name with its source file, as `compile` takes it.
pub fn all() -> Vec<(String, String)> {
    let paths = fs::read_dir(source("hazards")).unwrap().map(|entry| entry.unwrap().path());
    let names = paths.map(|path| {
        let (name, file) = (path.file_stem().unwrap(), path.file_name().unwrap());
        (name.display().to_string(), format!("hazards/{}", file.display()))
    });
    names.collect()
}

fn check(name: &str, options: &[&str]) {
    let (_, file) = all().into_iter().find(|(stem, _)| stem == name).unwrap();
    let mut job = Job::new();
    job.options(options);
    let (_, report) = if file.ends_with(".py") {
        job.run_like_bare(&["python3", &source(&file)])
    } else {
        job.run_like_bare(&[&job.compile(&file)])
    };
    assert_expected_bytes(&file, &report);
}

/// Checks the report against the `expect:` line of the hazard's header.
pub fn assert_expected_bytes(file: &str, report: &Report) {
    let expected = header(file, "expect:");
    if header(file, "flags:").contains(&"-static".to_owned()) {
        assert!(!report.processes[0].probed, "{file}");
        assert!(report.files.is_empty(), "{file}: {:#?}", report.files);
    } else if let [path, figures @ ..] = expected.as_slice() {
        let io = report.file(path);
        let measured = format!("read_bytes={} write_bytes={}", io.read_bytes, io.write_bytes);
        assert_eq!(measured, figures.join(" "), "{file}, measured and expected");
    }
}

#[test]
fn every_hazard_is_listed() {
    for (name, file) in all() {
        assert!(TESTED.contains(&name.as_str()), "add {file} to the list in {}", file!());
    }
}
