//! `nonius export`.

use super::complain;
use nonius_export::{Exported, StackFormat, export, export_stacks};
use nonius_profile::store::RunDir;
use nonius_report::words;
use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI32, Ordering};

/// Write a saved run as OTF2, a Perfetto trace, Parquet tables, pprof or folded stacks
#[derive(clap::Args)]
pub struct Args {
    /// The run's directory [default: the newest run in $NONIUS_DIR or .nonius, or here]
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    directory: Option<PathBuf>,

    /// What to write
    #[arg(long, value_enum, ignore_case = true)]
    format: Format,

    /// The file or directory to make, which must not exist
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The trace of `nonius run --trace`, as a directory for tools that read OTF2
    Otf2,
    /// The trace, as a file for Perfetto's viewer
    Perfetto,
    /// The profile and any trace, as a directory of tables for DuckDB, pandas and Spark
    Parquet,
    /// The call stacks of `nonius run --sample`, as a file for pprof and speedscope
    Pprof,
    /// The same, as lines of text for flame-graph tools
    Folded,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<u8> {
        anyhow::ensure!(
            self.output != Path::new("-"),
            "an export cannot go to standard output; give -o a name"
        );
        let run = super::given_or_newest(self.directory.as_deref())?;
        let format = match self.format {
            Format::Otf2 => nonius_export::Format::Otf2,
            Format::Perfetto => nonius_export::Format::Perfetto,
            Format::Parquet => nonius_export::Format::Parquet,
            Format::Pprof => return self.stacks(&run, StackFormat::Pprof),
            Format::Folded => return self.stacks(&run, StackFormat::Folded),
        };
        let (interruption, mut meter) = (Interruption::put_off(), Meter::new());
        let exported = export(&run, format, &self.output, &mut |done| {
            meter.show(done);
            interruption.check()
        });
        drop(meter);
        interruption.suffer();

        let Exported { path, events, notes } = exported?;
        let content = match events {
            Some(events) => words::counted(events as usize, "event"),
            None => "the profile, since the run has no trace,".to_owned(),
        };
        complain(format!("exported {content} to {path:?}"));
        notes.into_iter().for_each(complain);
        Ok(0)
    }

    fn stacks(&self, run: &RunDir, format: StackFormat) -> anyhow::Result<u8> {
        let interruption = Interruption::put_off();
        let exported = export_stacks(run, format, &self.output);
        interruption.suffer();
        let (samples, notes) = exported?;
        complain(format!(
            "exported {} to {:?}",
            words::counted(samples as usize, "sample"),
            self.output
        ));
        notes.into_iter().for_each(complain);
        Ok(0)
    }
}

/// One line on a terminal, which is erased at the end.
struct Meter {
    is_on_terminal: bool,
    percent: Option<u8>,
}

impl Meter {
    fn new() -> Self {
        Self { is_on_terminal: io::stderr().is_terminal(), percent: None }
    }

    fn show(&mut self, done: f64) {
        let percent = (done * 100.0) as u8;
        if self.is_on_terminal && self.percent.replace(percent) != Some(percent) {
            let _ = io::stderr().write_all(format!("\rnonius: exporting, {percent:3}%").as_bytes());
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if self.percent.is_some() {
            let _ = write!(io::stderr(), "\r{:30}\r", "");
        }
    }
}

/// The signal that has asked this process to end, or 0.
static SIGNAL: AtomicI32 = AtomicI32::new(0);

/// Keeps a signal from ending the process before the draft has been removed.
struct Interruption;

impl Interruption {
    fn put_off() -> Self {
        extern "C" fn note(signal: i32) {
            SIGNAL.store(signal, Ordering::Relaxed);
        }
        // SAFETY: the handler only stores a number.
        unsafe {
            for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
                // As under `nohup`.
                if libc::signal(signal, note as *const () as libc::sighandler_t) == libc::SIG_IGN {
                    libc::signal(signal, libc::SIG_IGN);
                }
            }
        }
        Self
    }

    fn check(&self) -> ControlFlow<()> {
        match SIGNAL.load(Ordering::Relaxed) {
            0 => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        }
    }

    /// Ends the process as the signal would have, if one came.
    fn suffer(self) {
        if let signal @ 1.. = SIGNAL.load(Ordering::Relaxed) {
            // SAFETY: the calls take no pointers.
            unsafe {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
        }
    }
}
