//! Tables of the profile and the trace, each a Parquet file.

mod column;
mod encoding;
mod events;
mod profile;
mod table;

use crate::error::Stop;
use crate::job::Job;
use crate::trace::Trace;
use column::{flag, number, text};
use nonius_profile::Run;
use nonius_report::words;
use std::path::Path;

pub fn write(job: &Job, trace: &mut Trace, directory: &Path) -> Result<(), Stop> {
    std::fs::create_dir(directory)?;
    // This comes first, because it may find processes that the profile lacks.
    if trace.exists() {
        events::write(job, trace, directory)?;
    }
    let run = &job.profile.run;
    let origin_ns = trace.origin_ns.unwrap_or(run.start_unix_ns);
    let lost = trace.losses.events(run).filter(|_| trace.exists());
    let columns = vec![
        text("command", |run: &&Run| Some(words::command(&run.command).into())),
        number("start_unix_ns", |_| Some(origin_ns)),
        number("wall_ns", |_| Some(run.wall_ns)),
        flag("complete", |_| Some(run.complete)),
        number("events_lost", |_| lost),
    ];
    table::write(directory, "run", [run], columns)?;
    Ok(profile::Tables { job, directory, origin_ns }.write()?)
}
