//! The words for notes, endings and states, which all formats share.

use crate::escape::{name, printable};
use crate::units::{counted, duration, exact, signed_size, size};
use nonius_analysis::{METRICS, Metric, Note, Processes, Status};
use nonius_profile::{
    Ending, FileKind, Gap, KernelIo, MOST_CLOSED_CHANNELS, Operation, Process, Profile, Run, Site,
    Text, Unprobed,
};

/// A note in words.
pub struct Wording {
    /// A stable name for scripts.
    pub id: &'static str,
    /// What was not measured, briefly.
    pub fact: String,
    /// What follows from it, or what to do.
    advice: &'static str,
}

impl Wording {
    pub fn of(note: &Note, profile: &Profile) -> Self {
        let (id, fact, advice) = match note {
            Note::Partial if profile.processes.is_empty() => (
                "partial",
                "partial run: no measurements were saved".to_owned(),
                "It has only just started, or it was killed or out of disk before its first save.",
            ),
            Note::Partial => (
                "partial",
                format!(
                    "partial run: the figures cover its first {}",
                    duration(profile.run.wall_ns)
                ),
                "It is still going, or it was killed or out of disk before its last save.",
            ),
            Note::Unprobed { reason, processes, kernel_io, is_lower_bound } => {
                let (why, advice) = unprobed(*reason);
                let kernel =
                    kernel_io.map(|io| kernel_totals(io, *is_lower_bound)).unwrap_or_default();
                (
                    "unprobed",
                    format!("files not measured in {}: {why}{kernel}", who(processes)),
                    advice,
                )
            }
            Note::Ranks(note) => crate::ranks::wording(note),
            Note::Samples(note) => crate::hotspots::wording(note),
            Note::Gap { gap, number } => gap_wording(*gap, *number),
            Note::Misuse { kind, subjects } => crate::misuse::wording(*kind, subjects),
            Note::Unattributed { processes, bytes, .. } => {
                let sides = [(bytes.read_bytes, "read"), (bytes.write_bytes, "written")];
                let sides = sides.iter().filter(|side| side.0 != 0);
                let sides: Vec<_> =
                    sides.map(|(n, verb)| format!("{} {verb}", signed_size(*n))).collect();
                let amount =
                    if sides.is_empty() { "bytes".to_owned() } else { sides.join(" and ") };
                (
                    "unattributed",
                    format!("unattributed: {amount} by {}", who(processes)),
                    "That is the kernel's count less the bytes in files. Raw system calls and the C \
                     library's own reads, as of locale files or for dlopen, are not seen; \
                     `strace -f -y` shows them.",
                )
            }
            Note::Mapped { processes, bytes, .. } => (
                "mapped",
                format!("mapped files not measured: {} in {}", size(*bytes), who(processes)),
                "What moves through a mapping is in no total; major faults hint at the reads.",
            ),
            Note::LeftRunning(processes) => (
                "left-running",
                format!("left running when the command ended: {}", who(processes)),
                "The figures stop at that moment.",
            ),
            Note::Sampled(processes) => (
                "sampled",
                format!("CPU time is a lower bound for {}", who(processes)),
                "The end was not seen, or usage could not be told from that of the children.",
            ),
            Note::NoUsage(processes) => (
                "no-usage",
                format!("CPU time not measured for {}", who(processes)),
                "The kernel's accounting was gone before it could be read.",
            ),
            Note::ThreadsMissed { events, threads } => (
                "threads-missed",
                format!(
                    "{} missing from the sum of {}",
                    counted(*threads, "thread"),
                    event_list(events)
                ),
                "The job's true count is higher.",
            ),
            Note::Uncounted { events, reason } => (
                "uncounted",
                format!(
                    "{} not counted: {}",
                    printable(events.join(", ").as_bytes()),
                    printable(reason.as_bytes())
                ),
                "",
            ),
            Note::SampledThreads(threads) => (
                "sampled-threads",
                format!("CPU time is a lower bound for {}", counted(*threads, "thread")),
                "Their end was not seen. The figures of their processes are exact.",
            ),
        };
        Self { id, fact, advice }
    }

    pub fn in_full(&self) -> String {
        format!("{}. {}", self.fact, self.advice).trim_end().to_owned()
    }
}

fn unprobed(reason: Unprobed) -> (&'static str, &'static str) {
    match reason {
        Unprobed::Static => ("statically linked", "Link dynamically to see the files."),
        Unprobed::Privileged => (
            "setuid, setgid or with capabilities",
            "Run a copy without those rights, if it works so.",
        ),
        Unprobed::Foreign => {
            ("built for another architecture or C library", "Use a 64-bit build against glibc.")
        }
        Unprobed::Unreadable => ("the executable is not readable", "Give it read permission."),
        Unprobed::Unreachable => (
            "the probe was out of reach",
            "Its launcher had no free descriptor (raise `ulimit -n`), or it runs as another user \
             or in another container (run `nonius` as that user, in there); see `nonius doctor`.",
        ),
        Unprobed::Sandboxed => ("under a seccomp filter", "Run it without its sandbox."),
        Unprobed::Nested => ("under another `nonius run`", "See the report of that run."),
        Unprobed::Unseen => ("started unseen by the probe", "Run it directly under `nonius run`."),
        Unprobed::Attached => ("attached from outside", "Start it with `nonius run` to see them."),
        Unprobed::NotStarted => {
            ("ended before the probe started", "Check with `ldd` that its libraries are found.")
        }
    }
}

fn gap_wording(gap: Gap, number: u64) -> (&'static str, String, &'static str) {
    let some = |noun| counted(number as usize, noun);
    match gap {
        Gap::MemoryFull => (
            "memory-full",
            format!("shared memory was full: {} dropped", some("record")),
            "Processes or threads are missing. I/O totals stay exact, in the row (other).",
        ),
        Gap::Damaged => (
            "damaged",
            format!("the program wrote over {} of measurements", some("block")),
            "Figures may be missing or wrong. Look for a stray pointer in the program.",
        ),
        Gap::StdioUnseen => (
            "stdio-unseen",
            format!("stdio not measured in {}", some("program")),
            "The C library's streams could not be hooked, so the files' totals are too low.",
        ),
        Gap::Sandboxed => (
            "sandboxed",
            format!("measuring stopped early in {}", some("process")),
            "It stops at a seccomp filter or a disabled timestamp counter; turn the sandbox off.",
        ),
        Gap::CountersDetached => (
            "counters-detached",
            format!("the kernel detached the counters of {}", some("process")),
            "It does so for setuid and unreadable programs; run a readable copy without the rights.",
        ),
        Gap::CountersLate => (
            "counters-late",
            format!("counters began late in {}", some("new thread")),
            "A thread's own counts begin when it is first seen, so they and their sum for the \
             process are lower bounds.",
        ),
        Gap::MpiLost => (
            "mpi-lost",
            format!("the probe had no memory for {}", some("MPI call")),
            "The MPI figures are lower bounds.",
        ),
        Gap::MpiUnsized => (
            "mpi-unsized",
            format!("the size of {} is not known", some("MPI transfer")),
            "A receive's request was freed or failed, or another thread freed a call's datatype or \
             communicator while it lasted. The other side's bytes are exact.",
        ),
        Gap::EventsLost => (
            "events-lost",
            format!("{} lost: the collector fell behind", some("event")),
            "The tallies are exact. With --lossless the program waits instead.",
        ),
        Gap::EventsNotStreamed => (
            "events-not-streamed",
            format!("{} did not reach the analyzer", some("event")),
            "It was absent or slow. The tallies are exact. With --lossless the program waits instead.",
        ),
        Gap::TraceFull => (
            "trace-full",
            format!("the trace reached its size limit, and lacks {}", some("event")),
            "The tallies are exact. Raise the limit with --trace-limit.",
        ),
        Gap::TraceFailed => (
            "trace-failed",
            format!("the trace could not be written, and lacks {}", some("event")),
            "The tallies are exact. Give -o a directory with room.",
        ),
        Gap::CountersLost => (
            "counters-lost",
            format!("counters lost in {}", some("thread")),
            "Descriptors or rights ran out: raise `ulimit -n`, or see `nonius doctor`.",
        ),
        Gap::AsynchronousIo => (
            "asynchronous-io",
            format!("asynchronous I/O not measured in {}", some("process")),
            "What moves through POSIX AIO, libaio or io_uring is missing from the files' totals. \
             If the program has a synchronous mode, measure that.",
        ),
        Gap::RegionsLost => (
            "regions-lost",
            format!("{} of regions went unmeasured", some("call")),
            "Memory ran out, or a signal handler marked a region while its thread was marking one.",
        ),
        Gap::ChannelsFolded => (
            "channels-folded",
            format!(
                "only the busiest {} closed pipes and sockets are listed: {} folded",
                exact(MOST_CLOSED_CHANNELS as u64),
                some("row")
            ),
            "I/O totals stay exact, in the rows (other pipes) and (other sockets).",
        ),
    }
}

pub fn at_least(is_lower_bound: bool) -> &'static str {
    if is_lower_bound { "at least " } else { "" }
}

/// The keys of the metrics that are only lower bounds, as JSON and CSV give them.
pub fn lower_bounds(is_lower_bound: impl Fn(&Metric) -> bool) -> Vec<&'static str> {
    METRICS.iter().filter(|metric| is_lower_bound(metric)).map(|metric| metric.key).collect()
}

fn kernel_totals(io: KernelIo, is_lower_bound: bool) -> String {
    format!(
        "; the kernel counted {}{} read and {} written",
        at_least(is_lower_bound),
        size(io.read_bytes),
        size(io.write_bytes)
    )
}

/// `sleep`, or `5 processes (cat, ls, ...)`.
pub fn who(processes: &Processes) -> String {
    let brief = |program| crate::text::shorten(&name(program), 24);
    let mut names: Vec<_> = processes.programs.iter().take(2).map(brief).collect();
    if processes.programs.len() > names.len() {
        names.push("...".to_owned());
    }
    match processes.count {
        1 => names.concat(),
        count => format!("{} ({})", counted(count, "process"), names.join(", ")),
    }
}

pub fn event_list(events: &[&str]) -> String {
    let list = match events {
        [first, _, _, ..] => format!("{first} and {} more", exact(events.len() as u64 - 1)),
        _ => events.join(" and "),
    };
    printable(list.as_bytes())
}

/// Linux's signals, which have the same numbers on x86-64 and aarch64.
const SIGNALS: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM \
    STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";

pub fn signal(number: i32) -> String {
    let named = SIGNALS.split(' ').zip(1..).find(|&(_, known)| known == number);
    named.map_or_else(|| format!("signal {number}"), |(name, _)| format!("SIG{name}"))
}

/// How a job ended, and the word between that and its time.
pub fn outcome(ending: Ending) -> (String, &'static str) {
    match ending {
        Ending::Exited(0) => ("finished".to_owned(), "in"),
        Ending::Exited(code) => (format!("exited with code {code}"), "after"),
        Ending::Signalled(number) => (format!("was killed by {}", signal(number)), "after"),
        Ending::Running => ("was still running".to_owned(), "after"),
        Ending::Unknown => ("was last seen".to_owned(), "after"),
    }
}

/// An ending as JSON and CSV give it: its name, the exit code and the signal.
pub fn ending_fields(ending: Ending) -> (&'static str, Option<i32>, Option<i32>) {
    match ending {
        Ending::Exited(code) => ("exited", Some(code), None),
        Ending::Signalled(signal) => ("signalled", None, Some(signal)),
        Ending::Running => ("running", None, None),
        Ending::Unknown => ("unknown", None, None),
    }
}

/// A process's mapped bytes and whether it used asynchronous I/O, as JSON and CSV give them.
pub fn unseen_io(process: &Process, run: &Run) -> (Option<u64>, Option<bool>) {
    let is_watched = process.unprobed.is_none() && !run.totals_only;
    let (mapped, asynchronous) = (process.mapped_bytes, process.uses_asynchronous_io);
    (
        (is_watched || mapped > 0).then_some(mapped),
        (is_watched || asynchronous).then_some(asynchronous),
    )
}

/// A status as JSON and CSV give it: its name, the coverage and the reason.
pub fn status_fields(status: Status) -> (&'static str, Option<f64>, Option<String>) {
    match status {
        Status::Measured => ("measured", Some(1.0), None),
        Status::Scaled { coverage } => {
            let part = crate::units::percent(coverage);
            let reason =
                format!("shared a counter with other events, and had it {part} of the time");
            ("scaled", Some(coverage), Some(reason))
        }
        Status::Estimated { method } => ("estimated", None, Some(method.to_owned())),
        Status::Unavailable { reason } => ("unavailable", None, Some(reason.to_owned())),
    }
}

/// As JSON and CSV give it.
pub fn file_kind(kind: FileKind) -> &'static str {
    match kind {
        FileKind::File => "file",
        FileKind::Pipe => "pipe",
        FileKind::Socket => "socket",
        FileKind::Device => "device",
        FileKind::Directory => "directory",
        FileKind::Other => "other",
        FileKind::Unknown => "unknown",
    }
}

/// As JSON and CSV give it.
pub fn operation_name(operation: Operation) -> &'static str {
    operation.name()
}

/// The address of a site, unless it was not recorded.
pub fn offset(site: &Site) -> Option<u64> {
    (site.module.is_some() || site.offset != 0).then_some(site.offset)
}

/// A site as precisely as it is known, such as `main.c:42`, and what may be said after that.
pub fn place(site: &Site) -> (String, String) {
    let last = |path: &Text| {
        printable(path.as_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default())
    };
    let (function, module) = (site.function.as_ref().map(name), site.module.as_ref().map(last));
    let (place, within) = match (site.file.as_ref().zip(site.line), function, module) {
        (Some((file, line)), function, _) => (format!("{}:{line}", last(file)), function),
        (None, Some(function), module) => (function, module),
        (None, None, Some(module)) => (format!("{module}+{:#x}", site.offset), None),
        _ => (offset(site).map_or("an unknown place".to_owned(), |at| format!("{at:#x}")), None),
    };
    let within = if site.in_runtime { Some("the runtime".to_owned()) } else { within };
    (place, within.map(|within| format!("in {within}")).unwrap_or_default())
}

pub fn unprobed_reason(reason: Unprobed) -> &'static str {
    unprobed(reason).0
}
