//! What an idle collector takes, and the memory added for each thread.

use crate::Bench;
use crate::process::{Running, descendants, send, stat_field, wait_until};
use crate::table::{Rounds, Row};
use std::fs;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

const ROUNDS: usize = 3;
const THREADS: u32 = 1000;
/// Longer than the time between two saves, so that at least one is paid for.
const IDLE: Duration = Duration::from_secs(6);

pub fn measure(bench: &Bench) {
    let idle: Vec<_> = (0..ROUNDS).map(|_| idle_collector(bench)).collect();
    print(
        "idle collector, resident",
        "MiB",
        16.0,
        idle.iter().map(|(kib, _)| kib / 1024.0).collect(),
    );
    print(
        "idle collector, share of a core",
        "%",
        0.5,
        idle.iter().map(|(_, cpu)| cpu * 100.0).collect(),
    );

    let per_thread = |launch: fn(&Bench, &[&str]) -> Command| {
        let [few, many] = [0, THREADS].map(|threads| tree_kib(bench, launch, threads));
        (many - few) / f64::from(THREADS)
    };
    let added = (0..ROUNDS).map(|_| per_thread(Bench::measured) - per_thread(Bench::bare));
    print("added for each thread, in all processes", "KiB", 256.0, added.collect());
}

fn print(work: &str, unit: &str, budget: f64, rounds: Rounds) {
    let (value, budget) = (rounds.median(), Some(budget));
    Row { work, value, unit, rounds: &rounds, budget, basis: String::new() }.print();
}

/// The collector's resident KiB, and the share of a core that it uses while the program sleeps.
fn idle_collector(bench: &Bench) -> (f64, f64) {
    while_sleeping(bench, Bench::measured, 1, |nonius| {
        let collector = collector_of(nonius);
        let (start, before) = (Instant::now(), cpu_seconds(collector));
        sleep(IDLE);
        (kib(collector, "Rss:"), (cpu_seconds(collector) - before) / start.elapsed().as_secs_f64())
    })
}

pub fn collector_of(nonius: i32) -> i32 {
    let is_collector = |pid: &i32| stat_field(*pid, 3) == Some(pid.to_string());
    let find = || descendants(nonius).into_iter().find(is_collector);
    wait_until("the collector to have a session of its own", || find().is_some());
    find().expect("it lives as long as the job")
}

/// Proportional sizes, so that memory shared by the program and the collector counts once.
fn tree_kib(bench: &Bench, launch: fn(&Bench, &[&str]) -> Command, threads: u32) -> f64 {
    while_sleeping(bench, launch, threads, |root| {
        descendants(root).into_iter().chain([root]).map(|pid| kib(pid, "Pss:")).sum()
    })
}

fn while_sleeping<T>(
    bench: &Bench,
    launch: fn(&Bench, &[&str]) -> Command,
    threads: u32,
    look: impl FnOnce(i32) -> T,
) -> T {
    let mut root =
        Running::start(&mut launch(bench, &[Bench::WORKLOAD, "threads", &threads.to_string()]));
    let program = root.line(1).parse().expect("the workload prints its pid");
    // Time for the collector to take in every thread.
    sleep(Duration::from_secs(2));
    let seen = look(root.pid());
    send(program, libc::SIGKILL);
    root.finish();
    seen
}

pub fn kib(pid: i32, key: &str) -> f64 {
    let sizes = fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).expect("it is running");
    first_number(sizes.lines().find_map(|line| line.strip_prefix(key)).expect("a known key"))
}

fn cpu_seconds(pid: i32) -> f64 {
    let tasks = fs::read_dir(format!("/proc/{pid}/task")).expect("it is running").flatten();
    let stats = tasks.map(|task| fs::read_to_string(task.path().join("schedstat")));
    stats.map(|stat| first_number(&stat.expect("the kernel keeps schedstat")) / 1e9).sum()
}

fn first_number(text: &str) -> f64 {
    text.split_whitespace().next().and_then(|word| word.parse().ok()).expect("a number")
}
