//! The command line: one module per subcommand.

mod analyses;
mod attach;
mod diff;
mod doctor;
mod events;
mod export;
mod install;
mod machine;
mod metrics;
mod output;
mod report;
mod run;
mod serve;

use clap::{Parser, Subcommand};
use nonius_profile::store::{self, RunDir};
use std::io::Write;
use std::path::Path;

/// Tells where an unmodified Linux program spent its time and what it counted
#[derive(Parser)]
#[command(name = "nonius", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Attach(attach::Args),
    Report(report::Args),
    Diff(diff::Args),
    Export(export::Args),
    Serve(serve::Args),
    Events(events::Args),
    Doctor(doctor::Args),
    Install(install::Args),
}

/// Every measured job pays for the options that are described as it starts, so these are the least.
#[derive(Parser)]
enum OnlyRun {
    Run(run::Args),
}

impl Cli {
    /// Reads the command line, or ends the process with help or a usage error.
    pub fn from_arguments() -> Self {
        if let Ok(OnlyRun::Run(args)) = OnlyRun::try_parse() {
            return Self { command: Command::Run(args) };
        }
        Self::try_parse().unwrap_or_else(|error| {
            // Under `run`, any other status could be taken for the program's.
            if error.use_stderr() && std::env::args_os().nth(1).is_some_and(|word| word == "run") {
                let _ = error.print();
                std::process::exit(run::OWN_FAILURE.into());
            }
            error.exit()
        })
    }

    /// Runs the subcommand and returns the exit status.
    pub fn execute(self) -> u8 {
        let trouble = match self.command {
            Command::Run(_) => run::OWN_FAILURE,
            Command::Diff(_) => diff::TROUBLE,
            _ => 1,
        };
        if !matches!(self.command, Command::Run(_)) {
            nonius_collect::ignore_broken_pipes();
        }
        let outcome = match self.command {
            Command::Run(args) => args.execute(),
            Command::Attach(args) => args.execute(),
            Command::Report(args) => args.execute(),
            Command::Diff(args) => args.execute(),
            Command::Export(args) => args.execute(),
            Command::Serve(args) => args.execute(),
            Command::Events(args) => args.execute(),
            Command::Doctor(args) => args.execute(),
            Command::Install(args) => args.execute(),
        };
        outcome.unwrap_or_else(|error| {
            complain(format!("{error:#}"));
            trouble
        })
    }
}

fn given_or_newest(directory: Option<&Path>) -> Result<RunDir, store::Error> {
    directory.map_or_else(|| store::newest(&store::default_parent(), Path::new(".")), RunDir::open)
}

fn complain(message: impl std::fmt::Display) {
    // There is nowhere else to complain if standard error is closed.
    // One write keeps the lines of several ranks apart.
    let _ = std::io::stderr().write_all(format!("nonius: {message}\n").as_bytes());
}
