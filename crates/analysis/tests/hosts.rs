//! Events of the whole machine, in a job of several parts.

use nonius_analysis::{Status, job_events};
use nonius_profile::{Count, Event, HostValue, Level, Process, Profile, Scope, Stretch, Thread};

fn part(host: &str, event: Event) -> Profile {
    let mut part = Profile::default();
    part.processes.push(Process { host: host.into(), ..Process::default() });
    part.run.events.push(event);
    part
}

fn watched(host: &str, [start_unix_ns, end]: [u64; 2], value: HostValue) -> Profile {
    let stretch = Stretch { host: host.into(), start_unix_ns, wall_ns: end - start_unix_ns, value };
    part(host, Event { scope: Scope::Node, stretches: vec![stretch], ..Event::default() })
}

fn used(host: &str, span: [u64; 2], value: u64) -> Profile {
    watched(host, span, HostValue::Count(Count { value, ..Count::default() }))
}

fn merged<const N: usize>(parts: [Profile; N]) -> Profile {
    let merge = |mut job: Profile, part| {
        job.merge(part);
        job
    };
    parts.into_iter().reduce(merge).unwrap()
}

/// The job's value, and whether that is a lower bound.
fn count<const N: usize>(parts: [Profile; N]) -> (u64, bool) {
    let job = merged(parts);
    let event = &job_events(&job)[0];
    (event.value.unwrap(), event.is_lower_bound)
}

#[test]
fn a_host_counts_once_for_any_moment() {
    assert_eq!(count([used("a", [2, 8], 60), used("a", [0, 9], 90)]), (90, false));
    assert_eq!(
        count([used("a", [0, 9], 90), used("b", [0, 9], 5), used("a", [0, 9], 90)]),
        (95, false)
    );
    assert_eq!(count([used("a", [5, 9], 40), used("a", [0, 5], 50)]), (90, false));
    assert_eq!(
        count([used("a", [0, 4], 40), used("a", [7, 9], 20), used("a", [3, 8], 50)]),
        (50, true)
    );
}

#[test]
fn a_host_without_the_event_makes_a_lower_bound() {
    let lacking = part("b", Event { unavailable: Some("no RAPL".into()), ..Event::default() });
    assert_eq!(count([lacking, used("a", [0, 9], 90)]), (90, true));
}

#[test]
fn a_part_of_a_difference_is_no_lower_bound() {
    let with = |host, value: Option<u64>, may_be_negative| {
        let mut part = part(host, Event { may_be_negative, ..Event::default() });
        let counters = value.map(|value| (String::new(), Count { value, ..Count::default() }));
        let counters = counters.into_iter().collect();
        part.processes[0].threads.push(Thread { counters, ..Thread::default() });
        part
    };
    assert_eq!(count([with("a", Some(7), false), with("b", None, false)]), (7, true));
    assert_eq!(count([with("a", Some(7), true), with("b", Some(2), true)]), (9, false));
    let job = merged([with("a", Some(7), true), with("b", None, true)]);
    let event = &job_events(&job)[0];
    assert_eq!((event.value, event.is_lower_bound), (None, false));
    assert!(matches!(event.status, Status::Unavailable { reason } if reason.contains("negative")));
}

#[test]
fn levels_are_averaged_and_never_added() {
    let level = |min, mean, max| HostValue::Level(Level { min, mean, max });
    let job =
        merged([watched("a", [0, 3], level(-5, 40, 50)), watched("b", [0, 1], level(70, 80, 90))]);
    let event = &job_events(&job)[0];
    assert_eq!((event.value, event.level), (Some(50), Some(Level { min: -5, mean: 50, max: 90 })));
}

#[test]
fn an_event_of_both_job_and_host_has_a_value_only_in_one_part() {
    let total = Some(Count { value: 7, ..Count::default() });
    let mixed = || part("a", Event { scope: Scope::Mixed, total, ..Event::default() });
    assert_eq!(count([mixed()]), (7, false));
    let job = merged([mixed(), mixed()]);
    assert!(
        matches!(job_events(&job)[0].status, Status::Unavailable { reason } if reason.contains("do not add up"))
    );
}
