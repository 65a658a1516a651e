//! A run's trace and profile in the formats of other tools.
//!
//! Streams are read one after another, and no event is kept for longer than its pack, but for the
//! few that [`timeline`] must know ahead.

#![deny(unsafe_code)]

mod error;
mod job;
mod label;
mod losses;
mod otf2;
mod output;
mod parquet;
mod perfetto;
mod stacks;
mod timeline;
mod trace;

pub use error::Error;

use job::Job;
use nonius_analysis::samples::Samples;
use nonius_profile::store::RunDir;
use output::Output;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use trace::Trace;

const CREATOR: &str = concat!("Nonius ", env!("CARGO_PKG_VERSION"));

/// What to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The trace, as a directory that holds an archive.
    Otf2,
    /// The trace, as a file.
    Perfetto,
    /// The profile and any trace, as a directory of tables.
    Parquet,
}

/// How to write sampled call stacks, as a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum StackFormat {
    Pprof,
    Folded,
}

/// Is told, at each pack, what part of the work is done, from 0 to 1. It may end the export.
pub type Progress<'a> = &'a mut dyn FnMut(f64) -> ControlFlow<()>;

/// What an export made.
#[derive(Debug)]
pub struct Exported {
    /// What to give a reader.
    pub path: PathBuf,
    /// How many events it read, if the run has a trace.
    pub events: Option<u64>,
    /// What the output lacks or has changed, each as a line for the user.
    pub notes: Vec<String>,
}

/// Writes `run` to `path`, which must not exist. It is there in full afterwards, or not at all.
pub fn export(
    run: &RunDir,
    format: Format,
    path: &Path,
    progress: Progress,
) -> Result<Exported, Error> {
    let mut trace = Trace::open(run.path(), progress)?;
    if !trace.exists() && format != Format::Parquet {
        return Err(Error::NoTrace { run: run.path().to_owned() });
    }
    let output = Output::prepare(path)?;
    let profile = run.load()?;
    let job = Job::of(&profile);
    let changes = match format {
        Format::Otf2 => otf2::write(&job, &mut trace, &output.draft()),
        Format::Perfetto => perfetto::write(&job, &mut trace, &output.draft()),
        Format::Parquet => parquet::write(&job, &mut trace, &output.draft()).map(|()| Vec::new()),
    };
    let changes = changes.map_err(|stop| stop.at(path))?;
    output.publish()?;
    Ok(Exported {
        path: if format == Format::Otf2 { otf2::anchor(path) } else { path.to_owned() },
        events: trace.exists().then_some(trace.losses.read),
        notes: [trace.losses.notes(&profile.run), trace.clock_notes(), changes].concat(),
    })
}

/// Likewise for its call stacks. Returns how many samples there are, and notes on what they lack.
pub fn export_stacks(
    run: &RunDir,
    format: StackFormat,
    path: &Path,
) -> Result<(u64, Vec<String>), Error> {
    let profile = run.load()?;
    let samples =
        Samples::of(&profile).ok_or_else(|| Error::NoSamples { run: run.path().to_owned() })?;
    let output = Output::prepare(path)?;
    let written = match format {
        StackFormat::Pprof => stacks::pprof::write(&profile, &samples, &output.draft()),
        StackFormat::Folded => stacks::folded::write(&samples, &output.draft()),
    };
    written.map_err(|cause| Error::Writing { path: path.to_owned(), cause })?;
    output.publish()?;
    Ok((samples.total, nonius_report::words::sample_notes(&profile, &samples)))
}

/// The notes whose count is above zero. Each is the number, a noun, and what to say after them.
fn counted_notes<const N: usize>(notes: [(u64, &str, &str); N]) -> Vec<String> {
    let notes = notes.into_iter().filter(|note| note.0 > 0);
    let counted = nonius_report::words::counted;
    notes.map(|(number, noun, rest)| format!("{} {rest}", counted(number as usize, noun))).collect()
}
