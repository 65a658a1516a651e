//! The rule on processes that do little but start and end.

use super::{Fault, Finding, Job, LEAST_TIMED_NS, total};
use crate::{parents, program_name};
use nonius_profile::{Ending, Process, Text};
use std::collections::BTreeMap;

const MANY_PROCESSES: usize = 50;
/// A few times what the kernel and the loader take to start and end a small program.
const SHORT_CPU_NS: u64 = 5_000_000;
/// One that lives longer waits for something, as a compiler's driver does.
const SHORT_WALL_NS: u64 = 50_000_000;
/// Any script has some, so this rule asks for twice the usual share.
const TIMES_THE_USUAL: u64 = 2;

/// Many brief processes.
#[derive(Clone, Debug)]
pub struct ShortProcesses<'a> {
    /// How many there are.
    pub count: usize,
    /// Their CPU time.
    pub cpu_ns: u64,
    /// The commonest of their programs, and how many ran it.
    pub commonest: (Text, usize),
    /// The process that started most of those.
    pub starter: Option<&'a Process>,
}

pub(super) fn short<'a>(job: &Job<'a, '_>) -> Option<Finding<'a>> {
    let all = &job.profile.processes;
    let is_short = |&(index, it): &(usize, &Process)| {
        !it.root
            && it.ending != Ending::Running
            && !job.ranks.is_launcher(index)
            && it.wall_ns < SHORT_WALL_NS
            && it.usage.cpu_ns.is_some_and(|ns| ns < SHORT_CPU_NS)
    };
    let short: Vec<_> = all.iter().enumerate().filter(is_short).collect();
    if short.len() < MANY_PROCESSES {
        return None;
    }
    let times = short.iter().filter_map(|it| it.1.usage.cpu_ns);
    let cpu_ns = total(times.clone());
    let stake_ns = job.in_wall_time(cpu_ns, times);
    if !super::matters(stake_ns / TIMES_THE_USUAL, job.profile.run.wall_ns, 0) {
        return None;
    }
    let (name, count) = commonest(short.iter().map(|it| program_name(it.1)))?;
    let (parents, alike) = (parents(all), short.iter().filter(|it| program_name(it.1) == name));
    let starter = commonest(alike.filter_map(|it| parents[it.0])).map(|(index, _)| &all[index]);
    let found = ShortProcesses { count: short.len(), cpu_ns, commonest: (name, count), starter };
    job.finding(stake_ns, LEAST_TIMED_NS, Fault::ShortProcesses(found))
}

fn commonest<T: Ord>(items: impl Iterator<Item = T>) -> Option<(T, usize)> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts.into_iter().max_by_key(|entry| entry.1)
}
