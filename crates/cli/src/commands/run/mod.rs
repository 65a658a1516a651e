//! `nonius run`.

mod as_rank;
pub mod live;
mod repeat;
mod sampling;
mod streaming;
mod tracing;

pub use repeat::load_with_repeats;
pub use sampling::check as check_sampling;

use super::complain;
use crate::probe_file;
use crate::rank::Rank;
use nonius_collect::{Finished, Job, Loss};
use nonius_counters::{Plan, Trigger};
use nonius_profile::Profile;
use nonius_profile::store::{self, RunDir};
use nonius_report::Style;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

/// The exit status when Nonius itself cannot start the command.
pub const OWN_FAILURE: u8 = 125;

/// Run a command and measure it
///
/// Measures every process and thread that the command starts, prints a summary on standard error,
/// and saves the run for `nonius report`. Standard input and output are the command's own.
///
/// Under mpirun, srun or torchrun, the ranks share one run, and the last to end prints its summary.
///
/// Ends as the command did. Otherwise the exit status is 127 if the command is not found, 126 if it
/// cannot be executed, and 125 if Nonius could not start it.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  nonius run -- make -j2\n  nonius run --sample --repeat 5 -o after -- ./solver input.dat\n  nonius run -e PAPI_TOT_INS,page-faults -o before -- ./solver input.dat\n  mpirun -n 4 nonius run -- ./app"
)]
pub struct Args {
    /// Events to count in each thread, separated by commas; `nonius events` lists them
    /// [default: cycles,instructions]
    #[arg(short, long, value_name = "EVENTS")]
    events: Vec<String>,

    /// Save the run in DIR, which must not hold another [default: a new directory under .nonius,
    /// or under $NONIUS_DIR]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,

    #[command(flatten)]
    metrics: super::metrics::Metrics,

    #[command(flatten)]
    sampling: sampling::Sampling,

    #[command(flatten)]
    tracing: tracing::Tracing,

    #[command(flatten)]
    streaming: streaming::Streaming,

    /// Run the command N times, for the spread, and for `nonius diff` to tell changes from noise
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    repeat: Option<u32>,

    /// Print no summary, unless the run cannot be saved
    #[arg(short, long)]
    quiet: bool,

    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<u8> {
        let (plan, rank) = (self.plan()?, Rank::of_this_process());
        match (self.repeat.filter(|&times| times > 1), &rank) {
            (None, Some(own)) => {
                self.run_once(plan, self.quiet, || self.claim_as(own), rank.as_ref())
            }
            (None, None) => {
                let claim = || claim_directory(self.output.as_deref(), &self.command[0]);
                self.run_once(plan, self.quiet, claim, None)
            }
            (Some(_), Some(_)) => anyhow::bail!(
                "one rank cannot repeat a job; put `nonius run --repeat` before the launcher, or \
                 launch it again with -o DIR/repeat-2, DIR/repeat-3 and so on"
            ),
            (Some(times), None) => self.repeat(times),
        }
    }

    /// Checks the options.
    fn plan(&self) -> anyhow::Result<(Plan, Option<Trigger>)> {
        let plan = Plan::on(super::machine::machine(), &event_names(&self.events)?)?;
        self.metrics.checked_for(&plan)?;
        let trigger = self.sampling.trigger(super::machine::machine)?;
        self.tracing.check(self.streaming.is_wanted())?;
        Ok((plan, trigger))
    }

    fn run_once(
        &self,
        (plan, trigger): (Plan, Option<Trigger>),
        is_quiet: bool,
        claim: impl FnOnce() -> Result<Option<RunDir>, store::Error>,
        rank: Option<&Rank>,
    ) -> anyhow::Result<u8> {
        let (metrics, is_lossless) = (self.metrics.checked_for(&plan)?, self.tracing.lossless);
        let token = self.streaming.token(is_lossless, rank.is_none_or(|it| it.is_first_on_host))?;
        let store = claim()?;
        // The report's notes tell of the other ranks' blind spots.
        let warn = |warning: &str| {
            if rank.is_none_or(Rank::is_first) {
                complain(warning);
            }
        };
        let probe = probe_file::locate()
            .inspect_err(|error| warn(&format!("files will not be measured: {error:#}")))
            .ok();
        let style = Style::for_stream(io::stderr().as_fd());
        let (sink, live) = self.streaming.start(token, is_lossless, store.as_ref(), rank);

        let job = Job {
            command: &self.command,
            probe: probe.as_deref(),
            plan,
            metrics,
            functions: false,
            footprints: false,
            sync_time: false,
            store: store.as_ref(),
            rank: rank.map(Rank::for_collector),
            streaming: self.tracing.streaming(sink.into_iter().collect(), store.as_ref(), rank),
            trigger,
            warn: &warn,
        };
        let present = |profile: &Profile, saved| match rank {
            Some(rank) => self.closing_text_of(rank, profile, store.as_ref(), saved, &style),
            None => closing_text(is_quiet, profile, store.as_ref(), saved, &style),
        };
        match nonius_collect::run(job, present) {
            Ok(Finished { status, text, shares_taken }) => {
                shares_taken.iter().filter(|_| !is_quiet).for_each(complain);
                let text = text.unwrap_or_else(|loss| self.salvage(loss, store.as_ref(), &style));
                let _ = io::stderr().write_all(text.as_bytes());
                drop(live);
                Ok(status.imitate())
            }
            Err(mut error) => {
                drop(live);
                // Repeats serve only to be measured.
                let falls_back = error.is_of_setup() && self.repeat.unwrap_or(1) == 1;
                // Otherwise no rank would be the last, which prints the job's summary.
                if falls_back && store.as_ref().is_some_and(RunDir::is_shared) {
                    let _ = io::stderr().write_all(present(&Profile::default(), Ok(())).as_bytes());
                }
                store.into_iter().for_each(RunDir::discard);
                if falls_back {
                    complain(format!("the program will run unmeasured: {error}"));
                    error = nonius_collect::run_unmeasured(&self.command);
                }
                complain(&error);
                Ok(error.exit_status())
            }
        }
    }

    /// What can be said when the collector is lost: its last save.
    fn salvage(&self, loss: Loss, store: Option<&RunDir>, style: &Style) -> String {
        let own = store.filter(|store| !store.is_shared());
        own.inspect(|store| store.remove_drafts());
        // What did not fit in the collector would not fit here either.
        let profile = own
            .filter(|_| loss != Loss::OutOfMemory)
            .and_then(|store| store.load().ok())
            .filter(|profile| !profile.processes.is_empty());
        let last_save =
            profile.map(|profile| closing_text(self.quiet, &profile, store, Ok(()), style));
        last_save.unwrap_or_default()
            + &format!("nonius: {loss}, so the results end at its last save\n")
    }
}

fn closing_text(
    is_quiet: bool,
    profile: &Profile,
    store: Option<&RunDir>,
    saved: Result<(), store::Error>,
    style: &Style,
) -> String {
    if is_quiet && store.is_some() && saved.is_ok() {
        return String::new();
    }
    nonius_report::summary(profile, style) + &last_line(store, saved, style)
}

pub fn event_names(lists: &[String]) -> anyhow::Result<Vec<String>> {
    let names: Vec<_> = lists.iter().flat_map(|list| nonius_counters::parse_list(list)).collect();
    anyhow::ensure!(
        lists.is_empty() || !names.is_empty(),
        "-e names no event; give names from `nonius events`, or leave -e out for the defaults"
    );
    Ok(names)
}

/// Only another run's directory stops the command. Any other trouble costs just the saving.
pub fn claim_directory(
    output: Option<&Path>,
    program: &OsStr,
) -> Result<Option<RunDir>, store::Error> {
    let claimed = match output {
        Some(path) => RunDir::create(path),
        None => RunDir::create_in(store::default_parent(), &name_of(program)),
    };
    match claimed {
        Ok(directory) => Ok(Some(directory)),
        Err(error @ store::Error::Occupied { .. }) => Err(error),
        Err(error) => {
            complain(format!("this run will not be saved: {error}"));
            Ok(None)
        }
    }
}

fn name_of(program: &OsStr) -> String {
    Path::new(program).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Where the run was saved, or why it was not.
pub fn last_line(store: Option<&RunDir>, saved: Result<(), store::Error>, style: &Style) -> String {
    match (store, saved) {
        (Some(store), Ok(())) => nonius_report::saved_line(store.path(), style),
        (Some(_), Err(error)) => format!("nonius: this run was not saved in full: {error}\n"),
        (None, _) => "nonius: this run was not saved; give a writable directory with -o\n".into(),
    }
}
