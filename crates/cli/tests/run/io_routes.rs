//! Calls and bytes are exact by every route to the kernel.

use crate::support::strace::DataFiles;
use crate::support::{Io, Job, Report};

fn measure(arguments: &[&str]) -> Report {
    let job = Job::new();
    let (run, report) = job.run_like_bare(&[&[&*job.compile("io_routes.c")], arguments].concat());
    run.exited(0);
    report
}

cases!(check:
    descriptor_printf(&[("first", Io::written(2, 120))]),
    unbuffered_stdio(&[("first", Io::written(50, 50))]),
    raw_system_calls(&[("first", Io::written(1, 100) + Io::read(1, 30))]),
    sockets(&[("socket", Io::written(5, 63) + Io::read(5, 63))]),
    sendfile_to_socket(&[
        ("first", Io::written(1, 3000) + Io::read(2, 3000)),
        ("socket", Io::written(2, 3000)),
    ]),
    splice_through_pipe(&[
        ("first", Io::written(1, 3000) + Io::read(1, 2000)),
        ("pipe", Io::written(1, 2000) + Io::read(1, 500)),
        ("second", Io::written(1, 500)),
    ]),
    peeks(&[("socket", Io::written(1, 10) + Io::read(4, 10))]),
    vmsplice_both_ways(&[("pipe", Io::written(1, 700) + Io::read(1, 300))]),
    duplicates(&[("first", Io::written(6, 63)), ("second", Io::written(1, 1000))]),
    high_descriptors(&first_then_second()),
    passed_over_socket(&first_then_second()),
    spawn_redirection(&[("first", Io::written(1, 100))]),
    relative_paths(&[("first", Io::written(2, 120))]),
    reuse_after_closedir(&[("second", Io::written(1, 20))]),
);

fn first_then_second() -> [(&'static str, Io); 2] {
    [("first", Io::written(1, 100)), ("second", Io::written(1, 20))]
}

fn check(route: &str, expected: &[(&str, Io)]) {
    assert_io(&measure(&[route]), expected);
}

fn assert_io(report: &Report, expected: &[(&str, Io)]) {
    for &(name, io) in expected {
        let is_kind = matches!(name, "pipe" | "socket");
        assert_eq!(
            if is_kind { report.all_of_kind(name) } else { report.file(name) },
            io,
            "{name}"
        );
    }
}

mod number_reused_after {
    cases!(super::check_reuse:
        close, fclose, freopen, close_range, closefrom, raw_close, raw_close_range, other_thread,
    );
}

fn check_reuse(way: &str) {
    assert_io(&measure(&["reuse", way]), &first_then_second());
}

mod runtime {
    cases!(super::check_runtime:
        cpp("streams.cpp", &[], 1),
        fortran("records.f90", &[], 2),
        wide_stdio("io_routes.c", &["wide_stdio"], 1),
    );
}

/// A runtime chooses its own buffer sizes, so strace gives the figures.
fn check_runtime(_: &str, source: &str, arguments: &[&str], files: usize) {
    let job = Job::new();
    let program = job.compile(source);
    let command = [&[&*program], arguments].concat();
    let traced = DataFiles::trace(&job, &command);
    assert_eq!(traced.count(), files);
    job.empty_work();
    traced.assert_same_in(&job.run_like_bare(&command).1);
}

#[test]
fn each_of_twenty_thousand_files_has_its_row() {
    let report = measure(&["many_files"]);
    assert_eq!(report.files.len(), 20_000);
    for file in &report.files {
        let number: u64 = file.path.strip_prefix("file-").unwrap().parse().unwrap();
        assert_eq!(file.io, Io::written(1, 1 + number % 100), "{}", file.path);
    }
}

#[test]
fn both_ends_of_a_pipe_are_one_row_with_the_time_spent_waiting() {
    let job = Job::new();
    // The writer sleeps only once the reader is running.
    let script = "(until [ -e go ]; do :; done; sleep 1; echo x) | (: > go; read -r line)";
    let (_, report) = job.run_like_bare(&["sh", "-c", script]);
    let pipes: Vec<_> = report.files.iter().filter(|file| file.kind == "pipe").collect();
    let [pipe] = pipes[..] else { panic!("{pipes:#?}") };
    assert_eq!(pipe.io, Io::written(1, 2) + Io::read(2, 2));
    assert!((500_000_000..report.wall_ns).contains(&pipe.read_ns), "{pipe:#?}");
    assert!((1..pipe.read_ns).contains(&pipe.write_ns), "{pipe:#?}");
}

#[test]
fn odd_names_and_devices_are_reported_as_they_are() {
    let job = Job::new();
    let name = "a \"quoted\", naïve\nname";
    let (_, report) = job.run_like_bare(&[
        "dd",
        "if=/dev/zero",
        &format!("of={name}"),
        "bs=10",
        "count=3",
        "status=none",
    ]);
    assert_eq!(report.file(name), Io::written(3, 30));
    assert_eq!(report.file("/dev/zero"), Io::read(3, 30));
    assert_eq!(report.all_of_kind("device"), Io::read(3, 30));
}
