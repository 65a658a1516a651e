//! Values as the formats for scripts give them.

use nonius_analysis::{METRICS, Metric, Status};
use nonius_profile::{Ending, FileKind, Process, Run};

/// The keys of the metrics that are only lower bounds, as JSON and CSV give them.
pub fn lower_bounds(is_lower_bound: impl Fn(&Metric) -> bool) -> Vec<&'static str> {
    METRICS.iter().filter(|metric| is_lower_bound(metric)).map(|metric| metric.key).collect()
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
