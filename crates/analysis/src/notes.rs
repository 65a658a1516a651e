//! What a run did not measure.

use crate::mpi::is_incidental;
use crate::samples::{SampleNote, Samples};
use crate::{
    JobEvent, Load, RankNote, Ranks, Status, Unattributed, program_name, sum, threads, workers,
};
use nonius_profile::{Ending, Gap, KernelIo, MisuseKind, Process, Profile, Text, Unprobed};
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// The C library's own reads of locale, user and time-zone files leave less than this.
const LEAST_UNATTRIBUTED_BYTES: u64 = 64 << 10;
/// Less than this, or than a twentieth of the job's bytes, changes no conclusion.
const LEAST_BYTES_THAT_MATTER: u64 = 1 << 20;

/// One thing that a reader must know before trusting the figures.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Note<'a> {
    /// The run was cut short, or is still going.
    Partial,
    /// Something about ranks or launchers.
    Ranks(RankNote),
    /// Something about sampled stacks.
    Samples(SampleNote),
    /// These processes ran without the probe, so their files were not measured.
    /// `is_lower_bound` says that of `kernel_io`.
    Unprobed {
        reason: Unprobed,
        processes: Processes,
        kernel_io: Option<KernelIo>,
        is_lower_bound: bool,
    },
    /// A cap, drop or blind spot.
    Gap { gap: Gap, number: u64 },
    /// The kernel's totals for these processes differ by this much from their bytes in files.
    /// `matters` if that is much beside the job's I/O.
    Unattributed { processes: Processes, bytes: Unattributed, matters: bool },
    /// These processes mapped this many bytes of files. `matters` likewise.
    Mapped { processes: Processes, bytes: u64, matters: bool },
    /// The calls that mark regions were used wrongly, with these names or points.
    Misuse { kind: MisuseKind, subjects: Vec<Text> },
    /// These processes outlived the command.
    LeftRunning(Processes),
    /// The usage of these processes is from the last look before their end.
    Sampled(Processes),
    /// The CPU time of these processes is unknown.
    NoUsage(Processes),
    /// The job's counts of these events leave out some threads.
    ThreadsMissed { events: Vec<&'a str>, threads: usize },
    /// These events were not counted.
    Uncounted { events: Vec<&'a str>, reason: &'a str },
    /// The usage of this many threads is from the last look, though that of their process is exact.
    SampledThreads(usize),
}

impl Note<'_> {
    /// Whether it belongs in a summary, because it may change a conclusion.
    pub fn matters(&self) -> bool {
        match self {
            // The counters themselves show the first, and the second changes none of the totals.
            Self::Uncounted { .. } | Self::SampledThreads(_) => false,
            Self::Ranks(RankNote::Launchers { .. }) => false,
            Self::Samples(note) => note.matters(),
            Self::Unattributed { matters, .. } | Self::Mapped { matters, .. } => *matters,
            _ => true,
        }
    }
}

/// The processes that a note is about.
#[derive(Clone, Debug, PartialEq)]
pub struct Processes {
    /// How many there are.
    pub count: usize,
    /// The names of their programs.
    pub programs: BTreeSet<Text>,
}

impl Processes {
    pub(crate) fn of<'a>(processes: impl IntoIterator<Item = &'a Process>) -> Option<Self> {
        let names: Vec<_> = processes.into_iter().map(program_name).collect();
        (!names.is_empty())
            .then(|| Self { count: names.len(), programs: names.into_iter().collect() })
    }
}

/// All the notes on a job, the gravest first.
pub fn notes<'a>(
    profile: &Profile,
    events: &[JobEvent<'a>],
    samples: Option<&Samples>,
) -> Vec<Note<'a>> {
    let complete = profile.run.complete;
    let (ranks, workers) = (Ranks::of(profile), workers(profile));
    let select = |is: fn(&&Process) -> bool| Processes::of(workers.iter().copied().filter(is));
    // A run that only lacks ranks has a note of its own.
    let has_ended = profile.processes.iter().all(|it| !it.root || it.ending != Ending::Running);
    let is_partial = !complete && (ranks.are_all_seen() || !has_ended);
    let mut notes = Vec::from_iter(is_partial.then_some(Note::Partial));
    notes.extend(ranks.notes(profile).into_iter().map(Note::Ranks));
    notes.extend(unprobed(&workers));
    let gaps = profile.run.gaps.iter().filter(|(_, number)| **number > 0);
    notes.extend(gaps.map(|(&gap, &number)| Note::Gap { gap, number }));
    notes.extend(SampleNote::all(profile, samples).into_iter().map(Note::Samples));
    let misuses: Vec<_> = profile.run.misuses.iter().collect();
    notes.extend(misuses.chunk_by(|a, b| a.kind == b.kind).map(|alike| Note::Misuse {
        kind: alike[0].kind,
        subjects: alike.iter().map(|misuse| misuse.subject.clone()).collect(),
    }));
    notes.extend(unseen_bytes(profile, &workers, ranks.with_mpi()));
    if complete {
        let left =
            select(|p| p.ending == Ending::Running && p.unprobed != Some(Unprobed::Attached));
        notes.extend(left.map(Note::LeftRunning));
    }
    notes.extend(select(|p| p.usage.sampled && p.ending != Ending::Running).map(Note::Sampled));
    notes.extend(select(|process| process.usage.cpu_ns.is_none()).map(Note::NoUsage));

    let missed = grouped(events, |event| Some(event.threads_missed).filter(|&count| count > 0));
    notes.extend(missed.map(|(threads, events)| Note::ThreadsMissed { events, threads }));
    let uncounted = grouped(events, |event| match event.status {
        Status::Unavailable { reason } => Some(reason),
        _ => None,
    });
    notes.extend(uncounted.map(|(reason, events)| Note::Uncounted { events, reason }));
    let sampled = threads(profile).filter(|(p, t)| t.usage.sampled && !p.usage.sampled).count();
    notes.extend((sampled > 0).then_some(Note::SampledThreads(sampled)));
    notes
}

fn unseen_bytes<'a>(
    profile: &Profile,
    workers: &[&Process],
    mpi_ranks: usize,
) -> impl Iterator<Item = Note<'a>> {
    let moved = threads(profile).filter_map(|(_, thread)| thread.io);
    let moved = sum(moved.map(|io| Some(io.read_bytes.saturating_add(io.write_bytes))));
    let matters = |bytes| bytes >= LEAST_BYTES_THAT_MATTER.max(moved.unwrap_or(0) / 20);

    let remainder = |process: &Process| Some(Unattributed::of(&process.balance?).bytes());
    let out = workers.iter().copied().filter(|p| remainder(p) >= Some(LEAST_UNATTRIBUTED_BYTES));
    let unattributed = Processes::of(out.clone()).map(|processes| {
        let bytes = Unattributed::of(&out.filter_map(|process| process.balance).sum());
        Note::Unattributed { processes, bytes, matters: matters(bytes.bytes()) }
    });
    let mappers = workers.iter().copied().filter(|process| process.mapped_bytes > 0);
    let bytes = sum(mappers.clone().map(|process| Some(process.mapped_bytes))).unwrap_or(0);
    // MPI maps the memory that the ranks of a host share.
    let own = profile.files.iter().filter(|&file| !is_incidental(file, mpi_ranks));
    let own = own.map(|(key, file)| Some(Load::of_file(key.kind, file).mapped_bytes));
    let matters = matters(if mpi_ranks > 0 { sum(own).unwrap_or(0) } else { bytes });
    let mapped = |processes| Note::Mapped { processes, bytes, matters };
    unattributed.into_iter().chain(Processes::of(mappers).map(mapped))
}

/// The names of the events that have a `key`, by key.
fn grouped<'a, K: Ord>(
    events: &[JobEvent<'a>],
    key: fn(&JobEvent<'a>) -> Option<K>,
) -> impl Iterator<Item = (K, Vec<&'a str>)> {
    let mut groups: BTreeMap<K, Vec<&str>> = BTreeMap::new();
    for (key, event) in events.iter().filter_map(|counted| Some((key(counted)?, counted.event))) {
        groups.entry(key).or_default().push(&event.name);
    }
    groups.into_iter()
}

fn unprobed<'a>(workers: &[&Process]) -> impl Iterator<Item = Note<'a>> {
    let mut by_reason: BTreeMap<Unprobed, Vec<&Process>> = BTreeMap::new();
    for (reason, process) in workers.iter().filter_map(|&p| Some((p.unprobed?, p))) {
        by_reason.entry(reason).or_default().push(process);
    }
    by_reason.into_iter().filter_map(|(reason, group)| {
        let topmost = topmost(reason, &group);
        let is_lower_bound = topmost.iter().any(|p| p.kernel_io_sampled || p.kernel_io.is_none());
        let (kernel_io, processes) = (kernel_total(&topmost), Processes::of(group)?);
        Some(Note::Unprobed { reason, processes, kernel_io, is_lower_bound })
    })
}

/// Leaves out the processes whose I/O totals the kernel adds to those of another.
fn topmost<'a>(reason: Unprobed, processes: &[&'a Process]) -> Vec<&'a Process> {
    // Any other reason was found by the parent's probe, and a parent's totals start after that.
    let may_nest = matches!(reason, Unprobed::Unseen | Unprobed::Sandboxed);
    let known = processes.iter().filter(|process| may_nest && process.kernel_io.is_some());
    let parents: HashSet<_> = known.map(|process| (&process.host, process.pid)).collect();
    processes.iter().copied().filter(|p| !parents.contains(&(&p.host, p.ppid))).collect()
}

fn kernel_total(processes: &[&Process]) -> Option<KernelIo> {
    processes.iter().filter_map(|process| process.kernel_io).reduce(|a, b| KernelIo {
        read_calls: a.read_calls.saturating_add(b.read_calls),
        read_bytes: a.read_bytes.saturating_add(b.read_bytes),
        write_calls: a.write_calls.saturating_add(b.write_calls),
        write_bytes: a.write_bytes.saturating_add(b.write_bytes),
    })
}
