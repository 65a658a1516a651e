//! Children that cannot take the probe, or that have another.

use super::{CHORES, LOADER, build};
use crate::support::{Job, NONIUS, Report, assert_contains, is_root, skip, skip_for_hardware};

#[test]
fn a_32_bit_child_and_its_64_bit_child() {
    const LIBRARY: &str = "/usr/lib32/libc.so.6";
    if !cfg!(target_arch = "x86_64") {
        return skip_for_hardware("an x86-64 processor");
    }
    if !std::fs::exists(LIBRARY).unwrap() {
        return skip("the 32-bit C library");
    }
    let job = Job::new();
    build(&job, "narrow", &["-m32", "-nostdlib", "-fno-stack-protector", LIBRARY]);
    let script = "printf 12 > payload.dat; narrow; echo status $?; printf 3 >> payload.dat";
    let (run, report) = job.run_like_bare(&["sh", "-c", script]);
    assert_contains(&run.stdout, "status 3");
    assert_eq!(run.stderr, "");
    // The grandchild's five bytes are only in the kernel's totals.
    assert_eq!(report.payload(), (0, 3));
    let narrow = &report.processes[1];
    assert_eq!((&*narrow.argv[0], narrow.probed, narrow.exit_code), ("narrow", false, Some(3)));
    assert_contains(report.note("unprobed"), "narrow");
}

cases!(change_user: the_new_user_can_read_the_probe("755"), the_new_user_cannot_read_the_probe("700"));

fn change_user(_: &str, mode: &str) {
    if !is_root() {
        return skip("root, to change user");
    }
    // setpriv keeps its capabilities until the exec, which makes the probe seem within reach.
    let setpriv = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"];
    for (launcher, bytes) in [(&["change_user"][..], 302), (&setpriv, 2)] {
        let job = Job::new();
        build(&job, "change_user", &[]);
        job.compile("show_state.c");
        job.bare(&["install", "-d", "-m", mode, &job.path("cache")]).exited(0);
        let shell = ["sh", "-c", "printf 12 > payload.dat; \"$@\" sh -c 'id -u; show_state'", "sh"];
        let (run, report) = job.run_like_bare(&[&shell, launcher].concat());
        assert!(run.stdout.starts_with("65534\n"), "{run:#?}");
        assert_eq!(run.exited(0).stderr, "");
        assert_eq!(report.payload(), (0, bytes));
        assert_contains(report.note("unprobed"), "files not measured");
    }
}

#[test]
fn nonius_inside_nonius() {
    let job = Job::new();
    build(&job, "chores", &[]);
    let script = "rm -rf ../inner; \"$0\" run -q -o ../inner -- chores; printf 123 > outer";
    let (run, outer) = job.run_like_bare(&["sh", "-ec", script, NONIUS]);
    assert_contains(&run.exited(0).stdout, "1000 bytes");
    assert_eq!(Report::open(&job.path("inner"), &job.path("work")).payload(), CHORES);
    assert_eq!(outer.file("outer").write_bytes, 3);
    assert!(outer.files.iter().all(|file| file.path != "payload.dat"));
    assert_contains(outer.note("unprobed"), "under another `nonius run`");
}

#[test]
fn a_static_program_started_through_the_loader() {
    for launcher in [&[LOADER][..], &["env", LOADER, "--library-path", "."]] {
        let job = Job::new();
        let (_, report) =
            job.run_like_bare(&[launcher, &[&job.compile_static("show_state.c")]].concat());
        assert!(!report.processes[0].probed);
    }
}

#[test]
fn a_static_program_spawned_in_another_directory() {
    let job = Job::new();
    job.compile_static("show_state.c");
    let spawner = build(&job, "spawn_elsewhere", &[]);
    // The parent's directory has a namesake that could take the probe.
    let script = "cp /bin/true static; exec \"$0\" \"$1\" ./static";
    let (run, _) = job.run_like_bare(&["sh", "-c", script, &spawner, &job.path("bin")]);
    assert_eq!(run.exited(0).stdout.matches("LC_ALL=C").count(), 3);
}

#[test]
fn a_program_spawned_in_another_directory_is_measured() {
    let job = Job::new();
    job.script("append", &format!("#!/bin/sh\nprintf 1 >> {}", job.path("work/payload.dat")));
    let spawner = build(&job, "spawn_elsewhere", &[]);
    let (run, report) = job.run_like_bare(&[&spawner, &job.path("bin"), "./append"]);
    assert_eq!(run.stdout, "status 0\n".repeat(3));
    // The third way hides its directory from the parent.
    assert_eq!(report.payload(), (0, 2));
    assert_contains(report.note("unprobed"), "out of reach");
}
