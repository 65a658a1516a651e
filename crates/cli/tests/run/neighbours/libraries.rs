//! Libraries that replace functions of the C library, preloaded or linked.

use super::{CHORES, build, succeeds};
use crate::support::{Job, assert_contains, skip};

cases!(allocator:
    jemalloc("libjemalloc.so.2", "MALLOC_CONF=background_thread:true"),
    tcmalloc("libtcmalloc_minimal.so.4", "TCMALLOC_RELEASE_RATE=10"),
);

/// `setting` makes the allocator busier.
fn allocator(name: &str, library: &str, setting: &str) {
    let preload = format!("LD_PRELOAD={library}");
    if !succeeds(&Job::new(), &[&preload, "grep", "-q", name, "/proc/self/maps"]) {
        return skip(library);
    }
    let linked = ["-Wl,--no-as-needed", &format!("-l:{library}")];
    for (flags, variables) in [(&linked[..], &[setting][..]), (&[], &[setting, &preload])] {
        let mut job = Job::new();
        let program = build(&job, "chores", flags);
        job.wrap(&[&["env"], variables].concat());
        let (run, report) = job.run_like_bare(&[&program]);
        run.exited(0);
        assert_eq!(report.payload(), CHORES);
    }
}

#[test]
fn a_linked_librarys_wrappers_are_called() {
    let job = Job::new();
    let program = build(&job, "call_rivals", &[&job.compile("neighbours/rival.c")]);
    let (run, report) = job.run_like_bare(&[&program]);
    for name in "system popen pclose execv execvp wait waitpid wait3 waitid".split(' ') {
        assert_contains(&run.stdout, &format!("my {name}\n"));
    }
    assert_contains(report.note("unseen-launches"), "6 programs");
    assert_eq!(report.payload(), (0, 10));
}

#[test]
fn a_preloaded_librarys_wrappers_are_called_and_children_are_measured() {
    let job = Job::new();
    let preload = format!("LD_PRELOAD={}", job.compile("neighbours/rival.c"));
    let (run, report) = job.run_like_bare(&["env", &preload, &build(&job, "call_rivals", &[])]);
    assert_contains(&run.exited(0).stdout, "my system\n");
    assert!(report.exactly::<7>().iter().all(|process| process.probed));
    assert_eq!(report.payload(), (0, 10));
}
