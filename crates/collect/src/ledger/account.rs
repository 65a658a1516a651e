//! From the books to a profile: choosing the best witness for each figure.

use super::row::{Row, ThreadRow};
use super::{Ledger, ROOT};
use nonius_profile::{
    self as profile, Count, Ending, FileKey, Gap, Io, Process, Profile, Run, Thread, Unprobed,
};
use nonius_wire::{Maybe, Usage, Verdict};
use std::collections::BTreeMap;

/// Knows what each thread counted.
pub trait CountSource {
    /// The counts, by event name, of the thread with these serials and this usage.
    fn counts(&self, serials: &[u64], usage: &profile::Usage) -> BTreeMap<String, Count>;
}

/// What differs from the last save.
pub struct Changes {
    pub processes: Vec<Process>,
    pub files: Vec<(FileKey, Io)>,
}

impl Ledger {
    pub fn profile(&self, run: Run, counts: &impl CountSource) -> Profile {
        let mut processes: Vec<_> =
            (0..self.rows.len()).map(|row| self.process(row, counts)).collect();
        processes.sort_by_key(|process| process.start_unix_ns);
        Profile { run, processes, files: self.files.clone() }
    }

    pub fn take_changes(&mut self, counts: &impl CountSource) -> Changes {
        // A live process's counters change with no word to the ledger.
        let rows = &std::mem::take(&mut self.changed) | &self.live;
        let files = std::mem::take(&mut self.changed_files).into_iter();
        Changes {
            processes: rows.into_iter().map(|row| self.process(row, counts)).collect(),
            files: files.filter_map(|file| self.files.get(&file).map(|&io| (file, io))).collect(),
        }
    }

    pub fn gaps(&self) -> BTreeMap<Gap, u64> {
        let sandboxed = self.rows.iter().filter(|row| row.restrictions > 0).count();
        BTreeMap::from([
            (Gap::StdioUnseen, self.images_without_stdio),
            (Gap::Sandboxed, sandboxed as u64),
        ])
    }

    fn process(&self, index: usize, counts: &impl CountSource) -> Process {
        let row = &self.rows[index];
        let (mut usage, is_final) = self.usage(row);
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
        usage.cpu_wait_ns = total(|usage| usage.cpu_wait_ns);
        usage.voluntary_switches =
            usage.voluntary_switches.or_else(|| total(|usage| usage.voluntary_switches));
        usage.involuntary_switches =
            usage.involuntary_switches.or_else(|| total(|usage| usage.involuntary_switches));

        let unprobed = row.unprobed();
        let kernel_io =
            row.reaped.filter(|reaped| reaped.has_io).map(|reaped| reaped.io).or(row.sampled_io);
        let arguments = row.launch.as_ref().map_or(&*row.arguments, |launch| &launch.arguments);
        let arguments = arguments.split_inclusive(|&byte| byte == 0);
        Process {
            id: index as u64,
            pid: row.identity.pid,
            ppid: row.identity.ppid,
            host: self.host.clone(),
            rank: None,
            root: index == ROOT,
            argv: arguments
                .map(|argument| argument.strip_suffix(&[0]).unwrap_or(argument).into())
                .collect(),
            unprobed,
            start_unix_ns: self.start_unix_ns.saturating_add(row.start_ns),
            wall_ns: row.last_seen_ns.saturating_sub(row.start_ns),
            ending: row.ending(),
            usage: convert(usage, !is_final),
            max_rss_bytes: row.max_rss_bytes(),
            kernel_io: unprobed.and(kernel_io).map(|io| profile::KernelIo {
                read_calls: io.read_calls,
                read_bytes: io.read_bytes,
                write_calls: io.write_calls,
                write_bytes: io.write_bytes,
            }),
            threads,
        }
    }

    /// What the process used, and whether that is the final figure.
    fn usage(&self, row: &Row) -> (Usage, bool) {
        let own = row.own_usage();
        let Some(reaped) = row.reaped else { return (own, row.exit.is_some()) };
        // The parent's figure is the last and fullest, but it includes the children.
        let mut children = sum(row.reaped_children.0, self.unreaped_descendants(row));
        if let Some(exit) = row.exit {
            children = children.zip(exit.children, |listed, real| listed.min(real));
        }
        let rest = reaped
            .usage
            .zip(children, |all, children| Some(all?.saturating_sub(children.unwrap_or(0))));
        // A sample splits the time by other rules, so take the two times from one witness.
        let times = if cpu_ns(rest) >= cpu_ns(own) { rest } else { own };
        (
            Usage {
                user_ns: times.user_ns,
                system_ns: times.system_ns,
                ..rest.zip(own, Maybe::max)
            },
            true,
        )
    }

    /// What is listed for descendants that ended with no probe seeing them reaped.
    fn unreaped_descendants(&self, row: &Row) -> Usage {
        let (mut total, mut pending) = (Usage::default(), row.children.clone());
        while let Some(child) = pending.pop() {
            let child = &self.rows[child];
            if child.is_gone && child.reaped.is_none() {
                total = sum(sum(total, child.own_usage()), child.reaped_children.0);
                pending.extend(&child.children);
            }
        }
        total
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
            let mut total = Io::default();
            thread
                .serials
                .iter()
                .filter_map(|serial| self.thread_io.get(serial))
                .for_each(|&io| total += io);
            total
        });
        Thread {
            tid: thread.tid,
            name: thread.name.as_bytes().into(),
            start_unix_ns: self.start_unix_ns.saturating_add(thread.start_ns),
            wall_ns: end_ns.saturating_sub(thread.start_ns),
            // What it did before executing a program without the probe is not its whole I/O.
            io: io.filter(|io| row.is_probed() || *io != Io::default()),
            counters: counts.counts(&thread.serials, &usage),
            usage,
        }
    }
}

impl Row {
    fn own_usage(&self) -> Usage {
        self.exit.map_or(self.sampled_usage, |exit| exit.own)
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

    fn max_rss_bytes(&self) -> Maybe {
        let seen = self.peak_rss_bytes.max(self.sampled_rss_bytes);
        if self.exit.is_some() || self.borrows_memory && self.launch.is_none() {
            return seen;
        }
        // The parent's figure may be a reaped child's peak, or one inherited through `exec`.
        let reported = self
            .reaped
            .and_then(|reaped| reaped.max_rss_bytes)
            .filter(|&peak| Some(peak) > self.reaped_children.1);
        let is_own = self.is_probed() && reported > self.inherited_rss_bytes;
        if is_own || self.sampled_rss_bytes.is_none() { reported.max(seen) } else { seen }
    }
}

/// Adds each pair of figures, taking an unknown one as nothing.
pub(super) fn sum(first: Usage, second: Usage) -> Usage {
    first.zip(second, |a, b| a.or(b).map(|_| a.unwrap_or(0).saturating_add(b.unwrap_or(0))))
}

fn cpu_ns(usage: Usage) -> Maybe {
    Some(usage.user_ns?.saturating_add(usage.system_ns?))
}

fn convert(usage: Usage, is_sample: bool) -> profile::Usage {
    profile::Usage {
        sampled: is_sample && usage != Usage::default(),
        cpu_ns: cpu_ns(usage),
        user_ns: usage.user_ns,
        system_ns: usage.system_ns,
        cpu_wait_ns: usage.cpu_wait_ns,
        minor_faults: usage.minor_faults,
        major_faults: usage.major_faults,
        voluntary_switches: usage.voluntary_switches,
        involuntary_switches: usage.involuntary_switches,
    }
}
