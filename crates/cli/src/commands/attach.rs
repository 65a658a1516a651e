//! `nonius attach`.

use super::complain;
use super::run::{claim_directory, event_names, last_line};
use nonius_collect::{Attachment, Target};
use nonius_profile::store::RunDir;
use nonius_report::Style;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

/// Measure a process that is already running
///
/// Measures the counters, CPU time, memory and I/O totals of a process and its threads from
/// outside, until the duration is over, the process ends or you press Ctrl-C. Then prints a summary
/// on standard error, and saves the run for `nonius report`. The process is neither stopped nor
/// signalled.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  nonius attach $(pgrep -n solver) -e page-faults --duration 10")]
pub struct Args {
    /// The process's id
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i32::MAX.into()))]
    pid: u32,

    /// Events to count in each thread, separated by commas [default: cycles,instructions]
    #[arg(short, long, value_name = "EVENTS")]
    events: Vec<String>,

    /// Save the run in DIR, which must not hold another [default: as for `nonius run`]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,

    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    duration: Option<Duration>,

    #[command(flatten)]
    metrics: super::metrics::Metrics,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.trim().trim_end_matches('s').parse().ok();
    let duration = number.and_then(|number| Duration::try_from_secs_f64(number).ok());
    duration.filter(|it| !it.is_zero()).ok_or("give a number of seconds above 0, such as 10 or 0.5")
}

impl Args {
    pub fn execute(self) -> anyhow::Result<u8> {
        let plan =
            nonius_counters::Plan::on(super::machine::machine(), &event_names(&self.events)?)?;
        let metrics = self.metrics.checked_for(&plan)?;
        let target = Target::find(self.pid)?;
        let program = OsStr::from_bytes(target.argv()[0].as_bytes());
        let store = claim_directory(self.output.as_deref(), program)?;
        let attachment = Attachment {
            target,
            plan,
            metrics,
            duration: self.duration,
            store: store.as_ref(),
            started: &|| complain(format!("measuring process {}; Ctrl-C stops that", self.pid)),
        };
        let (profile, saved) = nonius_collect::attach(attachment)
            .inspect_err(|_| store.clone().into_iter().for_each(RunDir::discard))?;
        let style = Style::for_stream(io::stderr().as_fd());
        let status = u8::from(store.is_none() || saved.is_err());
        let summary = nonius_report::summary(&profile, &style);
        let _ = write!(io::stderr(), "{summary}{}", last_line(store.as_ref(), saved, &style));
        Ok(status)
    }
}
