//! Like processes and like threads, grouped and ranked by CPU time.

use crate::{program_name, sum, workers};
use nonius_profile::{Process, Profile, Text, Thread};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The processes that ran one program.
#[derive(Clone, Debug, PartialEq)]
pub struct Program<'a> {
    /// See [`program_name`].
    pub name: Text,
    /// Its processes, in order of start.
    pub processes: Vec<&'a Process>,
    /// The CPU time of them all.
    pub cpu_ns: Option<u64>,
    /// The highest peak of memory among them.
    pub max_rss_bytes: Option<u64>,
}

/// The threads of one program that do the same kind of work, to judge by their names.
#[derive(Clone, Debug, PartialEq)]
pub struct ThreadGroup {
    /// What they have in common.
    pub kind: ThreadKind,
    /// How many there are.
    pub threads: usize,
    /// The CPU time of them all.
    pub cpu_ns: Option<u64>,
    /// The CPU time of the busiest.
    pub busiest_ns: Option<u64>,
    /// Both times are only lower bounds.
    pub is_lower_bound: bool,
    /// The id of the first.
    pub first_tid: u32,
}

/// What the threads of a group have in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ThreadKind {
    /// Each is the first of its process.
    Main,
    /// They kept the name that they inherited.
    Unnamed,
    /// They have this name, in which `*` stands for numbers that differ.
    Named(Text),
}

/// The job's programs without its launchers, the busiest first.
pub fn programs(profile: &Profile) -> Vec<Program<'_>> {
    let mut by_name: BTreeMap<Text, Vec<&Process>> = BTreeMap::new();
    for process in workers(profile) {
        by_name.entry(program_name(process)).or_default().push(process);
    }
    let mut programs: Vec<_> = by_name
        .into_iter()
        .map(|(name, processes)| Program {
            name,
            cpu_ns: sum(processes.iter().map(|process| process.usage.cpu_ns)),
            max_rss_bytes: processes.iter().filter_map(|process| process.max_rss_bytes).max(),
            processes,
        })
        .collect();
    programs.sort_by_key(|program| Reverse((program.cpu_ns, program.max_rss_bytes)));
    programs
}

impl Program<'_> {
    /// Its threads, the busiest group first. Empty if no process had more than one.
    pub fn thread_groups(&self) -> Vec<ThreadGroup> {
        if self.processes.iter().all(|process| process.threads.len() <= 1) {
            return Vec::new();
        }
        let mut by_kind: BTreeMap<ThreadKind, Vec<&Thread>> = BTreeMap::new();
        for (main, others) in self.processes.iter().filter_map(|p| p.threads.split_first()) {
            by_kind.entry(ThreadKind::Main).or_default().push(main);
            for thread in others {
                let kind = if thread.name == main.name || thread.name.as_bytes().is_empty() {
                    ThreadKind::Unnamed
                } else {
                    ThreadKind::Named(without_numbers(&thread.name))
                };
                by_kind.entry(kind).or_default().push(thread);
            }
        }
        let mut groups: Vec<_> =
            by_kind.into_iter().map(|(kind, threads)| ThreadGroup::new(kind, &threads)).collect();
        groups.sort_by_key(|group| Reverse(group.cpu_ns));
        groups
    }
}

impl ThreadGroup {
    fn new(mut kind: ThreadKind, threads: &[&Thread]) -> Self {
        if let ThreadKind::Named(name) = &mut kind
            && threads.iter().all(|thread| thread.name == threads[0].name)
        {
            name.clone_from(&threads[0].name);
        }
        let times = threads.iter().map(|thread| thread.usage.cpu_ns);
        let busiest_ns = times.clone().flatten().max();
        let is_lower_bound = threads.iter().any(|t| t.usage.sampled || t.usage.cpu_ns.is_none());
        let (cpu_ns, first_tid) = (sum(times), threads[0].tid);
        Self { kind, threads: threads.len(), cpu_ns, busiest_ns, is_lower_bound, first_tid }
    }
}

pub(crate) fn without_numbers(name: &Text) -> Text {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let pieces: Vec<_> = runs.map(|run| if run[0].is_ascii_digit() { b"*" } else { run }).collect();
    pieces.concat().as_slice().into()
}
