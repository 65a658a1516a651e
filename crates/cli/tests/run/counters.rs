//! Counters for each thread, on events that need no PMU.

use crate::support::{Job, assert_contains, is_root, numbers, skip, source};

/// A job that counts `events`. `None` is a reported skip.
pub fn counting(events: &str) -> Option<Job> {
    let paranoid = std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").unwrap();
    if !is_root() && paranoid.trim().parse::<i32>().unwrap() > 2 {
        skip("root, or kernel.perf_event_paranoid of 2 or less");
        return None;
    }
    let mut job = Job::new();
    job.options(&["-e", events]);
    Some(job)
}

#[test]
fn each_thread_counts_its_own_events() {
    let Some(job) = counting("task-clock,page-faults") else { return };
    let run = job.run(&[&job.compile("threads.c"), "pthread"]).exited(0);
    let report = job.report();
    let events: Vec<_> = report.events.iter().map(|e| (&*e.name, &*e.status)).collect();
    assert_eq!(events, [("task-clock", "measured"), ("page-faults", "measured")]);
    assert_eq!(run.stdout.lines().count(), 4);
    for line in run.stdout.lines() {
        let [number, tid, cpu_ns, ..] = numbers::<5>(line);
        let thread = report.thread(tid);
        let faults = thread.counters["page-faults"].unwrap();
        assert!((number * 1000..number * 1000 + 100).contains(&faults), "{line}: {thread:#?}");
        // This clock, unlike the thread's own, runs on while a hypervisor has the CPU.
        let clock = thread.counters["task-clock"].unwrap();
        assert!((cpu_ns / 2..=thread.wall_ns.unwrap()).contains(&clock), "{line}: {thread:#?}");
    }
}

#[test]
fn a_static_command_is_counted_from_outside() {
    let Some(job) = counting("page-faults:u") else { return };
    let program = job.path("bin/threads");
    job.bare(&["cc", "-static", "-pthread", "-fopenmp", &source("threads.c"), "-o", &program])
        .exited(0);
    job.run(&[&program, "pthread"]).exited(0);
    let report = job.report();
    assert_eq!(report.events[0].status, "measured");
    // Its four other threads touch 10,000 pages, and the main thread only starts them.
    let main = report.exactly::<1>()[0].threads[0].counters["page-faults:u"].unwrap();
    assert!((1..500).contains(&main), "{report:#?}");
    let others = report.events[0].value.unwrap() - main;
    assert!((10_000..10_400).contains(&others), "{report:#?}");
}

mod perf_event_open_denied {
    cases!(super::check_denied: by_default(&[]), with_named_events(&["-e", "page-faults"]));
}

fn check_denied(_: &str, options: &[&str]) {
    let [mut allowed, mut job] = [Job::new(), Job::new()];
    allowed.options(options);
    allowed.run(&["true"]).exited(0);
    // Where there is no PMU, that stays the reason for the hardware events.
    let lacks_pmu =
        allowed.report().events[0].reason.as_ref().is_some_and(|r| r.contains("no PMU"));
    let cause = if lacks_pmu { "no PMU" } else { "perf_event_open" };

    job.wrap(&[&job.compile("deny_perf.c")]);
    job.options(options);
    let run = job.run(&[&job.compile("start.c"), "execv"]).exited(0);
    assert_contains(&run.stderr, cause);
    let report = job.report();
    assert_eq!(report.payload(), (0, 123));
    assert!(!report.events.is_empty());
    for event in &report.events {
        assert_eq!(event.status, "unavailable");
        assert_contains(event.reason.as_ref().unwrap(), cause);
    }
    for process in report.exactly::<2>() {
        assert!(process.cpu_ns() > 0);
        assert!(process.threads[0].counters.values().all(Option::is_none), "{process:#?}");
    }
}

#[test]
fn a_users_events_are_counted_and_a_broken_line_is_reported() {
    let Some(mut job) = counting("page-faults,bytes,ratio") else { return };
    let file = job.path("bin/events.csv");
    let text = "EVENT,bytes,DERIVED_INFIX,N0*4096,page-faults\nEVENT,broken\n\
                EVENT,ratio,DERIVED_INFIX,N0/N1,task-clock,page-faults";
    std::fs::write(&file, text).unwrap();
    job.wrap(&["env", &format!("PAPI_USER_EVENTS_FILE={file}")]);
    let run = job.run(&[&job.compile("threads.c"), "pthread"]).exited(0);
    assert_contains(&run.stderr, &format!("nonius: {file}:2: "));
    let events = job.report().events;
    assert_eq!(events[1].value.unwrap(), events[0].value.unwrap() * 4096);
    assert_contains(events[2].reason.as_ref().unwrap(), "do not add up");
}

#[test]
fn a_negative_difference_is_unavailable_and_says_why() {
    let Some(mut job) = counting("faults_less,bytes_less,faults_more") else { return };
    let file = job.path("bin/events.csv");
    let text = "EVENT,faults_less,DERIVED_INFIX,N0-N0*2,page-faults
                EVENT,bytes_less,DERIVED_INFIX,N0-N0*2,rchar
                EVENT,faults_more,DERIVED_INFIX,N0*2-N0,page-faults";
    std::fs::write(&file, text).unwrap();
    job.wrap(&["env", &format!("PAPI_USER_EVENTS_FILE={file}")]);
    job.run(&[&job.compile("threads.c"), "pthread"]).exited(0);
    let events = job.report().events;
    for negative in &events[..2] {
        assert_eq!(negative.value, None);
        assert_contains(negative.reason.as_ref().unwrap(), "is negative");
    }
    assert_eq!(events[2].status, "measured");
}

#[test]
fn cycles_are_estimated_on_request_where_there_is_no_pmu() {
    let Some(mut job) = counting("task-clock,PAPI_TOT_CYC,PAPI_TOT_INS") else { return };
    job.wrap(&["env", "NONIUS_ESTIMATE=1"]);
    job.run(&[&job.compile("threads.c"), "pthread"]).exited(0);
    let [clock, cycles, instructions] = &job.report().events[..] else { panic!() };
    if instructions.status != "unavailable" {
        return assert_ne!(cycles.status, "estimated");
    }
    let method = cycles.reason.as_ref().unwrap();
    if cfg!(target_arch = "aarch64") && cycles.status == "unavailable" {
        return assert_contains(method, "nominal frequency");
    }
    assert_eq!(cycles.status, "estimated");
    let megahertz: f64 = method.split(' ').find_map(|word| word.parse().ok()).unwrap();
    let rate = cycles.value.unwrap() as f64 / clock.value.unwrap() as f64 * 1e3;
    assert!((rate - megahertz).abs() < 0.6, "{rate} against {method}");
    assert_contains(&job.text_report(), "estimated");
}
