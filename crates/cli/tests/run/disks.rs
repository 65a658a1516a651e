//! A full or unwritable disk is reported, never harms the program, and costs no summary.

use crate::support::{Job, NONIUS, assert_contains};

const SMALL_DISK: &str = "mkdir ../disk; mount -t tmpfs -o size=256k tmpfs ../disk";
const FILL: &str = "cat /dev/zero > ../disk/filler 2> /dev/null || :";
const NO_SPACE: &str = "No space left on device";

cases!(check:
    full_from_the_start(FILL, ":", NO_SPACE),
    // The children's records need more room than is left in the page that the log has begun.
    filled_by_the_program(":", &format!("{FILL}; for i in $(seq 300); do /bin/true; done"), NO_SPACE),
    read_only("mount -o remount,ro,bind ../disk", ":", "Read-only file system"),
);

fn check(_: &str, before: &str, during: &str, cause: &str) {
    let Some(job) = Job::with_mounts(&format!("{SMALL_DISK}; {before}")) else { return };
    let script = format!("{during}; seq 100000 > payload.dat; echo unharmed; exit 3");
    let run = job.bare(&[NONIUS, "run", "-o", "../disk/run", "sh", "-c", &script]).exited(3);
    assert_eq!(run.stdout, "unharmed\n");
    for part in [cause, "disk/run", "payload.dat"] {
        assert_contains(&run.stderr, part);
    }
}

#[test]
fn a_full_dev_shm_does_not_harm_the_program() {
    let setup =
        "mount -t tmpfs -o size=4k tmpfs /dev/shm; head -c 4096 /dev/zero > /dev/shm/filler";
    let Some(job) = Job::with_mounts(setup) else { return };
    let (_, report) = job.run_like_bare(&[&job.compile("hazards/many_threads.c")]);
    assert_eq!(report.payload(), (0, 32_000));
}

#[test]
fn a_limit_on_file_size_does_not_harm_the_program() {
    let mut job = Job::new();
    job.wrap_in_shell("ulimit -f 16");
    let script = "for i in $(seq 300); do /bin/true; done; echo unharmed; exit 3";
    assert_eq!(job.run(&["sh", "-c", script]).exited(3).stdout, "unharmed\n");
}
