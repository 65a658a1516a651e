//! Beside other software that takes a hand in a process, a program behaves as it does bare.

mod children;
mod libraries;
mod runtimes;
mod sanitizers;

use crate::support::{Job, source};

const LOADER: &str = match cfg!(target_arch = "x86_64") {
    true => "/lib64/ld-linux-x86-64.so.2",
    false => "/lib/ld-linux-aarch64.so.1",
};
/// What `chores.c` reads and writes.
const CHORES: (u64, u64) = (1000, 1000);

/// Builds a C program of `tests/programs/neighbours` into `bin`, and returns its path.
fn build(job: &Job, name: &str, flags: &[&str]) -> String {
    let (text, program) =
        (source(&format!("neighbours/{name}.c")), job.path(&format!("bin/{name}")));
    job.bare(&[&["cc", "-g", "-pthread", &text, "-o", &program], flags].concat()).exited(0);
    program
}

fn succeeds(job: &Job, command: &[&str]) -> bool {
    job.bare(&[&["env"], command].concat()).status.success()
}
