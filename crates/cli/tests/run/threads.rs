//! Each thread gets its own figures, which agree with what the thread itself saw.

use crate::support::{Io, Job, numbers};

cases!(check: pthread, c11, openmp);

fn check(way: &str) {
    let mut job = Job::new();
    // Otherwise OpenMP's idle threads spin after they have printed their times.
    job.wrap(&["env", "OMP_WAIT_POLICY=passive"]);
    let run = job.run(&[&job.compile("threads.c"), way]).exited(0);
    let report = job.report();
    assert_eq!(report.file("payload.dat"), Io::written(4, 1000));
    let [process] = report.exactly();
    assert_eq!((process.threads.len(), run.stdout.lines().count()), (5, 4));

    for line in run.stdout.lines() {
        let [number, tid, cpu_ns, faults, switches] = numbers(line);
        let thread = report.thread(tid);
        assert_eq!(thread.name, Some(format!("worker-{number}")));
        // A thread does a little more after its own last look; its neighbours differ by more.
        let near = |value: Option<u64>, seen, more| (seen..seen + more).contains(&value.unwrap());
        assert!(near(thread.cpu_ns, cpu_ns, 10_000_000), "{line}: {thread:#?}");
        assert!(near(thread.minor_faults, faults, 100), "{line}: {thread:#?}");
        assert!(near(thread.voluntary_switches, switches, 20), "{line}: {thread:#?}");
        let asleep_ns = number * 5_000_000;
        assert!((cpu_ns + asleep_ns / 2..=report.wall_ns).contains(&thread.wall_ns.unwrap()));
    }
}

#[test]
fn threads_that_share_one_cpu_wait_for_it() {
    let mut job = Job::new();
    let cpu = rustix::thread::sched_getcpu().to_string();
    job.wrap(&["taskset", "-c", &cpu]);
    job.run(&[&job.compile("threads.c"), "pthread"]).exited(0);
    let report = job.report();
    let threads = &report.processes[0].threads;
    for thread in threads {
        assert!(thread.cpu_wait_ns.unwrap() <= thread.wall_ns.unwrap(), "{thread:#?}");
    }
    // 200 ms of work overlap, less at most 20 ms of sleep in each thread.
    let waited: u64 = threads.iter().map(|thread| thread.cpu_wait_ns.unwrap()).sum();
    assert!(waited > 20_000_000, "{threads:#?}");
}
