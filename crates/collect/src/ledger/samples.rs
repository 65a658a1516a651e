//! Entering what the sampler sees.

use super::Ledger;
use nonius_wire::{KernelIo, Maybe, Name, Usage};
use std::collections::HashSet;
use std::rc::Rc;

/// A process to sample.
pub struct Live {
    pub row: usize,
    pub pid: u32,
    pub start_ns: u64,
    pub is_probed: bool,
}

pub struct Sample {
    pub usage: Usage,
    pub peak_rss_bytes: Maybe,
    pub io: Option<KernelIo>,
    pub arguments: Option<Vec<u8>>,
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
        self.live
            .iter()
            .filter(|&&row| self.rows[row].identity.namespace == 0)
            .map(|&row| self.to_sample(row))
            .collect()
    }

    pub fn is_live(&self, pid: u32) -> bool {
        self.by_pid.get(&(0, pid)).is_some_and(|&row| !self.rows[row].is_gone)
    }

    fn to_sample(&self, row: usize) -> Live {
        let process = &self.rows[row];
        Live {
            row,
            pid: process.identity.pid,
            start_ns: process.start_ns,
            is_probed: process.is_probed(),
        }
    }

    /// Adds a child that nobody has announced.
    pub fn discover(&mut self, parent: usize, pid: u32, start_ns: u64) -> Live {
        let start_ns = start_ns.max(self.rows[parent].start_ns);
        let row = self.add_row(self.identity_of_child(parent, pid), Some(parent), start_ns);
        self.to_sample(row)
    }

    pub fn add_sample(&mut self, row: usize, at_ns: u64, sample: Sample) {
        let process = &mut self.rows[row];
        if process.exit.is_some() {
            return;
        }
        self.changed.insert(row);
        process.see(at_ns);
        process.sampled_usage = sample.usage;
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
