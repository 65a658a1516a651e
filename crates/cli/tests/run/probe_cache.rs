//! Where the probe library is stored for the loader.

use crate::support::{Job, NONIUS};
use std::fs;
use std::os::unix::fs::MetadataExt;

/// Measures a program with `nonius`, and returns the path of the probe that the program mapped.
pub fn preloaded(job: &Job, nonius: &str) -> String {
    let maps = job.bare(&[nonius, "run", "cat", "/proc/self/maps"]).exited(0);
    let line = maps.stdout.lines().find(|line| line.contains("libnonius-probe"));
    let line = line.unwrap_or_else(|| panic!("the probe was not loaded: {maps:#?}"));
    line[line.find('/').unwrap()..].to_owned()
}

#[test]
fn the_copy_is_written_once_and_mended_when_damaged() {
    let job = Job::new();
    let library = preloaded(&job, NONIUS);
    assert!(library.starts_with(&job.path("cache/nonius/")), "{library}");
    let (inode, content) = (fs::metadata(&library).unwrap().ino(), fs::read(&library).unwrap());
    assert_eq!(fs::metadata(preloaded(&job, NONIUS)).unwrap().ino(), inode);

    for damaged in [vec![0; content.len()], content[..100].to_vec()] {
        fs::write(&library, damaged).unwrap();
        assert_eq!(preloaded(&job, NONIUS), library);
        assert!(fs::read(&library).unwrap() == content);
    }
}

#[test]
fn the_home_directory_is_the_default() {
    let mut job = Job::new();
    job.wrap(&["env", "-u", "XDG_CACHE_HOME", &format!("HOME={}", job.path("work"))]);
    assert!(preloaded(&job, NONIUS).starts_with(&job.path("work/.cache/nonius/")));
}

mod an_unfit_cache_is_passed_over {
    cases!(super::check_passed_over:
        space("XDG_CACHE_HOME=\"$PWD/a b\""),
        colon("XDG_CACHE_HOME=$PWD/a:b"),
        relative("XDG_CACHE_HOME=cache"),
        writable_by_others("mkdir -p ../cache/nonius; chmod 777 ../cache/nonius"),
        symbolic_link("mkdir ../cache; ln -s ../bin ../cache/nonius"),
        noexec("mkdir ../cache; mount -t tmpfs -o noexec tmpfs ../cache"),
        read_only("mkdir ../cache; mount -t tmpfs -o ro tmpfs ../cache"),
        full("mkdir ../cache; mount -t tmpfs -o size=4k tmpfs ../cache"),
    );
}

fn check_passed_over(_: &str, setup: &str) {
    let Some(job) = Job::with_mounts(&format!("export TMPDIR=$PWD; {setup}")) else { return };
    let library = preloaded(&job, NONIUS);
    assert!(library.starts_with(&job.path("work/nonius-")), "{library}");
}

/// The probe's panic handler calls `abort`, and the linker drops it only if nothing can reach it.
#[test]
fn the_library_has_no_way_to_panic() {
    let job = Job::new();
    let library = preloaded(&job, NONIUS);
    let symbols = job.bare(&["nm", &library]).exited(0).stdout;
    let names: Vec<_> = symbols.split(['@', ' ', '\n']).collect();
    assert!(names.contains(&"__errno_location"), "{symbols}");
    assert!(!names.contains(&"abort") && !symbols.contains("panic"), "{symbols}");
}
