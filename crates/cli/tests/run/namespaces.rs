//! Processes in an inner PID namespace are sampled and seen to end, each under its own ids.

use crate::support::{Job, skip};

mod killed_inside {
    use crate::support::Job;
    cases!(super::check: probed(Job::compile), statically_linked(Job::compile_static));
}

fn check(_: &str, compile: fn(&Job, &str) -> String) {
    let job = Job::new();
    if !job.bare(&["unshare", "-rpf", "true"]).status.success() {
        return skip("a PID namespace of its own");
    }
    let program = compile(&job, "busy_threads.c");
    // Nobody waits for the program, and the kernel kills it when the shell ends.
    let script = "\"$0\" & until [ -e stop ]; do :; done";
    let mut nonius = job.start(&["unshare", "-rpf", "sh", "-c", script, &program]);
    job.wait_for_report("both threads are sampled", |report| {
        let threads = report.processes.last().map_or(&[][..], |process| &process.threads);
        threads.len() > 1 && threads.iter().all(|thread| thread.cpu_ns > Some(0))
    });
    job.write("work/stop", "");
    nonius.finish().exited(0);

    let report = job.report();
    let [_, shell, inner] = report.exactly();
    assert_eq!((shell.pid, shell.ending()), (1, (Some(0), None)));
    assert_eq!((inner.pid, inner.ppid, &inner.argv[0]), (2, 1, &program));
    assert_eq!(inner.threads.iter().map(|thread| thread.tid).collect::<Vec<_>>(), [2, 3]);
    assert!(inner.cpu_ns() > 0 && inner.max_rss_bytes > Some(0), "{inner:#?}");
    assert!(report.notes.iter().all(|note| note.id != "left-running"), "{:#?}", report.notes);
}
