//! The words for notes, which all formats share.

use crate::escape::{name, printable};
use crate::units::{counted, duration, exact, signed_size, size};
use nonius_analysis::{Note, Processes};
use nonius_profile::{Gap, KernelIo, MOST_CLOSED_CHANNELS, Profile, Unprobed};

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
                "It has only just started, or it was killed or out of disk before its first save, \
                 or its files have been cut short or damaged since.",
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
        Gap::UnseenLaunches => (
            "unseen-launches",
            format!("{} started by another library's wrapper may be missing", some("program")),
            "A linked library defines system, popen, execv or execvp. Preload it instead.",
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

pub fn unprobed_reason(reason: Unprobed) -> &'static str {
    unprobed(reason).0
}
