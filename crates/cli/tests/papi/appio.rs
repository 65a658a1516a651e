//! The appio component, in each way that a program can come by the library.

use crate::support::{
    Io, Job, NONIUS, assert_contains, build, build_with, installed, passed, source,
};

/// Each changes the names that a program's calls are bound to, or when and where they are bound.
const BUILDS: [&[&str]; 4] = [
    &["-U_FORTIFY_SOURCE", "-Wl,-z,lazy"],
    &["-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2", "-Wl,-z,relro,-z,now"],
    &["-D_FILE_OFFSET_BITS=64", "-D_FORTIFY_SOURCE=2", "-fno-plt"],
    &["-fno-pie", "-no-pie"],
];

programs!(appio_sets);

/// The flags that link the library in that way.
fn linking(way: &[&str]) -> Vec<String> {
    let (include, lib) = (installed("include"), installed("lib"));
    let common = ["-I", &include, "-L", &lib, &format!("-Wl,-rpath,{lib}")];
    common.iter().chain(way).map(|&flag| flag.to_owned()).collect()
}

fn build_linked(job: &Job, stem: &str, way: &[&str]) -> String {
    build_with(job, stem, &linking(way).iter().map(String::as_str).collect::<Vec<_>>())
}

/// Builds `lib{name}.so`, and returns the flag with which a program finds it.
fn build_library(job: &Job, name: &str, way: &[&str]) -> String {
    let built = build_linked(job, &format!("appio_{name}"), &[&["-shared", "-fPIC"], way].concat());
    std::fs::rename(built, job.path(&format!("lib{name}.so"))).unwrap();
    format!("-Wl,-L,{0},-rpath,{0}", job.path(""))
}

fn events_are_exact(job: &Job, way: &[&str]) {
    for flags in BUILDS {
        let program = build_linked(job, "appio_events", &[flags, way].concat());
        for descriptors in ["low", "high"] {
            job.empty_work();
            passed(job.bare(&[&program, descriptors]));
        }
    }
    // The probe's wrappers are then in the way as well, and it must still see each call once.
    job.empty_work();
    passed(job.run(&[&job.path("bin/appio_events")]));
    if !way.contains(&"-static") {
        assert_eq!(job.report().file("copy"), Io::written(2, 50));
    }
}

#[test]
fn every_event_is_exact_with_the_shared_library() {
    events_are_exact(&Job::new(), &[&source("papi/appio_tool.c"), "-lpapi"]);
}

#[test]
fn every_event_is_exact_in_a_static_program() {
    events_are_exact(&Job::new(), &[&source("papi/appio_tool.c"), "-static", "-lpapi"]);
}

#[test]
fn every_event_is_exact_with_the_archive_in_a_dynamic_program() {
    events_are_exact(&Job::new(), &[&source("papi/appio_tool.c"), &installed("lib/libpapi.a")]);
}

#[test]
fn every_event_is_exact_through_an_indirect_dependency() {
    let job = Job::new();
    events_are_exact(&job, &[&build_library(&job, "tool", &["-lpapi"]), "-ltool"]);
}

#[test]
fn every_event_is_exact_after_dlopen() {
    let job = Job::new();
    events_are_exact(&job, &[&build_library(&job, "tool", &["-lpapi"]), "-DOPENED", "-ldl"]);
}

#[test]
fn sets_work_in_a_static_program() {
    let job = Job::new();
    passed(job.bare(&[&build_linked(&job, "appio_sets", &["-static", "-lpapi"])]));
}

#[test]
fn sets_work_beside_the_probe() {
    let job = Job::new();
    passed(job.run(&[&build(&job, "appio_sets")]));
}

#[test]
fn calls_that_are_bound_later_are_seen() {
    let job = Job::new();
    build_library(&job, "plugin", &[]);
    let (search, tool) = (build_library(&job, "tool", &["-lpapi"]), source("papi/appio_tool.c"));
    for way in [&["-ltool"][..], &[&tool, "-lpapi"]] {
        let program = build_linked(&job, "appio_late", &[&[&search, "-ldl"], way].concat());
        assert_eq!(job.bare(&[&program]).exited(0).stdout, "abcdef");
    }
}

#[test]
fn an_event_is_refused_where_calls_cannot_be_seen() {
    let job = Job::new();
    let program = build_linked(&job, "appio_own_write", &["-ldl"]);
    for (way, reason) in [("dlopen", "defines `write` itself"), ("dlmopen", "loaded by dlmopen")] {
        let run = job.bare(&[&program, way, &installed("lib/libpapi.so")]).exited(0);
        assert_contains(&run.stderr, reason);
    }
}

#[test]
fn a_static_program_keeps_its_own_definition_of_a_call() {
    let job = Job::new();
    job.write("own.c", "int send(void) { return 0; }\n");
    let flags = [&job.path("own.c"), "-static", "-lpapi"];
    job.bare(&[&build_linked(&job, "first_count", &flags)]).exited(0);
}

#[test]
fn nonius_run_gives_the_numbers_of_the_library() {
    let mut job = Job::new();
    let listing = job.bare(&[NONIUS, "events", "appio:::"]).exited(0).stdout;
    let names: Vec<_> =
        listing.split_whitespace().filter(|it| it.starts_with("appio:::")).collect();
    assert_eq!(names.len(), 53, "{listing}");
    job.options(&["-e", &names.join(",")]);
    let program = build(&job, "appio_totals");
    let printed = job.run(&[&[program.as_str()], &names[..]].concat()).exited(0).stdout;
    let mut numbers = printed.lines().map(|line| line.parse::<u64>().unwrap());
    let (report, tid) = (job.report(), numbers.next().unwrap());
    for name in names {
        let (library, probe) =
            (numbers.next().unwrap(), report.thread(tid).counters[name].unwrap());
        assert!(library > 0, "the steps leave out {name}");
        // The probe's wrappers enclose the library's, and so does their time.
        assert!(
            probe == library || name.ends_with("_USEC") && probe > library,
            "{name}: {probe}, {library}"
        );
    }
}
