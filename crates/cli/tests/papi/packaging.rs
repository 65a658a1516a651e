//! The installed files, and the ways to build and load with them.

use crate::support::{Job, NONIUS, assert_contains, build, build_with, finish, installed, source};
use std::collections::BTreeSet;
use std::fs;

const RELEASES: [&str; 6] = ["5", "6.0", "7.0", "7.1", "7.2", "7.3"];

programs!(first_count, unwinding);

/// The names that `nm` lists with these arguments.
pub fn symbols(arguments: &[&str]) -> BTreeSet<String> {
    let listing = Job::new().bare(&[&["nm", "-P"], arguments].concat()).exited(0).stdout;
    let names = listing.lines().filter_map(|line| line.split_once(' '));
    names.map(|(name, _)| name.to_owned()).collect()
}

fn all_exports() -> BTreeSet<String> {
    symbols(&["-D", "--defined-only", &installed("lib/libpapi.so")])
}

/// Without the wrappers of the C library's functions.
pub fn exports() -> BTreeSet<String> {
    let c_library = Job::new().bare(&["cc", "-print-file-name=libc.so.6"]).exited(0).stdout;
    let wrapped = symbols(&["-D", "--defined-only", "--without-symbol-versions", c_library.trim()]);
    &all_exports() - &wrapped
}

pub fn dynamic_section(job: &Job, file: &str) -> String {
    job.bare(&["readelf", "-d", file]).exited(0).stdout
}

#[test]
fn the_header_is_strict_c_and_cpp() {
    let job = Job::new();
    job.write("work/use", "#include <papi.h>\nint preset(void) { return IS_PRESET(PAPI_END); }\n");
    for (language, standard) in
        [("c", "c89"), ("c", "c99"), ("c", "c2x"), ("c++", "c++98"), ("c++", "c++20")]
    {
        let mut command = job.command(&["cc", "-fsyntax-only", "-I", &installed("include")]);
        command.args(["-Wall", "-Wextra", "-pedantic", "-Werror", &format!("-std={standard}")]);
        finish(command.args(["-x", language, "use"])).exited(0);
    }
}

#[test]
fn the_exports_are_the_declared_calls_the_fortran_routines_and_wrappers() {
    let prototypes = crate::header_facts::prototypes(&installed("include"));
    let declared: BTreeSet<_> = prototypes.into_keys().collect();
    assert_eq!(declared.len(), 96);
    assert_eq!(symbols(&["-g", "--defined-only", &installed("lib/libpapi.a")]), all_exports());
    let mut exports = exports();
    exports.retain(|name| !name.to_lowercase().starts_with("papif_"));
    assert_eq!(exports, declared);
}

#[test]
fn a_new_program_needs_7_2_which_stays_loaded() {
    let job = Job::new();
    assert_contains(&dynamic_section(&job, &build(&job, "first_count")), "[libpapi.so.7.2]");
    assert_contains(&dynamic_section(&job, &installed("lib/libpapi.so")), "NODELETE");
}

#[test]
fn a_program_of_each_release_finds_its_library_and_its_layouts() {
    let (job, lib) = (Job::new(), installed("lib"));
    for release in RELEASES {
        let name = format!("libpapi.so.{release}");
        let library = format!("{lib}/{name}");
        let program = build_with(&job, "release", &[&library, "-ldl"]);
        assert_contains(&dynamic_section(&job, &program), &format!("[{name}]"));
        for setting in [format!("LD_LIBRARY_PATH={lib}"), format!("LD_PRELOAD={library}")] {
            let run = job.bare(&["env", &setting, &program, release]).exited(0);
            assert_eq!(run.stdout.trim(), library);
        }
    }
}

#[test]
fn ldconfig_finds_each_soname() {
    // With these options it looks at one directory and changes nothing.
    let listing = Job::new().bare(&["/sbin/ldconfig", "-nXv", &installed("lib")]).exited(0);
    for release in RELEASES {
        assert_contains(
            &listing.stdout,
            &format!("libpapi.so.{release} -> libpapi.so.{release}\n"),
        );
    }
    assert_eq!(listing.stderr, "");
}

#[test]
fn the_archive_links_by_its_name_alone() {
    let (job, include, lib) = (Job::new(), installed("include"), installed("lib"));
    for how in [&["-static", "-lpapi"][..], &["-Wl,-Bstatic", "-lpapi", "-Wl,-Bdynamic"]] {
        let program =
            build_with(&job, "first_count", &[&["-I", &include, "-L", &lib], how].concat());
        assert!(!dynamic_section(&job, &program).contains("libpapi"));
        job.bare(&[&program]).exited(0);
    }
}

#[test]
fn the_archive_keeps_its_unwinding_tables() {
    let job = Job::new();
    let flags = ["-I", &installed("include"), &installed("lib/libpapi.a")];
    job.bare(&[&build_with(&job, "unwinding", &flags)]).exited(0);
}

#[test]
fn the_archive_links_into_a_shared_library() {
    let job = Job::new();
    let whole = ["-Wl,--whole-archive", &installed("lib/libpapi.a"), "-Wl,--no-whole-archive"];
    let tool = job.path("libtool.so");
    job.bare(&[&["cc", "-shared", "-o", &tool][..], &whole].concat()).exited(0);
    job.bare(&[&build_with(&job, "first_count", &["-I", &installed("include"), &tool])]).exited(0);
}

#[test]
fn the_archive_links_beside_another_rust_library() {
    let job = Job::new();
    let (other, ours) = (job.path("libother.a"), installed("lib/libpapi.a"));
    job.write(
        "other.rs",
        r#"#[no_mangle]
        pub extern "C" fn other() { let _ = std::panic::catch_unwind(|| panic!("caught")); }"#,
    );
    let mut rustc = std::process::Command::new("rustc");
    finish(rustc.args(["--crate-type=staticlib", "-o", &other, &job.path("other.rs")])).exited(0);
    for [first, second] in [[&other, &ours], [&ours, &other]] {
        let flags = ["-I", &installed("include"), "-Wl,-u,other,-init,other", first, second];
        let run = job.bare(&[&build_with(&job, "first_count", &flags)]).exited(0);
        assert_contains(&run.stderr, "caught");
    }
}

/// Installs, then moves the prefix to the path that it returns.
pub fn moved_prefix(job: &Job) -> String {
    job.bare(&[NONIUS, "install", "--prefix", "first"]).exited(0);
    fs::rename(job.path("work/first"), job.path("moved")).unwrap();
    job.path("moved")
}

#[test]
fn pkg_config_describes_a_moved_prefix() {
    let job = Job::new();
    let prefix = moved_prefix(&job);
    let search = format!("PKG_CONFIG_PATH={prefix}/lib/pkgconfig");
    let flags = job.bare(&["env", &search, "pkg-config", "--cflags", "--libs", "papi = 7.2.0.0"]);
    let flags = flags.exited(0).stdout;
    let program = build_with(&job, "first_count", &flags.split_whitespace().collect::<Vec<_>>());
    job.bare(&["env", &format!("LD_LIBRARY_PATH={prefix}/lib"), &program]).exited(0);
}

#[test]
fn cmake_finds_a_moved_prefix() {
    let job = Job::new();
    let project = "cmake_minimum_required(VERSION 3.10)\n\
                   project(user C)\n\
                   find_package(PAPI 7.3 QUIET)\n\
                   if(PAPI_FOUND)\n message(FATAL_ERROR \"too new a version\")\n endif()\n\
                   find_package(PAPI 6.0 REQUIRED)\n\
                   add_executable(by_target ${SOURCE})\n\
                   target_link_libraries(by_target PAPI::PAPI)\n\
                   add_executable(by_variables ${SOURCE})\n\
                   target_include_directories(by_variables PRIVATE ${PAPI_INCLUDE_DIRS})\n\
                   target_link_libraries(by_variables ${PAPI_LIBRARIES})\n";
    job.write("CMakeLists.txt", project);
    let prefix = format!("-DCMAKE_PREFIX_PATH={}", moved_prefix(&job));
    let program = format!("-DSOURCE={}", source("papi/first_count.c"));
    job.bare(&["cmake", &prefix, &program, ".."]).exited(0);
    job.bare(&["cmake", "--build", "."]).exited(0);
    for name in ["work/by_target", "work/by_variables"] {
        assert_contains(&dynamic_section(&job, &job.path(name)), "[libpapi.so.7.2]");
        job.bare(&[&job.path(name)]).exited(0);
    }
}

#[test]
fn another_papi_in_the_prefix_is_kept() {
    let job = Job::new();
    fs::create_dir(job.path("work/include")).unwrap();
    job.write("work/include/papi.h", "theirs");
    let said = job.bare(&[NONIUS, "install", "--prefix", "."]).exited(0).stdout;
    assert_contains(&said, "choose another --prefix");
    assert_eq!(fs::read_to_string(job.path("work/include/papi.h")).unwrap(), "theirs");
    assert!(job.has("work/bin/nonius") && !job.has("work/lib/libpapi.so.7.2"));
}
