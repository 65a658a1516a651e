//! The rules on how threads share the work and the CPUs.

use super::{Fault, Finding, Job, LEAST_TIMED_NS, total};
use crate::programs::without_numbers;
use nonius_profile::{Cpus, Process, Thread};
use std::collections::BTreeMap;

/// Equal work takes unequal CPU time on shared cores, but not by this much.
const MOST_EVEN_SHARE: f64 = 0.8;
/// A thread with less of the busiest's CPU time has taken no part in the work.
const IDLE_SHARE: f64 = 0.02;
/// Pools spin for a while before they sleep, so beside a main thread they need more.
const IDLE_SHARE_BESIDE_MAIN: f64 = 0.04;
/// OpenBLAS's unused threads spin for up to this long, and are dismissed just before the exit.
const LONGEST_UNUSED_NS: u64 = 250_000_000;
/// A thread that was busy for less of a team's time only waited, as a main thread does in a join.
const WAITING_SHARE: f64 = 0.1;
/// The threads of a team start within this part of its time.
const STARTING_SHARE: f64 = 0.2;
/// A thread that wanted a CPU for less of its life does not crowd the others.
const LEAST_EAGER_SHARE: f64 = 0.2;
/// Threads that use this much of their CPUs on average may fill them at times.
const FILLED_SHARE: f64 = 0.6;

/// Threads that started together, with unequal work.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct UnevenThreads<'a> {
    pub process: &'a Process,
    pub busiest: &'a Thread,
    pub threads: usize,
    /// They hardly computed, so the times are those of their lives and not CPU times.
    pub are_blocked: bool,
    /// The busiest's time.
    pub busiest_ns: u64,
    /// The mean of the others'.
    pub others_ns: u64,
}

/// More eager threads than CPUs.
#[derive(Clone, Debug)]
pub struct Crowd<'a> {
    /// The most that there were at once.
    pub threads: usize,
    /// How many CPUs they were allowed.
    pub cpus: u32,
    /// Their time ready to run with no CPU free.
    pub waited_ns: u64,
    /// The process that had most of that.
    pub process: &'a Process,
}

fn cpu_ns(thread: &Thread) -> u64 {
    thread.usage.cpu_ns.unwrap_or(0)
}

/// Its time on a CPU or in calls on files, pipes and sockets.
fn active_ns(thread: &Thread) -> u64 {
    let io = thread.io.unwrap_or_default();
    total([cpu_ns(thread), io.read_ns, io.write_ns, io.metadata_ns, io.wait_ns].into_iter())
}

fn end_ns(thread: &Thread) -> u64 {
    thread.start_unix_ns.saturating_add(thread.wall_ns)
}

pub(super) fn imbalance<'a>(job: &Job<'a, '_>) -> Option<Finding<'a>> {
    let of_process = |&process: &&'a Process| {
        let uneven: Vec<_> = teams(process).iter().filter_map(|it| judge(process, it)).collect();
        let ns = total(uneven.iter().map(|it| it.0));
        Some((ns, uneven.into_iter().max_by_key(|it| it.0)?.1))
    };
    let all: Vec<_> = job.workers.iter().filter_map(of_process).collect();
    let times = all.iter().map(|it| it.0);
    let stake_ns = job.in_wall_time(total(times.clone()), times);
    let (_, worst) = all.into_iter().max_by_key(|it| it.0)?;
    job.finding(stake_ns, LEAST_TIMED_NS, Fault::ThreadImbalance(worst))
}

/// The sets of further threads that have like names and overlapping lives, each in order of start.
fn teams(process: &Process) -> Vec<Vec<&Thread>> {
    const SLACK_NS: u64 = 1_000_000;
    let serves_io = |it: &Thread| {
        let waited = it.io.map_or(0, |io| io.wait_ns.saturating_add(io.read_ns));
        waited > it.wall_ns / 2 && cpu_ns(it) < it.wall_ns / 10
    };
    let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for thread in process.threads.iter().skip(1).filter(|it| !serves_io(it)) {
        by_name.entry(without_numbers(&thread.name)).or_default().push(thread);
    }
    let mut teams: Vec<Vec<&Thread>> = Vec::new();
    for mut alike in by_name.into_values() {
        alike.sort_by_key(|thread| thread.start_unix_ns);
        let mut until_ns = None;
        for thread in alike {
            match teams.last_mut().filter(|_| Some(thread.start_unix_ns) <= until_ns) {
                Some(team) => team.push(thread),
                None => teams.push(vec![thread]),
            }
            until_ns = until_ns.max(Some(end_ns(thread).saturating_add(SLACK_NS)));
        }
    }
    teams
}

/// The time that even work would save this team, if it is uneven.
fn judge<'a>(process: &'a Process, team: &[&'a Thread]) -> Option<(u64, UnevenThreads<'a>)> {
    let start_ns = team.first()?.start_unix_ns;
    let span_ns = team.iter().map(|it| end_ns(it)).max()? - start_ns;
    // Threads that come one for each task share the work by themselves.
    if (team.last()?.start_unix_ns - start_ns) as f64 > STARTING_SHARE * span_ns as f64 {
        return None;
    }
    let mut work: Vec<_> = team.iter().map(|&it| (cpu_ns(it), it)).collect();
    let most_ns = work.iter().map(|it| it.0).max()?;
    // The main thread may have worked before or after the team, and gets the benefit of the doubt.
    let main = process.threads.first()?;
    let surely_ns = cpu_ns(main).saturating_sub(main.wall_ns.saturating_sub(span_ns));
    let is_waiting = |ns: u64| (ns as f64) < WAITING_SHARE * span_ns as f64;
    if process.threads.iter().all(|it| is_waiting(active_ns(it))) {
        return judge_lives(process, team, span_ns);
    }
    let is_alike = without_numbers(&main.name) == without_numbers(&team[0].name);
    if is_alike && surely_ns as f64 > WAITING_SHARE * most_ns as f64 {
        let mean_ns = total(work.iter().map(|it| it.0)) / work.len() as u64;
        work.push((mean_ns.clamp(surely_ns, cpu_ns(main)), main));
    }
    let &(busiest_ns, busiest) = work.iter().max_by_key(|it| it.0)?;
    let is_main = std::ptr::eq(busiest, main);
    let least_ns = busiest_ns as f64 * if is_main { IDLE_SHARE_BESIDE_MAIN } else { IDLE_SHARE };
    // One that ended early had work, however little. One that idled to the end may be a helper.
    work.retain(|&(ns, it)| ns as f64 >= least_ns || !is_main && it.wall_ns < span_ns / 2);
    let is_unused = |it: &Thread| {
        let lead_ns = end_ns(main).saturating_sub(end_ns(it));
        cpu_ns(it) < LONGEST_UNUSED_NS && lead_ns > 0 && is_waiting(lead_ns)
    };
    work.retain(|&(_, it)| !(is_main && is_unused(it)));
    unevenness(process, &work, false)
}

/// Threads whose work is to sleep, as for a device, are uneven if the process is left waiting for one.
fn judge_lives<'a>(
    process: &'a Process,
    team: &[&'a Thread],
    span_ns: u64,
) -> Option<(u64, UnevenThreads<'a>)> {
    // A timer or watchdog is not joined: it ends with its process.
    let was_joined = |it: &&Thread| !it.usage.sampled && end_ns(it) < end_ns(&process.threads[0]);
    let had_work = |it: &&Thread| it.wall_ns as f64 >= IDLE_SHARE * span_ns as f64;
    let lives = team.iter().copied().filter(was_joined).filter(had_work);
    unevenness(process, &Vec::from_iter(lives.map(|it| (it.wall_ns, it))), true)
}

fn unevenness<'a>(
    process: &'a Process,
    work: &[(u64, &'a Thread)],
    are_blocked: bool,
) -> Option<(u64, UnevenThreads<'a>)> {
    let &(busiest_ns, busiest) = work.iter().max_by_key(|it| it.0)?;
    let (threads, sum_ns) = (work.len(), total(work.iter().map(|it| it.0)));
    let (mean_ns, others) =
        (sum_ns / threads as u64, Some(threads as u64 - 1).filter(|&it| it > 0)?);
    let others_ns = (sum_ns - busiest_ns) / others;
    let uneven = UnevenThreads { process, busiest, threads, are_blocked, busiest_ns, others_ns };
    (mean_ns as f64 <= MOST_EVEN_SHARE * busiest_ns as f64)
        .then_some((busiest_ns - mean_ns, uneven))
}

/// Only the waits that the job's own threads cause each other count, not those for other programs.
pub(super) fn oversubscribed<'a>(job: &Job<'a, '_>) -> Option<Finding<'a>> {
    let mut by_cpus: BTreeMap<(&str, &Cpus), Vec<&Process>> = BTreeMap::new();
    for &process in job.workers.iter().filter(|process| !process.cpus.is_empty()) {
        by_cpus.entry((&process.host, &process.cpus)).or_default().push(process);
    }
    let crowds = by_cpus.iter().filter_map(|(&(_, cpus), processes)| crowd(processes, cpus.len()));
    let (stake_ns, crowd) = crowds.max_by_key(|crowd| crowd.0)?;
    job.finding(stake_ns, LEAST_TIMED_NS, Fault::Oversubscribed(crowd))
}

/// The time that enough CPUs would save these processes.
fn crowd<'a>(processes: &[&'a Process], cpus: u32) -> Option<(u64, Crowd<'a>)> {
    let waited_ns = |thread: &Thread| thread.usage.cpu_wait_ns.unwrap_or(0);
    let share = |ns: u64, thread: &Thread| (ns as f64 / thread.wall_ns.max(1) as f64).min(1.0);
    let eagerness = |it: &Thread| share(cpu_ns(it).saturating_add(waited_ns(it)), it);
    let threads = processes.iter().flat_map(|process| &process.threads);
    let eager = threads.filter(|it| eagerness(it) >= LEAST_EAGER_SHARE);
    let changes = eager.clone().flat_map(|it| [(it.start_unix_ns, 1, it), (end_ns(it), -1, it)]);
    let mut changes = Vec::from_iter(changes);
    changes.sort_unstable_by_key(|&(at_ns, step, _)| (at_ns, step));
    let (mut threads, mut most, mut crowded_ns, mut excess_ns) = (0i64, 0, 0.0, 0.0);
    let (mut wanted_cpus, mut used_cpus) = (0.0, 0.0);
    for pair in changes.windows(2) {
        let (from_ns, step, thread) = pair[0];
        threads += step;
        wanted_cpus += step as f64 * eagerness(thread);
        used_cpus += step as f64 * share(cpu_ns(thread), thread);
        // Threads that take turns, as under Python's lock, neither want nor use all the CPUs.
        let are_filled =
            wanted_cpus > f64::from(cpus) || used_cpus > FILLED_SHARE * f64::from(cpus);
        if threads > i64::from(cpus) && are_filled {
            let ns = (pair[1].0 - from_ns) as f64;
            (most, crowded_ns) = (most.max(threads), crowded_ns + ns);
            excess_ns += ns * (threads - i64::from(cpus)) as f64;
        }
    }
    let all_waited_ns = total(eager.map(waited_ns));
    let mean_threads = f64::from(cpus) + excess_ns / Some(crowded_ns).filter(|&ns| ns > 0.0)?;
    let stake_ns = (excess_ns.min(all_waited_ns as f64) / mean_threads) as u64;
    let process = processes.iter().max_by_key(|it| total(it.threads.iter().map(waited_ns)))?;
    Some((stake_ns, Crowd { threads: most as usize, cpus, waited_ns: all_waited_ns, process }))
}
