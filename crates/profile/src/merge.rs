//! Joining the parts of a job.

use crate::{Event, Profile, Run, Sampling, Scope};
use std::collections::HashMap;

impl Profile {
    /// Adds another part of the same job. The result does not depend on how parts are bracketed.
    pub fn merge(&mut self, other: Self) {
        self.merge_all([other]);
    }

    /// Orders the processes only once, so that thousands of parts take linear time.
    pub(crate) fn merge_all(&mut self, others: impl IntoIterator<Item = Self>) {
        for other in others {
            self.merge_events(&other);
            self.run.merge(other.run);
            self.processes.extend(other.processes);
            self.stacks.merge(other.stacks);
            self.timelines.extend(other.timelines);
            for (key, file) in other.files {
                self.files.entry(key).and_modify(|ours| ours.merge(&file)).or_insert(file);
            }
            for (id, site) in other.sites {
                let ours = self.sites.entry(id).or_default();
                *ours = std::mem::take(ours).max(site);
            }
        }
        self.processes.sort_by_key(|process| process.start_unix_ns);
    }

    /// The size of `MPI_COMM_WORLD` as it was launched, if a process has said.
    pub fn world_size(&self) -> Option<u32> {
        let mut worlds = self.processes.iter().filter_map(|process| process.mpi.as_ref()?.world);
        worlds.find(|world| !world.is_spawned).map(|world| world.size)
    }

    /// A total that leaves out a part's processes is not the job's total, so it is dropped.
    fn merge_events(&mut self, other: &Self) {
        for ours in &mut self.run.events {
            match other.run.events.iter().find(|theirs| theirs.name == ours.name) {
                Some(theirs) => ours.merge(theirs),
                None if other.processes.is_empty() => {}
                None => ours.total = None,
            }
        }
        for theirs in &other.run.events {
            if self.run.events.iter().all(|ours| ours.name != theirs.name) {
                let total = theirs.total.filter(|_| self.processes.is_empty());
                self.run.events.push(Event { total, ..theirs.clone() });
            }
        }
    }
}

/// The time that a job took on each host. Times of two hosts are never compared, since their clocks
/// may differ.
#[derive(Default)]
pub(crate) struct HostSpans(HashMap<String, Run>);

impl HostSpans {
    pub(crate) fn add(&mut self, part: &Profile) {
        let Some(process) = part.processes.first() else { return };
        let span = self.0.entry(process.host.clone()).or_default();
        (span.start_unix_ns, span.wall_ns) = span.span_with(&part.run);
    }

    pub(crate) fn longest_ns(&self) -> u64 {
        self.0.values().map(|span| span.wall_ns).max().unwrap_or(0)
    }
}

impl Run {
    fn merge(&mut self, other: Self) {
        (self.start_unix_ns, self.wall_ns) = self.span_with(&other);
        self.complete &= other.complete;
        self.totals_only |= other.totals_only;
        self.mounts.extend(other.mounts);
        self.region_cost = self.region_cost.take().max(other.region_cost);
        self.misuses.extend(other.misuses);
        self.machines.extend(other.machines);
        self.directory = self.directory.take().or(other.directory);
        other.sampling.into_iter().for_each(|way| Sampling::merge_into(&mut self.sampling, way));
        for metric in other.metrics {
            if !self.metrics.contains(&metric) {
                self.metrics.push(metric);
            }
        }
        if self.command.is_empty() {
            self.command = other.command;
        }
        for (gap, number) in other.gaps {
            let sum = self.gaps.entry(gap).or_default();
            *sum = sum.saturating_add(number);
        }
    }

    /// From the first start to the last end. A part that saved nothing has no start.
    fn span_with(&self, other: &Self) -> (u64, u64) {
        match (self.start_unix_ns, other.start_unix_ns) {
            (0, 1..) => (other.start_unix_ns, other.wall_ns),
            (1.., 0) => (self.start_unix_ns, self.wall_ns),
            (ours, theirs) => {
                let start = ours.min(theirs);
                let end = |run: &Self| (run.start_unix_ns - start).saturating_add(run.wall_ns);
                (start, end(self).max(end(other)))
            }
        }
    }
}

impl Event {
    fn merge(&mut self, other: &Self) {
        self.requested |= other.requested;
        self.may_be_negative |= other.may_be_negative;
        self.estimate = self.estimate.take().max(other.estimate.clone());
        if self.unavailable.is_some() && other.unavailable.is_none() {
            // A host that lacks the event may not know what kind it is.
            (self.unavailable, self.scope, self.scale) = (None, other.scope, other.scale);
            (self.domain, self.unit) = (other.domain.clone(), other.unit.clone());
            self.is_mean = other.is_mean;
        }
        self.stretches.extend_from_slice(&other.stretches);
        self.total_is_short |= other.total_is_short;
        let adds_up = matches!(self.scope, Scope::Thread | Scope::Job);
        self.total = self.total.zip(other.total).filter(|_| adds_up).map(|(mut ours, theirs)| {
            ours += theirs;
            ours
        });
    }
}
