//! The command line: one module per subcommand.

mod doctor;
mod events;
mod install;
mod report;
mod run;

use clap::{Parser, Subcommand};
use std::io::Write;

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
    Report(report::Args),
    Events(events::Args),
    Doctor(doctor::Args),
    Install(install::Args),
}

impl Cli {
    /// Runs the subcommand and returns the exit status.
    pub fn execute(self) -> u8 {
        let failure = if matches!(self.command, Command::Run(_)) { run::OWN_FAILURE } else { 1 };
        let outcome = match self.command {
            Command::Run(args) => args.execute(),
            Command::Report(args) => args.execute(),
            Command::Events(args) => args.execute(),
            Command::Doctor(args) => args.execute(),
            Command::Install(args) => args.execute(),
        };
        outcome.unwrap_or_else(|error| {
            // There is nowhere else to complain if standard error is closed.
            let _ = writeln!(std::io::stderr(), "nonius: {error:#}");
            failure
        })
    }
}
