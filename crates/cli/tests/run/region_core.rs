//! What the probe makes of regions and calipers, as the run directory holds it.

use crate::support::Job;
use nonius_profile::store::RunDir;
use nonius_profile::{Gap, MisuseKind, Profile, Region, RegionKind, Thread};

fn run(scene: &str, options: &[&str]) -> Profile {
    let mut job = Job::new();
    job.options(options);
    let finished = job.run(&[&job.compile("regions.c"), scene]);
    let expected = if scene == "killed" { (None, Some(libc::SIGKILL)) } else { (Some(0), None) };
    assert_eq!(finished.ending(), expected, "{finished:#?}");
    RunDir::open(job.path("run")).unwrap().load().unwrap()
}

fn name(region: &Region) -> &str {
    str::from_utf8(region.name.as_bytes()).unwrap()
}

/// Each region's name, parent, calls and bytes written.
fn outline(thread: &Thread) -> Vec<(&str, Option<u32>, u64, u64)> {
    thread.regions.iter().map(|it| (name(it), it.parent, it.calls, it.io.write_bytes)).collect()
}

fn main_thread(profile: &Profile) -> &Thread {
    &profile.processes[0].threads[0]
}

#[test]
fn regions_nest_and_recurse_in_each_thread() {
    let profile = run("threads", &[]);
    let [main, workers @ ..] = &profile.processes[0].threads[..] else { panic!() };
    assert_eq!((main.regions.len(), workers.len(), profile.run.misuses.len()), (0, 3, 0));
    for thread in workers {
        let expected = [
            ("outer", None, 1, 331),
            ("step 0", Some(0), 3, 30),
            ("step 1", Some(0), 3, 300),
            ("descend", Some(0), 1, 0),
            ("descend", Some(3), 1, 0),
            ("descend", Some(4), 1, 0),
        ];
        assert_eq!(outline(thread), expected);
        let [outer, first, second, ..] = &thread.regions[..] else { panic!() };
        assert!(
            outer.wall_ns > first.wall_ns + second.wall_ns && first.wall_ns > first.io.write_ns
        );
        assert!(
            first.min_ns <= Some(first.wall_ns / 3 + 1) && first.max_ns >= Some(first.wall_ns / 3)
        );
        assert!(thread.regions.iter().all(|region| !region.is_open));
    }
    assert!(profile.run.region_cost.unwrap().ns > 0);
}

#[test]
fn there_is_no_limit_on_their_number_or_depth() {
    let profile = run("many", &[]);
    let (wide, deep) = main_thread(&profile).regions.split_at(20_000);
    assert!(
        wide.iter().zip(0..).all(|(it, number)| name(it) == number.to_string() && it.calls == 2)
    );
    assert_eq!((deep.len(), deep[4999].parent, deep[4999].calls), (5000, Some(24_998), 1));
}

#[test]
fn each_misuse_is_recorded_once_and_the_rest_still_counts() {
    use MisuseKind::*;
    let profile = run("misuse", &[]);
    let cut = "n".repeat(4095);
    let expected = [
        (EndWithoutBegin, "never begun"),
        (LeftOpen, "forgotten"),
        (NoName, ""),
        (NameCut, &cut),
        (BadPoint, "-1"),
        (BadPoint, "0"),
        (BadPoint, "33"),
        (StartedTwice, "32"),
        (NotStarted, "2"),
    ];
    let found = profile.run.misuses.iter().map(|misuse| (misuse.kind, misuse.subject.clone()));
    assert_eq!(found.collect::<Vec<_>>(), expected.map(|(kind, subject)| (kind, subject.into())));
    let expected = [
        ("around", None, 3, 0),
        ("forgotten", Some(0), 3, 0),
        ("", None, 3, 0),
        (&cut, None, 1, 0),
    ];
    assert_eq!(outline(main_thread(&profile)), expected);
}

#[test]
fn calipers_overlap_keep_their_first_label_and_count_a_hundred_million() {
    let profile = run("calipers", &[]);
    let thread = main_thread(&profile);
    let expected =
        [("first", None, 3, 11), ("second", None, 1, 110), ("loop", None, 100_000_001, 0)];
    assert_eq!(outline(thread), expected);
    assert!(thread.regions.iter().map(|it| it.kind).eq((1..=3).map(RegionKind::Caliper)));
}

#[test]
fn what_is_open_at_a_kill_is_reported_as_open() {
    let profile = run("killed", &[]);
    let thread = main_thread(&profile);
    assert_eq!(
        outline(thread),
        [("done", None, 1, 0), ("running", None, 0, 7), ("stuck", None, 0, 7)]
    );
    let open = thread.regions.iter().map(|it| (it.is_open, it.open_ns >= 29_000_000));
    assert_eq!(open.collect::<Vec<_>>(), [(false, false), (true, true), (true, true)]);
}

#[test]
fn a_child_may_end_what_its_parent_began_but_does_not_count_it() {
    let profile = run("forked", &[]);
    let parent = [("both", None, 1, 0), ("label", None, 1, 0), ("parent", Some(0), 1, 0)];
    assert_eq!(outline(main_thread(&profile)), parent);
    assert_eq!(
        outline(&profile.processes[1].threads[0]),
        [("child", None, 1, 0), ("label", None, 1, 0)]
    );
    assert_eq!(profile.run.misuses.len(), 0);
}

#[test]
fn named_events_are_counted_exactly_in_every_thread() {
    let profile = run("exec", &["-e", "page-faults"]);
    let threads: Vec<_> = profile.processes.iter().flat_map(|process| &process.threads).collect();
    let faults = threads.iter().map(|thread| thread.regions[1].counters["page-faults"]);
    assert_eq!(faults.collect::<Vec<_>>(), [300; 3]);
    assert!(profile.run.region_cost.unwrap().counters.contains_key("page-faults"));
    assert_eq!(profile.processes[0].balance.unwrap().kernel_read_bytes, 0);
}

#[test]
fn a_counter_that_the_program_closes_is_given_up() {
    let profile = run("counter_closed", &["-e", "page-faults"]);
    let counted = main_thread(&profile).regions.iter().map(|it| (name(it), it.counters.len()));
    assert_eq!(counted.collect::<Vec<_>>(), [("before", 1), ("after", 0)]);
}

#[test]
fn a_jump_out_of_a_signal_handler_does_not_end_measuring() {
    let profile = run("jumped", &[]);
    let after = main_thread(&profile).regions.iter().filter(|region| name(region) == "after");
    assert_eq!(after.map(|region| region.calls).sum::<u64>(), 1000);
}

#[test]
fn counters_take_at_most_a_sixteenth_of_the_descriptors() {
    let profile = run("crowded", &["-e", "page-faults"]);
    let regions = profile.processes[0].threads.iter().flat_map(|thread| &thread.regions);
    let counted: Vec<_> = regions.map(|region| region.counters.len()).collect();
    assert_eq!(counted, [1, 1, 1, 1, 0, 0, 0, 0, 0, 0]);
    assert_eq!(profile.run.gaps[&Gap::CountersLost], 6);
}
