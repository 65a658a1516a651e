//! The lines that begin each file, and the notes on what was not measured.

use super::Writer;
use crate::escape;
use crate::wording::Wording;
use nonius_analysis::{Note, RankNote, coverage, job_events, notes};
use nonius_profile::{Ending, Process, Profile, Thread};

/// A multiplexed thread needs more than this many turns for its counts to be trusted.
const LEAST_TURNS: u64 = 10;

pub type Header = Vec<(&'static str, String)>;

/// The header of one thread's files, or else of the summary.
pub fn of(
    writer: &Writer,
    process: &Process,
    rank: Option<u32>,
    thread: Option<&Thread>,
) -> Header {
    let settings = writer.settings;
    let (program, arguments) = process.argv.split_at(process.argv.len().min(1));
    let rate = settings.megahertz.map(|rate| format!("{rate:.6}"));
    let mut header = vec![
        ("papiex version", concat!("Nonius ", env!("CARGO_PKG_VERSION")).to_owned()),
        ("papiex build", std::env::consts::ARCH.to_owned()),
        ("Executable", program.iter().map(escape::name).collect()),
        ("Arguments", escape::command(arguments)),
        ("Processor", settings.processor.clone()),
        ("Clockrate (MHz)", rate.unwrap_or("not stated; nanoseconds count as cycles".into())),
        ("Hostname", escape::printable(process.host.as_bytes())),
        ("Options", settings.options.clone()),
        ("Domain", settings.domain.clone()),
        ("Parent process id", process.ppid.to_string()),
        ("Process id", process.pid.to_string()),
    ];
    header.extend(rank.map(|rank| ("Mpi Rank", rank.to_string())));
    if let Some(thread) = thread.filter(|_| process.threads.len() > 1) {
        header.push(("Thread id", thread.tid.to_string()));
    }
    let (start, wall) = thread
        .map_or((process.start_unix_ns, process.wall_ns), |it| (it.start_unix_ns, it.wall_ns));
    header.extend(dates(writer, start, start.saturating_add(wall)));
    if thread.is_none() {
        header.push(("Num. of threads", process.threads.len().to_string()));
    }
    header
}

/// The header of the summary over tasks, which describes the first of them.
pub fn of_job(writer: &Writer, tasks: &[&Process]) -> Header {
    let mut header = of(writer, tasks[0], None, None);
    header.retain(|line| !["Start", "Finish", "Num. of threads"].contains(&line.0));
    let start = tasks.iter().map(|it| it.start_unix_ns).min().unwrap_or(0);
    let ends = tasks.iter().map(|it| it.start_unix_ns.saturating_add(it.wall_ns));
    header.extend(dates(writer, start, ends.max().unwrap_or(0)));
    header.push(("Num. of tasks", tasks.len().to_string()));
    header
}

fn dates(writer: &Writer, start_ns: u64, end_ns: u64) -> [(&'static str, String); 2] {
    let date = |ns| (writer.settings.date)(ns / 1_000_000_000);
    [("Start", date(start_ns)), ("Finish", date(end_ns))]
}

pub fn job_notes(profile: &Profile) -> Vec<String> {
    let notes = notes(profile, &job_events(profile), None);
    let notes = notes.iter().filter(|it| !matches!(it, Note::Ranks(RankNote::Launchers { .. })));
    notes.map(|note| Wording::of(note, profile).in_full()).collect()
}

pub fn thread_notes(writer: &Writer, process: &Process, thread: &Thread) -> Vec<String> {
    let mut notes = Vec::new();
    if let Ending::Signalled(signal) = process.ending {
        notes.push(format!("the process was ended by {}.", crate::endings::signal(signal)));
    }
    for event in &writer.settings.events {
        match thread.counters.get(&event.key).map(coverage) {
            None | Some(Some(0.0)) => {
                notes.push(format!("{} was not counted in thread {}.", event.name, thread.tid))
            }
            Some(Some(share)) => notes.push(format!(
                "{} is scaled up from {:.1}% of the time of thread {}.",
                event.name,
                100.0 * share,
                thread.tid
            )),
            Some(None) => {}
        }
    }
    if let Some((hz, cpu_ns)) = writer.settings.multiplex_hz.zip(thread.usage.cpu_ns)
        && !thread.counters.is_empty()
        && cpu_ns <= LEAST_TURNS * 1_000_000_000 / u64::from(hz.max(1))
    {
        notes.push(format!("thread {} ran too briefly for multiplexed counts.", thread.tid));
    }
    notes
}

/// The job's notes and `own`, if there are any.
pub fn note_lines(writer: &Writer, own: &[String]) -> String {
    let lines: String = writer.notes.iter().chain(own).map(|it| format!("Note: {it}\n")).collect();
    if lines.is_empty() { lines } else { format!("\n{lines}") }
}
