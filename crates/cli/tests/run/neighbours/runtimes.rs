//! Virtual machines and a debugger, which have uses of their own for signals, threads and children.

use super::{build, succeeds};
use crate::support::{Finished, Job, assert_contains, skip, source};

#[test]
fn node() {
    let job = Job::new();
    if !succeeds(&job, &["node", "--version"]) {
        return skip("Node.js");
    }
    let (run, report) = job.run_like_bare(&["node", &source("neighbours/runtime.js")]);
    assert_contains(&run.exited(3).stdout, "SIGUSR2\n600 bytes");
    assert_eq!(report.payload(), (600, 600));
}

#[test]
fn java() {
    let job = Job::new();
    if !succeeds(&job, &["javac", "-J-XX:TieredStopAtLevel=1", "--version"]) {
        return skip("a Java development kit");
    }
    let (text, classes) = (source("neighbours/Machine.java"), job.path("bin"));
    job.bare(&["javac", "-J-XX:TieredStopAtLevel=1", "-d", &classes, &text]).exited(0);
    let (run, report) = job.run_like_bare(&["java", "-cp", &classes, "Machine"]);
    assert_contains(&run.exited(3).stdout, "interrupted\nstack overflow\n600 bytes");
    assert_eq!(report.payload(), (600, 600));
}

#[test]
fn gdb() {
    let mut job = Job::new();
    if !succeeds(&job, &["gdb", "--version"]) {
        return skip("gdb");
    }
    job.options(&["-q"]);
    let program = build(&job, "bugs", &[]);
    let script = "set print address off\nset print thread-events off\nset print inferior-events off\n\
                  break hand_over\nrun\nbacktrace\ndelete\ncontinue\n";
    job.write("bin/commands", script);
    let command = ["gdb", "-nx", "-batch", "-x", &job.path("bin/commands")];
    let command = [&command[..], &["--args", &program, "none"]].concat();
    // Only these lines have the ids of processes and threads.
    let transcript = |run: Finished| {
        let run = run.exited(0);
        let lines = run.stdout.lines().chain(run.stderr.lines());
        let kept = lines.filter(|line| !line.starts_with("[Switching to"));
        kept.map(|line| line.split_once("(process ").map_or(line, |(_, rest)| rest))
            .map(|line| line.trim_start_matches(char::is_numeric).to_owned() + "\n")
            .collect::<String>()
    };
    let bare = transcript(job.bare(&command));
    for part in ["#0  hand_over", "#1  start_thread", "exited normally"] {
        assert_contains(&bare, part);
    }
    assert_eq!(transcript(job.run(&command)), bare);
    assert_eq!(job.report().payload(), (0, 10));
}
