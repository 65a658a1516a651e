//! From the books to a profile: choosing the best witness for each figure.

use super::row::{Row, ThreadRow};
use super::{Ledger, ROOT, books};
use crate::usage::{convert, convert_io, cpu_ns, less, sum};
use nonius_appio::Sums;
use nonius_profile::store::Changes;
use nonius_profile::{self as profile, Count, Ending, Gap, Io, Process, Profile, Thread, Unprobed};
use nonius_wire::{KernelIo, Maybe, Usage, Verdict};
use std::collections::BTreeMap;
use std::mem::take;

/// Threads and processes are read at different moments, and their times are rounded.
const ROUNDING_NS: u64 = 1_000_000;
/// How much a launcher may grow between its record and the kernel's look at it in `exec`.
const LAUNCHER_GROWTH_BYTES: u64 = 4 << 20;

/// Knows what each thread counted.
pub trait CountSource {
    /// The counts, by event name, of the thread with these serials, this usage and these calls.
    fn counts(
        &self,
        serials: &[u64],
        usage: &profile::Usage,
        calls: Option<&Sums>,
    ) -> BTreeMap<String, Count>;

    /// What the values that a region of that thread has read come to, by event name, and their
    /// coverage if they are scaled.
    fn region_counts(
        &self,
        serials: &[u64],
        values: &[u64],
    ) -> (BTreeMap<String, u64>, Option<u16>);
}

impl Ledger {
    /// Lends out the whole profile: `rest`, with the files, sites and stacks. A million files are too many to copy.
    pub fn with_profile<R>(
        &mut self,
        rest: Profile,
        stacks: &mut profile::Stacks,
        use_it: impl FnOnce(&Profile) -> R,
    ) -> R {
        let (files, sites) = (take(&mut self.files.rows), take(&mut self.sites.rows));
        let profile = Profile { files, sites, stacks: take(stacks), ..rest };
        let result = use_it(&profile);
        (self.files.rows, self.sites.rows, *stacks) =
            (profile.files, profile.sites, profile.stacks);
        result
    }

    /// In order of start.
    pub fn processes(&self, counts: &impl CountSource) -> Vec<Process> {
        let mut processes: Vec<_> =
            (0..self.rows.len()).map(|row| self.process(row, counts)).collect();
        processes.sort_by_key(|process| process.start_unix_ns);
        processes
    }

    /// The processes that may differ from the last save.
    pub fn take_changed_processes(&mut self, counts: &impl CountSource) -> Vec<Process> {
        // A live process's counters change with no word to the ledger.
        let rows = &take(&mut self.changed) | &self.live;
        rows.into_iter().map(|row| self.process(row, counts)).collect()
    }

    /// `processes`, and all else that differs from the last save.
    pub fn take_changes(&mut self, processes: Vec<Process>) -> Changes<'_> {
        let ((files, removed_files), sites) =
            (self.files.take_changes(), take(&mut self.sites.changed));
        Changes {
            processes,
            files: files.iter().filter_map(|key| self.files.rows.get_key_value(key)).collect(),
            sites: sites.iter().filter_map(|id| self.sites.rows.get_key_value(id)).collect(),
            removed_files,
            ..Changes::default()
        }
    }

    pub fn gaps(&self) -> BTreeMap<Gap, u64> {
        let count = |is: fn(&&Row) -> bool| self.rows.iter().filter(is).count() as u64;
        BTreeMap::from([
            (Gap::StdioUnseen, self.images_without_stdio),
            (Gap::Sandboxed, count(|row| row.restrictions > 0)),
            (Gap::AsynchronousIo, count(|row| row.uses_asynchronous_io)),
            (Gap::ChannelsFolded, self.files.folded()),
        ])
    }

    fn process(&self, index: usize, counts: &impl CountSource) -> Process {
        let row = &self.rows[index];
        let unseen = self.maybe_reaped_unseen(row);
        let (mut usage, mut is_final) = self.usage(row, &unseen);
        let threads: Vec<_> = row
            .threads
            .iter()
            .map(|thread| self.thread(row, thread, is_final.then_some(usage), counts))
            .collect();
        let total = |figure: fn(&profile::Usage) -> Maybe| {
            threads
                .iter()
                .try_fold(0u64, |sum, thread| Some(sum.saturating_add(figure(&thread.usage)?)))
        };
        let known = |figure: fn(&profile::Usage) -> Maybe| {
            threads.iter().filter_map(|thread| figure(&thread.usage)).reduce(u64::saturating_add)
        };
        // A thread may have reported since its process was last looked at.
        let of_threads = known(|usage| usage.cpu_ns);
        if of_threads > cpu_ns(usage) {
            is_final &= of_threads <= cpu_ns(usage).map(|ns| ns.saturating_add(ROUNDING_NS));
            usage.user_ns = known(|usage| usage.user_ns);
            usage.system_ns = known(|usage| usage.system_ns);
        }
        usage.cpu_wait_ns = total(|usage| usage.cpu_wait_ns);
        usage.voluntary_switches =
            usage.voluntary_switches.or_else(|| total(|usage| usage.voluntary_switches));
        usage.involuntary_switches =
            usage.involuntary_switches.or_else(|| total(|usage| usage.involuntary_switches));

        let unprobed = row.unprobed();
        let kernel_io = unprobed.and_then(|_| self.kernel_io(row, &unseen));
        let (max_rss_bytes, is_peak_final) = row.max_rss_bytes(&unseen);
        let arguments = row.launch.as_ref().map_or(&*row.arguments, |launch| &launch.arguments);
        let arguments = arguments.split_inclusive(|&byte| byte == 0);
        let mpi = self.process_mpi(row);
        let world = mpi.as_ref().and_then(|mpi| mpi.world);
        Process {
            id: index as u64,
            pid: row.identity.pid,
            ppid: row.identity.ppid,
            host: self.host.clone(),
            rank: world.map(|world| world.rank).or(row.placement().map(|placed| placed.rank)),
            placement: row.placement().cloned(),
            mpi,
            root: index == ROOT,
            argv: arguments
                .map(|argument| argument.strip_suffix(&[0]).unwrap_or(argument).into())
                .collect(),
            unprobed,
            start_unix_ns: self.start_unix_ns.saturating_add(row.start_ns),
            wall_ns: row.last_seen_ns.saturating_sub(row.start_ns),
            ending: row.ending(),
            usage: convert(usage, !is_final),
            max_rss_bytes,
            max_rss_sampled: max_rss_bytes.is_some() && !is_peak_final,
            kernel_io_sampled: kernel_io.is_some_and(|(_, is_final)| !is_final),
            kernel_io: kernel_io.map(|(io, _)| convert_io(io)),
            balance: self.balance(row),
            mapped_bytes: self.tallies(row).fold(0, |sum, it| sum.saturating_add(it.mapped_bytes)),
            uses_asynchronous_io: row.uses_asynchronous_io,
            footprint: row.footprint.clone(),
            cpus: row.cpus.clone(),
            threads,
        }
    }

    fn tallies<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = &'a books::ThreadIo> {
        let serials = row.threads.iter().flat_map(|thread| &thread.serials);
        serials.filter_map(|serial| self.thread_io.get(serial))
    }

    fn balance(&self, row: &Row) -> Option<profile::Balance> {
        row.exit.filter(|_| row.is_probed())?;
        books::balance(row.threads.iter().map(|thread| {
            let tallies = thread.serials.iter().map(|serial| self.thread_io.get(serial));
            (&thread.readings, tallies.collect())
        }))
    }

    /// What the process used, and whether that is the final figure.
    pub(super) fn usage(&self, row: &Row, unseen: &[&Row]) -> (Usage, bool) {
        let own = row.own_usage();
        let Some(reaped) = row.reaped else { return (own, row.exit.is_some()) };
        // It was killed with a child, perhaps between its `wait` and the record of that. What the
        // child used after its last sample must not pass for the parent's.
        let is_cut_short = |child: &&Row| child.is_announced && child.exit.is_none();
        if row.is_probed() && row.exit.is_none() && unseen.iter().any(is_cut_short) {
            return (own, false);
        }
        // The parent's figure is the last and fullest, but it includes the children.
        let mut children = unseen.iter().fold(row.reaped_children.0, |total, child| {
            sum(sum(total, child.own_usage()), child.reaped_children.0)
        });
        if let Some(exit) = row.exit {
            children = children.zip(exit.children, |listed, real| listed.min(real));
        }
        let rest = less(reaped.usage, children);
        // A sample splits the time by other rules, so take the two times from one witness.
        let times = if cpu_ns(rest) >= cpu_ns(own) { rest } else { own };
        (
            Usage {
                user_ns: times.user_ns,
                system_ns: times.system_ns,
                ..rest.zip(own, Maybe::max)
            },
            // A child that it did not wait for after all has been subtracted wrongly.
            unseen.is_empty() || row.exit.is_some(),
        )
    }

    /// The descendants that may be in the kernel's figures for `row`, with no probe to say so.
    pub(super) fn maybe_reaped_unseen<'a>(&'a self, row: &'a Row) -> Vec<&'a Row> {
        let (mut found, mut pending) = (Vec::new(), vec![row]);
        let room = row.unexplained_usage();
        let fits = |used: Usage| {
            let within = |used: Maybe, room: Maybe| room.is_none() || used <= room;
            within(cpu_ns(used), cpu_ns(room).map(|ns| ns.saturating_add(ROUNDING_NS)))
                && within(used.minor_faults, room.minor_faults)
        };
        while let Some(parent) = pending.pop() {
            for child in parent.children.iter().map(|&child| &self.rows[child]) {
                let outlived =
                    parent.reaped_at_ns.is_some_and(|end_ns| child.last_seen_ns > end_ns);
                if child.is_gone && child.reaped.is_none() && !outlived && fits(child.own_usage()) {
                    found.push(child);
                    pending.push(child);
                }
            }
        }
        found
    }

    /// The kernel's totals less what the file table holds, and whether they are final.
    fn kernel_io(&self, row: &Row, unseen: &[&Row]) -> Option<(KernelIo, bool)> {
        let has_tallies = |row: &Row| {
            self.tallies(row).any(|it| it.io.read_calls != 0 || it.io.write_calls != 0)
                || row.reaped_children.0 != Usage::default()
        };
        if unseen.iter().any(|child| has_tallies(child)) {
            return None;
        }
        let earlier =
            row.io_while_probed.or_else(|| (!has_tallies(row)).then(KernelIo::default))?;
        let last = row.reaped.and_then(|reaped| reaped.io);
        Some((last.or(row.sampled_io)?.since(earlier), last.is_some()))
    }

    fn thread(
        &self,
        row: &Row,
        thread: &ThreadRow,
        process_usage: Option<Usage>,
        counts: &impl CountSource,
    ) -> Thread {
        // A killed thread said nothing, but if it was alone then its process's figures are its own.
        let alone =
            process_usage.filter(|_| !thread.is_final && row.is_probed() && row.threads.len() == 1);
        let usage = convert(alone.unwrap_or(thread.usage), !thread.is_final && alone.is_none());
        let end_ns = if thread.has_ended { thread.last_seen_ns } else { row.last_seen_ns };
        let io = (!thread.serials.is_empty() || row.is_probed()).then(|| {
            let tallies = thread.serials.iter().filter_map(|serial| self.thread_io.get(serial));
            tallies.map(|tallied| tallied.io).sum::<Io>()
        });
        Thread {
            tid: thread.tid,
            kernel_io: None,
            name: thread.name.as_bytes().into(),
            start_unix_ns: self.start_unix_ns.saturating_add(thread.start_ns),
            wall_ns: end_ns.saturating_sub(thread.start_ns),
            // What it did before executing a program without the probe is not its whole I/O.
            io: io.filter(|io| row.is_probed() || io.read_calls != 0 || io.write_calls != 0),
            counters: counts.counts(&thread.serials, &usage, self.appio.of(row, thread).as_ref()),
            usage,
            totals_only: false,
            sync_ns: self.sync_ns(row, thread),
            mpi: self.thread_mpi(row, thread, end_ns),
            regions: self.regions.of(thread, end_ns, counts),
        }
    }
}

impl Row {
    pub(super) fn own_usage(&self) -> Usage {
        self.exit.map_or(self.sampled_usage, |exit| exit.own)
    }

    /// The most that children can have added to its figures with no record of a `wait`.
    fn unexplained_usage(&self) -> Usage {
        let (all, explained) = match (self.exit, self.reaped) {
            (Some(exit), _) => (exit.children, self.reaped_children.0),
            (None, Some(reaped)) => (reaped.usage, sum(self.reaped_children.0, self.sampled_usage)),
            (None, None) => return Usage::default(),
        };
        // Witnesses split the time by different rules, so only its total is compared.
        let time = cpu_ns(all).map(|ns| ns.saturating_sub(cpu_ns(explained).unwrap_or(0)));
        Usage { user_ns: time, system_ns: Some(0), ..less(all, explained) }
    }

    fn unprobed(&self) -> Option<Unprobed> {
        Some(match self.launch.as_ref().map(|launch| launch.verdict) {
            Some(Verdict::Probed) => Unprobed::NotStarted,
            Some(Verdict::Static) => Unprobed::Static,
            Some(Verdict::Privileged) => Unprobed::Privileged,
            Some(Verdict::Foreign) => Unprobed::Foreign,
            Some(Verdict::Unreadable) => Unprobed::Unreadable,
            Some(Verdict::Unreachable) => Unprobed::Unreachable,
            Some(Verdict::Nested) => Unprobed::Nested,
            None if self.restrictions > 0 => Unprobed::Sandboxed,
            None if self.image == 0 => Unprobed::Unseen,
            None => return None,
        })
    }

    fn ending(&self) -> Ending {
        match (self.status, self.exit) {
            (Some(status), _) if libc::WIFSIGNALED(status) => {
                Ending::Signalled(libc::WTERMSIG(status))
            }
            (Some(status), _) => Ending::Exited(libc::WEXITSTATUS(status)),
            (None, Some(exit)) => Ending::Exited(exit.code),
            (None, None) if self.is_gone => Ending::Unknown,
            (None, None) => Ending::Running,
        }
    }

    /// The peak memory, and whether that is the final figure.
    fn max_rss_bytes(&self, unseen: &[&Self]) -> (Maybe, bool) {
        let seen = self.peak_rss_bytes.max(self.sampled_rss_bytes);
        if let Some(exit) = self.exit {
            return (seen, exit.peak_rss_bytes.is_some());
        }
        let Some(reported) = self.reaped.and_then(|reaped| reaped.max_rss_bytes) else {
            return (seen, false);
        };
        // The parent's figure may be a reaped child's peak, or one inherited through `exec`.
        let inherited = self.launch.as_ref().map_or(self.inherited_rss_bytes, |launch| {
            launch.launcher_rss_bytes.map(|bytes| bytes.saturating_add(LAUNCHER_GROWTH_BYTES))
        });
        let is_own = inherited.is_some_and(|inherited| reported > inherited)
            && Some(reported) > self.reaped_children.1
            && unseen.is_empty();
        if is_own { (seen.max(Some(reported)), true) } else { (seen, seen >= Some(reported)) }
    }
}
