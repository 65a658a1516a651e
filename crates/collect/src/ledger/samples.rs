//! Entering what the sampler sees.

use super::Ledger;
use nonius_profile::Cpus;
use nonius_wire::{KernelIo, Maybe, Name, Usage};
use std::collections::HashSet;
use std::rc::Rc;

/// A process to sample.
pub struct Live {
    pub row: usize,
    /// In the collector's PID namespace.
    pub pid: u32,
    /// The ledger knows it and its threads by their ids in another PID namespace.
    pub is_inner: bool,
    pub start_ns: u64,
    pub is_probed: bool,
    /// A ring for asynchronous I/O in its memory would be news.
    pub wants_rings: bool,
}

/// A child as `/proc` shows it.
pub struct Sighting {
    /// In the collector's PID namespace.
    pub pid: u32,
    /// In its own, if that is another.
    pub inner_pid: Option<u32>,
    pub shares_parents_namespace: bool,
    pub start_ns: u64,
    pub name: Name,
    pub arguments: Vec<u8>,
}

#[derive(Default)]
pub struct Sample {
    pub usage: Usage,
    pub peak_rss_bytes: Maybe,
    pub io: Option<KernelIo>,
    pub arguments: Option<Vec<u8>>,
    pub has_ring: bool,
    pub cpus: Cpus,
    pub threads: Vec<ThreadSample>,
}

pub struct ThreadSample {
    pub tid: u32,
    pub name: Name,
    pub start_ns: u64,
    pub usage: Usage,
}

impl Ledger {
    /// The processes that may still exist, and whose pid means something here.
    pub fn live(&self) -> Vec<Live> {
        self.live.iter().filter_map(|&row| self.to_sample(row)).collect()
    }

    pub fn is_live(&self, pid: u32) -> bool {
        self.by_pid.get(&(0, pid)).is_some_and(|&row| !self.rows[row].is_gone)
    }

    fn to_sample(&self, row: usize) -> Option<Live> {
        let process = &self.rows[row];
        Some(Live {
            row,
            pid: process.outer_pid?,
            is_inner: process.identity.namespace != 0,
            start_ns: process.start_ns,
            is_probed: process.is_probed(),
            wants_rings: process.is_probed() && !process.uses_asynchronous_io,
        })
    }

    /// Enters a child whose pid is new here. In an inner PID namespace it may have announced itself
    /// under another.
    pub fn discover(&mut self, parent: usize, child: Sighting) -> Option<Live> {
        let mut identity = self.identity_of_child(parent, child.inner_pid.unwrap_or(child.pid));
        let announced = match child.inner_pid {
            None => None,
            Some(pid) if child.shares_parents_namespace && identity.namespace != 0 => {
                self.by_pid.get(&(identity.namespace, pid)).copied()
            }
            Some(pid) => {
                // Serials count up from 1, so this stands for none of theirs.
                identity.namespace = u64::MAX - self.rows.len() as u64;
                self.child_inside(parent, pid)
            }
        };
        let is_unplaced = |&row: &usize| self.rows[row].outer_pid.is_none();
        let row = announced.filter(|row| is_unplaced(row) && self.live.contains(row));
        let row = row.unwrap_or_else(|| {
            let start_ns = child.start_ns.max(self.rows[parent].start_ns);
            let row = self.add_row(identity, Some(parent), start_ns);
            self.rows[row].threads[0].name = child.name;
            self.rows[row].arguments = Rc::new(child.arguments);
            row
        });
        self.rows[row].outer_pid = Some(child.pid);
        self.claim_pid(row, 0, child.pid);
        self.to_sample(row)
    }

    /// A process's first CPUs of its own go to the descendants that have only been assumed any.
    fn add_cpus(&mut self, row: usize, cpus: &Cpus) {
        if cpus.is_empty() || std::mem::replace(&mut self.rows[row].has_own_cpus, true) {
            return self.rows[row].cpus.merge(cpus);
        }
        let mut heirs = vec![row];
        while let Some(heir) = heirs.pop() {
            if self.rows[heir].cpus != *cpus {
                self.rows[heir].cpus = cpus.clone();
                self.changed.insert(heir);
                let children = self.rows[heir].children.iter();
                heirs.extend(children.filter(|&&child| !self.rows[child].has_own_cpus));
            }
        }
    }

    pub fn add_sample(&mut self, row: usize, at_ns: u64, sample: Sample) {
        if self.rows[row].exit.is_some() {
            return;
        }
        self.add_cpus(row, &sample.cpus);
        let process = &mut self.rows[row];
        self.changed.insert(row);
        process.see(at_ns);
        process.sampled_usage = sample.usage;
        process.uses_asynchronous_io |= sample.has_ring;
        process.sampled_io = sample.io.or(process.sampled_io);
        // Around an `exec` the memory may still be the parent's.
        if process.is_probed() && !process.borrows_memory
            || !process.is_announced
            || process.has_left_launcher(&sample)
        {
            process.sampled_rss_bytes = sample.peak_rss_bytes.or(process.sampled_rss_bytes);
        }
        if let Some(arguments) =
            sample.arguments.filter(|arguments| !arguments.is_empty() && !process.is_announced)
        {
            process.arguments = Rc::new(arguments);
        }

        let listed: HashSet<u32> = sample.threads.iter().map(|thread| thread.tid).collect();
        // A thread that executes a program takes over the main thread's id.
        let caller = process.launch.as_ref().and_then(|launch| launch.thread);
        let caller = caller.and_then(|serial| {
            process.threads.iter().find(|thread| thread.serials.contains(&serial))
        });
        if caller.is_some_and(|caller| !listed.is_empty() && !listed.contains(&caller.tid)) {
            process.finish_exec();
        }
        for thread in &mut process.threads[1..] {
            // Its own last record may yet be on its way, and then has the last word.
            thread.has_ended |=
                !listed.is_empty() && !listed.contains(&thread.tid) && thread.start_ns < at_ns;
        }
        let process_start_ns = process.start_ns;
        for seen in sample.threads {
            let thread = process.thread(seen.tid, seen.start_ns.max(process_start_ns));
            if !(thread.has_ended && thread.is_final) {
                (thread.name, thread.usage, thread.last_seen_ns) = (seen.name, seen.usage, at_ns);
                (thread.is_final, thread.has_ended) = (false, false);
            }
        }
    }
}

impl super::Row {
    /// The sample shows the program that was launched, no longer the one that launched it.
    fn has_left_launcher(&self, sample: &Sample) -> bool {
        self.launch.is_some()
            && sample.arguments.as_ref().is_some_and(|arguments| *arguments != *self.arguments)
    }
}
