//! The figures of a thread and of a process, under papiex's names.

use super::calipers::{self, Caliper};
use super::derived::{self, Metric};
use super::{Header, Writer, header};
use nonius_analysis::{Statistics, coverage, mpi, sum};
use nonius_profile::{Process, Thread};
use std::collections::BTreeMap;

const WALLCLOCK: &str = "[PROCESS] Wallclock usecs";
pub const REAL_CYCLES: &str = "Real cycles";

/// What was not measured has no entry.
pub type Fields = Vec<(String, u64)>;
pub type Spreads = Vec<(String, Statistics)>;

pub struct Sheet {
    pub header: Header,
    pub pid: u32,
    pub tid: u32,
    /// The same in each thread of a process, and so never added up.
    pub shared: Fields,
    pub counts: Fields,
    pub metrics: Vec<Metric>,
    pub calipers: Vec<Caliper>,
    pub notes: Vec<String>,
}

/// A process's figures over its threads, or a job's over its tasks.
pub struct Summary {
    pub header: Header,
    /// `None` for a job.
    pub pid: Option<u32>,
    pub shared: Fields,
    pub counts: Spreads,
    /// The sums of the counts that every part has.
    pub totals: Fields,
    pub metrics: Vec<Metric>,
    pub calipers: Vec<(Caliper, Spreads)>,
    pub notes: Vec<String>,
}

pub fn measured<'a>(fields: impl IntoIterator<Item = (&'a str, Option<u64>)>) -> Fields {
    fields.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}

fn find(fields: &Fields, name: &str) -> Option<u64> {
    fields.iter().find(|field| field.0 == name).map(|field| field.1)
}

/// `value` as a percentage of the field `name` of `whole`.
pub fn percentage(name: &str, value: u64, whole: &Fields) -> Option<f64> {
    find(whole, name).filter(|&all| all > 0).map(|all| 100.0 * value as f64 / all as f64)
}

impl Sheet {
    pub fn all(writer: &Writer, process: &Process, rank: Option<u32>) -> Vec<Self> {
        let sheet = |thread| Self {
            header: header::of(writer, process, rank, Some(thread)),
            pid: process.pid,
            tid: thread.tid,
            shared: shared(writer, process),
            counts: counts(writer, process, thread),
            metrics: derived::of(writer, &[process], Some(thread)),
            calipers: calipers::of(writer, thread),
            notes: header::thread_notes(writer, process, thread),
        };
        process.threads.iter().map(sheet).collect()
    }

    pub fn fields(&self) -> Fields {
        [self.shared.as_slice(), &self.counts].concat()
    }
}

fn shared(writer: &Writer, process: &Process) -> Fields {
    let shows = &writer.settings.shows;
    let kilobytes = |bytes: Option<u64>| bytes.map(|bytes| bytes / 1024);
    let peak = kilobytes(process.max_rss_bytes);
    let at_exit = process.footprint.as_deref().copied().unwrap_or_default();
    let mut fields = Vec::new();
    if shows.memory {
        fields.extend([
            ("[PROCESS] Mem. virtual peak KB", kilobytes(at_exit.peak_virtual_bytes)),
            ("[PROCESS] Mem. resident peak KB", peak),
            ("[PROCESS] Mem. text KB", kilobytes(at_exit.text_bytes)),
            ("[PROCESS] Mem. library KB", kilobytes(at_exit.library_bytes)),
            ("[PROCESS] Mem. heap KB", kilobytes(at_exit.heap_bytes)),
            ("[PROCESS] Mem. stack KB", kilobytes(at_exit.stack_bytes)),
            ("[PROCESS] Mem. shared KB", kilobytes(at_exit.shared_bytes)),
            ("[PROCESS] Mem. locked KB", kilobytes(at_exit.locked_bytes)),
        ]);
    }
    if shows.rusage {
        let blocks = |bytes: Option<u64>| bytes.map(|bytes| bytes / 512);
        fields.extend([
            ("Max resident", peak),
            ("Block dev inputs", blocks(at_exit.disk_read_bytes)),
            ("Block dev outputs", blocks(at_exit.disk_write_bytes)),
        ]);
    }
    fields.push((WALLCLOCK, Some(process.wall_ns / 1000)));
    measured(fields)
}

fn counts(writer: &Writer, process: &Process, thread: &Thread) -> Fields {
    let (shows, usage) = (&writer.settings.shows, &thread.usage);
    let cycles = |ns: Option<u64>| ns.map(|ns| writer.cycles(ns));
    let io = thread
        .io
        .filter(|_| shows.io)
        .and_then(|io| sum([io.read_ns, io.write_ns, io.metadata_ns, io.wait_ns].map(Some)));
    // A thread of a rank that made no call spent no time in one.
    let mpi = mpi::totals([process]).filter(|_| shows.mpi);
    let mpi = mpi.map(|_| thread.mpi.as_ref().map(|mpi| mpi.totals).unwrap_or_default());
    let mut fields = vec![
        ("Real usecs", Some(thread.wall_ns / 1000)),
        (REAL_CYCLES, cycles(Some(thread.wall_ns))),
        ("Virtual usecs", usage.cpu_ns.map(|ns| ns / 1000)),
        ("Virtual cycles", cycles(usage.cpu_ns)),
        ("MPI cycles", cycles(mpi.map(|mpi| mpi.ns))),
        ("MPI Sync cycles", cycles(mpi.map(|mpi| mpi.sync_ns))),
        ("IO cycles", cycles(io)),
        ("Thr Sync cycles", cycles(thread.sync_ns)),
    ];
    fields.extend(writer.settings.events.iter().map(|event| {
        let count = thread.counters.get(&event.key).filter(|it| coverage(it) != Some(0.0));
        (event.name.as_str(), count.map(|count| count.value))
    }));
    if shows.rusage {
        fields.extend([
            ("Min faults", usage.minor_faults),
            ("Page faults", usage.major_faults),
            ("Voluntary yields", usage.voluntary_switches),
            ("Preemptions", usage.involuntary_switches),
        ]);
    }
    measured(fields)
}

impl Summary {
    pub fn of(writer: &Writer, process: &Process, rank: Option<u32>, sheets: &[Sheet]) -> Self {
        let parts =
            sheets.iter().map(|it| (format!("thread {}", it.tid), &it.counts, &it.calipers[..]));
        let mut summary = Self {
            header: header::of(writer, process, rank, None),
            shared: shared(writer, process),
            metrics: derived::of(writer, &[process], None),
            ..Self::over(writer, &Vec::from_iter(parts), Some(process.pid))
        };
        summary.notes.extend(sheets.iter().flat_map(|sheet| sheet.notes.clone()));
        summary.notes.sort();
        summary.notes.dedup();
        summary
    }

    /// Only the statistics, over parts that each come with their name.
    pub fn over(
        writer: &Writer,
        parts: &[(String, &Fields, &[Caliper])],
        pid: Option<u32>,
    ) -> Self {
        let counts = spreads(parts.iter().map(|part| part.1));
        let whole = counts.iter().filter(|(_, spread)| spread.count == parts.len());
        let mut notes = Vec::new();
        let mut by_point: BTreeMap<u32, Vec<&Caliper>> = BTreeMap::new();
        for (part, _, calipers) in parts {
            for caliper in *calipers {
                let alike = by_point.entry(caliper.point).or_default();
                match alike.first().filter(|first| first.label != caliper.label) {
                    Some(_) if writer.settings.layout == super::Layout::Classic => {
                        notes.push(format!(
                            "caliper {} has another label in {part}, which is left out of it.",
                            caliper.point
                        ))
                    }
                    _ => alike.push(caliper),
                }
            }
        }
        let merged = |alike: Vec<&Caliper>| {
            let named = alike.iter().find(|it| !it.label.is_empty()).unwrap_or(&alike[0]);
            let spreads = spreads(alike.iter().map(|caliper| &caliper.counts));
            let counts = spreads.iter().map(|(name, it)| (name.clone(), it.sum)).collect();
            (Caliper { point: named.point, label: named.label.clone(), counts }, spreads)
        };
        Self {
            header: Header::new(),
            pid,
            shared: Fields::new(),
            totals: whole.map(|(name, spread)| (name.clone(), spread.sum)).collect(),
            counts,
            metrics: Vec::new(),
            calipers: by_point.into_values().map(merged).collect(),
            notes,
        }
    }

    pub fn fields(&self) -> Fields {
        [self.shared.as_slice(), &self.totals].concat()
    }
}

/// Each field over the `parts` that have it, in order of first appearance.
fn spreads<'a>(parts: impl Iterator<Item = &'a Fields>) -> Spreads {
    let mut columns: Vec<(&String, Vec<u64>)> = Vec::new();
    for (name, value) in parts.flatten() {
        match columns.iter_mut().find(|column| column.0 == name) {
            Some(column) => column.1.push(*value),
            None => columns.push((name, vec![*value])),
        }
    }
    let spread = |(name, values): (&String, _)| Some((name.clone(), Statistics::of(values)?));
    columns.into_iter().filter_map(spread).collect()
}
