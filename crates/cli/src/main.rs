//! The `nonius` command.

mod commands;

use clap::Parser;

fn main() -> std::process::ExitCode {
    commands::Cli::parse().execute().into()
}
