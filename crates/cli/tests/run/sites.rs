//! Bytes on source lines. A comment such as `site: write=6 inner` in a program of
//! `programs/sites` gives the bytes of `payload.dat` that its line moves, and perhaps its function.

use crate::support::{Job, Report, Site, source};
use std::collections::BTreeMap;
use std::fs;

const OPTIMISED: &str = "-g -O2 -fomit-frame-pointer";

/// The bytes read and written, by some key.
type Bytes<Key> = BTreeMap<Key, (u64, u64)>;

struct Mark {
    line: u32,
    bytes: (u64, u64),
    function: Option<String>,
}

fn path(program: &str) -> String {
    source(&format!("sites/{program}"))
}

fn marks(program: &str) -> Vec<Mark> {
    let text = fs::read_to_string(path(program)).unwrap();
    let marks = text.lines().zip(1..).filter_map(|(text, line)| {
        let (direction, rest) = text.split_once(" site: ")?.1.split_once('=').unwrap();
        let mut words = rest.splitn(2, ' ');
        let count = words.next().unwrap().parse().unwrap();
        let bytes = if direction == "read" { (count, 0) } else { (0, count) };
        Some(Mark { line, bytes, function: words.next().map(str::to_owned) })
    });
    marks.collect()
}

fn sum<Key: Ord>(parts: impl IntoIterator<Item = (Key, (u64, u64))>) -> Bytes<Key> {
    let mut sums = Bytes::new();
    for (key, (read, written)) in parts {
        let sum = sums.entry(key).or_default();
        *sum = (sum.0 + read, sum.1 + written);
    }
    sums
}

/// Those that moved bytes of `payload.dat`.
fn sites(report: &Report) -> Vec<&Site> {
    let files = report.files.iter().filter(|file| file.path == "payload.dat");
    files.flat_map(|file| &file.sites).filter(|site| bytes(site) != (0, 0)).collect()
}

fn bytes(site: &Site) -> (u64, u64) {
    (site.read_bytes, site.write_bytes)
}

fn written(report: &Report) -> u64 {
    sites(report).iter().map(|site| site.write_bytes).sum()
}

/// Asserts that the marked lines moved their bytes, and that nothing else moved any.
#[track_caller]
pub fn assert_marked_lines(program: &str, report: &Report) {
    let (sites, marks) = (sites(report), marks(program));
    let found = sum(sites.iter().map(|site| (site.line, bytes(site))));
    assert_eq!(found, sum(marks.iter().map(|mark| (Some(mark.line), mark.bytes))), "{sites:#?}");
    for site in sites {
        assert_eq!((site.file.clone(), site.in_runtime), (Some(path(program)), false));
        let mark = marks.iter().find(|mark| Some(mark.line) == site.line).unwrap();
        assert!(mark.function.is_none() || site.function == mark.function, "{site:#?}");
    }
}

/// Builds `bin/OUTPUT`.
fn build(job: &Job, program: &str, flags: &str, output: &str) -> String {
    let rustc = std::path::Path::new(env!("CARGO")).with_file_name("rustc");
    let compiler: &[&str] = match program.rsplit('.').next() {
        Some("cpp") => &["g++", "-pthread"],
        Some("f90") => &["gfortran"],
        Some("rs") => &[rustc.to_str().unwrap(), "--edition=2021"],
        _ => &["cc", "-pthread"],
    };
    let (path, output) = (path(program), job.path(&format!("bin/{output}")));
    let flags: Vec<_> = flags.split(' ').collect();
    job.bare(&[compiler, &[&path, "-o", &output], &flags].concat()).exited(0);
    output
}

/// Builds `bin/program`, changes it with a shell command in that directory, and measures it.
fn measure(program: &str, flags: &str, change: &str) -> (Job, Report) {
    let job = Job::new();
    build(&job, program, flags, "program");
    job.bare(&["sh", "-ec", &format!("cd ../bin; {change}")]).exited(0);
    job.run(&["program"]).exited(0);
    let report = job.report();
    (job, report)
}

fn check(_name: &str, program: &str, flags: &str) {
    assert_marked_lines(program, &measure(program, flags, "").1);
}

cases!(check:
    c_unoptimised("direct.c", "-g -O0"),
    c_optimised("direct.c", OPTIMISED),
    c_fortified_at_a_fixed_address("direct.c", "-g -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -no-pie"),
    c_with_compressed_dwarf_4("direct.c", "-gdwarf-4 -gz -O2"),
    threads_signals_and_forks("concurrent.c", OPTIMISED),
    tail_calls("tail_calls.c", OPTIMISED),
    tail_calls_in_dwarf_4("tail_calls.c", "-gdwarf-4 -O2"),
    cpp_unoptimised("streams.cpp", "-g -O0"),
    cpp_with_a_static_runtime("streams.cpp", "-g -O2 -static-libstdc++ -static-libgcc"),
    cpp_with_split_dwarf("streams.cpp", "-g -O2 -gsplit-dwarf"),
    fortran_unoptimised("records.f90", "-g -O0"),
    fortran_optimised("records.f90", OPTIMISED),
    fortran_with_a_static_runtime("records.f90", "-g -O2 -static-libgfortran"),
    rust_unoptimised("files.rs", "-g"),
    rust_optimised("files.rs", "-g -O"),
    rust_with_v0_names("files.rs", "-g -Copt-level=1 -Csymbol-mangling-version=v0"),
);

fn check_separate_debug_file(_name: &str, program: &str, flags: &str) {
    let split = "mkdir .debug
        objcopy --only-keep-debug --compress-debug-sections program .debug/program.debug
        objcopy --strip-all --add-gnu-debuglink=.debug/program.debug program";
    assert_marked_lines(program, &measure(program, flags, split).1);
}

cases!(check_separate_debug_file:
    debug_file_by_build_id("records.f90", "-g -O2 -static-libgfortran -Wl,--build-id"),
    debug_file_by_checksum("tail_calls.c", "-g -O2 -Wl,--build-id=none"),
);

#[test]
fn without_debug_information_sites_are_symbols() {
    let (_job, report) = measure("concurrent.c", "-O2", "");
    let sites = sites(&report);
    assert!(sites.iter().all(|site| site.file.is_none() && site.line.is_none()), "{sites:#?}");
    let marked = marks("concurrent.c").into_iter().map(|mark| (mark.function, mark.bytes));
    assert_eq!(sum(sites.iter().map(|site| (site.function.clone(), bytes(site)))), sum(marked));
}

#[test]
fn a_stripped_program_has_offsets_that_addr2line_resolves() {
    let (job, report) = measure("concurrent.c", OPTIMISED, "cp program whole; strip program");
    let lines = sites(&report).into_iter().map(|site| {
        assert_eq!((&site.function, site.line, site.in_runtime), (&None, None, false));
        assert_eq!(site.module, Some(job.path("bin/program")));
        let offset = format!("{:#x}", site.offset.unwrap());
        let place = job.bare(&["addr2line", "-e", "../bin/whole", &offset]).exited(0).stdout;
        let line = place.rsplit(':').next().unwrap().split_whitespace().next().unwrap();
        (line.parse::<u32>().unwrap(), bytes(site))
    });
    assert_eq!(sum(lines), sum(marks("concurrent.c").iter().map(|mark| (mark.line, mark.bytes))));
}

#[test]
fn cpp_optimised() {
    let (_job, report) = measure("streams.cpp", OPTIMISED, "");
    assert_marked_lines("streams.cpp", &report);
    let site = sites(&report).into_iter().find(|site| site.write_bytes == 13).unwrap();
    assert_eq!(site.function.as_deref(), Some("main::{lambda}::operator()"));
}

fn check_flush_at_exit(_name: &str, change: &str) {
    let (_job, report) = measure("at_exit.c", OPTIMISED, change);
    let [site] = sites(&report)[..] else { panic!("{report:#?}") };
    assert_eq!((site.function.as_deref(), site.in_runtime), (Some("exit"), true), "{site:#?}");
    assert_eq!(bytes(site), (0, 37));
}

cases!(check_flush_at_exit: flush_at_exit(""), flush_at_exit_when_stripped("strip program"));

fn plugin_job() -> Job {
    let job = Job::new();
    build(&job, "host.c", "-O2 -ldl", "host");
    build(&job, "plugin.c", "-g -O2 -shared -fPIC -DFIRST", "first.so");
    build(&job, "plugin.c", "-g -O2 -shared -fPIC", "other.so");
    job
}

#[test]
fn libraries_that_take_turns_at_one_address() {
    let job = plugin_job();
    let [first, other] = ["bin/first.so", "bin/other.so"].map(|name| job.path(name));
    let output = job.run(&["host", &first, &other, &first, &other]).exited(0);
    assert_eq!(output.stdout, "same address\n");
    assert_marked_lines("plugin.c", &job.report());
}

#[test]
fn libraries_by_relative_paths_that_are_deleted() {
    let job = plugin_job();
    let [first, other] = ["../bin/first.so", "../bin/other.so"];
    let mut running = job.start(&["host", "delete", first, other, first, other]);
    job.wait_for_report("the libraries are seen", |report| written(report) == 104);
    job.write("work/go", "");
    running.finish().exited(0);
    assert!(!job.has("bin/first.so"));
    assert_marked_lines("plugin.c", &job.report());
}

#[test]
fn sites_stay_the_same_once_the_probe_knows_the_users_frames() {
    let job = Job::new();
    let mut running = job.start(&[&build(&job, "long_run.cpp", OPTIMISED, "program")]);
    job.wait_for_report("the first calls are seen", |report| written(report) == 5000);
    job.write("work/go", "");
    running.finish().exited(0);
    assert_marked_lines("long_run.cpp", &job.report());
}
