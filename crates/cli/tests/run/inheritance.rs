//! A measured program inherits just what it would bare.

use crate::support::{Finished, Io, Job, assert_contains};

cases!(check:
    nothing_special(":", "descriptor 2:"),
    odd_environment("export EMPTY= NONIUS_MINE=kept LINES_2='a\nb'", "NONIUS_MINE=kept"),
    empty_preload("export LD_PRELOAD=", "LD_PRELOAD=\n"),
    extra_descriptors("exec 3< /dev/zero 7>> log", "descriptor 7:"),
    closed_input("exec <&-", "descriptor 1:"),
    closed_input_and_errors("exec <&- 2>&-", "descriptor 1:"),
    ignored_signals("trap '' HUP INT PIPE TERM USR1", "ignored 13"),
    ignored_children("set -- env --ignore-signal=CHLD \"$@\"", "ignored 17"),
    blocked_signals("set -- env --block-signal=INT,TERM,CHLD,USR2 \"$@\"", "blocked 15"),
    limits_and_umask("ulimit -S -n 300; ulimit -S -s 4000; umask 027", "umask 27"),
);

/// `sign` shows that the setup took effect.
fn check(_: &str, setup: &str, sign: &str) {
    // As the command itself, and after a further exec.
    for launcher in [&[][..], &["env"]] {
        let mut job = Job::new();
        let program = job.compile("show_state.c");
        job.wrap_in_shell(setup);
        let (run, report) = job.run_like_bare(&[launcher, &[&program]].concat());
        assert_contains(&run.stdout, sign);
        assert!(report.processes[0].probed);
        assert_eq!(report.processes[0].exit_code, Some(0));
    }
}

#[test]
fn the_users_own_preload_is_kept() {
    let mut job = Job::new();
    job.compile("show_state.c");
    job.wrap(&["env", &format!("LD_PRELOAD={}", job.compile("user_preload.c"))]);
    let (run, report) = job.run_like_bare(&["sh", "-c", "show_state; printf 123 > payload.dat"]);
    assert_contains(&run.stdout, "loaded in sh\nloaded in show_state\n");
    assert_eq!(report.payload(), (0, 3));
}

#[test]
fn a_preload_that_the_program_sets_is_kept() {
    let job = Job::new();
    let preload = format!("LD_PRELOAD={}", job.compile("user_preload.c"));
    let (run, report) = job.run_like_bare(&["env", &preload, &job.compile("start.c"), "execv"]);
    assert_contains(&run.stdout, "loaded in start\nloaded in start\n");
    assert_eq!(report.payload(), (0, 123));
}

#[test]
fn inherited_descriptors_are_measured() {
    let mut job = Job::new();
    job.wrap_in_shell("printf 1234567 > input; exec < input 7> output");
    let (_, report) = job.run_like_bare(&["sh", "-c", "exec dd bs=4 status=none >&7"]);
    assert_eq!(report.file("input"), Io::read(3, 7));
    assert_eq!(report.file("output"), Io::written(2, 7));
}

#[test]
fn a_list_of_libraries_leaves_out_the_probe() {
    let loader = match std::env::consts::ARCH {
        "x86_64" => "/lib64/ld-linux-x86-64.so.2",
        _ => "/lib/ld-linux-aarch64.so.1",
    };
    let commands: [&[&str]; 4] = [
        &["ldd", "/bin/true"],
        &["env", "LD_TRACE_LOADED_OBJECTS=1", "/bin/true"],
        &[loader, "--list", "/bin/true"],
        &["env", loader, "--list", "/bin/true"],
    ];
    for command in commands {
        let job = Job::new();
        // The addresses differ from run to run.
        let names = |run: Finished| -> Vec<String> {
            let listing = run.exited(0).stdout;
            listing.lines().map(|line| line.split(" (").next().unwrap().to_owned()).collect()
        };
        let bare = names(job.bare(command));
        assert_contains(&bare.concat(), "libc.so.6");
        assert_eq!(names(job.run(command)), bare);
    }
}
