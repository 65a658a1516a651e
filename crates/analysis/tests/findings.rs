//! The rules that need hardware, or timings that no real run repeats, on constructed profiles.

use nonius_analysis::findings::{Fault, Finding, Pages, findings};
use nonius_analysis::{Ranks, Sites, job_events};
use nonius_profile::{
    Calls, Count, Event, FileKey, FileKind, Operation, Process, Profile, Run, SiteId, Thread, Usage,
};

const MS: u64 = 1_000_000;
const SECOND: u64 = 1000 * MS;

fn thread(wall_ns: u64, user_ns: u64, system_ns: u64) -> Thread {
    let usage = Usage {
        cpu_ns: Some(user_ns.saturating_add(system_ns)),
        user_ns: Some(user_ns),
        system_ns: Some(system_ns),
        ..Usage::default()
    };
    Thread { wall_ns, usage, ..Thread::default() }
}

/// One process, whose figures are those of its main thread.
fn job(threads: Vec<Thread>) -> Profile {
    let Thread { wall_ns, usage, .. } = threads[0];
    let process = Process { root: true, wall_ns, usage, threads, ..Process::default() };
    let run = Run { wall_ns, ..Run::default() };
    Profile { run, processes: vec![process], ..Profile::default() }
}

/// A second of computing, with these counts.
fn counted(counts: &[(&str, u64)]) -> Profile {
    let mut profile = job(vec![thread(SECOND, SECOND, 0)]);
    for &(name, value) in counts {
        let count = Count { value, enabled_ns: SECOND, running_ns: SECOND };
        profile.processes[0].threads[0].counters.insert(name.into(), count);
        let event = Event { name: name.into(), domain: "user".into(), ..Event::default() };
        profile.run.events.push(event);
    }
    profile
}

fn found(profile: &Profile) -> Vec<Finding<'_>> {
    findings(profile, &Ranks::of(profile), &Sites::of(profile), &job_events(profile))
}

#[track_caller]
fn only(profile: &Profile) -> (u64, Fault<'_>) {
    let [finding] = <[_; 1]>::try_from(found(profile)).unwrap();
    (finding.stake_ns, finding.fault)
}

#[track_caller]
fn assert_silent(profile: &Profile) {
    assert!(found(profile).is_empty(), "{:#?}", found(profile));
}

#[test]
fn low_ipc_stakes_the_time_above_one_cycle_for_each_instruction() {
    for [instructions, cycles] in [["instructions", "cycles"], ["PAPI_TOT_INS", "PAPI_TOT_CYC"]] {
        let profile = counted(&[(instructions, 750 * MS), (cycles, 3000 * MS)]);
        let (stake_ns, fault) = only(&profile);
        assert!(matches!(fault, Fault::LowIpc { instructions: 7.5e8, cycles: 3e9 }), "{fault:?}");
        assert_eq!(stake_ns, 750 * MS);
        assert_silent(&counted(&[(instructions, 3000 * MS), (cycles, 3000 * MS)]));
    }
}

#[test]
fn low_ipc_does_not_rest_on_estimated_cycles() {
    let mut profile = counted(&[("PAPI_TOT_INS", 750 * MS), ("PAPI_TOT_CYC", 3000 * MS)]);
    profile.run.events[1].estimate = Some("CPU time by the clock rate".into());
    assert_silent(&profile);
}

#[test]
fn low_ipc_is_silent_in_a_job_that_mostly_sleeps() {
    let mut profile = counted(&[("instructions", 750 * MS), ("cycles", 3000 * MS)]);
    profile.run.wall_ns = 60 * SECOND;
    assert_silent(&profile);
}

#[test]
fn branch_misses_stake_fifteen_cycles_each() {
    for name in ["branch-misses", "PAPI_BR_MSP"] {
        let with =
            |misses| counted(&[(name, misses), ("branches", 400 * MS), ("cycles", 3000 * MS)]);
        let profile = with(100 * MS);
        let (stake_ns, fault) = only(&profile);
        let is_expected =
            matches!(fault, Fault::BranchMisses { misses: 1e8, branches: Some(4e8), share: 0.5 });
        assert!(is_expected, "{fault:?}");
        assert_eq!(stake_ns, 500 * MS);
        assert_silent(&with(20 * MS));
    }
}

#[test]
fn branch_misses_need_no_other_event() {
    assert_eq!(only(&counted(&[("branch-misses", 100 * MS)])).0, 500 * MS);
}

#[test]
fn a_pool_that_spins_once_and_is_dismissed_at_the_exit_is_no_team() {
    let beside_main = |wall_ns| job(vec![thread(SECOND, SECOND, 0), thread(wall_ns, 100 * MS, 0)]);
    assert_silent(&beside_main(SECOND - MS));
    assert_eq!(only(&beside_main(SECOND)).0, 450 * MS);
}

#[test]
fn threads_that_take_turns_do_not_crowd_each_other() {
    let on_two_cpus = |cpu_ns, cpu_wait_ns| {
        let mut each = thread(SECOND, cpu_ns, 0);
        each.usage.cpu_wait_ns = Some(cpu_wait_ns);
        let mut profile = job(vec![each; 4]);
        profile.processes[0].cpus = [0, 1].into_iter().collect();
        profile
    };
    assert_silent(&on_two_cpus(200 * MS, 200 * MS));
    assert_eq!(only(&on_two_cpus(500 * MS, 500 * MS)).0, 500 * MS);
}

#[test]
fn a_watchdog_that_ends_with_its_process_is_not_waited_for() {
    let sleepers =
        |longest_ns| job([SECOND, longest_ns, 100 * MS].map(|ns| thread(ns, MS, 0)).into());
    assert_silent(&sleepers(SECOND));
    assert_eq!(only(&sleepers(900 * MS)).0, 400 * MS);
}

#[test]
fn first_touches_are_a_fault_only_if_they_take_half_of_the_time() {
    let touching = |system_ns| {
        let mut main = thread(SECOND, SECOND - system_ns, system_ns);
        main.usage.minor_faults = Some(250_000);
        let mut profile = job(vec![main]);
        profile.processes[0].max_rss_bytes = Some(250_000 * 4096);
        profile
    };
    assert_silent(&touching(400 * MS));
    let profile = touching(600 * MS);
    let (stake_ns, fault) = only(&profile);
    assert!(matches!(&fault, Fault::Paging(it) if it.pages == Pages::New), "{fault:?}");
    assert_eq!(stake_ns, 600 * MS);
}

#[test]
fn no_figure_makes_a_rule_overflow_or_stake_more_than_the_wall_time() {
    const FIGURES: [u64; 4] = [0, SECOND, u64::MAX / 2, u64::MAX];
    let mut fired = 0;
    for choice in 0..FIGURES.len().pow(7) {
        let figure = |place: usize| FIGURES[choice >> (2 * place) & 3];
        let scribbled = |first: usize| {
            let mut it = thread(figure(first), figure(first + 1), figure(4));
            it.start_unix_ns = figure(first + 2);
            it.usage.cpu_wait_ns = Some(figure(5));
            (it.usage.minor_faults, it.usage.major_faults) = (Some(figure(6)), Some(figure(6)));
            it
        };
        let mut profile = job(vec![scribbled(0), scribbled(1), scribbled(1), scribbled(2)]);
        profile.processes[0].max_rss_bytes = Some(figure(3));
        profile.processes[0].cpus = [0].into_iter().collect();
        let found = found(&profile);
        assert!(found.iter().all(|it| it.stake_ns <= profile.run.wall_ns), "{found:#?}");
        fired += found.len();
    }
    assert!(fired > 0);
}

#[test]
fn the_place_of_many_opens_is_in_their_directory_and_not_the_slowest_file() {
    let mut profile = job(vec![thread(SECOND, SECOND, 0)]);
    let many = (0..2000).map(|number| (format!("/data/{number}"), 200_000 + number));
    for (path, ns) in many.chain([("/usr/lib/cold".to_owned(), 5 * MS)]) {
        let (operation, site) = (Operation::Open, SiteId::UNKNOWN);
        let key = FileKey { path: path.as_str().into(), kind: FileKind::File };
        let calls = Calls { operation, errno: 0, site, count: 1, bytes: 0, ns };
        profile.files.entry(key).or_default().add(calls);
    }
    let (_, Fault::MetadataHeavy(fault)) = only(&profile) else { panic!("another fault") };
    assert_eq!((fault.path.path.as_bytes(), fault.paths), (&b"/data/1999"[..], 2001));
}
